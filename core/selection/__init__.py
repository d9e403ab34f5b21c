"""Choosing among a formula's terms."""
