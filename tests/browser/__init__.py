"""Tests in Chromium, against the real web server."""
