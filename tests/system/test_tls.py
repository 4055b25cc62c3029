"""TLS on the HTTP ports and the shuffle, and in Weft's own calls."""

import base64
import contextlib
import hmac
import random
import socket
import ssl
import struct
import zlib
from pathlib import Path

import pytest
from harness import HOST, PATIENCE, USER, Weft, wait_for, write_xml
from mock_master import Master, Site
from pair import IDS, Pair
from secure_web import NM, PASSWORD, RM, Authority, WebCluster, refusal

LARGE = random.Random(1).randbytes(3_000_001)
SHUFFLE_TLS = "mapreduce.shuffle.ssl.enabled"
KEYS = "ssl.server.keystore"


def shake_hands(port: int, context: ssl.SSLContext) -> tuple[str, str]:
    """The cipher and the version."""
    with (
        socket.create_connection((HOST, port), PATIENCE) as peer,
        context.wrap_socket(peer, server_hostname=HOST) as session,
    ):
        cipher = session.cipher()
        assert cipher
        return cipher[:2]


def serve_tls(site: Site, keys: Path, trusted: Path) -> None:
    """It asks for its client's certificate, and does without."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_OPTIONAL
    context.load_verify_locations(trusted)
    context.load_cert_chain(keys)
    accept = site.socket.accept
    site.get_request = lambda: (  # type: ignore[method-assign]
        context.wrap_socket(accept()[0], server_side=True),
        (HOST, 0),
    )


def test_every_address_and_call_follows_the_policy(https: WebCluster, authority: Authority) -> None:
    https.client_file |= {
        "hadoop.ssl.require.client.cert": "true",
        "ssl.client.keystore.location": authority.directory / "server.pem",
    }
    https.start()
    assert not https.listens("plain")
    assert https.weft("run", "echo", "by way of TLS").out == "by way of TLS\n"

    master = Master(https)
    report = https.rest("rm", f"cluster/apps/{master.app}").json()["app"]
    assert https.apps()[-1]["trackingUrl"] == https.url("rm.webapp", f"{master.base}/")
    assert report["amContainerLogs"].startswith(https.url("nm1.webapp", "/node/containerlogs/"))
    status = https.weft("status", master.app).out
    assert "https://" in status
    assert "http://" not in status

    container = report["amContainerLogs"].split("/")[-2]
    (https.weft.directory / "nm1/logs" / master.app / container / "big").write_bytes(LARGE)
    assert LARGE in https.rest("nm1", f"node/containers/{container}/logs/big").body
    relayed = f"weft/nodes/{https.address('nm1')}/containers/{container}/logs/big?start=0"
    assert https.rest("rm", relayed).body == LARGE

    direct = f"/ws/v1/node/containers/{container}/logs/big"
    for port, target in (("nm1.webapp", direct), ("rm.webapp", f"/ws/v1/{relayed}")):
        with contextlib.closing(https.connect(port)) as connection:
            for size in (None, 1):  # whole; and then again, by a reader that leaves
                connection.request("GET", target)
                assert connection.getresponse().read(size)

    with Site() as site:
        serve_tls(site, authority.directory / "server.pem", authority.certificate)
        master.register(site.address)
        assert https.ask("rm.webapp", f"{master.base}/jobs").body == b"/jobs"
        site.answer = lambda visit: visit.reply(200, str(visit.connection.getpeercert()).encode())
        assert https.ask("rm.webapp", f"{master.base}/").body == b"None"
        serve_tls(site, authority.issue("other", "DNS:other.example"), authority.certificate)
        assert "mismatch" in refusal(https.ask("rm.webapp", f"{master.base}/"), 502)

    assert PASSWORD.encode() not in https.ask("rm.webapp", "/conf").body
    with socket.create_connection((HOST, https.port("rm.webapp")), PATIENCE) as peer:
        peer.sendall(b"GET /conf HTTP/1.0\r\n\r\n")
        with contextlib.suppress(ConnectionResetError):
            assert b"HTTP" not in peer.recv(100)
    https.daemons["rm"].wait_for_text(f"TLS with {HOST} has failed: http request")


def test_a_command_checks_the_certificate_and_the_name(
    https: WebCluster, authority: Authority, tmp_path: Path
) -> None:
    https.server_file = {f"{KEYS}.location": authority.issue("elsewhere", "DNS:elsewhere.example")}
    https.start(nodes=0)
    assert "its certificate is refused: IP address mismatch" in https.weft("labels", status=1).err

    write_xml(https.conf / "core-site.xml", {"hadoop.ssl.hostname.verifier": "ALLOW_ALL"})
    https.weft("labels")
    https.client_file = {"ssl.client.truststore.location": Authority(tmp_path).certificate}
    https.write_tls_files(https.conf)
    assert "its certificate is refused" in https.weft("labels", status=1).err

    (tmp_path / "ca.crt").unlink()
    assert "ssl.client.truststore.location" in https.weft("labels", status=1).err
    https.weft("apps")  # which needs no HTTP


def test_versions_ciphers_and_client_certificates(
    https: WebCluster, authority: Authority, tmp_path: Path
) -> None:
    https.server_file |= {
        "ssl.server.need.client.auth": "true",
        "ssl.server.truststore.location": authority.certificate,
        "ssl.server.exclude.cipher.list": ".*_AES_256_.*,\nTLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    }
    https.client_file |= {
        "hadoop.ssl.require.client.cert": "true",
        "ssl.client.keystore.location": authority.directory / "server.p12",
        "ssl.client.keystore.password": PASSWORD,
    }
    https.start(0, {"hadoop.ssl.enabled.protocols": "TLSv1.1,TLSv1.2"})
    https.weft("labels")
    port, context = https.port("rm.webapp"), authority.client()
    with pytest.raises(OSError):  # noqa: PT011
        shake_hands(port, context)
    https.daemons["rm"].wait_for_text("peer did not return a certificate")
    context.load_cert_chain(Authority(tmp_path).issue("foreigner"))
    with pytest.raises(OSError):  # noqa: PT011
        shake_hands(port, context)
    context.load_cert_chain(authority.directory / "server.pem")
    assert shake_hands(port, context) == ("ECDHE-ECDSA-CHACHA20-POLY1305", "TLSv1.2")


def test_the_client_file_says_whether_a_call_shows_a_certificate(
    https: WebCluster, authority: Authority
) -> None:
    demand, keys = "hadoop.ssl.require.client.cert", "ssl.client.keystore.location"
    https.server_file |= {
        "ssl.server.need.client.auth": "true",
        "ssl.server.truststore.location": authority.certificate,
    }
    https.client_file |= {demand: "false", keys: "/absent"}
    write_xml(https.conf / "core-site.xml", {demand: "true"})
    https.start(nodes=0)
    assert f"{demand}: Weft shows no certificate when it calls" in https.weft("check").out
    https.weft("labels", status=1)

    del https.client_file[demand]
    https.client_file[keys] = authority.directory / "server.pem"
    write_xml(https.conf / "ssl-client.xml", https.client_file)
    assert demand not in https.weft("check").out
    https.weft("labels")


def test_a_mistake_stops_the_start_and_check_finds_it(
    https: WebCluster, authority: Authority, tmp_path: Path
) -> None:
    (tmp_path / "old.jks").write_bytes(b"\xfe\xed\xfe\xed\0\0\0\2")
    (tmp_path / "mixed.pem").write_text(
        "".join((authority.directory / name).read_text() for name in ("ca.key", "server.crt"))
    )
    good = https.server_file
    for setting, value, cause in (
        (f"{KEYS}.location", "", "it is not set"),
        (f"{KEYS}.location", tmp_path / "old.jks", "keytool -importkeystore"),
        (f"{KEYS}.location", authority.certificate, "no private key"),
        (f"{KEYS}.location", tmp_path / "mixed.pem", "mismatch"),
        (f"{KEYS}.location", https.conf / "yarn-site.xml", "no certificate"),
        (f"{KEYS}.password", "a-guess", "the password is wrong"),
        ("ssl.server.need.client.auth", "true", "ssl.server.truststore.location"),
        ("ssl.server.include.cipher.list", "TLS_RSA_WITH_NULL_MD5", "leave no cipher suite"),
        ("ssl.server.exclude.cipher.list", "(", "no regular expression"),
    ):
        https.server_file = {**good, setting: value}
        https.configure()
        said = https.weft("resourcemanager", status=1).err
        assert cause in said
        assert "a-guess" not in said
    assert cause in https.weft("check", "resourcemanager", status=1).out

    https.server_file = good
    for setting, value, cause in (
        ("hadoop.ssl.enabled.protocols", "TLSv1", "neither TLSv1.2 nor"),
        ("hadoop.ssl.keystores.factory.class", "Vault", "only from files"),
    ):
        https.configure({setting: value})
        assert cause in https.weft("resourcemanager", status=1).err


def test_both_policies_at_once_are_plain_http(plain: WebCluster) -> None:
    plain.start(0, {"yarn.http.policy": "HTTP_AND_HTTPS"})
    assert "only plain HTTP is served" in plain.daemons["rm"].err
    assert plain.ask("rm.webapp", "/isActive").status == 200


def test_a_key_in_pem_may_have_a_password(https: WebCluster, authority: Authority) -> None:
    locked = https.weft.directory / "locked.pem"
    authority.openssl("pkey", "-in", "server.key", "-aes128", "-passout", "pass:p", "-out", locked)
    locked.write_text((authority.directory / "server.crt").read_text() + locked.read_text())
    https.server_file = {f"{KEYS}.location": locked}
    https.configure()
    assert "the key's password is wrong" in https.weft("resourcemanager", status=1).err
    https.server_file[f"{KEYS}.keypassword"] = "p"
    https.start(nodes=0)
    assert shake_hands(https.port("rm.webapp"), authority.client())[1] == "TLSv1.3"


def test_a_standby_redirects_to_https(weft: Weft, https: WebCluster) -> None:
    pair = Pair(weft, None)
    https.ports = pair.ports
    addresses = {f"{RM}.webapp.https.address.{id}": pair.address(f"{id}.webapp") for id in IDS}
    pair.configure({"yarn.http.policy": "HTTPS_ONLY", **addresses})
    for name in IDS:
        https.write_tls_files(weft.directory / name)
        pair.start_manager(name)
    pair.transition("rm1", "Active", 0)
    wait_for("rm1", lambda: https.ask("rm1.webapp", "/isActive").status == 200)
    reply = https.ask("rm2.webapp", "/ws/v1/cluster/apps?limit=1")
    assert reply.headers["Location"] == https.url("rm1.webapp", "/ws/v1/cluster/apps?limit=1")
    pair.close()


def test_files_that_disagree(https: WebCluster) -> None:
    demand, protocols = "hadoop.ssl.require.client.cert", "hadoop.ssl.enabled.protocols"
    shuffle = {f"{NM}.aux-services": "mapreduce_shuffle", SHUFFLE_TLS: "true"}
    https.server_file[demand] = https.client_file[demand] = "false"
    https.configure({**shuffle, f"{KEYS}.location": "/absent"})
    write_xml(https.conf / "mapred-site.xml", {protocols: "TLSv1.3"})
    said = https.weft("check").out
    assert f"{KEYS}.location: Hadoop's web ports would use this value" in said
    assert f"{protocols}: Hadoop's shuffle would use this value" in said

    for file in ("mapred-site.xml", "core-site.xml"):
        write_xml(https.conf / file, {demand: "true"})
        said = https.weft("check", status=1).out
        assert "ssl.server.truststore.location" in said
        assert said.count(f"{demand}: the shuffle passes this value over") == 1
        (https.conf / file).unlink()


def test_what_mapred_site_asks_in_vain_is_reported(https: WebCluster) -> None:
    demand, factory = "hadoop.ssl.require.client.cert", "hadoop.ssl.keystores.factory.class"
    https.configure({f"{NM}.aux-services": "mapreduce_shuffle", SHUFFLE_TLS: "true"})
    write_xml(https.conf / "mapred-site.xml", {demand: "yes", factory: "example.Vault"})
    said = https.weft("check").out
    assert said.count(f"{demand}: ") == 1
    assert "neither true nor false, and is passed over" in said
    assert f"{factory}: Hadoop's shuffle would use this value" in said


def test_a_warning_cites_hadoop_only_where_that_differs(https: WebCluster) -> None:
    same = {"keys": https.server_file[f"{KEYS}.location"], f"{KEYS}.location": "${keys}"}
    ignored = {"ssl.server.need.client.auth": "true"}
    https.server_file["ssl.server.need.client.auth"] = "false"
    only_shuffle = {
        "yarn.http.policy": "HTTP_ONLY",
        f"{NM}.aux-services": "mapreduce_shuffle",
        SHUFFLE_TLS: "true",
        f"{KEYS}.location": "/absent",
    }
    for settings, warnings in ((same, 0), (ignored, 1), (only_shuffle, 1)):
        https.configure(settings)
        said = https.weft("check").out
        assert said.count("this value is passed over; Weft takes it from") == warnings
        assert "would use this value" not in said


@pytest.mark.parametrize(
    ("file", "setting", "value"),
    [
        ("mapred-site.xml", "ssl.server.exclude.cipher.list", ".*_128_.*"),
        ("ssl-server.xml", "hadoop.ssl.enabled.protocols", "TLSv1.3"),
        ("ssl-server.xml", "hadoop.ssl.keystores.factory.class", "example.Vault"),
        ("ssl-client.xml", "hadoop.ssl.hostname.verifier", "STRICT"),
        ("ssl-client.xml", "hadoop.ssl.hostname.verifier", "STRIKT"),
        ("ssl-client.xml", "hadoop.ssl.enabled.protocols", "TLSv1.3,TLSv1.2,TLSv1.1"),
        ("ssl-client.xml", "hadoop.ssl.require.client.cert", "yes"),
        ("ssl-client.xml", "ssl.server.need.client.auth", "true"),
        ("core-site.xml", "ssl.client.truststore.location", "/absent"),
    ],
)
def test_a_value_in_the_wrong_file_is_reported(
    https: WebCluster, file: str, setting: str, value: str
) -> None:
    https.configure({f"{NM}.aux-services": "mapreduce_shuffle", SHUFFLE_TLS: "true"})
    others = {"ssl-server.xml": https.server_file, "ssl-client.xml": https.client_file}
    write_xml(https.conf / file, {**others.get(file, {}), setting: value})
    (warning,) = (line for line in https.weft("check").out.splitlines() if setting in line)
    assert file in warning
    assert "is passed over" in warning


@pytest.mark.parametrize(
    ("setting", "counted", "other"),
    [
        ("ssl.server.need.client.auth", "false", "FALSE"),
        ("ssl.server.need.client.auth", "false", " "),
        ("ssl.server.need.client.auth", " ", "false"),
        ("ssl.server.exclude.cipher.list", ".*_RC4_.*,.*_MD5", ".*_MD5,\n  .*_RC4_.*,.*_MD5"),
    ],
)
def test_another_spelling_is_no_other_value(
    https: WebCluster, setting: str, counted: str, other: str
) -> None:
    https.server_file[setting] = counted
    https.configure({setting: other})
    assert "Weft takes it from" not in https.weft("check").out


def test_the_encrypted_shuffle(https: WebCluster, authority: Authority) -> None:
    port, secret, told = https.port("shuffle"), b"secret", https.weft.directory / "told"
    https.server_file["ssl.server.truststore.location"] = authority.certificate
    settings = {
        f"{NM}.aux-services": "mapreduce_shuffle",
        "mapreduce.shuffle.port": port,
        SHUFFLE_TLS: "true",
        "mapreduce.shuffle.connection-keep-alive.enable": "true",
        "hadoop.ssl.require.client.cert": "true",
    }
    https.client_file["ssl.client.keystore.location"] = authority.directory / "server.pem"
    https.start(1, settings)
    token = b"".join(bytes([len(part)]) + part for part in (b"id", secret, b"kind", b""))
    data = {"key": "mapreduce_shuffle", "value": base64.b64encode(token).decode()}
    told.touch()
    command = f"echo $LOCAL_DIRS >{told}; sleep 600"
    launch = {"commands": {"command": command}, "service-data": {"entry": [data]}}
    app = https.submit(command, am_container_spec=launch)
    output = Path(wait_for("the master", told.read_text).strip()) / "output/m"
    assert USER in output.parts
    index = struct.pack(">3q", 0, len(LARGE), len(LARGE))
    output.mkdir(parents=True)
    (output / "file.out").write_bytes(LARGE)
    (output / "file.out.index").write_bytes(index + struct.pack(">q", zlib.crc32(index)))

    target = f"/mapOutput?job={app.replace('application', 'job')}&reduce=0&map=m,m,m"
    proof = base64.b64encode(hmac.digest(secret, f"{port}{target}".encode(), "sha1")).decode()
    versions = {"name": "mapreduce", "version": "1.0.0"}
    with pytest.raises(OSError):  # noqa: PT011
        https.ask("shuffle", target, UrlHash=proof, **versions)
    https.daemons["nm1"].wait_for_text("peer did not return a certificate")

    assert https.context
    https.context.load_cert_chain(authority.directory / "server.pem")
    assert https.ask("shuffle", target, UrlHash="AAAA", **versions).status == 401
    with contextlib.closing(https.connect("shuffle")) as connection:
        for _ in range(2):
            connection.request("GET", target, headers={"UrlHash": proof, **versions})
            assert connection.getresponse().read().count(LARGE) == 3
