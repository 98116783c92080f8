"""Runs takes through the service's own pipeline, and remembers the results."""

import hashlib
import pickle
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from app.catalog import Catalog
from app.concurrency import MOST_THREADS, side_by_side, usable_cores
from app.descriptors.base import Descriptor
from app.errors import InvalidInput
from app.evaluation.progress import with_progress
from app.evaluation.takes import UNREADABLE, Take, cause_of
from app.faces.alignment import GREY_64
from app.faces.observed import ObservedFace, View
from app.media.info import MediaLimits
from app.options import DetectorName, Observation, Options, Recipe
from app.pipeline import Observer

Face = ObservedFace | None
"""None where the take's face was not found."""


class Features:
    def __init__(self, catalog: Catalog, detector: DetectorName, cache_file: Path | None) -> None:
        self.catalog = catalog
        self.detector = detector
        self.observer = Observer(catalog.models_dir, MediaLimits(), 1, True, catalog.fitted)
        if cache_file:
            cache_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            cache_file.touch(mode=0o600)  # it holds faces; SQLite gives its journals the same mode
        self._cache = sqlite3.connect(cache_file or ":memory:", timeout=60, isolation_level=None)
        self._cache.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS faces (key BLOB PRIMARY KEY, face BLOB)"
        )

    def of(
        self,
        takes: Sequence[Take],
        descriptor: str,
        options: Options | None = None,
        augment: bool = False,
        unreadable: dict[str, str] | None = None,
    ) -> list[Face]:
        """A bad file raises, or is noted in `unreadable` as a cause by the take's key."""
        loaded = self.observer.toolkit.descriptor(descriptor)
        if loaded.layout != GREY_64:
            recipe = Recipe(self.detector, descriptor, augment)
            return self._observed(takes, recipe, options, unreadable)
        return self.described(takes, loaded, options, augment, unreadable)

    def described(
        self,
        takes: Sequence[Take],
        descriptor: Descriptor,
        options: Options | None = None,
        augment: bool = False,
        unreadable: dict[str, str] | None = None,
    ) -> list[Face]:
        """The grey descriptors share one aligned face, which is what the cache keeps."""

        def describe(view: View) -> View:
            aligned = view.features.reshape(-1, GREY_64.size_px, GREY_64.size_px).astype(np.uint8)
            return replace(view, features=np.array([descriptor.describe(f) for f in aligned]))

        faces = self._observed(
            takes, Recipe(self.detector, "aligned", augment), options, unreadable
        )
        return [
            face and replace(face, views=[describe(view) for view in face.views])
            for face in with_progress(faces, "Describing faces")
        ]

    def _observed(
        self,
        takes: Sequence[Take],
        recipe: Recipe,
        options: Options | None,
        unreadable: dict[str, str] | None,
    ) -> list[Face]:
        options = replace(options or Options(), crops="none")
        named = recipe.descriptor or "aligned"
        version = named != "aligned" and self.catalog.space(named, self.detector).version
        keys = [
            hashlib.sha256(repr((take.key, recipe, options, version, _code())).encode()).digest()
            for take in takes
        ]
        faces = {key: pickle.loads(kept) for key in keys if (kept := self._kept(key))}
        new = {key: take for key, take in zip(keys, takes, strict=True) if key not in faces}
        observe = partial(self._observe, recipe=recipe, options=options)
        with side_by_side(observe, new.values(), min(usable_cores(), MOST_THREADS)) as found:
            for key, face in zip(with_progress(list(new), "Finding faces"), found, strict=True):
                if not isinstance(face, Exception):
                    faces[key] = face
                    self._cache.execute(
                        "REPLACE INTO faces VALUES (?, ?)", [key, pickle.dumps(face)]
                    )
                elif unreadable is None:
                    raise InvalidInput("bad_data", f"{new[key]}: {cause_of(face)}") from face
                else:
                    unreadable[new[key].key] = cause_of(face)
        return [faces.get(key) for key in keys]

    def _kept(self, key: bytes) -> bytes | None:
        row = self._cache.execute("SELECT face FROM faces WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def _observe(self, take: Take, recipe: Recipe, options: Options) -> Face | Exception:
        try:
            with take.open() as media:
                return _the_person(take, self.observer.observe_media(media, recipe, options))
        except UNREADABLE as error:
            return error


def _the_person(take: Take, seen: Observation) -> Face:
    middle = seen.media.width / 2, seen.media.height / 2

    def presence(face: ObservedFace) -> float:
        return sum(box.contains(*middle) if take.centred else box.size for _, box in face.path)

    return max(filter(presence, seen.faces), key=presence, default=None)


@cache
def _code() -> str:
    """Any change to the code that makes a face makes the cached ones stale."""
    package = Path(__file__).parents[1]
    patterns = "media/*", "faces/*", "descriptors/*", "pipeline", "toolkit", "evaluation/*"
    files = sorted(path for pattern in patterns for path in package.glob(f"{pattern}.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
