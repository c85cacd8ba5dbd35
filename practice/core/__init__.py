"""Errors, HTTP helpers, timeouts and WAV files that every app uses. It imports no app."""
