"""The neural models: which files they are, and how to get them from their makers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.errors import Unavailable

DETECTOR = "face_detection_yunet_2023mar.onnx"
LANDMARKS = "landmarks-regression-retail-0009"
EMBEDDER = "face-reidentification-retail-0095"

_ZOO = "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2022.1/models_bin/3"
_CONNECT_S, _READ_S = 3, 15


@dataclass(frozen=True)
class ModelFile:
    name: str
    url: str
    sha256: str


def _from_zoo(model: str, suffix: str, sha256: str) -> ModelFile:
    return ModelFile(model + suffix, f"{_ZOO}/{model}/FP16/{model}{suffix}", sha256)


FILES = (
    ModelFile(
        DETECTOR,
        f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{DETECTOR}",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
    _from_zoo(
        LANDMARKS, ".xml", "8480e50732ae4a174d6540c36e0c37287d283fc8e32306987fea820891024c52"
    ),
    _from_zoo(
        LANDMARKS, ".bin", "5d74c26cbb836b3de358ab05d4cbd92c4eb713dc74484cff9de82b2deb3d8527"
    ),
    _from_zoo(EMBEDDER, ".xml", "879662c555c826e7a07683f95bb4387b810ab679a8b8c64cc46e07016bb3da2b"),
    _from_zoo(EMBEDDER, ".bin", "4d8cdfa9447ddd6d8b447f76c6eaaa2c9345c1ee0146b94900ee5267ffcb9307"),
)


def missing(models_dir: Path, files: Sequence[ModelFile] = FILES) -> list[str]:
    return [file.name for file in files if not (models_dir / file.name).is_file()]


def fetch(models_dir: Path, progress: bool = False, files: Sequence[ModelFile] = FILES) -> None:
    """Download what is missing or damaged. A file appears only once its checksum is right."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=(_CONNECT_S, _READ_S))
    wanted = files
    if progress:
        from rich.progress import track

        wanted = track(files, "Fetching models")  # type: ignore[assignment]
    for file in wanted:
        try:
            pooch.retrieve(file.url, file.sha256, file.name, models_dir, downloader=downloader)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "SHA256" in str(error) else type(error).__name__
            raise Unavailable(
                "models_missing",
                f"Could not fetch {file.url} ({cause}). Copy the file into {models_dir}.",
            ) from error
