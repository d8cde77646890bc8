"""Finding clips, and changing many at once."""
