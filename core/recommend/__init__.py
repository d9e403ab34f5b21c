"""Advice from past purchases."""
