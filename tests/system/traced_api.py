"""A REST API for `weft trace` to read, whose answers a test gives."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import HOST, Process, Weft, wait_for, write_xml

LOOK = "apps?states=ACCEPTED,RUNNING"


class Question(BaseHTTPRequestHandler):
    server: Api

    def do_GET(self) -> None:
        route = re.sub(r"^/ws/v1/cluster/|.user\.name=.*", "", self.path)
        self.server.looks += route == LOOK
        status, body = self.server.answer(route)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Api(ThreadingHTTPServer):
    """What `weft trace` takes for a ResourceManager. It counts the looks of a watch."""

    answer: Callable[[str], tuple[int, bytes]]

    def __init__(self, weft: Weft) -> None:
        super().__init__((HOST, 0), Question)
        self.weft = weft
        self.looks = 0
        address = {"yarn.resourcemanager.webapp.address": f"{HOST}:{self.server_port}"}
        write_xml(weft.directory / "api/yarn-site.xml", address)
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def trace(self, *options: object) -> Process:
        return self.weft.start("trace", "--config", "api", *options)

    def await_looks(self, count: int) -> None:
        wanted = self.looks + count
        wait_for("the next looks", lambda: self.looks >= wanted)
