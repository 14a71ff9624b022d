"""A real broker and a real RTSP camera on loopback, which can be stopped, frozen and started again."""

import asyncio
import base64
import getpass
import hashlib
import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from itertools import islice
from urllib.parse import quote

import av
import paho.mqtt.client as mqtt
from parts import free_port, program

PASSWORD = "s3 cr@t/#?%zz&x+pw"
"""The symbols that break a URL, but for the colon, which mediamtx does not take."""


async def until(condition, timeout_s=60):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        await asyncio.sleep(0.05)
    return value


@contextmanager
def web_server(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        folder.mkdir(exist_ok=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.02)
        raise RuntimeError((self.folder / "log").read_text())

    def certify(self):
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
        subprocess.run([program("openssl"), *request.split(), *names], cwd=self.folder, check=True, capture_output=True)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Mosquitto(Server):
    """It asks for a password, and keeps its subscribers' sessions over an orderly stop."""

    def __init__(self, folder, tls=False):
        super().__init__(folder)
        self.ca_file = folder / "cert.pem" if tls else None
        self.url = f"mqtt{'s' * tls}://user:{PASSWORD}@127.0.0.1:{self.port}"
        subprocess.run([program("mosquitto_passwd"), "-b", "-c", folder / "users", "user", PASSWORD], check=True)
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "password_file users"]
        lines += ["persistence true", f"persistence_location {folder}/"]
        if tls:
            self.certify()
            lines += ["certfile cert.pem", "keyfile key.pem"]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.command = [program("mosquitto"), "-c", "mosquitto.conf"]


class Listener:
    """Hears every topic, in a session that outlasts the broker's restart."""

    def __init__(self, broker, name="listener"):
        self.messages = []
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.username_pw_set("user", PASSWORD)
        self.client.reconnect_delay_set(0.2, 0.5)
        self.client.on_message = self._hear
        if broker.ca_file:
            self.client.tls_set(str(broker.ca_file))
        self.client.connect("127.0.0.1", broker.port)

    def __enter__(self):
        subscribed = []
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.subscribe("#", 1)
        while not subscribed:
            self.client.loop(0.1)
        self.client.loop_start()
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, prefix):
        return [message for _, message in self.messages if message.topic.startswith(prefix)]

    def alerts(self):
        return [json.loads(message.payload) for message in self.on("passerby/alerts/")]

    def status(self):
        return next((message.payload.decode() for message in reversed(self.on("passerby/status"))), None)

    def _hear(self, client, data, message):
        self.messages.append((time.time(), message))


class Mediamtx(Server):
    """Loops each of `clips`, a mapping of stream names to MP4 files, and relays what is sent to `published...`."""

    def __init__(self, folder, clips, transports=("tcp",), password=PASSWORD, tls=False, **more):
        super().__init__(folder)
        self.password, rtp = password, free_port() // 2 * 2
        permissions = [{"action": "read"}, {"action": "publish"}]
        loops = {name: {"alwaysAvailable": True, "alwaysAvailableFile": str(path)} for name, path in clips.items()}
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtpAddress": f"127.0.0.1:{rtp}",
            "rtcpAddress": f"127.0.0.1:{rtp + 1}",
            "rtspTransports": list(transports),
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [{"user": "cam", "pass": _hashed(password), "permissions": permissions}],
            "paths": loops | {"~^published": {}},
        }
        if tls:
            self.certify()
            settings |= {"rtspEncryption": "strict", "rtspsAddress": settings["rtspAddress"]}
            settings |= {"rtspServerCert": "cert.pem", "rtspServerKey": "key.pem"}
        (folder / "mediamtx.yml").write_text(json.dumps(settings | more))
        self.command = [program("mediamtx"), "mediamtx.yml"]

    def url(self, name, scheme="rtsp", encoded=False):
        password = quote(self.password, safe="") if encoded else self.password
        return f"{scheme}://cam:{password}@127.0.0.1:{self.port}/{name}"


def _hashed(password):
    """mediamtx takes most symbols only in this form."""
    return "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()


def transcode(source, path, codec="libx264", frames=None, b_frames=0, zoom=1):
    """Into what a camera sends: a keyframe every second."""
    with av.open(str(source)) as given, av.open(str(path), "w") as made:
        video = given.streams.video[0]
        options = {"preset": "veryfast", "crf": "20", "g": str(round(float(video.average_rate))), "bf": str(b_frames)}
        options |= {"x265-params": "log-level=none:open-gop=0:pools=1"} if codec == "libx265" else {}
        stream = made.add_stream(codec, video.average_rate, options)
        stream.width, stream.height, stream.thread_count = round(video.width * zoom), round(video.height * zoom), 1
        for frame in islice(given.decode(video), frames):
            frame.pict_type = av.video.frame.PictureType.NONE
            made.mux(stream.encode(frame))
        made.mux(stream.encode())
    return path
