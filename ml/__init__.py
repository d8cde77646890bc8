"""Audio, tokens, networks, metrics and statistics. Never imports Django."""
