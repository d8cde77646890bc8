"""Runs: training a model on a snapshot, and downloading and uploading models."""
