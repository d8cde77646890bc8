"""A project full of generated data, so that every page has something to show."""
