"""The one error that users see."""


class CorepaintError(Exception):
    """A problem that the user can act on. The message is one line, and names the file and the cause."""


def one_line(error: BaseException) -> str:
    """The cause that a library or the system gave, fit to end a message."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return next((line.strip() for line in text.splitlines() if line.strip()), type(error).__name__)
