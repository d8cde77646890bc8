"""The review queue, and decisions on captions and flags."""
