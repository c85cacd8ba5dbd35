"""Trains the grapheme-to-phoneme (G2P) models, and evaluates pronunciations against lexicons."""
