"""Puts the parts together: settings, URLs, shared templates and the `earmark` command."""
