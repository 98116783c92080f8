"""Keeps each gallery's search index at the revision that SQL holds."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from app.errors import Unavailable
from app.matching.cohort import Cohort
from app.matching.index import Index
from app.matching.matcher import Matcher
from app.matching.space import Space
from app.matching.template import Template
from app.matching.thresholds import Policy
from app.store import galleries, samples, templates
from app.store.database import Database
from app.store.galleries import GalleryRow

BATCH_VALUES = 2_000_000
"""Templates are loaded in batches of about this many numbers."""


@dataclass(frozen=True)
class Snapshot:
    """A gallery at one revision, in SQL and in the index alike."""

    connection: Connection
    gallery: GalleryRow
    matcher: Matcher


class _Follower:
    """Searches share the index; catching up waits for those under way, and holds off new ones."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.index = Index(space)
        self.revision = 0
        self.cohort = Cohort(space)
        self.cohort_revision = 0
        self.turnstile = threading.Lock()
        self._searches = 0
        self._quiet = threading.Condition()

    def enter(self, connection: Connection, gallery: GalleryRow) -> None:
        with self._quiet:
            if gallery.revision != self.revision:
                self._quiet.wait_for(lambda: self._searches == 0)
                self._catch_up(connection, gallery)
            self._searches += 1

    def leave(self) -> None:
        with self._quiet:
            self._searches -= 1
            self._quiet.notify()

    def _catch_up(self, connection: Connection, gallery: GalleryRow) -> None:
        # Left at -1 by a failure half-way, so that the next search loads afresh.
        since, self.revision = self.revision, -1
        if not gallery.forgotten_revision <= since <= gallery.revision:
            self.index, since, self.cohort_revision = Index(self.space), 0, -1
        if since and (removed := templates.removed_since(connection, gallery.id, since)):
            self.index.remove(removed)
        batch = max(BATCH_VALUES // self.space.dimension, 1)
        for rows in templates.added_since(connection, gallery.id, gallery.model, since, batch):
            self.index.add([row[0] for row in rows], [Template.from_bytes(row[1]) for row in rows])
        if gallery.cohort_revision != self.cohort_revision:
            faces = samples.features(
                connection, gallery.id, None, gallery.model, self.space.dimension
            )
            self.cohort = Cohort(self.space, np.array([copies[0] for copies, _ in faces]))
            self.cohort_revision = gallery.cohort_revision
        self.revision = gallery.revision


class Indexes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._followers: dict[str, tuple[str, _Follower]] = {}

    @contextmanager
    def snapshot(self, gallery: GalleryRow, space: Space) -> Iterator[Snapshot]:
        """The gallery as it is now, with every acknowledged write in it, by whatever process."""
        follower = self._follower(gallery, space)
        with self._database.read() as connection:
            # The view is fixed inside the turnstile, so it is never older than the index.
            with follower.turnstile:
                latest = galleries.current(connection, gallery.id)
                require_same_model(gallery, latest)
                follower.enter(connection, latest)

            def load(ids: Sequence[int]) -> dict[int, Template]:
                stored = templates.load(connection, gallery.id, ids)
                return {i: Template.from_bytes(data) for i, data in stored.items()}

            try:
                policy = Policy(latest.max_false_match_rate, latest.site_fit)
                matcher = Matcher(follower.cohort, follower.index, load, policy)
                yield Snapshot(connection, latest, matcher)
            finally:
                follower.leave()

    def held(self) -> set[str]:
        with self._lock:
            return set(self._followers)

    def drop(self, gallery_id: str) -> None:
        with self._lock:
            self._followers.pop(gallery_id, None)

    def _follower(self, gallery: GalleryRow, space: Space) -> _Follower:
        with self._lock:
            held = self._followers.get(gallery.id)
            if held is None or held[0] != gallery.model:
                held = self._followers[gallery.id] = (gallery.model, _Follower(space))
            return held[1]


def require_same_model(before: GalleryRow, now: GalleryRow) -> None:
    """Features made before a rebuild ended must not meet templates made by it."""
    if before.model != now.model:
        raise Unavailable("gallery_rebuilt", "The gallery has just changed its model. Try again.")
