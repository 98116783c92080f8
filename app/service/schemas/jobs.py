import codecs
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from app.matching.calibration import CalibrationReport
from app.service.schemas.common import GalleryName, Output, SubjectRef, Text
from app.service.schemas.identification import Face, Search, SearchOptions
from app.service.schemas.subjects import FileResult

JobKind = Literal["identify", "import", "calibrate", "rebuild"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Unit = Literal["seconds", "files", "subjects"]

OPTIONS_OF: dict[JobKind, set[str]] = {
    "identify": set(SearchOptions.model_fields),
    "import": {"replace", "allow_conflict", "name_encoding"},
    "calibrate": {"use_sightings", "name_encoding"},
    "rebuild": {"descriptor", "augment"},
}


def _known_encoding(name: str) -> str:
    try:
        b"a/".decode(name)
    except (LookupError, UnicodeError):
        raise ValueError("must be a code page, such as cp850, cp866 or cp949") from None
    return codecs.lookup(name).name


class NewJob(SearchOptions):
    kind: JobKind
    gallery: GalleryName
    replace: bool = False
    """For `import`: delete each person's earlier samples."""
    allow_conflict: bool = False
    """For `import`: accept a face that matches another subject, or is clearly not this one."""
    name_encoding: Annotated[Text, AfterValidator(_known_encoding)] | None = None
    """For a ZIP whose names are not Unicode: the code page of the machine that made it."""
    use_sightings: bool = True
    """For `calibrate`: also use the latest confirmed sightings."""
    descriptor: Text | None = None
    """For `rebuild`, as is `augment`. By default, the gallery's own."""
    augment: bool | None = None

    @model_validator(mode="after")
    def _options_fit_the_kind(self) -> Self:
        # By value, since generated clients send every default.
        for name in sorted(set().union(*OPTIONS_OF.values()) - OPTIONS_OF[self.kind]):
            if getattr(self, name) != NewJob.model_fields[name].default:
                raise ValueError(f"`{name}` is not an option of `{self.kind}`")
        return self


class JobProgress(Output):
    done: float = Field(examples=[1250.4])
    total: float | None = Field(examples=[3600])
    """Null until the job starts, and for a clip that does not state its length."""
    unit: Unit


class JobError(Output):
    code: str = Field(examples=["unsupported_media"])
    detail: str


class Job(Output):
    id: str
    kind: JobKind
    gallery: str = Field(examples=["staff"])
    state: JobState
    progress: JobProgress
    result_count: int
    counts: dict[str, int] = Field(examples=[{"match": 12, "unknown": 30}])
    """The results so far: faces by decision, or files as `enrolled` and `refused`."""
    search: Search | None
    """For `identify`, once it has started: the options in force and the media."""
    calibration: CalibrationReport | None
    """For `calibrate`, once it has succeeded."""
    error: JobError | None
    """Why it failed. For a queued job, why it is being tried again."""
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class JobResult(Output):
    number: int
    """From 1. Pass the last one that you have as `cursor` to get those that came later."""
    face: Face | None = None
    """For `identify`: one track."""
    file: FileResult | None = None
    """For `import`: each file, by its path in the ZIP. For `calibrate`: each skipped file."""
    external_id: str | None = None
    """The name of the person's folder that the file is in."""
    subject: SubjectRef | None = None
    """That person, if they are enrolled."""
