"""The benchmark, which docs/performance.md explains.

Run `make bench`, or `make bench ARGS="large search"` for some sections.
"""
