"""ZIPs as they are really made, and ZIPs that ask for too much."""

import zipfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import LimenError
from app.service.context import Limen
from app.service.jobs.archive import open_archive
from app.service.uploads import Upload
from app.settings import Settings
from tests.jobs.footage import zip_of

DECOMPOSED = "Zoe\u0308"


@pytest.fixture(scope="module")
def limen(tmp_path_factory):
    limits = {"max_zip_entries": 10, "max_unpacked_bytes": 10**7, "max_upload_bytes": 6 * 10**6}
    folder = tmp_path_factory.mktemp("archives")
    with closing(Limen(Settings(data_dir=folder, database_url=None, **limits))) as service:
        yield service


def read(limen, data, encoding=None):
    """Each person's files' sizes."""
    with open_archive(limen, Upload.of("a.zip", data), encoding) as archive:
        people = {}
        for person, entries in archive.people()[0].items():
            for entry in entries:
                with archive.unpacked(entry) as upload:
                    held = upload.content
                    size = len(held) if isinstance(held, bytes) else held.stat().st_size
                people.setdefault(person, []).append(size)
        return people


@pytest.mark.parametrize(
    "names",
    [
        ["Zoë/1.jpg", "Bob/1.jpg"],
        ["Staff/", "Staff/Zoë/1.jpg", "Staff/Bob/2029/1.jpg", "Staff/read me.txt"],
        ["./Zoë/1.jpg", "/Bob/1.jpg", "../1.jpg"],
        ["Staff\\Zoë\\1.jpg".encode("cp437"), b"Staff\\Bob\\1.jpg", b"Staff\\Bob\\Thumbs.db"],
        ["Zoë/søt.jpg".encode("cp850"), b"Bob\\", b"Bob\\1.jpg"],
        [
            *(f"Staff/{DECOMPOSED}/1.jpg".encode(), b"Staff/Bob/1.jpg", b"Staff/.DS_Store"),
            f"__MACOSX/Staff/{DECOMPOSED}/._1.jpg".encode(),
        ],
    ],
)
def test_every_way_of_zipping_gives_the_same_people(limen, names):
    assert read(limen, zip_of(dict.fromkeys(names, b"x"))) == {"Bob": [1], "Zoë": [1]}


def test_one_persons_folder_is_not_taken_for_a_wrapper(limen):
    assert read(limen, zip_of({"Ada/1.jpg": b"x", "Ada/2.jpg": b"xx"})) == {"Ada": [1, 2]}


@pytest.mark.parametrize(("name", "page"), [("김민수", "cp949"), ("Søren", "cp850")])
def test_an_unknown_code_page_is_asked_for_rather_than_guessed(limen, name, page):
    data = zip_of({f"{name}/1.jpg".encode(page): b"x"})
    with pytest.raises(LimenError, match="name_encoding"):
        read(limen, data)
    assert read(limen, data, page) == {name: [1]}


def test_a_large_file_is_on_the_disk_only_while_it_is_read(limen):
    assert read(limen, zip_of({"Ada/walk.mp4": bytes(5 * 10**6)})) == {"Ada": [5 * 10**6]}
    assert [path.name for path in limen.spool.folder.iterdir()] == ["alive"]


def with_password_flag(data):
    flags = data.index(b"PK\x01\x02") + 8
    return data[:flags] + b"\x01" + data[flags + 1 :]


REFUSED = {
    "too_many_files": lambda: zip_of({f"a/{n}": b"" for n in range(11)}),
    "zip_too_large": lambda: zip_of({f"a/{n}": bytes(4 * 10**6) for n in range(3)}),
    "file_too_large": lambda: zip_of({"a/1": bytes(7 * 10**6)}),
    "zip_method": lambda: zip_of({"a/1": b"x"}, zipfile.ZIP_BZIP2),
    "zip_encrypted": lambda: with_password_flag(zip_of({"a/1": b"x"})),
    "zip_layout_unclear": lambda: zip_of({"Ada/1.jpg": b"", "Ada/more/2.jpg": b""}),
    "not_zip": lambda: zip_of({"a/1": b"x"})[:-30],
    "damaged_media": lambda: zip_of({"a/1": b"xyz"}, zipfile.ZIP_STORED).replace(b"xyz", b"abc"),
}


@pytest.mark.parametrize("code", REFUSED)
def test_a_refusal_names_its_cause(limen, code):
    with pytest.raises(LimenError) as refusal:
        read(limen, REFUSED[code]())
    assert refusal.value.code == code


SOUND = zip_of({"Ada/1.jpg": b"some bytes" * 5, "Zoë/2.jpg": b"others"})


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.integers(0, len(SOUND) - 1), st.integers(0, 255), max_size=4))
def test_a_damaged_zip_is_read_or_refused_and_nothing_else(limen, damage):
    data = bytes(damage.get(place, byte) for place, byte in enumerate(SOUND))
    try:
        assert sum(map(len, read(limen, data).values())) <= 2
    except LimenError as refusal:
        assert refusal.code in {*REFUSED, "no_people", "zip_names_unclear"}
