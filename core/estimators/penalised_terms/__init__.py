"""Smooths, random intercepts and shrunken terms, as groups of columns under ridge penalties."""
