"""Encoding, fitting and measuring models."""
