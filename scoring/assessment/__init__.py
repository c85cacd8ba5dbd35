"""Turns acoustic model outputs into measures, word results and predicted ratings."""
