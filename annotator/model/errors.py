"""The one error that users see."""


class CorepaintError(Exception):
    """A problem that the user can act on. The message is one line, and names the file and the cause."""
