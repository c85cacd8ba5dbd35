"""`hardop demo`: a temporary site with a sample class."""
