"""Assignments, and the prompts that belong to one classroom."""
