"""Delimited text: its separator, header and end, and its rows as untyped columns."""
