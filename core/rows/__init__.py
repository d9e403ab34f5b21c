"""Which rows play which part: the split, the folds and the cleaning recipe."""
