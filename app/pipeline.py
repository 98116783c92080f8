"""decode -> detect -> track -> pick frames -> align -> describe, for stills, clips and cameras.

This half touches untrusted media, and runs in worker processes. `matching.matcher.Matcher`
takes what it reports through the other half: search -> fuse -> decide.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from app.arrays import Floats
from app.catalog import FITTED, Catalog
from app.concurrency import running_ahead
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

_PIXELS_AHEAD = 8_000_000
"""The frames that wait between two stages hold about so many."""


class Observer:
    def __init__(
        self,
        models_dir: Path,
        limits: MediaLimits,
        cores: int = 1,
        float32: bool = False,
        fitted: Path = FITTED,
    ) -> None:
        """`cores` is for one piece of media. With one, threads may follow several at once."""
        self.limits = limits
        self.cores = cores
        self._threads = Threads()
        self.toolkit = Toolkit(Catalog(models_dir, fitted), self._threads, float32)

    def follow(
        self, media: Media, recipe: Recipe, options: Options
    ) -> Generator[ObservedFace | Progress, None, None]:
        """Each track as it ends, and progress after each frame that is searched.

        Close this before the media, which another thread may be reading.
        """
        info = media.info
        # A picture's networks each take all the cores. In a clip, the stages work side by side.
        staged = self.cores > 1 and info.kind == "video" and not options.early_looks
        self._threads.count = 1 if staged else self.cores
        ahead = _PIXELS_AHEAD // (info.width * info.height) + 1 if staged else 0
        scanner = Scanner(self.toolkit.detector(recipe.detector), media, options, self.limits)
        unlikeness = self.toolkit.unlikeness(recipe.detector)
        check = unlikeness if recipe.descriptor == "neural" else None  # free with its own features
        reporter = Reporter(self.toolkit.describer(recipe).view, options, check)
        tracker = Tracker(
            lambda: Picker(options.frame_selection, options.max_frames),
            unlikeness,
            steady=info.kind == "video",
            carry=recipe.detector == "haar",
        )
        with (
            running_ahead(scanner.scans(), ahead) as scans,
            running_ahead(tracker.steps(scans), ahead) as steps,
        ):
            for step in steps:
                yield from reporter.reports(step)

    def observe(
        self,
        files: Sequence[Path | bytes],
        recipe: Recipe,
        options: Options,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Observation:
        """The faces in one picture, one clip or one burst."""
        with open_media(files, self.limits, self.cores) as media:
            return self.observe_media(media, recipe, options, on_progress)

    def observe_media(
        self,
        media: Media,
        recipe: Recipe,
        options: Options,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Observation:
        faces = []
        with closing(self.follow(media, recipe, options)) as reports:
            for report in reports:
                if isinstance(report, ObservedFace):
                    faces.append(report)
                elif on_progress:
                    on_progress(report)
        faces.sort(key=lambda face: face.order)
        return Observation(media.info, faces)

    def describe_crops(self, crops: Sequence[Crop], recipe: Recipe) -> list[Floats]:
        self._threads.count = self.cores
        describer = self.toolkit.describer(recipe)
        return [describer.describe(*open_crop(crop)) for crop in crops]
