"""Serves the page of `play --web` to a browser on this machine, and to nobody else.

Each connection has a thread, which hands its work to the main thread. The game therefore needs no
lock, and Ctrl-C interrupts whatever it is doing.
"""

import contextlib
import json
import queue
import signal
import sys
import threading
import webbrowser
from concurrent.futures import Future
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from omi_sim.commands.play.human_game import LEVELS, PlaySettings
from omi_sim.commands.play.web_game import Json, WebGame
from omi_sim.errors import InputError
from omi_sim.render.card_table.pages import play_page
from omi_sim.render.console import note, say

_HOST = "127.0.0.1"
_ACTIONS = ("state", "next", "move", "hint", "judge", "new")
_MOST_BYTES = 1024  # of a request's body
_HTML, _JSON, _TEXT = "text/html", "application/json", "text/plain"
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _Request(NamedTuple):
    action: str
    at: str
    choice: str
    answer: Future[Json]


class _Server(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port

    def __init__(self, port: int, game: WebGame, page: str) -> None:
        super().__init__((_HOST, port), _Handler)
        self.game, self.page, self.requests = game, page, queue.Queue[_Request]()
        self.hosts = [f"{name}:{self.server_port}" for name in (_HOST, "localhost")]
        if self.server_port == 80:  # which browsers leave out
            self.hosts += [_HOST, "localhost"]

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), OSError):  # a tab that was closed is no news
            note(f"error: a request failed: {sys.exception()!r}")


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10  # seconds for a request to arrive

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""

    def _send(self, status: HTTPStatus, kind: str, text: str, file_name: str = "") -> None:
        body = text.encode(errors="backslashreplace")
        self.send_response(status)
        headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}
        headers["Content-Length"] = str(len(body))
        if file_name:
            headers["Content-Disposition"] = f'attachment; filename="{file_name}"'
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _is_refused(self) -> bool:
        """Refuses what another site sends, even one whose name has been pointed at this machine."""
        host = self.headers.get("Host")
        own_origin = f"http://{host}"
        if host in self.server.hosts and self.headers.get("Origin", own_origin) == own_origin:
            return False
        self._send(HTTPStatus.FORBIDDEN, _TEXT, f"Open http://{self.server.hosts[0]}/ instead.\n")
        return True

    def do_GET(self) -> None:
        if self._is_refused():
            return
        game, path = self.server.game, self.path.partition("?")[0]
        if path == "/":
            self._send(HTTPStatus.OK, _HTML, self.server.page)
        elif path == "/judged" and game.judged_page:
            self._send(HTTPStatus.OK, _HTML, game.judged_page)
        elif path == "/transcript" and game.transcript:
            self._send(HTTPStatus.OK, _JSON, game.transcript, "omi-game.jsonl")
        else:
            self._send(HTTPStatus.NOT_FOUND, _TEXT, "Nothing is here. The table is at /.\n")

    def do_POST(self) -> None:
        if self._is_refused():
            return
        action, length = self.path.removeprefix("/"), self.headers.get("Content-Length", "")
        if action not in _ACTIONS:
            self._send(HTTPStatus.NOT_FOUND, _TEXT, "There is no such action.\n")
        elif self.headers.get_content_type() != _JSON:  # no form can send that
            self._send(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, _TEXT, "A request must be JSON.\n")
        elif not (length.isdecimal() and len(length) < 10 and int(length) <= _MOST_BYTES):
            message = f"A request must state its length, of at most {_MOST_BYTES} bytes.\n"
            self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TEXT, message)
        else:
            self._act(action, self.rfile.read(int(length)))

    def _act(self, action: str, body: bytes) -> None:
        try:
            fields = json.loads(body)
            request = _Request(action, str(fields["at"]), str(fields["choice"]), Future())
        except (ValueError, KeyError, TypeError, RecursionError):
            self._send(HTTPStatus.BAD_REQUEST, _TEXT, "A request needs `at` and `choice`.\n")
            return
        self.server.requests.put(request)
        self._send(HTTPStatus.OK, _JSON, json.dumps(request.answer.result()))


def serve_table(settings: PlaySettings, port: int) -> None:
    """Serves games until the process is told to stop."""
    game = WebGame(settings)
    try:
        server = _Server(port, game, play_page(settings.rules, LEVELS if settings.level else ()))
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"cannot listen on port {port}: {reason}. Try another --port") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server, contextlib.closing(game), contextlib.suppress(KeyboardInterrupt):
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            say(address := f"http://{server.hosts[0]}/")
            note("Open that address to play. Ctrl-C stops the server.")
            if sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            game.start()
            while True:
                # An endless wait would hide Ctrl-C on Windows.
                with contextlib.suppress(queue.Empty):
                    request = server.requests.get(timeout=0.2)
                    request.answer.set_result(game.act(*request[:3]))
        finally:
            server.shutdown()
