"""Automatic scores of a snapshot's systems, or of captions in files."""
