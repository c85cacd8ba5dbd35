"""Trains the neural acoustic model. `recipe.py` lists the stages."""
