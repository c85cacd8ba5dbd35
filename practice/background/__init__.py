"""The background task queue, its worker process, and exports."""
