"""Views about personal data, for its owner and for the administrator."""
