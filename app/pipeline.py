"""decode -> detect -> track -> pick frames -> align -> describe, for stills, clips and cameras.

This half touches untrusted media, and runs in worker processes. `matching.matcher.Matcher`
takes what it reports through the other half: search -> fuse -> decide.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from app.arrays import Floats
from app.catalog import FITTED, Catalog
from app.faces.observed import Crop, ObservedFace
from app.faces.patch import open_crop
from app.faces.reporting import Reporter
from app.faces.scanning import Scanner
from app.faces.selection import Picker
from app.faces.tracking import Tracker
from app.inference import Threads
from app.media.files import open_media
from app.media.frame import Media
from app.media.info import MediaLimits
from app.options import Observation, Options, Progress, Recipe
from app.toolkit import Toolkit


class Observer:
    def __init__(
        self,
        models_dir: Path,
        limits: MediaLimits,
        threads: int = 1,
        float32: bool = False,
        fitted: Path = FITTED,
    ) -> None:
        self.limits = limits
        self.threads = Threads(threads)
        self.toolkit = Toolkit(Catalog(models_dir, fitted), self.threads, float32)

    def follow(
        self, media: Media, recipe: Recipe, options: Options
    ) -> Iterator[ObservedFace | Progress]:
        """Each track as it ends, and progress after each frame that is searched."""
        detector = self.toolkit.detector(recipe.detector)
        scanner = Scanner(detector, media, options, self.limits)
        unlikeness = self.toolkit.unlikeness(recipe.detector)
        check = unlikeness if recipe.descriptor == "neural" else None  # free with its own features
        reporter = Reporter(self.toolkit.describer(recipe).view, options, check)
        tracker = Tracker(
            lambda: Picker(options.frame_selection, options.max_frames),
            unlikeness,
            steady=media.info.kind == "video",
        )
        for frame in scanner.frames():
            yield from reporter.final(tracker.ended(frame.time_s), scanner.dense)
            tracker.update(scanner.glimpses(frame, tracker.expected(frame.time_s)))
            if recipe.detector == "haar":
                tracker.carry_missed(frame)
            yield from reporter.early(tracker.tracks)
            open_since_s = (track.path[0][0] for track in tracker.tracks)
            yield Progress(frame.time_s, min(open_since_s, default=frame.time_s))
        yield from reporter.final(tracker.ended(math.inf), scanner.dense)

    def observe(
        self,
        files: Sequence[Path | bytes],
        recipe: Recipe,
        options: Options,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Observation:
        """The faces in one picture, one clip or one burst."""
        with open_media(files, self.limits, self.threads.count) as media:
            return self.observe_media(media, recipe, options, on_progress)

    def observe_media(
        self,
        media: Media,
        recipe: Recipe,
        options: Options,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Observation:
        faces = []
        for report in self.follow(media, recipe, options):
            if isinstance(report, ObservedFace):
                faces.append(report)
            elif on_progress:
                on_progress(report)
        faces.sort(key=lambda face: (face.start_s, -face.best.box.size))
        return Observation(media.info, faces)

    def describe_crops(self, crops: Sequence[Crop], recipe: Recipe) -> list[Floats]:
        describer = self.toolkit.describer(recipe)
        return [describer.describe(*open_crop(crop)) for crop in crops]
