"""`hardop backup` and `hardop restore`. See docs/backup.md."""
