"""What `limen train` and `limen evaluate` share."""

from pathlib import Path

from app.catalog import FITTED, Catalog
from app.evaluation.features import Features
from app.options import DetectorName
from app.settings import load_settings


def open_features(
    detector: DetectorName | None = None, fitted: Path = FITTED, cache: Path | None = None
) -> Features:
    """With the best detector that is installed, unless one is named."""
    catalog = Catalog(load_settings().models_dir, fitted)
    return Features(catalog, detector or catalog.detector, cache)
