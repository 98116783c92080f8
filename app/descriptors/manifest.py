"""`NAME.toml` in the models folder offers an operator's own ONNX model as descriptor NAME."""

import hashlib
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.errors import Unavailable


class Manifest(BaseModel):
    """The defaults are those of the ArcFace family."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file: Path
    dimension: int = Field(default=512, ge=8, le=4096)
    input_px: int = Field(default=112, ge=32, le=512)
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float = 127.5
    scale: float = Field(default=127.5, gt=0)

    @property
    def version(self) -> str:
        """Changes with the model's bytes or the way that faces are fed to it."""
        status = self.file.stat()
        content = _digest(self.file, status.st_size, status.st_mtime_ns)
        settings = self.model_dump_json(exclude={"file"})
        return hashlib.sha256((content + settings).encode()).hexdigest()[:12]


def read_manifest(path: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise Unavailable("bad_model", f"{path.name} is not a valid manifest. {faults}.") from error
    except ValueError as error:
        raise Unavailable("bad_model", f"{path.name} is not valid TOML: {error}.") from error
    file = path.parent / manifest.file
    if not file.is_file():
        raise Unavailable("models_missing", f"{path.name} names {manifest.file}, which is missing.")
    return manifest.model_copy(update={"file": file})


@lru_cache(maxsize=16)
def _digest(path: Path, _size: int, _modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
