"""Runs: training a model on a snapshot, and passing models between installations."""
