"""Listening studies: people score captions without knowing whose they are."""
