import json
import shutil
import stat
import unicodedata
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from app.cli.evaluate import commands
from app.cli.research import cache_file
from app.evaluation.footage import read_footage, sessions_by_person
from app.evaluation.pairing import draw_folds
from tests.corpus import jpeg
from tests.pictures import blank, clip, orl_scene, photo

HOSTILE = "<img src=x onerror=alert(1)> & [bold]O'Neil"
PEOPLE = {HOSTILE: 37, "Zoë": 27, "김민수": 25, "Dee": 5}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With no models, so on the built-in tier."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("HOME", "XDG_CACHE_HOME", "LIMEN_MODELS_DIR"):
            patch.setenv(variable, str(home))
        yield home


@pytest.fixture(scope="module")
def clean(home):
    for name, person in PEOPLE.items():
        (folder := home / "clean" / name).mkdir(parents=True)
        for number, image in enumerate((1, 3, 4, 5), 8):
            (folder / f"{number}.jpg").write_bytes(jpeg(orl_scene(person, image)))
    return home / "clean"


@pytest.fixture(scope="module")
def messy(home, clean):
    folder = shutil.copytree(clean, home / "messy")
    (folder / "Zoë").rename(folder / unicodedata.normalize("NFD", "Zoë"))
    (folder / "Nobody").mkdir()
    (folder / "Dee" / "gone.jpg").symlink_to("nowhere")
    shutil.copy(folder / "Dee" / "8.jpg", folder / "Dee" / "9 (copy).jpg")
    for litter in ("README.txt", ".DS_Store", "Dee/Thumbs.db", "Dee/._8.jpg", "Dee/\udcff.txt"):
        (folder / litter).write_text("not a picture")
    (folder / HOSTILE / "0 <b>.AAE").write_text("<plist/>")
    return folder


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)))


def figures(*arguments):
    ran = run(*arguments, "--json")
    assert ran.exit_code == 0, ran.exception
    return json.loads(ran.stdout)


@pytest.mark.parametrize("protocol", [["lfw"], ["sets", "--set-size", 2], ["open-set"], ["video"]])
def test_a_folder_as_people_save_it_gives_the_figures_of_a_clean_one(clean, messy, protocol):
    expected, found = (figures(*protocol, "--data", folder) for folder in (clean, messy))
    assert found.get("accuracy", found.get("rank_1")) > 0.7
    assert {key for key in found if found[key] != expected[key]} == {"data", "failures", "problems"}
    skipped = [each["file"] for each in found["problems"] if each["kind"] == "skipped"]
    names = {"README.txt", "Nobody", "9 (copy).jpg", "0 <b>.AAE", "\ufffd.txt"}
    assert {path.rpartition("/")[2] for path in skipped} == names


def test_a_damaged_or_faceless_probe_is_named_and_counts_as_an_error(clean, tmp_path):
    folder = shutil.copytree(clean, tmp_path / "people")
    (folder / "Dee" / "20.jpg").write_bytes(blank())
    (folder / "Dee" / "21.jpg").write_bytes(photo("ada", 0)[:3000])
    before, after = (figures("open-set", "--data", each) for each in (clean, folder))
    assert (before["known"], after["known"], after["strangers"]) == (12, 14, 14)
    assert after["rank_1"] * 14 == pytest.approx(before["rank_1"] * 12)
    kinds = {each["file"].rpartition("/")[2]: each["kind"] for each in after["problems"]}
    assert (kinds["20.jpg"], kinds["21.jpg"]) == ("no_face", "unreadable")
    assert figures("lfw", "--data", folder)["failed_pairs"] > 0


def test_the_report_is_self_contained_and_names_stay_text(messy, tmp_path):
    ran = run("video", "--data", messy, "--report", tmp_path / "report.html")
    assert HOSTILE in ran.stdout
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed((tmp_path / "report.html").read_text("utf-8"))
    assert HOSTILE in text and "Strangers given a name" in text
    assert not {tag for tag, _ in tags} & {"script", "link", "a", "b"}
    assert [each["src"][:14] for _, each in tags if "src" in each] == ["data:image/svg"] * 3


def test_the_cache_is_private_optional_and_notices_a_changed_file(clean, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = shutil.copytree(clean, tmp_path / "people")
    uncached = figures("lfw", "--data", folder, "--no-cache")
    assert not cache_file().parent.exists()
    assert figures("lfw", "--data", folder) == uncached
    for path in (cache_file().parent, *cache_file().parent.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    (folder / "Dee" / "8.jpg").write_bytes(blank())
    assert figures("lfw", "--data", folder)["failures"]["no_face"] == 1


def test_the_seed_decides_the_simulated_camera(clean):
    def simulated(seed):
        return figures("lfw", "--data", clean, "--degrade", 2, "--seed", seed, "--no-cache")

    first = simulated(1)
    assert first == simulated(1) and first["hter"] != simulated(2)["hter"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["video", "--descriptor", "lbp"], "No gallery can use lbp"),
        (["video", "--descriptor", "neural"], "limen models fetch"),
        (["video", "--method", "gmm"], "at least 10 samples"),
        (["lfw", "--method", "mmd"], "at least 3 faces"),
        (["lfw", "--words", 8], "needs LFW"),
        (["sets"], "two sets of 3"),
    ],
)
def test_what_cannot_be_evaluated_says_why(clean, arguments, cause):
    assert cause in run(*arguments, "--data", clean).exception.detail


def test_sessions_clips_and_frame_folders(tmp_path):
    files = ["a/mon/walk/10.jpg", "a/mon/walk/9.jpg", "a/tue/1.jpg", "b/all/1.jpg", "b/all/2.jpg"]
    for number, name in enumerate(files):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(photo("eve", number))
    clip(tmp_path / "a/mon/walk/walk.mp4", "eve")
    footage = read_footage(tmp_path)
    enrolment, probes = (
        [[path.name for path in take.files] for take in takes] for takes in vars(footage).values()
    )
    assert enrolment == [["9.jpg", "10.jpg"], ["walk.mp4"], ["1.jpg"]]
    assert probes == [["1.jpg"], ["2.jpg"]]


@pytest.mark.parametrize("size", [1, 2])
def test_drawn_folds_are_balanced_and_share_no_person(clean, size):
    folds = draw_folds(sessions_by_person(clean), size, 0)
    people = [{side[0].person for pair in fold for side in pair} for fold in folds]
    assert sorted(name for each in people for name in each) == sorted(PEOPLE)
    for fold in folds:
        assert sum(a[0].person == b[0].person for a, b in fold) * 2 == len(fold)
        assert all(len({*a, *b}) == 2 * size for a, b in fold)
