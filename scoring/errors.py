"""The exception for invalid input."""


class InputError(ValueError):
    """Input that cannot be used. The English message names the cause and is safe to show.

    `code` is a stable identifier by which the site translates the error, and `params` holds the
    values that a translation may interpolate. Errors for administrators have no code.
    """

    def __init__(self, message: str, *, code: str | None = None, **params: object) -> None:
        super().__init__(message)
        self.code = code
        self.params = params
