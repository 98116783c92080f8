"""Webhooks, checked by the `standardwebhooks` library at a real receiver."""

import json
import signal
from contextlib import contextmanager

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.listeners import Receiver, free_port
from tests.pictures import photo
from tests.serving import Server, eventually


@contextmanager
def webhook(api, gallery, url, **fields):
    """Its path and its secret."""
    new = {"url": url, "galleries": [gallery.rsplit("/")[-1]], **fields}
    made = api.post("/v1/webhooks", json=new).raise_for_status().json()
    yield f"/v1/webhooks/{made['id']}", made["secret"]
    api.delete(f"/v1/webhooks/{made['id']}").raise_for_status()


def verified(receiver, secret, count):
    eventually(lambda: len(receiver.calls) >= count, 40)
    return [Webhook(secret).verify(body, headers) for _, headers, body in receiver.calls]


def test_only_what_passes_the_filters_is_sent_signed_and_logged(server, api, staff):
    filters = {"decisions": ["match"], "sources": ["gate"]}
    with Receiver() as receiver:
        url = f"http://me:hunter2@localhost:{receiver.server_port}/in?token=hunter2"
        with webhook(api, staff, url, **filters) as (path, secret):
            shown = api.get(path)
            assert "hunter2" not in shown.text and secret not in shown.text
            api.patch(path, json={"url": shown.json()["url"]}).raise_for_status()
            api.enrol(staff, "ada", photo("ada", 0), name="Zoë 김")
            api.faces(staff, photo("eve", 0), source="gate")
            api.faces(staff, photo("bob", 2), source="yard")
            [face] = api.faces(staff, photo("ada", 2), source="gate")

            [event] = verified(receiver, secret, 1)
            assert (event["data"]["id"], event["data"]["subject"]["name"]) == (face["id"], "Zoë 김")
            [(target, headers, body)] = receiver.calls
            assert (target, headers["host"]) == (
                "/in?token=hunter2",
                f"localhost:{receiver.server_port}",
            )
            assert headers["authorization"] == "Basic bWU6aHVudGVyMg=="
            with pytest.raises(WebhookVerificationError):
                Webhook(secret).verify(body.replace(b"gate", b"yard"), headers)

            [logged] = eventually(lambda: api.items(f"{path}/deliveries", state="delivered"))
            assert (logged["id"], logged["status"]) == (headers["webhook-id"], 204)
            api.delete(f"{staff}/subjects/{face['subject']['id']}")
            assert api.items(f"{path}/deliveries") == []
    assert "hunter2" not in server.log


def test_a_test_call_says_what_happened_and_follows_no_redirect(api, gallery):
    with (
        Receiver(statuses=[307]) as receiver,
        webhook(api, gallery, receiver.url) as (path, secret),
    ):
        redirected, taken = (api.post(f"{path}/test").json() for _ in range(2))
        assert (redirected["delivered"], redirected["status"]) == (False, 307)
        assert taken == {"delivered": True, "status": 204, "error": None}
        assert [message["type"] for message in verified(receiver, secret, 2)] == [
            "webhook.test"
        ] * 2
        assert [target for target, *_ in receiver.calls] == ["/", "/"]


def test_a_refused_message_is_tried_again_and_holds_up_no_other(api, staff):
    with Receiver(statuses=[500]) as receiver, webhook(api, staff, receiver.url) as (path, secret):
        api.faces(staff, photo("ada", 2))
        api.faces(staff, photo("bob", 2))
        first, *others = (e["data"]["subject"]["name"] for e in verified(receiver, secret, 3))
        assert (first, sorted(others)) == ("Ada", ["Ada", "Bob"])
        assert len({headers["webhook-id"] for _, headers, _ in receiver.calls}) == 2

        receiver.statuses = [410]
        api.faces(staff, photo("ada", 2))
        [failed] = eventually(lambda: api.items(f"{path}/deliveries", state="failed"))
        assert failed["status"] == 410 and not api.get(path).json()["enabled"]


def test_all_arrive_in_order_after_the_receiver_was_down_and_limen_was_killed(tmp_path, new_staff):
    port = free_port()
    with Server(tmp_path, takeover_s=1) as server:
        api, staff = server.api, new_staff(server.api)
        made = api.post("/v1/webhooks", json={"url": f"http://127.0.0.1:{port}"}).json()
        faces = [api.faces(staff, photo(name, 2))[0] for name in ("ada", "bob", "eve") * 2]
        log = f"/v1/webhooks/{made['id']}/deliveries"
        eventually(lambda: any(delivery["error"] for delivery in api.items(log)))
        api.delete(f"{staff}/subjects/{faces[1]['subject']['id']}").raise_for_status()
        server.stop(signal.SIGKILL)
        with Receiver(port) as receiver:
            server.start()
            arrived = [event["data"]["id"] for event in verified(receiver, made["secret"], 4)]
            assert arrived == [faces[n]["id"] for n in (0, 2, 3, 5)]
            assert "Bob" not in json.dumps([body.decode() for *_, body in receiver.calls])
            eventually(lambda: not server.api.items(log, state="pending"))
