"""Describes a dataset as sections 2 and 3 of the paper do, and keeps its table of tag merges."""
