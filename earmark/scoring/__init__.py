"""Compares systems by metrics: controls, resampling, the verdict and the table."""
