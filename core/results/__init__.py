"""Results as data: tables with numeric cells, plots as series, and documents made of both.

Each is built once here. The terminal and the writers in `formats` only render them.
"""
