"""Everything besides searching, at a usual size and at ten times that.

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.chores [SUBJECTS]

Each subject has ten sightings and audit entries. A regular has a tenth of all the sightings. For
each hundred subjects, `compare` gets a photo a side, and the commands ten people's photos.
"""

import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sqlalchemy import select

from app.evaluation.lfw import Lfw
from app.store import sightings
from benchmarks.filling import GALLERY, filled
from benchmarks.measuring import peak_mb, print_growth, seconds
from tests.corpus import shared_data
from tests.pictures import photo
from tests.serving import Server


def make_a_regular(server, subject):
    with closing(server.database()) as database, database.write() as connection:
        table = sightings.table
        ids = connection.scalars(select(table.c.id)).all()[::10]
        connection.execute(table.update().where(table.c.id.in_(ids)), {"subject_id": subject["id"]})


def folder_of_people(folder, count):
    able = [takes for takes in Lfw(shared_data("lfw")).people().values() if len(takes) > 1]
    for takes in able[:count]:
        (folder / takes[0].person).mkdir(parents=True)
        for take in takes[:2]:
            shutil.copy(take.files[0], folder / take.person)
    return folder


def last_cursor(api, path):
    cursor = None
    while following := api.get(path, params={"limit": 1000} | cursor_of(cursor)).json()["next"]:
        cursor = following
    return cursor


def cursor_of(cursor):
    return {"cursor": cursor} if cursor else {}


def lists(api):
    def get(path, **query):
        return lambda: api.get(path, params=query).raise_for_status()

    steps = {}
    for path in (f"{GALLERY}/subjects", f"{GALLERY}/sightings", "/v1/audit"):
        kind = path.rpartition("/")[2]
        steps[f"{kind}, the first page"] = get(path)
        steps[f"{kind}, a deep page"] = get(path, **cursor_of(last_cursor(api, path)))
    return steps | {
        "sightings by reference": get(f"{GALLERY}/sightings", reference="none"),
        "sightings by decision": get(f"{GALLERY}/sightings", decision="possible"),
        "audit by input hash": get("/v1/audit", input_sha256="none"),
        "audit by outcome": get("/v1/audit", outcome="possible"),
    }


def slowest_search_ms(api, gallery, chore):
    with ThreadPoolExecutor(1) as pool:
        running, waits = pool.submit(chore), []
        while not (waits and running.done()):
            waits.append(seconds(lambda: api.faces(gallery, photo("ada", 0))))
            time.sleep(0.05)
    running.result()
    return 1000 * max(waits)


def measure(count):
    with filled(count, pictures=True) as (server, regular):
        make_a_regular(server, regular)
        api, backup = server.start().api, server.folder / "backup"
        people = folder_of_people(server.folder / "people", count // 10)
        photos = [(side, photo("ada", n % 3)) for side in "ab" for n in range(count // 100)]
        api.faces(GALLERY, photo("ada", 0))
        api.enrol(other := api.new_gallery(), "ada", photo("ada", 0))

        def call(method, path, **request):
            return lambda: api.request(method, path, **request).raise_for_status()

        def beside_searches(name, chore):
            key = f"the slowest search during {name}, ms"
            return lambda: figures.update({key: slowest_search_ms(api, other, chore)})

        def command(*arguments, on=server):
            return lambda: on.run(*arguments).check_returncode()

        figures = {f"{name}, ms": 1000 * seconds(step, 9) for name, step in lists(api).items()}
        elsewhere = Server(server.folder / "restored")
        steps = {
            "sightings as CSV": call("GET", f"{GALLERY}/sightings.csv"),
            "audit as CSV": call("GET", "/v1/audit.csv"),
            "the regular's export": call("GET", f"{GALLERY}/subjects/{regular['id']}/export"),
            "compare": call("POST", "/v1/compare", files=photos),
            "limen identify": command("identify", "large", *people.glob("*/*")),
            "limen evaluate": command("evaluate", "open-set", "--data", people, "--no-cache"),
            "limen backup": command("backup", backup),
            "limen restore": command("restore", backup, on=elsewhere),
            "a rebuild": command("galleries", "rebuild", "large", "--descriptor", "mrh"),
            "the first search after it": lambda: api.faces(GALLERY, photo("ada", 0)),
            "erasing the regular": call("DELETE", f"{GALLERY}/subjects/{regular['id']}"),
            "a purge": beside_searches("a purge", call("POST", "/v1/purge")),
            "deleting the gallery": beside_searches("the deletion", call("DELETE", GALLERY)),
            "limen --help": command("--help"),
        }
        for name, step in steps.items():
            figures[f"{name}, ms"] = 1000 * seconds(step)
            if "export" in name:
                figures["the service's peak memory so far, MB"] = peak_mb(server.process)
        return figures | {"the backup, MB": backup.stat().st_size / 1e6}


if __name__ == "__main__":
    usual = int(sys.argv[1]) if sys.argv[1:] else 1000
    print_growth(measure, usual, 10 * usual)
