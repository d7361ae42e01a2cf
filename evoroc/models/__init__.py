"""A folder for each kind of model, and what the kinds share. `registry.py` lists them."""
