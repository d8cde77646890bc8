"""Brings recordings and labels into a project: previewed, reported, repeatable and undoable."""
