"""Which URLs are taken, and how they are shown. Nothing here connects to anything."""

from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from app.addresses import check_url, masked
from app.service.events.calling import refusal
from app.service.schemas.events import NewWebhook, WebhookChanges


@pytest.mark.parametrize("model", [NewWebhook, WebhookChanges])
@pytest.mark.parametrize(
    "host",
    [
        *("169.254.169.254", "169.254.0.1:8080", "user:word@169.254.1.1"),
        *("2852039166", "0xA9FEA9FE", "0251.0376.0251.0376", "169.254.43518"),
        *("[fe80::1]", "[fe80::1%25eth0]", "[::ffff:169.254.169.254]", "[fd00:ec2::254]"),
        *("0.0.0.0", "224.0.0.1"),
    ],
)
def test_a_link_local_webhook_is_refused_in_any_spelling(model, host):
    with pytest.raises(ValidationError, match="link-local"):
        model(url=f"http://{host}/hook")


@pytest.mark.parametrize("host", ["192.168.1.20:8123", "127.0.0.1", "[fd12::1]", "hub.example"])
def test_a_webhook_may_be_on_the_local_network(host):
    assert NewWebhook(url=f" HTTP://{host}/hook\n").url == f"http://{host}/hook"


def test_a_name_is_refused_if_any_of_its_addresses_is_link_local():
    assert refusal(["192.168.1.20", "fd12::1"]) is None
    assert "link-local" in refusal(["192.168.1.20", "169.254.169.254"]).error


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://cam:554/Streaming/101", "rtsp://cam:554/Streaming/101"),
        ("rtsp://admin:p@ss:word@cam/1", "rtsp://admin:***@cam/1"),
        ("rtsp://token@[fd12::1]:554/1", "rtsp://***@[fd12::1]:554/1"),
        ("http://cam/video.cgi?usr=admin&p=word", "http://cam/video.cgi?***"),
        ("rtsp://cam/user=admin_password=word_channel=1", "rtsp://cam/user=admin_password=***"),
    ],
)
def test_passwords_are_masked_wherever_cameras_take_them(url, shown):
    assert masked(check_url(url, ["rtsp", "http"])) == shown


@settings(derandomize=True, database=None)
@given(st.text("@/?#:[]% 1a\\", max_size=6), st.text("@/?#:[]% 1a\\", max_size=6))
def test_no_password_shows_however_it_is_typed(before, after):
    password = f"{before}SECRET{after}"
    try:
        shown = masked(check_url(f"rtsp://admin:{password}@cam/1", ["rtsp"]))
    except ValueError as error:
        shown = str(error)
    assert "secret" not in shown.lower()
    encoded = check_url(f"rtsp://admin:{quote(password, safe='')}@cam/1", ["rtsp"])
    assert masked(encoded) == "rtsp://admin:***@cam/1"
