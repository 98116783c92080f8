"""ZIPs of people, a folder each, as Windows, macOS and the usual tools write them.

No name in an archive is ever used as a path: a file is unpacked into memory, or under a random
name, and only while it is being read.
"""

import hashlib
import io
import mimetypes
import secrets
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from app.errors import InvalidInput, TooLarge, UnsupportedMedia
from app.folders import is_clutter
from app.service.context import Limen
from app.service.uploads import IN_MEMORY_BYTES, Upload, full_disk_named

UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
DIRECTORY_BYTES_AN_ENTRY = 400
LEAST_DIRECTORY_BYTES = 2 * IN_MEMORY_BYTES
PLAIN_IN_OLD_NAMES = set("ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜáíóúñÑß")
"""Letters that the American and the western European code page write alike."""
NOBODYS = InvalidInput("no_folder", "The file is in no person's folder.")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    info: zipfile.ZipInfo


class _Bounded:
    """`zipfile` reads and parses a whole directory before anything can count its entries."""

    def __init__(self, file: BinaryIO, most_entries: int) -> None:
        self._file, self._most_entries = file, most_entries
        self.tell, self.seekable = file.tell, file.seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_SET and not 0 <= offset < 2**48:
            raise zipfile.BadZipFile
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if size > max(self._most_entries * DIRECTORY_BYTES_AN_ENTRY, LEAST_DIRECTORY_BYTES):
            raise _too_many(self._most_entries)
        return self._file.read(size)


@contextmanager
def open_archive(limen: Limen, upload: Upload, encoding: str | None) -> Iterator["Archive"]:
    content = upload.content
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        try:
            opened = zipfile.ZipFile(_Bounded(file, limen.settings.max_zip_entries))
        except DAMAGE:
            raise UnsupportedMedia("not_zip", "The file is not a ZIP, or is cut off.") from None
        with opened:
            yield Archive(limen, opened, encoding)


class Archive:
    def __init__(self, limen: Limen, opened: zipfile.ZipFile, encoding: str | None) -> None:
        self._limen = limen
        self._zip = opened
        self._encoding = encoding
        settings, infos = limen.settings, opened.infolist()
        if len(infos) > settings.max_zip_entries:
            raise _too_many(settings.max_zip_entries)
        if sum(info.file_size for info in infos) > settings.max_unpacked_bytes:
            raise TooLarge(
                "zip_too_large",
                f"The ZIP unpacks to more than the limit of {settings.max_unpacked_bytes:,} bytes.",
            )
        if any(info.flag_bits & ENCRYPTED_FLAG for info in infos):
            raise InvalidInput("zip_encrypted", "The ZIP has a password. Make one without.")
        named = [(self._name(info), info) for info in infos]
        entries = [Entry(_path(name), info) for name, info in named if not name.endswith("/")]
        wanted = (entry for entry in entries if entry.path.parts and not is_clutter(entry.path))
        self.entries = sorted(wanted, key=lambda entry: entry.path.parts)

    def people(self) -> tuple[dict[str, list[Entry]], list[Entry]]:
        """The files in each person's folder, by its name; and the files that are in none."""
        depth = int(self._has_wrapper())
        people: dict[str, list[Entry]] = {}
        loose = []
        for entry in self.entries:
            if len(entry.path.parts) > depth + 1:
                people.setdefault(entry.path.parts[depth].strip(), []).append(entry)
            else:
                loose.append(entry)
        if not people:
            raise InvalidInput("no_people", "The ZIP needs a folder for each person: Ada/1.jpg")
        for person, (first, *_) in people.items():
            self._require_plain(person, first.info)
        return people, loose

    @contextmanager
    def unpacked(self, entry: Entry) -> Iterator[Upload]:
        info, most = entry.info, self._limen.settings.max_upload_bytes
        if info.file_size > most:
            raise TooLarge(
                "file_too_large", f"The file is larger than the limit of {most:,} bytes."
            )
        # The other methods are rare, and `zipfile` unpacks them without a bound on memory.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnsupportedMedia(
                "zip_method", "The file is packed with a method other than Deflate or Store."
            )
        with ExitStack() as stack:
            content: Path | bytes
            if info.file_size <= IN_MEMORY_BYTES:
                content = b"".join(self._chunks(info))
                sha256 = hashlib.sha256(content)
            else:
                content, sha256 = self._limen.spool.folder / secrets.token_hex(8), hashlib.sha256()
                stack.callback(content.unlink, missing_ok=True)
                with full_disk_named(), content.open("xb") as file:
                    for chunk in self._chunks(info):
                        sha256.update(chunk)
                        file.write(chunk)
            yield Upload(str(entry.path), content, sha256.hexdigest())

    def _chunks(self, info: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with self._zip.open(info) as file:
                while chunk := file.read(1024**2):
                    yield chunk
        except DAMAGE:
            raise InvalidInput("damaged_media", "This file in the ZIP is damaged.") from None

    def _name(self, info: zipfile.ZipInfo) -> str:
        name = info.orig_filename
        if not info.flag_bits & UTF8_FLAG:
            # macOS writes UTF-8 without saying so, and Windows its machine's old code page.
            raw = name.encode("cp437")
            name = _decoded(raw, self._encoding or "utf-8") or _decoded(raw, "utf-8") or name
        return name.replace("\\", "/")

    def _require_plain(self, person: str, info: zipfile.ZipInfo) -> None:
        """A wrong guess at the code page would enrol people under garbled names."""
        if info.flag_bits & UTF8_FLAG:
            return
        raw = info.orig_filename.encode("cp437")
        if _decoded(raw, self._encoding or "utf-8") or _decoded(raw, "utf-8"):
            return
        if any(not letter.isascii() and letter not in PLAIN_IN_OLD_NAMES for letter in person):
            raise InvalidInput(
                "zip_names_unclear",
                "The ZIP's names are not Unicode, and it does not say what they are. Give the code "
                "page of the machine that made it as `name_encoding`, such as cp850 or cp949.",
            )

    def _has_wrapper(self) -> bool:
        """Whether everything is in one folder that is not itself a person's."""
        paths = [entry.path.parts for entry in self.entries]
        if len({parts[0] for parts in paths if len(parts) > 1}) != 1:
            return False
        subfolders = {parts[1] for parts in paths if len(parts) > 2}
        if len(subfolders) == 1 and any(_is_media(parts[1]) for parts in paths if len(parts) == 2):
            raise InvalidInput(
                "zip_layout_unclear",
                "The ZIP's one folder holds both pictures and a subfolder, so it could be one "
                "person or a folder of people. Put each person's folder in one outer folder.",
            )
        return bool(subfolders)


def _decoded(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeError:
        return None


def _path(name: str) -> PurePosixPath:
    printable = "".join(
        c if unicodedata.category(c) not in ("Cc", "Cs") else "\ufffd" for c in name
    )
    return PurePosixPath(unicodedata.normalize("NFC", printable).lstrip("/"))


def _is_media(filename: str) -> bool:
    return (mimetypes.guess_type(filename)[0] or "").startswith(("image/", "video/"))


def _too_many(most: int) -> TooLarge:
    return TooLarge("too_many_files", f"A ZIP holds at most {most:,} entries.")
