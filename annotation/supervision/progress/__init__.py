"""The dashboard: how far the work is, and how good."""
