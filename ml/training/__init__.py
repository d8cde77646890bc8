"""Trains a captioner, an epoch at a time."""
