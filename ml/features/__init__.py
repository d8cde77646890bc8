"""Turns sound into what a network reads: spectrograms, or a pretrained encoder's output."""
