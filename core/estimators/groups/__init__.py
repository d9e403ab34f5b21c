"""Effects with one value for each level: absorbed ones, and random intercepts by REML."""
