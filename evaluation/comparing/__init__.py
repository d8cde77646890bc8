"""From recordings and files of captions to an open study, in one step."""
