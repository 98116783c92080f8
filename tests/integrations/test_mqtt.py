"""MQTT and Home Assistant's discovery, against Mosquitto."""

import json
import re
import signal
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from tests.listeners import Mosquitto
from tests.pictures import photo
from tests.serving import Server, eventually
from tests.streams import MjpegCamera

DISCOVERY_TOPIC = re.compile(r"homeassistant/sensor/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config")


def at(messages, topic):
    return [json.loads(payload) for where, payload in messages if where == topic]


def sensors(retained):
    configs = (json.loads(text) for at, text in retained.items() if DISCOVERY_TOPIC.fullmatch(at))
    return {config["name"]: config for config in configs}


def test_events_discovery_outages_and_erasure(tmp_path, new_staff, add_camera):
    broker = Mosquitto(tmp_path)
    login = f"{broker.USER}:{quote(broker.PASSWORD, safe='')}"
    with Server(tmp_path, mqtt_url=f"mqtt://{login}@127.0.0.1:{broker.port}") as server:
        api, staff = server.api, new_staff(server.api)
        ada = api.enrol(staff, "ada", photo("ada", 0), name="Zoë a/b #+")
        with broker, broker.subscribed() as messages, MjpegCamera() as view:
            view.show("ada")
            camera = add_camera(api, staff, view.url, name="Front door")
            eventually(lambda: at(messages, f"limen/subjects/{ada['id']}"), 60)
            retained = broker.retained()
            door, person = (
                sensors(retained)[n] for n in ("Front door last face", "Zoë a/b #+ last seen")
            )
            [event] = at(messages, "limen/events")
            assert at(messages, door["state_topic"]) == [event["data"]]
            assert json.loads(retained[person["state_topic"]])["subject"]["name"] == "Zoë a/b #+"
            assert retained[door["availability_topic"]] == "online"
            api.patch(camera.path, json={"enabled": False})

        # What happens while the broker is down reaches it later.
        [bob] = api.faces(staff, photo("bob", 2))
        soon = datetime.now(UTC) + timedelta(seconds=0.5)
        api.patch(f"{staff}/subjects/{ada['id']}", json={"expires_at": soon.isoformat()})
        with broker:
            eventually(lambda: f"limen/subjects/{bob['subject']['id']}" in broker.retained(), 60)
            eventually(lambda: ada["id"] not in str(broker.retained()))
            assert set(sensors(broker.retained())) == {"Front door last face", "Bob last seen"}

            api.delete(staff).raise_for_status()
            eventually(lambda: broker.retained() == {"limen/status": "online"})
            server.stop(signal.SIGKILL)
            eventually(lambda: broker.retained() == {"limen/status": "offline"})
    assert "s3cret" not in server.log and '"level": "error"' not in server.log
