"""ChokePoint's door clip, and enrolling its people."""

from app.evaluation.footage import sessions_by_person
from tests.corpus import jpeg

DOOR_FPS = 30
PHOTOS_EACH = 3


def enrol_door(api, gallery, folder):
    """From the end of each person's walk. Returns those who could be enrolled."""
    enrolled = set()
    for person, ([late], _early) in sessions_by_person(folder).items():
        frames = late.render()
        side = len(frames[0])
        middle = f"{side // 4},{side // 4},{side // 2},{side // 2}"
        for frame in frames[:: max(len(frames) // PHOTOS_EACH, 1)][:PHOTOS_EACH]:
            if api.upload(f"{gallery}/enrol", jpeg(frame), subject=person, box=middle).is_success:
                enrolled.add(person)
    return enrolled
