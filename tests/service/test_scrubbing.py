"""The purge writes into SQLite's file, so it is tried on many layouts, and under writers."""

import random
import re
import threading
from contextlib import closing

import pytest

from app.store.database import Database, sqlite_url

MARK = re.compile(rb"<(\d{7})>")


def opened(folder):
    database = Database(sqlite_url(folder / "limen.db"))
    with database.write() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE IF NOT EXISTS rows (id INTEGER UNIQUE, name TEXT UNIQUE, data BLOB)"
        )
    return closing(database)


def churn(database, chance, live, numbers):
    """Rows of every size come and go in no order, which makes SQLite move their neighbours."""
    with database.write(flush=False) as connection:
        for number in numbers:
            mark = f"<{number:07}>"
            name = f"{chance.random()}{mark * chance.randint(1, 12)}"
            live[number] = name, mark.encode() * chance.choice((1, 9, 40, 300, 1200))
            connection.exec_driver_sql("INSERT INTO rows VALUES (?, ?, ?)", (number, *live[number]))
        for number in chance.sample(sorted(live), len(numbers) * 2 // 3):
            connection.exec_driver_sql("DELETE FROM rows WHERE id = ?", (number,))
            del live[number]


def marks_in(folder):
    return {int(mark) for file in folder.iterdir() for mark in MARK.findall(file.read_bytes())}


def assert_whole(database, live):
    with database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        rows = connection.exec_driver_sql("SELECT * FROM rows")
        assert {number: (name, data) for number, name, data in rows} == live


@pytest.mark.parametrize("seed", range(3))
def test_it_clears_what_secure_delete_leaves_and_nothing_else(tmp_path, seed):
    chance, live = random.Random(seed), {}
    with opened(tmp_path) as database:
        for start in range(0, 12_000, 1500):
            churn(database, chance, live, range(start, start + 1500))
    assert marks_in(tmp_path) > live.keys(), "closing empties the log, and still some are left"
    with opened(tmp_path) as database:
        database.scrub()
        assert_whole(database, live)
    assert marks_in(tmp_path) == live.keys()


def test_a_writer_beside_it_loses_nothing_and_brings_nothing_back(tmp_path):
    chance, live, done = random.Random(0), {}, threading.Event()

    def keep_writing():
        for start in range(9000, 1_000_000, 30):
            churn(writer, chance, live, range(start, start + 30))
            if done.wait(0.02):
                return

    with opened(tmp_path) as writer, opened(tmp_path) as purger:
        for start in range(0, 9000, 1500):
            churn(writer, chance, live, range(start, start + 1500))
        erased = set(range(9000)) - live.keys()
        thread = threading.Thread(target=keep_writing)
        thread.start()
        for _ in range(5):
            purger.scrub()
        done.set()
        thread.join()
        churn(writer, chance, live, range(1_000_000, 1_000_600))
        assert_whole(writer, live)
    assert not marks_in(tmp_path) & erased
