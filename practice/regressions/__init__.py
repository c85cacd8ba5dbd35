"""Stores regressions, which map the scorer's measures to ratings, and activates them."""
