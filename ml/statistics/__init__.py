"""What people's ratings of captions show, and how far that can be trusted."""
