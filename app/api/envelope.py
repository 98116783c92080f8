"""Around every request: its id, its log line, its metrics and the last word on failure."""

import logging
import re
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.problems import problem
from app.service import logs
from app.service.metrics import Metrics

CALLERS_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")
QUIET_OPERATIONS = ("check_health", "check_readiness", "get_metrics")


class Envelope:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if CALLERS_REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        token = logs.request_id.set(request_id)
        started, status = time.perf_counter(), 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.append("X-Request-ID", request_id)
                headers.append("X-Content-Type-Options", "nosniff")
                if "/v1/" in scope["path"]:
                    headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception as error:
            if status:
                raise
            logs.log_failure("request failed", error)
            reply = problem(500, "internal_error", "Limen failed; its log has this request's id.")
            await reply(scope, receive, send_marked)
        finally:
            _account(scope, status, time.perf_counter() - started)
            logs.request_id.reset(token)


def _account(scope: Scope, status: int, seconds: float) -> None:
    # The operation stands in for the path and query, which may hold a name.
    operation = getattr(scope.get("route"), "name", None) or "other"
    metrics: Metrics = scope["app"].state.limen.metrics
    metrics.requests.labels(operation, status).inc()
    metrics.request_seconds.labels(operation).observe(seconds)
    state = scope.get("state", {})
    facts = {"operation": operation, "status": status, "ms": round(seconds * 1000, 1)}
    if "actor" in state:
        facts["key_id"] = state["actor"].id
    if "problem" in state:
        facts["code"] = state["problem"]
    logs.log("request", logging.DEBUG if operation in QUIET_OPERATIONS else logging.INFO, **facts)
