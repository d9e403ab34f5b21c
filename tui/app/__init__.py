"""The full-screen app: its state, its commands and the one controller."""
