"""The exceptions. One that comes from the library carries its message."""


class Error(Exception):
    """Every failure of this package. `status` is the library's cb_status."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class InputError(Error, ValueError):
    """A value, a shape or an option is wrong, or is past a limit."""


class FileError(Error, OSError):
    """A file or a journal could not be read or written."""


class RepeatedIdError(Error):
    """A service has had this choice, or this reward, already."""


class UnknownIdError(Error):
    """A service has no round with this id."""


class ExpiredIdError(Error):
    """The round's wait for a reward is over."""
