"""Automatic caption metrics, with baselines, confidence intervals and paired tests."""
