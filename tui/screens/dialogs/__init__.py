"""Modal screens: a page to read, a form to fill in, a menu to choose from."""
