"""User accounts, authentication and site-wide settings."""
