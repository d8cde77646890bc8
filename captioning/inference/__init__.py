"""Captioning uploaded recordings with one of the project's models."""
