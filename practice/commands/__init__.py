"""The `hardop` command and its site administration subcommands."""
