"""Audio decoding, the telephone channel, and signal measurements."""
