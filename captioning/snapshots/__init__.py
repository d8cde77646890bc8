"""Freezing and splitting the data."""
