"""A stand-in for Frigate 0.16, 0.17 and 0.18, written from the source of 0.16.4, 0.17.2 and the 0.18 betas.

The API follows `frigate/api/{app,auth,event,media}.py`, and the topics `frigate/comms/{mqtt,dispatcher}.py`.
"""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import cv2
import numpy as np
from servers import PASSWORD, web_server

SNAPSHOT_BOX, BOX_NOW = [40, 60, 100, 210], [200, 60, 260, 210]
PICTURE = np.full((240, 320, 3), (200, 40, 40), np.uint8)
PICTURE[60:210, 40:100] = (30, 30, 210)
ERROR_PICTURE = np.full((1080, 1920, 3), 90, np.uint8)
NAME = "a name from face recognition"


class Frigate:
    """With `speed`, its clocks and timers run that much faster."""

    def __init__(self, version=18, speed=1):
        self.version, self.speed = version, speed
        self.events, self.tracked, self.cameras, self.lost_s = {}, {}, {}, {}
        self.clean = "snapshot-clean.webp" if version >= 17 else "snapshot-clean.png"
        self.has_previews, self.logins, self.refusals, self.token = True, 0, 0, "a.b.c"
        self.add("porch")

    def add(self, camera, size_wh=(320, 240)):
        detect = {"enabled": True, "width": size_wh[0], "height": size_wh[1], "fps": 5, "max_disappeared": 25}
        self.cameras[camera] = {"enabled": True, "detect": detect, "objects": {"track": ["person"]}}

    @contextmanager
    def serving(self):
        with web_server(Handler) as server:
            server.frigate, self.port = self, server.server_port
            self.root = f"frigate://u:{PASSWORD}@127.0.0.1:{self.port}"
            self.url = f"{self.root}/porch"
            yield self

    def connect(self, client):
        self.client = client
        for camera in self.cameras:
            self.switch(camera, "enabled", True)
            self.switch(camera, "detect", True)
        client.publish("frigate/available", "online", retain=True)

    def switch(self, camera, name, is_on):
        settings = self.cameras[camera]
        (settings if name == "enabled" else settings[name])["enabled"] = is_on
        self.client.publish(f"frigate/{camera}/{name}/state", "ON" if is_on else "OFF", 1, True).wait_for_publish()

    def announce(self, kind, name, start_s, **changes):
        after = {"id": name, "camera": "porch", "label": "person", "sub_label": [NAME, 0.9], "false_positive": False}
        after |= {"start_time": start_s, "frame_time": time.time(), "box": BOX_NOW, "has_clip": True}
        after |= {"stationary": False, "snapshot": {"frame_time": start_s + 0.1, "box": SNAPSHOT_BOX}} | changes
        self.client.publish("frigate/events", json.dumps({"type": kind, "before": after, "after": after}))

    def latest(self, camera, query):
        """A lost camera's last frame stands for `retry_interval`. Only 0.18 with recordings on then sends a header."""
        detect, frame_s, headers = self.cameras[camera]["detect"], self.lost_s.get(camera, time.time()), {}
        frame = cv2.resize(PICTURE, (detect["width"], detect["height"]))
        if time.time() > frame_s + 10 / self.speed:
            has_preview = self.version >= 18 and self.has_previews
            frame, headers = (PICTURE, {"X-Frigate-Offline": "true"}) if has_preview else (ERROR_PICTURE, {})
        elif query.get("timestamp") == "1":
            cv2.putText(frame, str(int(frame_s * self.speed)), (0, 40), 0, detect["width"] / 400, (255, 255, 255), 2)
        return 200, jpeg(frame, int(query.get("height", len(frame)))), headers

    def get(self, path, query):
        events = self.events
        match path:
            case ["config"]:
                return 200, json.dumps({"cameras": self.cameras}).encode()
            case ["events"]:
                after, before = float(query.get("after", 0)), float(query.get("before", "inf"))
                found = [
                    event
                    for event in sorted(events.values(), key=lambda event: -event["start_time"])
                    if after < event["start_time"] < before
                    and (event["camera"], event["label"]) == (query["cameras"], query["labels"])
                ]
                return 200, json.dumps(found[: int(query["limit"])]).encode()
            case ["events", name] if name in events:
                return 200, json.dumps(events[name]).encode()
            case ["events", name, file] if file == self.clean and events.get(name, {}).get("has_snapshot"):
                return 200, cv2.imencode(file, PICTURE)[1].tobytes()
            case ["events", name, "snapshot.jpg"] if name in self.tracked and query["bbox"] == "0":
                headers = {"X-Frame-Time": self.tracked[name]} if self.version >= 18 else {}
                return 200, jpeg(PICTURE, int(query.get("height", 120))), headers  # `snapshots.height` is 120.
            case ["events", name, "snapshot.jpg"] if events.get(name, {}).get("has_snapshot"):
                # Before 0.18, as it was saved with `snapshots.crop`.
                return 200, jpeg(PICTURE[40:230, :190], 190)
            case [camera, "latest.jpg"] if camera in self.cameras:
                return self.latest(camera, query)
        return (404,)


def jpeg(image, height):
    return cv2.imencode(".jpg", cv2.resize(image, (height * image.shape[1] // len(image), height)))[1].tobytes()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        frigate, said = self.server.frigate, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        frigate.logins += 1
        if frigate.logins <= frigate.refusals:
            return self.reply(429)
        if said != {"user": "u", "password": PASSWORD}:
            return self.reply(401)
        return self.reply(200, b"", {"Set-Cookie": f"frigate_token={frigate.token}; HttpOnly; Path=/"})

    def do_GET(self):
        frigate, url = self.server.frigate, urlsplit(self.path)
        if self.headers["Authorization"] != f"Bearer {frigate.token}":
            return self.reply(401)
        return self.reply(*frigate.get(url.path.split("/")[2:], dict(parse_qsl(url.query))))

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
