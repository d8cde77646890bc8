"""One archive of a whole site, which any later release restores into either database."""
