"""What can go wrong on the way in. Each message names the cause and what to do."""


class InputError(ValueError):
    """A file, name or option that cannot be used as given."""


class SourceError(Exception):
    """A collection that failed. `reply` holds the body that could not be read, free of secrets."""

    def __init__(self, message: str, url: str = "", reply: bytes = b"") -> None:
        super().__init__(message)
        self.url = url
        self.reply = reply


class NotSetUpError(Exception):
    """A source that needs something from the user first. It is skipped, which is no failure."""
