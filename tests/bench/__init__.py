"""The benchmark: `make bench`, or `make bench ARGS="large search"` for some sections. docs/performance.md explains."""
