"""Embeddings from a network: the stock one, or an operator's own."""

from pathlib import Path

import cv2
import numpy as np

from app import models
from app.arrays import Floats, Pixels
from app.descriptors.manifest import Manifest
from app.errors import Unavailable
from app.faces.alignment import ARCFACE, Layout
from app.inference import Network, Threads, read_image_model

_WELL_LIT = 90
_STOCK_LAYOUT = Layout(
    128, ((0.3156, 0.4616), (0.6826, 0.4616), (0.5003, 0.6405), (0.3495, 0.8247), (0.6534, 0.8247))
)


class Embedder:
    def __init__(self, network: Network, layout: Layout) -> None:
        self._network = network
        self.layout = layout

    def describe(self, face: Pixels) -> Floats:
        """At unit length."""
        with self._network.run(_brightened(face)[None]) as outputs:
            embedding = outputs[0].ravel()
            return np.asarray(embedding / max(float(np.linalg.norm(embedding)), 1e-9), np.float32)


def _brightened(face: Pixels) -> Pixels:
    """Networks learn on well-lit photos, and know a dark face better once it looks like one."""
    side = len(face)
    level = max(face[side // 3 : -side // 8, side // 4 : -side // 4].mean(), 1)
    return (
        face
        if level >= _WELL_LIT
        else np.asarray(cv2.convertScaleAbs(face, alpha=_WELL_LIT / level))
    )


def stock_embedder(models_dir: Path, threads: Threads, float32: bool) -> Embedder:
    model = read_image_model(models_dir / f"{models.EMBEDDER}.xml", _STOCK_LAYOUT.size_px)
    return Embedder(Network(model, threads, float32=float32), _STOCK_LAYOUT)


def own_embedder(manifest: Manifest, threads: Threads) -> Embedder:
    layout = Layout(manifest.input_px, ARCFACE.points)
    try:
        model = read_image_model(
            manifest.file,
            manifest.input_px,
            rgb=manifest.channels == "rgb",
            mean=manifest.mean,
            scale=manifest.scale,
        )
        embedder = Embedder(Network(model, threads), layout)
        given = len(embedder.describe(np.zeros((layout.size_px, layout.size_px, 3), np.uint8)))
    except RuntimeError as error:
        detail = f"{manifest.file.name} is not an ONNX model that takes one face picture."
        raise Unavailable("bad_model", detail) from error
    if given != manifest.dimension:
        detail = (
            f"{manifest.file.name} gives {given} values; its manifest says {manifest.dimension}."
        )
        raise Unavailable("bad_model", detail)
    return embedder
