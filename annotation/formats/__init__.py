"""Writes label files and dataset bundles. `earmark.files` reads them."""
