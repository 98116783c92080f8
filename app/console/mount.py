"""Serves the console: one page, and the files that it loads."""

import os
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "media-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Referrer-Policy": "no-referrer",
    # Always revalidated, so that an upgrade never runs a mix of old and new modules.
    "Cache-Control": "no-cache",
}


class ConsoleFiles(StaticFiles):
    def file_response(self, path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(path, *args, **kwargs)
        response.headers.update(HEADERS)
        return response


def install(app: FastAPI) -> None:
    files = ConsoleFiles(directory=FOLDER)

    async def console(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.add_route("/", console, include_in_schema=False)
    app.mount("/console", files, "console")
