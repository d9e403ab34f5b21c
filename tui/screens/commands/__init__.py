"""The commands that apply in more than one view. `table.py` lists them."""
