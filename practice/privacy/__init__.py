"""Personal data: the privacy notice, download, erasure and the retention of recordings."""
