"""ONVIF, played by a stand-in that follows its WSDL and checks logins as WS-Security says, with a wrong clock."""

import hashlib
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree import ElementTree

import pytest
from servers import PASSWORD, Mediamtx, web_server

from passerby.core.sdk import PasswordError, SourceError
from passerby.core.sdk.contracts import check_source
from passerby.plugins.sources.streams.network import StreamOptions
from passerby.plugins.sources.streams.onvif import Onvif

SLOW = timedelta(days=400)
PROFILES = {"sub": (640, 360), "h264": (1920, 1080), "huge": (3840, 2160)}
ENVELOPE = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:t="http://www.onvif.org/ver10/schema"
xmlns:d="http://www.onvif.org/ver10/device/wsdl" xmlns:m="http://www.onvif.org/ver10/media/wsdl"
xmlns:e="http://www.onvif.org/ver10/error"><s:Body>{}</s:Body></s:Envelope>"""
REFUSAL = """<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>e:NotAuthorized</s:Value></s:Subcode>
</s:Code><s:Reason><s:Text xml:lang="en">No</s:Text></s:Reason></s:Fault>"""


def tags(prefix, **values):
    return "".join(f"<{prefix}:{name}>{value}</{prefix}:{name}>" for name, value in values.items())


class Device(BaseHTTPRequestHandler):
    def do_POST(self):
        request = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        action, now = request.find("{*}Body")[0].tag.partition("}")[2], datetime.now(UTC) - SLOW
        if self.server.wants_digest and action != "GetSystemDateAndTime" and not self.has_digest():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Digest realm="camera", nonce="abc", qop="auth"')
            self.end_headers()
            self.wfile.write(b"<html><body>Access Error</body></html>")
            return
        is_allowed = action == "GetSystemDateAndTime" or self.server.wants_digest or self.is_signed(request, now)
        self.send_response(200 if is_allowed else 400)
        self.send_header("Content-Type", "application/soap+xml")
        self.end_headers()
        self.wfile.write(ENVELOPE.format(self.answer(action, request, now) if is_allowed else REFUSAL).encode())

    def has_digest(self):
        def md5(*parts):
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        said = parse_keqv_list(parse_http_list(self.headers.get("Authorization", "").removeprefix("Digest ")))
        secret, asked = md5("cam", "camera", PASSWORD), md5("POST", self.path)
        return said and said["response"] == md5(secret, "abc", said["nc"], said["cnonce"], "auth", asked)

    def is_signed(self, request, now):
        digest, nonce, created = (request.findtext(f".//{{*}}{name}") for name in ("Password", "Nonce", "Created"))
        expected = hashlib.sha1(b64decode(nonce) + created.encode() + PASSWORD.encode()).digest()
        return b64decode(digest) == expected and abs(datetime.fromisoformat(created) - now) < timedelta(minutes=1)

    def answer(self, action, request, now):
        """Like a camera behind a router, it names itself by an address at which it cannot be reached."""
        match action:
            case "GetSystemDateAndTime":
                time = tags("t", Hour=now.hour, Minute=now.minute, Second=now.second)
                utc = tags("t", Time=time, Date=tags("t", Year=now.year, Month=now.month, Day=now.day))
                clock = tags("t", DateTimeType="Manual", DaylightSavings="false", UTCDateTime=utc)
                return tags("d", GetSystemDateAndTimeResponse=tags("d", SystemDateAndTime=clock))
            case "GetServices":
                media = tags(
                    "d",
                    Namespace="http://www.onvif.org/ver10/media/wsdl",
                    XAddr=f"http://127.0.0.2:{self.server.server_port}/onvif/media",
                    Version=tags("t", Major=2, Minor=60),
                )
                return tags("d", GetServicesResponse=tags("d", Service=media))
            case "GetProfiles":
                profiles = ""
                for name, (width, height) in PROFILES.items():
                    size = tags("t", Width=width, Height=height)
                    video = tags("t", Name=name, UseCount=1, Encoding="H264", Resolution=size, Quality=4)
                    profiles += f'<m:Profiles token="{name}">{tags("t", Name=name)}'
                    profiles += (
                        f'<t:VideoEncoderConfiguration token="v">{video}</t:VideoEncoderConfiguration></m:Profiles>'
                    )
                return tags("m", GetProfilesResponse=profiles)
        uri = f"rtsp://127.0.0.2:{self.server.rtsp_port}/{request.findtext('.//{*}ProfileToken')}"
        stream = tags("t", Uri=uri, InvalidAfterConnect="false", InvalidAfterReboot="false", Timeout="PT0S")
        return tags("m", GetStreamUriResponse=tags("m", MediaUri=stream))


def test_a_cameras_address_leads_to_its_stream(clips, tmp_path):
    with Mediamtx(tmp_path, clips) as camera, web_server(Device) as device:
        source, device.rtsp_port, device.wants_digest = Onvif(StreamOptions()), camera.port, False
        url = f"onvif://cam:{PASSWORD}@127.0.0.1:{device.server_port}"
        check_source(source, url)
        assert source.open(url).location == camera.url("h264", encoded=True)
        assert source.open(f"{url}/sub").location.endswith("/sub")
        with pytest.raises(SourceError, match="It has: sub, h264, huge"):
            source.open(f"{url}/third")
        with pytest.raises(PasswordError):
            source.open(url.replace(PASSWORD, "wrong"))
    with pytest.raises(SourceError, match="cannot be asked through ONVIF"):
        source.open(url)


def test_a_camera_that_accepts_only_http_digest_logins_works():
    with web_server(Device) as device:
        device.rtsp_port, device.wants_digest = 554, True
        url = f"onvif://cam:{PASSWORD}@127.0.0.1:{device.server_port}"
        assert Onvif(StreamOptions()).open(url).location.endswith("@127.0.0.1:554/h264")
        with pytest.raises(PasswordError):
            Onvif(StreamOptions()).open(url.replace(PASSWORD, "wrong"))
