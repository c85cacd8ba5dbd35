"""Incremental processing of audio while it is being recorded."""
