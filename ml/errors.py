"""The one exception that means "the input is at fault, and this is why"."""


class InputError(Exception):
    """A problem that the user can put right.

    The sentence and its details stay apart, so that the interface can translate the sentence:
    `InputError("%(name)s has no sound.", name=path.name)`.
    """

    def __init__(self, template: str, /, **details: object) -> None:
        super().__init__(template)
        self.template = template
        self.details = details

    def __str__(self) -> str:
        return self.template % self.details
