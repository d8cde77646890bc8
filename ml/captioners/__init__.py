"""Trained models: using them, and keeping them as folders."""
