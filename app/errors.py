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


class Malformed(LimenError):
    """The request's body could not be read."""


class Unauthenticated(LimenError):
    """No key was given, or not a valid one."""


class Forbidden(LimenError):
    """The key may not do this."""


class NotFound(LimenError):
    """What the request names does not exist."""


class Conflict(LimenError):
    """The request clashes with what is stored."""


class TooManyRequests(LimenError):
    """A key has passed its rate."""


class StorageFull(LimenError):
    """There is no room to write."""

    @classmethod
    def of(cls, place: str) -> "StorageFull":
        return cls(
            "storage_full",
            f"The disk that holds {place} is full, so the request was refused. "
            "Free some space; Limen then carries on without a restart.",
        )
