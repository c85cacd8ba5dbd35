"""Prompts: the shipped library, and texts added by the school, a class or a learner."""
