"""The exception for bad input."""

from earmark.messages import Message


class InputError(Message, Exception):
    """A problem that the user can correct. What is only shown, and never raised, is a `Message`."""
