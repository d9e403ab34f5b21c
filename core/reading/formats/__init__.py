"""Every kind of file, and data frames, as raw tables."""
