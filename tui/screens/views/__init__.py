"""One module for each view. `registry.py` lists them."""
