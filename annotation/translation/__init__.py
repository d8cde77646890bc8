"""Translating captions and answers by machine, and correcting the result."""
