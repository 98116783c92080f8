"""Parameters and replies that many routes share."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from fastapi import Depends, Request, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import AfterValidator, Field

from app.api.multipart import ReceivedFile
from app.faces.box import Box
from app.service.actor import Actor
from app.service.context import Limen
from app.service.picking import Pick
from app.service.schemas.common import Input
from app.service.uploads import Upload
from app.store.paging import Slice


async def _limen(request: Request) -> Limen:
    limen: Limen = request.app.state.limen
    return limen


async def _actor(request: Request) -> Actor:
    actor: Actor = request.state.actor
    return actor


Service = Annotated[Limen, Depends(_limen)]
Acting = Annotated[Actor, Depends(_actor)]
Files = Annotated[list[UploadFile], Field(min_length=1)]


def uploads(files: Sequence[UploadFile]) -> list[Upload]:
    return [file.upload for file in files if isinstance(file, ReceivedFile)]


class Paging(Input):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, max_length=1000)
    """The `next` of the page before."""

    @property
    def slice(self) -> Slice:
        return Slice(self.limit, self.cursor)

    @property
    def filters(self) -> dict[str, Any]:
        return self.model_dump(exclude={"limit", "cursor"})


def _parse_box(text: str) -> Box:
    try:
        box = Box(*(float(number) for number in text.split(",")))
    except (TypeError, ValueError):
        raise ValueError("must be four numbers: x,y,width,height") from None
    if not all(abs(number) < 1e6 for number in vars(box).values()):
        raise ValueError("must be in the picture's pixels")
    if box.width <= 0 or box.height <= 0:
        raise ValueError("must have a width and a height above 0")
    return box


def _check_box(text: str) -> str:
    _parse_box(text)
    return text


class Picking(Input):
    box: Annotated[str, AfterValidator(_check_box)] | None = Field(None, examples=["0,0,110,146"])
    """`x,y,width,height` around the face that is meant, in the upright picture's pixels."""
    time_s: float | None = Field(None, ge=0)
    """When in a clip that face is in view."""

    @property
    def pick(self) -> Pick:
        return Pick(_parse_box(self.box) if self.box else None, self.time_s)


def binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, where it does not answer in JSON."""
    schema = {"type": "string"} | ({} if media_type.startswith("text/") else {"format": "binary"})
    return {200: {"content": {media_type: {"schema": schema}}}}


def jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg")


def attachment(filename: str, content: Iterator[str] | Iterator[bytes], kind: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingResponse(content, headers=headers, media_type=kind)
