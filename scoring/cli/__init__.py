"""The `hardop` subcommands that run without the site."""
