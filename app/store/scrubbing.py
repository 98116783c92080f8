"""Clears the last copies of deleted rows out of SQLite's file, without rewriting it.

`secure_delete` zeroes deleted rows and freed pages. It misses the copies that stay behind when rows
move between pages, in what the file format calls a page's unallocated region. VACUUM drops those
too, but stops every search for 20 s a gigabyte. So the regions, which SQLite never reads, are
zeroed in place: under SQLite's write lock, and only while its log is empty.
"""

import os
import sqlite3
import struct
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from app.errors import Unavailable

_PAGE_HEADER = struct.Struct(">B2xHHxI")
"""Kind, number of cells, start of the cells, and for an interior page its last child."""
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_INTERIOR = (2, 5)
_TURN_S, _WRITERS_TURN_S = 0.3, 0.1
_READERS_WAIT_MS = 500


def scrub(
    file: BinaryIO,
    connect: Callable[[], AbstractContextManager[sqlite3.Connection]],
    patience_s: float,
) -> None:
    """`connect` must close each connection, since its cache has the pages as they were."""
    with connect() as driver:
        # A page changes its table or index only by being freed, which zeroes it.
        left = [name for [name] in driver.execute("SELECT name FROM sqlite_master WHERE rootpage")]
    file.seek(0)
    while file.read(2**22):
        pass  # Into the system's cache, so that no writer waits for the disk.
    deadline = time.monotonic() + patience_s
    while before := len(left):
        with connect() as driver:
            _take_turn(driver, file, left)
        if len(left) < before:
            deadline = time.monotonic() + patience_s
        elif time.monotonic() > deadline:
            raise Unavailable("database_busy", "A long read, such as a backup, delays the purge.")
        time.sleep(_WRITERS_TURN_S if left else 0)


def _take_turn(driver: sqlite3.Connection, file: BinaryIO, left: list[str]) -> None:
    """Clears some of the trees, and takes them off the list. None, if others use the log."""
    driver.execute("PRAGMA synchronous = FULL")
    driver.execute(f"PRAGMA busy_timeout = {_READERS_WAIT_MS}")
    if driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        return
    try:
        driver.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return
        raise
    with driver:
        path = driver.execute("PRAGMA database_list").fetchone()[2]
        if Path(f"{path}-wal").stat().st_size:
            return
        [page_bytes] = driver.execute("PRAGMA page_size").fetchone()
        roots = dict(driver.execute("SELECT name, rootpage FROM sqlite_master"))
        deadline = time.monotonic() + _TURN_S
        while left and time.monotonic() < deadline:
            if root := roots.get(left.pop()):
                _clear_tree(file, page_bytes, root)
        os.fsync(file.fileno())
        # Any commit makes the other connections drop their cached pages.
        [version] = driver.execute("PRAGMA user_version").fetchone()
        driver.execute(f"PRAGMA user_version = {version}")


def _clear_tree(file: BinaryIO, page_bytes: int, root: int) -> None:
    level, seen = [root], set()
    while level:
        children = []
        for number in sorted(level):
            file.seek(offset := (number - 1) * page_bytes)
            page = file.read(page_bytes)
            kind, cells, end, last_child = _PAGE_HEADER.unpack_from(page)
            header = _HEADER_BYTES.get(kind, 0)
            start, end = header + 2 * cells, end or 65_536
            if number in seen or not 0 < header <= start <= end <= len(page):
                raise sqlite3.DatabaseError(f"page {number} is damaged")
            seen.add(number)
            if page[start:end] != (zeros := bytes(end - start)):
                file.seek(offset + start)
                file.write(zeros)
            if kind in _INTERIOR:
                places = struct.unpack_from(f">{cells}H", page, header)
                children += [last_child, *(int.from_bytes(page[at : at + 4]) for at in places)]
        level = children
