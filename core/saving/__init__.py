"""Everything that fitbench writes to disk."""
