"""Field types and small documents that many features share."""

import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.faces.box import Box


def _clean(text: str) -> str:
    """One spelling for text that looks the same, so that `Zoë` is one subject."""
    text = unicodedata.normalize("NFC", text).strip()
    if not text:
        raise ValueError("must not be blank")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise ValueError("must not contain control characters")
    return text


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9000:
        raise ValueError("must lie between the years 1970 and 9000")
    if moment.tzinfo is None:
        raise ValueError("needs a time zone, as in 2030-01-31T08:00:00Z")
    return moment.astimezone(UTC)


Text = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_clean)]
LongText = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_clean)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
GalleryName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$", examples=["staff"])]
OpaqueId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class Input(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Changes(Input):
    def given(self, *, nullable: tuple[str, ...] = ()) -> dict[str, Any]:
        """The fields that were sent. Null clears those that may be empty, and skips the rest."""
        sent = self.model_dump(exclude_unset=True)
        return {k: v for k, v in sent.items() if v is not None or k in nullable}


class Output(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


Item = TypeVar("Item")


class Page(Output, Generic[Item]):
    items: list[Item]
    next: str | None
    """Pass it as `cursor` for the next page. Null on the last."""

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


class SubjectRef(Output):
    id: str
    external_id: str = Field(examples=["E1042"])
    name: str = Field(examples=["Ada"])

    def drop_names(self) -> None:
        self.name = self.external_id = ""


class FaceBox(Output):
    """In the pixels of the upright picture."""

    x: int = Field(examples=[120])
    y: int = Field(examples=[64])
    width: int = Field(examples=[110])
    height: int = Field(examples=[146])

    @classmethod
    def of(cls, box: Box) -> Self:
        x, y, width, height = box.rounded()
        return cls(x=x, y=y, width=width, height=height)
