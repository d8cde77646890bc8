"""Turns any recording into clips that every browser plays, and serves them."""
