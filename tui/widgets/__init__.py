"""Panes and fields. Each gets the state that it shows, and posts what the user asks for."""
