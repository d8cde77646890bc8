"""Signing in, and the tokens that do it."""
