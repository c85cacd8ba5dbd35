"""Database backends, locks and file storage, for one server or several."""
