"""The panes and dialogs that views are made of."""
