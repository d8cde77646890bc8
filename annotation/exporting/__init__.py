"""Writes the current data or a snapshot in any layout, with its dataset card."""
