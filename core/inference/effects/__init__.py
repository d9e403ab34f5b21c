"""What a fitted model says about each column. docs/effects.md describes the methods."""
