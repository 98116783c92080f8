"""Large stores, made quickly: one person's real rows are repeated straight into SQL."""

import os
import tempfile
from contextlib import closing, contextmanager

import numpy as np
from sqlalchemy import bindparam, select

from app.matching.template import Template
from app.store import audit, galleries, samples, sightings, subjects, templates
from app.store.schema import new_id, now
from tests.pictures import photo
from tests.serving import Server

BATCH = 1000
GALLERY = "/v1/galleries/large"
SIGHTINGS_EACH = 10


@contextmanager
def filled(count, *, pictures):
    """A stopped service, and its one real subject. The others have random `neural` templates.

    With `pictures`, each has a sample and ten sightings, with their crops and audit entries.
    Without, half of them have one sighting.
    """
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, models_dir=os.environ["LIMEN_MODELS_DIR"]) as server,
    ):
        ada = server.api.enrol(server.api.new_gallery(name="large"), "ada", photo("ada", 0))
        assert server.api.named(GALLERY, photo("ada", 0)) == ["ada"]
        server.stop()
        add_subjects(server, count)
        if pictures:
            add_pictures_and_sightings(server)
        yield server, ada


def add_subjects(server, count):
    chance = np.random.default_rng(1)
    with closing(server.database()) as database, database.write() as connection:
        gallery = galleries.locked(connection, "large")
        real = connection.execute(select(sightings.table)).mappings().first()
        for start in range(0, count, BATCH):
            vectors = chance.standard_normal((BATCH, 1, 256), np.float32)
            vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
            people, faces, seen = [], [], []
            for number, vector in enumerate(vectors, start):
                owner = {"gallery_id": gallery.id, "subject_id": new_id()}
                people.append(
                    {"id": owner["subject_id"], "gallery_id": gallery.id}
                    | dict.fromkeys(("external_id", "name", "search_text"), f"e{number}")
                    | dict.fromkeys(("created_at", "updated_at"), now())
                )
                data = Template(vector, 1, 0.8).to_bytes()
                revision = gallery.revision + 1 + number
                faces.append(owner | {"id": revision, "model": gallery.model, "data": data})
                seen.append({**real, **owner, "id": new_id(), "seen_at": now()})
            connection.execute(subjects.table.insert(), people)
            connection.execute(templates.table.insert(), faces)
            connection.execute(sightings.table.insert(), seen[::2])
        galleries.update(connection, gallery.id, revision=revision, subject_count=count + 1)


def add_pictures_and_sightings(server):
    with closing(server.database()) as database, database.write() as connection:

        def first(table, *where):
            return connection.execute(select(table).where(*where)).mappings().first()

        sample, crop = first(samples.table), first(sightings.crops)
        sighting = first(sightings.table, sightings.table.c.id == crop["sighting_id"])
        entry = first(audit.table, audit.table.c.action == "identify")
        connection.execute(sightings.table.delete())
        people = connection.scalars(select(subjects.table.c.id)).all()
        faces = [{**sample, "id": new_id(), "subject_id": person} for person in people]
        connection.execute(samples.table.insert(), faces)
        described = first(samples.features_table)
        features = [{**described, "sample_id": face["id"]} for face in faces]
        connection.execute(samples.features_table.insert(), features)
        connection.execute(
            subjects.table.update().where(subjects.table.c.id == bindparam("person")),
            [{"person": face["subject_id"], "thumbnail_sample_id": face["id"]} for face in faces],
        )
        for _ in range(SIGHTINGS_EACH):
            seen = [{**sighting, "id": new_id(), "subject_id": p, "seen_at": now()} for p in people]
            crops = [{**crop, "sighting_id": one["id"]} for one in seen]
            connection.execute(sightings.table.insert(), seen)
            connection.execute(sightings.crops.insert(), crops)
            entries = [{**entry, "id": new_id(), "subject_ids": [person]} for person in people]
            connection.execute(audit.table.insert(), entries)
            mentions = [{"audit_id": e["id"], "subject_id": e["subject_ids"][0]} for e in entries]
            connection.execute(audit.mentions.insert(), mentions)
