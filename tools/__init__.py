"""Maintenance scripts. Run them in the checkout: `python -m tools.NAME`."""
