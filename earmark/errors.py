"""The exception for bad input, with a message that is meant for the user."""


class InputError(Exception):
    """A problem that the user can correct.

    The template and its values are kept apart, so that the interface can translate the template:
    `InputError("%(name)s has no sound.", name=path.name)`.
    """

    def __init__(self, template: str, /, **details: object) -> None:
        super().__init__(template)
        self.template = template
        self.details = details

    def __str__(self) -> str:
        return self.template % self.details
