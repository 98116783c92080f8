"""Jobs' uploads, in a folder that every machine shares. They last until their job ends."""

import os
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from app.errors import InvalidInput
from app.service.uploads import Upload, full_disk_named
from app.store.paging import Record

UNCLAIMED_S = 120
"""Files come before their job's row, so a folder without one may still be on its way in."""


class JobFiles:
    def __init__(self, root: Path) -> None:
        root.mkdir(exist_ok=True)
        self._root = root

    def keep(self, job_id: str, uploads: Mapping[str, Sequence[Upload]]) -> None:
        """On the disk by the time this returns, and without their names."""
        if not any(uploads.values()):
            return
        folder = self._root / job_id
        with full_disk_named():
            folder.mkdir()
            for field, files in uploads.items():
                for number, upload in enumerate(files):
                    _keep(upload, folder / f"{field}-{number}")
            if os.name == "posix":
                _sync(folder, os.O_RDONLY)
                _sync(self._root, os.O_RDONLY)

    def of(self, job: Record, field: str = "files") -> list[Upload]:
        uploads = []
        for number, sha256 in enumerate(job["uploads"].get(field, [])):
            path = self._root / job["id"] / f"{field}-{number}"
            if not path.exists():
                raise InvalidInput(
                    "upload_missing",
                    "The job's upload is not in the data folder. Every replica and worker must "
                    "share one LIMEN_DATA_DIR, and a backup holds no uploads.",
                )
            uploads.append(Upload(path.name, path, sha256))
        return uploads

    def delete(self, job_id: str) -> None:
        shutil.rmtree(self._root / job_id, ignore_errors=True)

    def settled(self) -> set[str]:
        """The ids of the folders that are too old to be waiting for their row."""
        ids = set()
        for folder in self._root.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > UNCLAIMED_S:
                    ids.add(folder.name)
        return ids


def _keep(upload: Upload, path: Path) -> None:
    if isinstance(upload.content, bytes):
        path.write_bytes(upload.content)
    else:
        _sync(upload.content, os.O_RDWR)  # the slow part, so before the folder starts to age
        shutil.move(upload.content, path)
    _sync(path, os.O_RDWR)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
