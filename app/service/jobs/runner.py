"""Runs jobs inside the service."""

from app.service.context import Limen
from app.service.loop import Loop


def loops(limen: Limen) -> list[Loop]:
    return []
