"""Stands between a client and a daemon's port, and loses one message."""

from __future__ import annotations

import contextlib
import select
import socket
import threading

from harness import HOST


class Relay:
    """The first call of `method` ends its connection: at once, or when its reply has come. From
    then on nothing passes until `resume` is set."""

    def __init__(self, port: int, method: str, is_delivered: bool) -> None:
        self.target = port
        self.method = method.encode()
        self.is_delivered = is_delivered
        self.lost = threading.Event()
        self.resume = threading.Event()
        self.server = socket.create_server((HOST, 0))
        self.address = f"{HOST}:{self.server.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self) -> None:
        self.server.shutdown(socket.SHUT_RDWR)
        self.server.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client = self.server.accept()[0]
                threading.Thread(target=self.serve, args=(client,), daemon=True).start()

    def serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            if self.resume.is_set() or not self.lost.is_set():
                with socket.create_connection((HOST, self.target)) as daemon:
                    self.pass_on(client, daemon)

    def pass_on(self, client: socket.socket, daemon: socket.socket) -> None:
        while True:
            source = select.select([client, daemon], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            if source is client and self.method in data and not self.lost.is_set():
                if self.is_delivered:
                    daemon.sendall(data)
                    daemon.recv(1)
                self.lost.set()
                return
            (daemon if source is client else client).sendall(data)
