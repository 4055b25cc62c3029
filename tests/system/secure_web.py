"""Certificates, and clusters whose HTTP ports have TLS, SPNEGO or both."""

from __future__ import annotations

import contextlib
import json
import os
import ssl
import subprocess
from collections.abc import Mapping
from email.parser import BytesHeaderParser
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

from harness import HOST, PATIENCE, USER, Cluster, Reply, Settings, Weft, write_xml
from kdc import Kdc

RM, NM, AUTH = "yarn.resourcemanager", "yarn.nodemanager", "hadoop.http.authentication"
PASSWORD = "open-sesame"
BROWSER = "text/html,application/xhtml+xml"
ACLS = {"yarn.acl.enable": "true", "yarn.admin.acl": "boss"}
QUEUES = {
    "root.queues": "default,other",
    "root.default.capacity": 100,
    "root.other.capacity": 0,
    "root.acl_administer_queue": " ",
    "root.other.acl_administer_queue": "mallory",
}


class Authority:
    """For each name, issue() makes NAME.key, NAME.crt, NAME.pem (both) and NAME.p12."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.certificate = directory / "ca.crt"
        self.make("ca")

    def openssl(self, *words: object) -> None:
        command = ["openssl", *map(str, words)]
        subprocess.run(command, cwd=self.directory, check=True, capture_output=True)

    def make(self, name: str, *options: object) -> None:
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        files = ("-keyout", f"{name}.key", "-out", f"{name}.crt")
        self.openssl("req", "-x509", *key, *files, "-subj", f"/CN={name}", *options)

    def issue(self, name: str, host: str = f"IP:{HOST}") -> Path:
        """Returns the PEM file."""
        signer = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
        self.make(name, *signer, "-addext", f"subjectAltName={host}")
        both = self.directory / f"{name}.pem"
        both.write_text("".join(both.with_suffix(end).read_text() for end in (".key", ".crt")))
        output = ("-out", f"{name}.p12", "-passout", f"pass:{PASSWORD}")
        self.openssl("pkcs12", "-export", "-in", both, "-certfile", "ca.crt", *output)
        return both

    def client(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        return context


class WebCluster(Cluster):
    """With an `authority` it is HTTPS_ONLY, and the ports "rm.webapp" and so on have TLS."""

    def __init__(self, weft: Weft, authority: Authority | None = None) -> None:
        super().__init__(weft)
        self.authority = authority
        self.scheme = "https" if authority else "http"
        self.context = authority.client() if authority else None
        self.server_file: dict[str, object] = {}
        self.client_file: dict[str, object] = {}
        self.cookie = ""  # with which rest() calls
        if authority:
            self.server_file = {
                "ssl.server.keystore.location": authority.directory / "server.p12",
                "ssl.server.keystore.password": PASSWORD,
            }
            self.client_file = {"ssl.client.truststore.location": authority.certificate}

    def write_tls_files(self, directory: Path) -> None:
        write_xml(directory / "ssl-server.xml", self.server_file)
        write_xml(directory / "ssl-client.xml", self.client_file)

    def configure(self, settings: Settings | None = None, queues: Settings | None = None) -> None:
        https = {
            "yarn.http.policy": "HTTPS_ONLY",
            f"{RM}.webapp.address": self.address("plain"),
            f"{RM}.webapp.https.address": self.address("rm.webapp"),
        }
        super().configure({**(https if self.authority else {}), **(settings or {})}, queues)
        self.write_tls_files(self.conf)

    def launch_node(self, name: str) -> None:
        self.site[f"{NM}.webapp.https.address"] = self.address(f"{name}.webapp")
        self.write_tls_files(self.weft.directory / name / "conf")
        super().launch_node(name)

    def url(self, port: str, target: str = "") -> str:
        return f"{self.scheme}://{self.address(port)}{target}"

    def connect(self, port: str) -> HTTPConnection:
        if self.context is None:
            return HTTPConnection(HOST, self.port(port), timeout=PATIENCE)
        return HTTPSConnection(HOST, self.port(port), timeout=PATIENCE, context=self.context)

    def ask(
        self, port: str, target: str, method: str = "GET", body: object = None, **headers: str
    ) -> Reply:
        """It follows no redirect. In a header's name, "_" stands for "-"."""
        sent = dict.fromkeys(("Accept", "Content-Type"), "application/json")
        sent.update({name.replace("_", "-"): value for name, value in headers.items()})
        with contextlib.closing(self.connect(port)) as connection:
            connection.request(method, target, None if body is None else json.dumps(body), sent)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())  # type: ignore[arg-type]

    def rest(self, daemon: str, path: str, method: str = "GET", body: object = None) -> Reply:
        target = f"/ws/v1/{path}{'&' if '?' in path else '?'}user.name={USER}"
        return self.ask(f"{daemon}.webapp", target, method, body, Cookie=self.cookie)

    def negotiate(self, ticket: Mapping[str, str], port: str, target: str) -> tuple[Reply, str]:
        """By curl. Gives the last reply, and the header Authorization that was sent."""
        trust = ["--cacert", str(self.authority.certificate)] if self.authority else []
        command = ["curl", "-qsvi", "--noproxy", "*", "--negotiate", "-u:", *trust]
        run = subprocess.run(
            [*command, self.url(port, target)],
            env={**os.environ, **ticket},
            capture_output=True,
            timeout=PATIENCE,
            check=True,
        )
        *_, head, body = run.stdout.split(b"\r\n\r\n")
        status, _, fields = head.partition(b"\r\n")
        offer = run.stderr.decode().partition("> Authorization: ")[2].partition("\r")[0]
        headers = BytesHeaderParser().parsebytes(fields)
        return Reply(int(status.split()[1]), headers, body), offer  # type: ignore[arg-type]

    def log_in(self, ticket: Mapping[str, str], port: str = "rm.webapp") -> str:
        """Returns a header Cookie."""
        return cookie_of(self.negotiate(ticket, port, "/conf?name=none")[0])


def cookie_of(reply: Reply) -> str:
    return reply.headers["Set-Cookie"].split(";")[0]


def refusal(reply: Reply, status: int) -> str:
    assert reply.status == status, reply.body
    return str(reply.json()["RemoteException"]["message"])


class Realm:
    """The principals of a cluster and its users, each made once. Both daemons are the user yarn."""

    def __init__(self, kdc: Kdc) -> None:
        self.kdc = kdc
        self.keytab = kdc.keytab("web", f"HTTP/{HOST}", "yarn/localhost")
        self.tickets = {user: kdc.kinit(user) for user in ("alice", "mallory", "boss")}
        self.secret = kdc.directory / "cookie-secret"
        self.secret.write_text("a secret that both daemons have\n")

    def rpc(self) -> dict[str, object]:
        return {
            "hadoop.security.authentication": "kerberos",
            **{f"{each}.principal": f"yarn/localhost@{self.kdc.realm}" for each in (RM, NM)},
            **{f"{each}.keytab": self.keytab for each in (RM, NM)},
        }

    def spnego(self) -> dict[str, object]:
        return {
            f"{AUTH}.type": "kerberos",
            f"{AUTH}.kerberos.principal": f"HTTP/_HOST@{self.kdc.realm}",
            f"{AUTH}.kerberos.keytab": self.keytab,
            f"{AUTH}.signature.secret.file": self.secret,
        }

    def start(self, cluster: WebCluster, nodes: int = 1, more: Settings | None = None) -> None:
        """With Kerberos everywhere, and ACLs. The test is then alice, and boss administers."""
        cluster.weft.env.update(self.tickets["alice"])
        cluster.start(nodes, {**self.rpc(), **self.spnego(), **ACLS, **(more or {})}, QUEUES)
        cluster.cookie = cluster.log_in(self.tickets["alice"])
