"""Puts the parts together: settings, URLs, shared templates and the `earmark` command."""

from earmark.runtime.installation import VERSION

__all__ = ["VERSION"]
