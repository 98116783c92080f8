"""Uploaded files, and the folder in which large ones last as long as their request."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Upload:
    filename: str
    content: Path | bytes
    sha256: str

    @classmethod
    def of(cls, filename: str, content: bytes) -> "Upload":
        return cls(filename, content, hashlib.sha256(content).hexdigest())


def joint_sha256(uploads: Sequence[Upload]) -> str:
    if len(uploads) == 1:
        return uploads[0].sha256
    return hashlib.sha256("".join(upload.sha256 for upload in uploads).encode()).hexdigest()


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
