"""A real MIT KDC of a test's own, on loopback. tests/kdc/serve makes and runs it."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

SERVE = Path(__file__).resolve().parents[1] / "kdc/serve"
PATIENCE = 60.0


class Kdc:
    """It keeps its port and its principals from one start to the next."""

    def __init__(self, directory: Path, realm: str = "WEFT.TEST") -> None:
        self.directory = directory
        self.realm = realm
        self.krb5_conf = directory / "krb5.conf"
        self.process: subprocess.Popen[bytes] | None = None
        self.holder = socket.socket()  # so that nobody else is given the port
        self.holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.holder.bind(("127.0.0.1", 0))
        self.port: int = self.holder.getsockname()[1]

    def __enter__(self) -> Kdc:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.holder.close()

    @property
    def environment(self) -> dict[str, str]:
        """The variables of a process that has no ticket."""
        return {
            "KRB5_CONFIG": str(self.krb5_conf),
            "KRB5CCNAME": f"FILE:{self.directory}/no-ticket",
            "KRB5RCACHEDIR": str(self.directory / "replay"),
        }

    def start(self) -> Kdc:
        """Call it from a thread that outlives the KDC."""
        self.process = subprocess.Popen([SERVE, self.directory, str(self.port), self.realm])
        deadline = time.monotonic() + PATIENCE
        while not self.is_listening():
            assert self.process.poll() is None, (self.directory / "log").read_text()
            assert time.monotonic() < deadline, "waited in vain for the KDC"
            time.sleep(0.01)
        return self

    def is_listening(self) -> bool:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True
        return False

    def stop(self) -> None:
        """Connections are then refused."""
        if self.process:
            self.process.kill()
            self.process.wait(PATIENCE)
            self.process = None

    def freeze(self) -> None:
        """Connections are then taken, and never answered."""
        assert self.process
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        assert self.process
        self.process.send_signal(signal.SIGCONT)

    def admin(self, *commands: str) -> str:
        """Runs commands of kadmin, such as "modprinc -maxlife 5s alice"."""
        return subprocess.run(
            [SERVE.with_name("admin"), self.directory, *commands],
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout

    def keytab(self, name: str, *principals: str) -> Path:
        """A new file with the keys of these principals, which are made if need be."""
        path = self.directory / f"{name.replace('/', '_')}.keytab"
        path.unlink(missing_ok=True)
        said = self.admin(
            *(f"addprinc -randkey {principal}" for principal in principals),
            f"ktadd -norandkey -k {path} {' '.join(principals)}",
        )
        assert path.exists(), said
        return path

    def kinit(self, principal: str, *options: str) -> dict[str, str]:
        """The variables of a process that is logged in. The options are kinit's."""
        keytab = self.keytab(f"kinit-{principal}", principal)
        variables = {**self.environment, "KRB5CCNAME": f"FILE:{keytab.with_suffix('.cache')}"}
        command = ["kinit", *options, "-k", "-t", str(keytab), principal]
        subprocess.run(command, check=True, env={**os.environ, **variables})
        return variables
