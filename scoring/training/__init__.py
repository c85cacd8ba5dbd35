"""Training recipes and evaluation. No module that scores a take imports this package."""
