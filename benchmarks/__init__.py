"""Accuracy and performance benchmarks. Run one from the checkout: python -m benchmarks.NAME."""

from tools.support.environment import clear_site_variables

clear_site_variables()
