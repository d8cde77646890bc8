"""The captioning networks, and decoding."""
