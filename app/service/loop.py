"""A step that the service repeats beside its requests."""

from collections.abc import Callable
from dataclasses import dataclass

from app.service.context import Limen


@dataclass(frozen=True)
class Loop:
    step: Callable[[Limen], None]
    """Runs at the start and after each pause. A long one watches `limen.stopping`."""
    pause_s: float
