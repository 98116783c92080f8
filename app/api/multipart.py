"""Reads a multipart form, hashing its files and spooling large ones as they arrive.

Starlette's own reader spools to nameless files, which a worker process could not open.
"""

import hashlib
import io
import secrets
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.datastructures import FormData, UploadFile

from app.errors import Malformed, TooLarge
from app.service.uploads import IN_MEMORY_BYTES, Upload

MAX_FIELD_BYTES = 16_384
SPARE_FIELDS = 50
MAX_FILENAME = 255


class ReceivedFile(UploadFile):
    """An `Upload`, in the wrapping that FastAPI's validation expects."""

    def __init__(self, upload: Upload, size: int) -> None:
        super().__init__(io.BytesIO(), size=size, filename=upload.filename)
        self.upload = upload


class FormReader:
    def __init__(
        self, boundary: bytes, file_fields: Collection[str], spool: Path, max_files: int
    ) -> None:
        self._file_fields = file_fields
        self._spool = spool
        self._max_files = max_files
        self._items: list[tuple[str, str | UploadFile]] = []
        self._spooled: list[Path] = []
        self._files = self._held = 0
        self._ended = False
        self._header = self._disposition = b""
        self._sink: BinaryIO = io.BytesIO()
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part_start,
                "on_part_data": self._on_data,
                "on_part_end": self._on_part_end,
                "on_end": self._on_end,
            },
        )

    def feed(self, chunk: bytes) -> None:
        self._parser.write(chunk)

    def finish(self) -> FormData:
        if not self._ended:
            raise Malformed("malformed_form", "The form ends before its closing boundary.")
        return FormData(self._items)

    def discard(self) -> None:
        for path in self._spooled:
            path.unlink(missing_ok=True)
        self._sink.close()

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]
        if len(self._header) > MAX_FIELD_BYTES:
            raise TooLarge("field_too_large", "A header in the form is too long.")

    def _on_header_end(self) -> None:
        name = b"content-disposition"
        if self._header.lower().startswith(name):
            self._disposition = self._header[len(name) :]
        self._header = b""

    def _on_part_start(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._disposition = b""
        self._field = options.get(b"name", b"").decode(errors="replace")
        self._filename = options.get(b"filename", b"").decode(errors="replace")[-MAX_FILENAME:]
        # By the field and not by `filename`, which generated clients may leave out.
        self._is_file = self._field in self._file_fields
        self._sink, self._size, self._hash = io.BytesIO(), 0, hashlib.sha256()
        self._files += self._is_file
        if self._files > self._max_files:
            raise TooLarge("too_many_files", f"A request takes at most {self._max_files} files.")
        if len(self._items) > 2 * self._max_files + SPARE_FIELDS:
            raise TooLarge("too_many_fields", "The form has too many fields.")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        chunk = memoryview(data)[start:end]
        self._size += len(chunk)
        if self._is_file:
            self._hash.update(chunk)
            if isinstance(self._sink, io.BytesIO) and self._held + self._size > IN_MEMORY_BYTES:
                so_far = self._sink.getvalue()
                self._spooled.append(self._spool / secrets.token_hex(8))
                self._sink = self._spooled[-1].open("xb")
                self._sink.write(so_far)
        elif self._size > MAX_FIELD_BYTES:
            raise TooLarge(
                "field_too_large",
                f"The field {self._field[:64]!r} is too long for text. "
                f"Files go in: {', '.join(sorted(self._file_fields))}.",
            )
        self._sink.write(chunk)

    def _on_part_end(self) -> None:
        content: Path | bytes
        if isinstance(self._sink, io.BytesIO):
            content = self._sink.getvalue()
            self._held += self._size
        else:
            content = self._spooled[-1]
        self._sink.close()
        if self._is_file:
            name = self._filename or f"file {self._files}"
            file = ReceivedFile(Upload(name, content, self._hash.hexdigest()), self._size)
            self._items.append((self._field, file))
            return
        assert isinstance(content, bytes)
        try:
            self._items.append((self._field, content.decode()))
        except UnicodeDecodeError:
            raise Malformed(
                "malformed_form",
                f"The field {self._field[:64]!r} is not UTF-8 text. "
                f"Files go in: {', '.join(sorted(self._file_fields))}.",
            ) from None

    def _on_end(self) -> None:
        self._ended = True
