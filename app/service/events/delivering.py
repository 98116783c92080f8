"""Sends each webhook what it is owed: in order, and without waiting for any other webhook.

While a receiver is down, all its messages wait, and the first is tried again at least once a
minute. A message that a running receiver refuses steps aside, so it does not hold up the rest.
"""

import asyncio
import logging
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from app.service.actor import LIMEN_ITSELF
from app.service.context import Limen
from app.service.events.calling import Caller, Outcome
from app.service.events.duties import Duty
from app.service.events.feed import Feed
from app.service.logs import log, log_failure
from app.service.schemas.events import Event
from app.store import webhooks
from app.store.paging import Record
from app.store.schema import now

RETRY_AFTER_REFUSAL_S = (2, 10, 60, 300, 1800, 7200, 18_000, 36_000)
LONGEST_REST_S = 60
LONGEST_RETRY_AFTER_S = 3600
CHECK_S = 1
GONE = 410


class Deliverer:
    def __init__(self, limen: Limen, feed: Feed) -> None:
        self._limen = limen
        self._feed = feed

    async def run(self) -> None:
        sending: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while not self._feed.closed:
                head = self._feed.head
                sending = {id_: task for id_, task in sending.items() if not task.done()}
                for webhook_id in await asyncio.to_thread(self._due):
                    if webhook_id not in sending:
                        sending[webhook_id] = group.create_task(self._serve(webhook_id))
                await self._feed.wait_past(head, CHECK_S)

    async def _serve(self, webhook_id: str) -> None:
        try:
            duty = Duty(self._limen, f"webhook/{webhook_id}")
            await duty.perform(partial(self._send_until_idle, webhook_id))
        except Exception as error:
            log_failure("delivering to a webhook failed", error)

    async def _send_until_idle(self, webhook_id: str) -> None:
        async with Caller(self._limen.settings.webhook_timeout_s) as caller:
            while not self._feed.closed:
                head = self._feed.head
                if row := await asyncio.to_thread(self._next, webhook_id):
                    body = Event.of(row).model_dump_json().encode()
                    outcome = await caller.post(row["url"], row["secret"], row["delivery_id"], body)
                    await asyncio.to_thread(self._record, webhook_id, row, outcome)
                    continue
                await self._feed.wait_past(head, CHECK_S)
                if self._feed.head == head:
                    return

    def _due(self) -> Sequence[str]:
        with self._limen.database.read() as connection:
            return webhooks.with_due_deliveries(connection)

    def _next(self, webhook_id: str) -> Record | None:
        with self._limen.database.read() as connection:
            return webhooks.next_delivery(connection, webhook_id)

    def _record(self, webhook_id: str, row: Record, outcome: Outcome) -> None:
        attempt = {"attempts": row["attempts"] + 1, "attempted_at": now()}
        answer = {"status": outcome.status, "error": outcome.error}
        with self._limen.database.write(flush=False) as connection:
            if outcome.receiver_down:
                rest_s = min(2 ** min(row["attempts"], 10), LONGEST_REST_S)
                rest_s = max(rest_s, min(outcome.retry_after_s, LONGEST_RETRY_AFTER_S))
                until = now() + timedelta(seconds=rest_s)
                webhooks.update(connection, webhook_id, resting_until=until)
            elif outcome.status == GONE:
                webhooks.update(connection, webhook_id, enabled=False)
                LIMEN_ITSELF.log(connection, "webhook.disable", webhook_id=webhook_id)
            changes = attempt | answer | _what_next(row, outcome)
            webhooks.update_delivery(connection, row["delivery_id"], **changes)
        if not outcome.delivered:
            log("webhook failed", logging.WARNING, webhook_id=webhook_id, **answer)


def _what_next(row: Record, outcome: Outcome) -> dict[str, Any]:
    if outcome.delivered:
        return {"state": "delivered", "due_at": None}
    if outcome.receiver_down:
        return {}
    if outcome.status == GONE or row["refusals"] == len(RETRY_AFTER_REFUSAL_S):
        return {"state": "failed", "due_at": None}
    wait = timedelta(seconds=RETRY_AFTER_REFUSAL_S[row["refusals"]])
    return {"refusals": row["refusals"] + 1, "due_at": now() + wait}
