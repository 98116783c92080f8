"""The one family of errors. The class is the kind of failure; `code` is its stable name."""

from typing import Any


class LimenError(Exception):
    """A failure whose `detail` tells the caller the cause and, where there is one, the cure."""

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.extra = extra

    def __str__(self) -> str:
        return self.detail


class InvalidInput(LimenError):
    """The request was understood, and cannot be done as asked."""


class UnsupportedMedia(LimenError):
    """A file is not a picture or a clip."""


class TooLarge(LimenError):
    """A stated limit was passed."""


class Unavailable(LimenError):
    """Something that the work needs is missing for now."""
