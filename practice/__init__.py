"""The Hardop site."""
