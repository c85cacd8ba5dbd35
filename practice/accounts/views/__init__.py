"""Views for authentication and account administration."""
