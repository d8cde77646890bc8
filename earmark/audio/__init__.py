"""Decodes sound and measures it."""
