"""R's formula language: parsed, expanded and evaluated, never run as code."""
