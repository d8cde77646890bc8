"""Automatic caption metrics: a module for each, and `registry` lists them all."""
