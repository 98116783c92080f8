"""Uploaded files, and the folder in which large ones last as long as their request."""

import errno
import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from app.errors import StorageFull

IN_MEMORY_BYTES = 4 * 1024**2
"""More than this, of one request's files together or of one file in a ZIP, goes to the spool."""


@dataclass(frozen=True)
class Upload:
    filename: str
    content: Path | bytes
    sha256: str

    @classmethod
    def of(cls, filename: str, content: bytes) -> "Upload":
        return cls(filename, content, hashlib.sha256(content).hexdigest())


class Hashed(Protocol):
    @property
    def sha256(self) -> str: ...


def joint_sha256(uploads: Sequence[Hashed]) -> str:
    if len(uploads) == 1:
        return uploads[0].sha256
    return hashlib.sha256("".join(upload.sha256 for upload in uploads).encode()).hexdigest()


@contextmanager
def full_disk_named() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageFull.of("the data folder") from error
        raise


class Spool:
    """A folder of this process's own. Making one clears away those of dead processes."""

    def __init__(self, root: Path) -> None:
        root.mkdir(exist_ok=True)
        with FileLock(root / "lock"):
            for folder in root.glob("process-*"):
                try:
                    FileLock(folder / "alive").acquire(blocking=False).lock.release()
                except Timeout:
                    continue
                shutil.rmtree(folder, ignore_errors=True)
            self.folder = Path(tempfile.mkdtemp(prefix="process-", dir=root))
            self._alive = FileLock(self.folder / "alive", thread_local=False)
            self._alive.acquire()

    def close(self) -> None:
        self._alive.release()
        shutil.rmtree(self.folder, ignore_errors=True)
