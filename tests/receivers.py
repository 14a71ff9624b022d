"""A webhook and a mail server on loopback, for notifications."""

import base64
import email
import email.policy
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from parts import free_port

SECRET = "s3cretT0kenXyZ"


class Webhook:
    """It keeps its port when it is stopped and started again. `status` may be a function of the request's body."""

    def __init__(self, status=200):
        self.port, self.status, self.posts, self._server = free_port(), status, [], None
        self.url = f"json://user:{SECRET}@127.0.0.1:{self.port}/hook/{SECRET}?+X-Key={SECRET}"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status = hook.status(body) if callable(hook.status) else hook.status
                if status == 200:
                    hook.posts.append((time.time(), self.headers, body))
                with suppress(ConnectionError):  # The sender may have been killed.
                    self.send_response(status)
                    self.end_headers()
                    # As ntfy answers.
                    self.wfile.write(json.dumps({"error": self.path, "code": f"{status}14"}).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def messages(self):
        return [json.loads(body) for *_, body in self.posts]

    def texts(self):
        return [message["message"] for message in self.messages()]

    def pictures(self):
        return [base64.b64decode(each["base64"]) for message in self.messages() for each in message["attachments"]]


@contextmanager
def mail_server():
    """Gives its Apprise URL and the list of what it has received. It asks for the password."""
    mails = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == SECRET.encode(), handled=False)

    options = {"authenticator": check, "auth_require_tls": False, "server_hostname": "localhost"}
    controller = Controller(Handler(), "127.0.0.1", free_port(), **options)
    controller.start()
    try:
        address = "smtp=127.0.0.1&from=passerby@example.org&to=guard@example.org&mode=insecure"
        yield f"mailto://user:{SECRET}@127.0.0.1:{controller.port}?{address}", mails
    finally:
        controller.stop()
