"""Notifications through Apprise, to a real HTTP server and a real SMTP server."""

import logging
import socket
from contextlib import ExitStack
from email.header import decode_header, make_header

import cv2
import numpy as np
import psutil
import pytest
from living import serve
from receivers import SECRET, Webhook, mail_server
from servers import until
from viewers import OWNER
from worlds import World

from passerby import PasserbyError, UsageError
from passerby.cli import main
from passerby.core.alerts.models import Watch
from passerby.core.alerts.notify.target import Notification, Target
from passerby.core.config import Notify
from passerby.core.service import Service

ODD = "<b>*a*</b> [x](y) :smile: \\n ü"


def targets(**urls):
    tables = "".join(f'[notify.{name}]\nurl = "{url}"\n' for name, url in urls.items())
    return f'public_url = "https://cams.example.org/"\n{tables}'


async def test_an_alert_reaches_a_webhook_and_a_mailbox_though_another_target_hangs(make_site, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    with Webhook() as hook, mail_server() as (mailbox, mails), socket.create_server(("127.0.0.1", 0)) as deaf:
        hangs = f"json://127.0.0.1:{deaf.getsockname()[1]}/?rto=50"
        site = make_site(targets(deaf=hangs, hook=hook.url, mail=mailbox), door=f"act://{cue}")
        site.watches.save(Watch(name=ODD, query="red jacket", notify=["deaf", "hook", "mail"]))
        site.watches.save(Watch(name="quiet", query="red jacket"))
        async with Service(site) as service:
            await until(lambda: [each.waiting for each in service.health(OWNER).targets] == [1, 0, 0], 30)
            deaf.close()
    (alert,), (text,), (mail,) = site.watches.alerts(watch=ODD), hook.texts(), mails
    assert alert.link == f"https://cams.example.org/#/alerts?open={alert.id}"
    assert alert.sentence.startswith(f'The watch "{ODD}" saw someone on door at ')
    assert alert.sentence.endswith(": red jacket.")
    assert text.splitlines() == [alert.sentence, alert.link]
    (jpeg,) = hook.pictures()
    scene = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert scene.shape == (720, 960, 3)
    assert scene[116, 390, 1] > 150 > scene[300, 390, 1]  # The outline's top, and the coat inside it.
    assert [each.get_content() for each in mail.walk() if each.get_content_type() == "image/jpeg"] == [jpeg]
    assert mail.get_body().get_content().splitlines() == [alert.sentence, alert.link]


async def test_nothing_is_lost_to_a_dead_target_and_kill_9_and_no_secret_shows(make_site, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    with Webhook(status=401) as hook:
        site = make_site(targets(hook=hook.url, typo=f"jsno://{SECRET}"), door=f"act://{cue}")
        site.watches.save(Watch(name="red", query="red jacket", notify=["hook", "typo"]))
        with serve(site.store.folder) as process:
            await until(lambda: "target 'hook' fails" in (site.watches.get("red").problem or ""))
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
            listed = str([(each.cmdline(), each.environ()) for each in family])
            process.kill()
        hook.status = 200
        async with Service(site):
            await until(hook.posts.__len__)
    assert site.watches.alerts(after=0)[0].link in hook.texts()[0]
    log = (tmp_path / "serve.log").read_text()
    assert "'hook' answered with HTTP 401" in log
    assert "notify.typo.url: Apprise cannot read it" in log
    assert SECRET not in log + listed
    stored = [path for path in site.store.folder.rglob("*") if path.is_file() and path.suffix != ".toml"]
    assert not [path for path in stored if SECRET.encode() in path.read_bytes()]


def test_the_test_button_says_how_it_went_and_no_answer_or_log_holds_the_url(tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    with ExitStack() as stack:
        hook = stack.enter_context(Webhook())
        world = World(tmp_path, stack, f'[notify.phone]\nurl = "{hook.url}"')
        admin = world.client("admin")
        answers = [admin.post("/api/targets/phone/test")]
        hook.status = 403
        answers += [admin.post("/api/targets/phone/test")]
        hook.stop()
        answers += [admin.post("/api/targets/phone/test"), admin.post("/api/targets/other/test")]
        answers += [
            admin.post("/api/watches", json={"name": "w", "query": "hat", "notify": [x]}) for x in (hook.url, "pone")
        ]
        assert [each.status_code for each in answers] == [204, 503, 503, 404, 400, 400]
        assert ["HTTP 403" in answers[1].text, "cannot be reached" in answers[2].text] == [True, True]
        assert "The site has: phone." in answers[-1].text
        assert (len(hook.pictures()), "This is a test" in hook.texts()[0]) == (1, True)
        assert admin.ok("GET", "/api/targets")["targets"][0]["name"] == "phone"
        answers += map(admin.get, ("/api/targets", "/api/health", "/api/cameras", "/api/audit", "/metrics"))
    site = ["--data", str(tmp_path / "data"), "--config", str(tmp_path / "passerby.toml"), "watch"]
    commands = (["notify", "phone"], ["notify", hook.url], ["add", "w", "hat", "--notify", hook.url])
    assert [main([*site, *words]) for words in commands] == [1, 2, 2]
    assert SECRET not in str([[each.text for each in answers], caplog.text, capsys.readouterr()])


@pytest.mark.parametrize(
    "setting", [f'notify = "x://{SECRET}"', f'notify."x://{SECRET}" = 1', f'notify.a.uri = "{SECRET}"']
)
def test_a_slip_in_the_settings_does_not_show_the_url(make_site, setting):
    with pytest.raises(UsageError, match="notify") as refusal:
        make_site(setting)
    assert SECRET not in str(refusal.value)


def test_ntfy_gets_the_picture_or_if_it_takes_none_the_text():
    with Webhook() as hook:
        ntfy = Target("phone", Notify(url=f"ntfy://127.0.0.1:{hook.port}/porch?mode=private"))
        ntfy.send(Notification(ODD, "https://cams.example.org/", b"a picture"))
        hook.status = lambda body: 400 if body == b"a picture" else 200
        ntfy.send(Notification(ODD, None, b"a picture"))
    (_, headers, picture), (*_, text) = hook.posts
    assert str(make_header(decode_header(headers["X-Message"]))) == f"{ODD}\nhttps://cams.example.org/"
    assert (headers["X-Click"], picture) == ("https://cams.example.org/", b"a picture")
    assert b"<b>*a*</b>" in text


def test_text_stays_text_in_html_mail_and_a_wrong_password_is_an_error():
    with mail_server() as (url, mails):
        Target("mail", Notify(url=f"{url}&format=html")).send(Notification(ODD))
        with pytest.raises(PasserbyError, match="refused the message"):
            Target("mail", Notify(url=url.replace(SECRET, "wrong"))).send(Notification(ODD))
    assert ["&lt;b&gt;*a*" in mail.get_body(["html"]).get_content() for mail in mails] == [True]
