"""The face API of DeepStack and CodeProject.AI, with both servers' keys in each reply.

It is their contract and not Limen's, so it is not in the OpenAPI description.
"""

import math
import time
from collections.abc import Callable, Coroutine
from email.utils import formatdate
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from app.api import deepstack_calls, problems
from app.api.deepstack_calls import Call
from app.errors import InvalidInput, LimenError
from app.service import logs
from app.service.deepstack import NOBODY, DeepStack
from app.service.schemas.access import Role

Reply = dict[str, Any]
Operation = Callable[[DeepStack, Call], Reply]
Endpoint = Callable[[Request], Coroutine[Any, Any, Response]]

# The release of CodeProject.AI whose replies these follow. Clients read it to choose a dialect.
VERSION_TEXT = "2.9.6"
VERSION = {"major": 2, "minor": 9, "patch": 6, "build": 0, "securityUpdate": False}
VERSION_NOTES = {"preRelease": "", "file": "", "releaseNotes": ""}
THEIR_WORDS = {
    "no_face": "no face detected",
    "unsupported_media": "invalid image",
    "damaged_media": "invalid image",
    "empty_file": "invalid image",
    "missing_key": "Incorrect api key",
    "invalid_key": "Incorrect api key",
}


def detect(faces: DeepStack, call: Call) -> Reply:
    found = faces.detect(call.image, _min_confidence(call))
    message = f"Found {len(found)} face{'' if len(found) == 1 else 's'}"
    return {"predictions": found, "count": len(found), "message": message}


def recognize(faces: DeepStack, call: Call) -> Reply:
    found = faces.recognize(call.image, _min_confidence(call))
    known = any(face["userid"] != NOBODY for face in found)
    message = "A face was recognised" if known else "No known faces"
    return {"predictions": found, "count": len(found), "message": message}


def register(faces: DeepStack, call: Call) -> Reply:
    is_new = faces.register(call.userid, [call.image, *call.images[1:]])
    return {"message": "face added" if is_new else "face updated"}


def match(faces: DeepStack, call: Call) -> Reply:
    if len(call.images) == 1:
        raise InvalidInput("invalid_request", "expected two image files, only one found")
    if len(call.images) > 2:
        raise InvalidInput("invalid_request", "only two images allowed")
    return {"similarity": faces.similarity(call.image, call.images[1])}


def list_faces(faces: DeepStack, _call: Call) -> Reply:
    return {"faces": faces.userids()}


def delete(faces: DeepStack, call: Call) -> Reply:
    faces.delete(call.userid)
    return {}


def _min_confidence(call: Call) -> float:
    try:
        # Windows programs write numbers as their region does.
        value = float(call.fields.get("min_confidence", "").replace(",", ".") or 0)
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise InvalidInput("invalid_request", "Invalid value for min_confidence")
    if value > 1:
        raise InvalidInput("invalid_request", "min_confidence cannot be greater than 1")
    return value


def _serving(operation: Operation, command: str, role: Role) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        limen, started = request.app.state.limen, time.perf_counter()
        try:
            async with deepstack_calls.admitted(request, role) as call:
                faces = DeepStack(limen, request.state.actor, limen.settings.deepstack_gallery)
                reply = await run_in_threadpool(operation, faces, call)
        except LimenError as error:
            request.state.problem = error.code
            status = problems.status_of(error)
            words = {"error": THEIR_WORDS.get(error.code, error.detail), "detail": error.detail}
            return _answer(command, started, words, 400 if status in (415, 422) else status)
        return _answer(command, started, reply)

    return endpoint


def _answer(command: str, started: float, reply: Reply, status: int = 200) -> Response:
    ms = round((time.perf_counter() - started) * 1000)
    extras = {
        "success": status == 200,
        "code": status,
        "duration": ms,
        "processMs": ms,
        "inferenceMs": ms,
        "analysisRoundTripMs": ms,
        "moduleId": "FaceProcessing",
        "moduleName": "Face Processing",
        "command": command,
        "requestId": logs.request_id.get(),
        "inferenceDevice": "CPU",
        "processedBy": "localhost",
        "timestampUTC": formatdate(usegmt=True),
    }
    return JSONResponse(extras | reply, status)


def _saying(reply: Reply) -> Endpoint:
    async def endpoint(_request: Request) -> Response:
        return JSONResponse({"success": True, "code": 200, **reply})

    return endpoint


def make_router() -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def add(method: str, path: str, name: str, endpoint: Endpoint) -> None:
        # A base URL typed with a slash doubles it, and these clients follow no redirect.
        for spelling in (path, f"{path}/", f"/{path}", f"/{path}/"):
            router.add_api_route(spelling, endpoint, methods=[method], name=f"deepstack_{name}")

    operations: list[tuple[str, Operation, Role]] = [
        ("", detect, "identify"),
        ("/recognize", recognize, "identify"),
        ("/match", match, "identify"),
        ("/register", register, "enrol"),
        ("/list", list_faces, "enrol"),
        ("/delete", delete, "enrol"),
    ]
    for path, operation, role in operations:
        command = path.lstrip("/") or "detect"
        add("POST", f"/v1/vision/face{path}", command, _serving(operation, command, role))

    version = VERSION | VERSION_NOTES
    alive = {"hostname": "limen", "message": VERSION_TEXT, "version": version}
    current = alive | {"updateAvailable": False, "current": version, "latest": version}
    for prefix in ("/v1/status", "/v1/server/status"):
        for probe, reply in (("ping", alive), ("version", alive), ("updateavailable", current)):
            add("GET", f"{prefix}/{probe}", "status", _saying(reply))
    add("POST", "/v1/vision/custom/list", "status", _saying({"models": []}))
    return router
