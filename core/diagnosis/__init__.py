"""Why a model misses, and what to try next."""
