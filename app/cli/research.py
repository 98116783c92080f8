"""What `limen train` and `limen evaluate` share."""

import sqlite3
from pathlib import Path

import platformdirs

from app.catalog import FITTED, Catalog
from app.errors import Unavailable
from app.evaluation.bench import Bench
from app.evaluation.features import Features
from app.options import DetectorName
from app.settings import load_settings


def open_features(
    detector: DetectorName | None = None, fitted: Path = FITTED, cache: Path | None = None
) -> Features:
    """With the best detector that is installed, unless one is named."""
    catalog = Catalog(load_settings().models_dir, fitted)
    return Features(catalog, detector or catalog.detector, cache)


def cache_file() -> Path:
    return platformdirs.user_cache_path("limen", False) / "features.db"


def open_bench(
    descriptor: str | None, detector: DetectorName | None, seed: int, cached: bool
) -> Bench:
    try:
        features = open_features(detector, cache=cache_file() if cached else None)
    except (OSError, sqlite3.DatabaseError) as error:
        detail = f"The cache {cache_file()} cannot be used ({error}). Delete it, or use --no-cache."
        raise Unavailable("bad_cache", detail) from error
    return Bench.of(features, descriptor, seed)
