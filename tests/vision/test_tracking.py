from collections import defaultdict

import numpy as np
import pytest
from PIL import Image, ImageOps

from app.evaluation.footage import door_boxes
from app.faces.box import Box
from app.faces.camshift import carry
from app.faces.detection import find_faces
from app.faces.glimpse import Glimpse
from app.media.files import open_media
from app.media.frame import Frame
from app.options import Options, Recipe
from app.pipeline import Observer
from tests.corpus import models_dir, orl_faces, shared_data, write_clip
from tests.pictures import photo, scene


def stage(*placed):
    """Later faces stand in front."""
    canvas = np.full((200, 480), 60, np.uint8)
    for name, x in placed:
        canvas[16:184, x : x + 138] = scene(name, 2)[56:224, 50:188]
    return canvas


def vidtimit(person, clip="sa1"):
    return sorted(shared_data(f"vidtimit/{person}/session1/{clip}").iterdir())


def test_the_door_has_one_person_in_each_track(neural_server):
    api, folder = neural_server.api, shared_data("chokepoint")
    labelled = door_boxes(folder)
    gallery = api.new_gallery(descriptor="mrh")
    tracks = defaultdict(set)
    for face in api.faces(gallery, (folder / "door.mp4").read_bytes(), paths=True):
        for point in face["track"]["path"]:
            box, frame = Box(**point["box"]), round(point["time_s"] * 30)
            near = {p: box.overlap(boxes[frame]) for p, boxes in labelled.items() if frame in boxes}
            if near and max(near.values()) > 0.3:
                tracks[face["id"]].add(max(near, key=near.get))
    assert all(len(people) == 1 for people in tracks.values())
    assert set.union(*tracks.values()) == set(labelled)
    assert len(tracks) <= 32


def test_a_person_hidden_behind_another_keeps_one_track_of_their_own(either_api, tmp_path):
    gallery = either_api.new_gallery()
    for name in ("ada", "bob"):
        either_api.enrol(gallery, name, photo(name, 2), photo(name, 0))
    frames = [stage(("ada", 170), ("bob", x)) for x in range(0, 340, 10)]
    faces = either_api.faces(gallery, write_clip(tmp_path / "a.mp4", frames, 15).read_bytes())
    assert sorted(face["subject"]["external_id"] for face in faces) == ["ada", "bob"]
    for track in (face["track"] for face in faces):
        assert track["start_s"] < 0.5 and track["end_s"] > 1.7, "seen before and after crossing"


def test_a_cut_to_another_person_in_the_same_place_starts_a_track(either_api, tmp_path):
    frames = [stage((name, 170)) for name in ("ada", "bob", "eve") for _ in range(10)]
    reply = either_api.upload("/v1/detect", write_clip(tmp_path / "a.mp4", frames, 10).read_bytes())
    starts = [face["track"]["start_s"] for face in reply.json()["faces"]]
    assert starts == pytest.approx([0, 1, 2], abs=0.2)


def test_people_filmed_alike_are_not_joined_across_a_cut(with_models, tmp_path):
    people = sorted(path.name for path in shared_data("vidtimit").iterdir())[::2]
    seen = with_models.observe(
        [frame for person in people for frame in vidtimit(person)[:4]],
        Recipe("yunet", "neural"),
        Options(),
    )
    assert [len(face.path) for face in seen.faces] == [4] * len(people)


def test_a_face_stays_one_track_while_the_picture_zooms_in_and_out(with_models, tmp_path):
    picture = Image.fromarray(scene("ada", 2))
    frames = [
        np.asarray(ImageOps.expand(picture, (24 * step, 28 * step), 60).resize(picture.size))
        for step in (3, 3, 0, 0, 4, 4, 0, 0)
    ]
    path = write_clip(tmp_path / "a.mp4", frames, 5)
    [face] = with_models.observe([path], Recipe("yunet", "neural"), Options()).faces
    assert len(face.path) == len(frames)


def test_a_fast_walker_who_is_missed_once_keeps_one_track(with_models, tmp_path):
    frames = [np.full((200, 1500), 60, np.uint8) for _ in range(12)]
    for step, frame in enumerate(frames):
        if step != 8:
            frame[:, 120 * step :][:, :138] = stage(("ada", 0))[:, :138]
    path = write_clip(tmp_path / "a.mp4", frames, 7)
    [face] = with_models.observe([path], Recipe("yunet", "neural"), Options()).faces
    assert len(face.path) == len(frames) - 1


def test_a_burst_of_one_person_in_changing_poses_is_one_track(with_models):
    burst = [photo("eve", number) for number in range(5)]
    [face] = with_models.observe(burst, Recipe("yunet", "neural"), Options()).faces
    assert len(face.views) == 5


def test_early_looks_share_the_false_match_rate(built_in, tmp_path):
    path = write_clip(tmp_path / "a.mp4", [stage(("ada", 100 + n)) for n in range(80)], 15)
    with open_media([path], built_in.limits) as media:
        reports = built_in.follow(media, Recipe("haar", "mrh"), Options(early_looks=True))
        faces = [report for report in reports if hasattr(report, "views")]
    assert [(len(face.views), face.ended) for face in faces] == [
        *((count, False) for count in (4, 8, 8, 8, 8)),
        (8, True),
    ]
    assert 0.5 < sum(face.rate_share for face in faces) <= 1


def test_a_clip_gives_the_same_faces_on_one_core_and_on_several(with_models, tmp_path):
    frames = [stage(("ada", 170), ("bob", x)) for x in range(0, 340, 10)]
    task = [write_clip(tmp_path / "a.mp4", frames, 15)], Recipe("yunet", "neural"), Options()
    alone = with_models.observe(*task).faces
    staged = Observer(models_dir(), with_models.limits, cores=2).observe(*task).faces
    assert len(alone) == 2 and [face.path for face in staged] == [face.path for face in alone]
    for one, other in zip(alone, staged, strict=True):
        assert [view.time_s for view in one.views] == [view.time_s for view in other.views]


def test_a_zone_and_a_least_size_leave_faces_out(built_in):
    picture = [photo("ada", 0)]

    def count(**options):
        return len(built_in.observe(picture, Recipe("haar", None), Options(**options)).faces)

    assert count(zone=Box(0.3, 0.3, 0.4, 0.5), min_face_px=80) == 1
    assert count(zone=Box(0, 0, 0.3, 1)) == count(min_face_px=200) == 0


def test_camshift_follows_a_face_by_its_colour_and_declines_in_grey(built_in):
    def frame(x, tint):
        canvas = np.full((300, 400, 3), (140, 90, 40) if tint != 1 else 90, np.uint8)
        canvas[90:202, x : x + 92] = orl_faces()[37][1][..., None] * np.array(tint)
        return Frame.of(canvas)

    def carried(tint):
        first = frame(100, tint)
        [face] = find_faces(built_in.toolkit.detector("haar"), first, (0, 0, 400, 300), 1)
        return carry(Glimpse.take(first, face), face.box, frame(130, tint))

    assert carried((0.6, 0.75, 1)).centre == pytest.approx((176, 146), abs=8)
    assert carried(1) is None
