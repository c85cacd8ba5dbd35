"""`hardop doctor`: read-only diagnostics of an installation."""
