"""Feature extraction: spectrograms, or a pretrained encoder's output."""
