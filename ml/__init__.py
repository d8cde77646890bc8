"""Audio, tokens, networks, metrics and statistics. Never imports Django."""

from ml import compat

compat.install()
