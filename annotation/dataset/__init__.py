"""A dataset's statistics and tags, as in sections 2 and 3 of the paper, and its tag merges."""
