"""The captioning networks, and how words are drawn from them."""
