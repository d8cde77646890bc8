"""Automatic scores of captions, their controls and their uncertainty."""
