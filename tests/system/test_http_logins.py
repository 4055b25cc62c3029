"""Who an HTTP caller is: SPNEGO, the cookie, delegation tokens, doAs, and a name alone."""

import base64
import contextlib
import hmac
import re
import signal
import time
from pathlib import Path

from harness import HOST, Reply, Weft, wait_for
from kdc import Kdc
from mock_master import Master, Site
from pair import IDS, Pair
from secure_web import AUTH, BROWSER, RM, Realm, WebCluster, cookie_of, refusal

WHO = "/ws/v1/cluster/userinfo"
TOKENS = "/ws/v1/cluster/delegation-token"
PROXY_FILTER = (
    "org.apache.hadoop.security.authentication.server.ProxyUserAuthenticationFilterInitializer"
)


def user_in(reply: Reply) -> str:
    assert reply.status == 200, reply.body
    return str(reply.json()["requestedUser"])


def sign(secret: bytes, claims: str) -> str:
    signature = base64.b64encode(hmac.digest(secret, claims.encode(), "sha256")).decode()
    return f'hadoop.auth="{claims}&s={signature}"'


def refusals_logged(cluster: WebCluster) -> list[str]:
    return re.findall(f"Refusing the HTTP credentials of {HOST}: (.*)", cluster.daemons["rm"].err)


def test_spnego_and_what_is_refused(https: WebCluster, web_realm: Realm, tmp_path: Path) -> None:
    web_realm.start(https, 0, {f"{AUTH}.kerberos.endpoint.whitelist": "/isActive"})
    challenge = https.ask("rm.webapp", f"{WHO}?user.name=boss", Cookie="weft.user=boss")
    assert (challenge.status, challenge.headers["WWW-Authenticate"]) == (401, "Negotiate")
    assert https.ask("rm.webapp", "/isActive").status == 200
    assert https.ask("rm.webapp", "/isActive/../conf").status == 401
    assert refusals_logged(https) == []

    reply, offer = https.negotiate(web_realm.tickets["alice"], "rm.webapp", f"{WHO}?user.name=boss")
    assert user_in(reply) == "alice"
    assert reply.json()["rmLoginUser"] == "yarn"
    beans = https.ask("rm.webapp", "/jmx?qry=Hadoop:*,name=RMInfo", Cookie=cookie_of(reply)).json()
    assert beans["beans"][0]["SecurityEnabled"] is True
    assert reply.headers["WWW-Authenticate"].startswith("Negotiate o")
    assert reply.headers["Set-Cookie"].endswith("; Path=/; Secure; HttpOnly")
    secret, cookie = web_realm.secret.read_bytes(), cookie_of(reply)
    claims = re.findall(r'"(u=alice&p=alice@WEFT.TEST&t=kerberos-dt&e=\d+)&s=', cookie)[0]
    assert cookie == sign(secret, claims)
    assert user_in(https.ask("rm.webapp", WHO, Cookie=f"a=b; {cookie}")) == "alice"

    def assert_refused(status: int, cause: str, **headers: str) -> None:
        before = len(refusals_logged(https))
        assert https.ask("rm.webapp", WHO, **headers).status == status
        [line] = wait_for("a line", lambda: refusals_logged(https)[before:])
        assert cause in line.lower()

    assert_refused(403, "replay", Authorization=offer)
    altered = bytearray(base64.b64decode(offer.split()[1]))
    altered[len(altered) // 3] ^= 1
    assert_refused(403, "", Authorization=f"Negotiate {base64.b64encode(altered).decode()}")
    assert_refused(403, "", Authorization="Negotiate !")
    boss = "u=boss&p=boss@WEFT.TEST&t=kerberos"
    assert_refused(401, "not signed", Cookie=cookie.replace("alice", "boss"))
    assert_refused(401, "not signed", Cookie=sign(b"a guess", f"{boss}&e=-1"))
    assert_refused(401, "expired", Cookie=sign(secret, f"{boss}&e=1"))
    assert_refused(401, "expired", Cookie=sign(secret, f"{boss}&i=1&e=-1"))
    assert_refused(401, "kerberos login", Cookie=sign(secret, "u=boss&p=boss&t=simple&e=-1"))
    assert_refused(401, "else.test", Cookie=sign(secret, "u=boss&p=boss@ELSE.TEST&t=kerberos&e=-1"))

    with Kdc(tmp_path / "impostor") as impostor:  # of the same name, with other keys
        impostor.keytab("web", f"HTTP/{HOST}")
        assert https.negotiate(impostor.kinit("boss"), "rm.webapp", WHO)[0].status == 403
    for text in (offer.split()[1][-40:], cookie.split("&s=")[1][:20]):
        assert text not in https.daemons["rm"].err

    for _ in range(10):  # callers who leave while their login is under way
        with contextlib.closing(https.connect("rm.webapp")) as connection:
            connection.request("GET", WHO, headers={"Authorization": offer})
    assert user_in(https.ask("rm.webapp", WHO, Cookie=cookie)) == "alice"


def test_a_burst_of_logins_waits_and_leaves_room_for_others(
    plain: WebCluster, web_realm: Realm
) -> None:
    """More come at once than the queue holds that HTTP shares with RPC."""
    web_realm.start(plain, 0)
    _, replayed = plain.negotiate(web_realm.tickets["mallory"], "rm.webapp", WHO)
    with contextlib.ExitStack() as stack:
        peers = [
            stack.enter_context(contextlib.closing(plain.connect("rm.webapp"))) for _ in range(800)
        ]
        for peer in peers:
            peer.request("GET", "/isActive")
            peer.getresponse().read()
        plain.daemons["rm"].send_signal(signal.SIGSTOP)
        for peer in peers:
            peer.request("GET", WHO, headers={"Authorization": replayed})
        plain.daemons["rm"].send_signal(signal.SIGCONT)
        for peer in peers[::8]:
            peer.close()
        assert {peer.getresponse().status for peer in peers if peer.sock} == {403}
    assert plain.log_in(web_realm.tickets["alice"])


def test_commands_and_the_log_relay_log_in(https: WebCluster, web_realm: Realm) -> None:
    web_realm.start(https)
    assert https.weft("run", "echo", "as alice").out == "as alice\n"
    app = https.submit("echo said >$LOG_DIRS/words; sleep 600")
    listing = f"weft/nodes/{https.address('nm1')}/apps/{app}/logs"
    wait_for("the log", lambda: b"words" in https.rest("rm", listing).body)
    wait_for("its text", lambda: "said" in https.weft("logs", app).out)
    mallory = https.log_in(web_realm.tickets["mallory"])
    refusal(https.ask("rm.webapp", f"/ws/v1/{listing}", Cookie=mallory), 403)


def test_spnego_alone_needs_a_ticket_only_for_http(plain: WebCluster, web_realm: Realm) -> None:
    plain.weft.env.update(web_realm.kdc.environment)
    plain.start(0, web_realm.spnego())
    assert "kinit" in plain.weft("labels", status=1).err
    plain.weft("labels", env={**plain.weft.env, **web_realm.tickets["alice"]})


def test_a_standby_logs_in_to_find_the_active(
    weft: Weft, plain: WebCluster, web_realm: Realm
) -> None:
    weft.env.update(web_realm.kdc.environment)
    pair = Pair(weft, None)
    plain.ports = pair.ports
    pair.configure({**web_realm.spnego(), f"{RM}.webapp.address": "unused.invalid:8088"})
    weft("check", "resourcemanager", "--config", "rm1")
    for name in IDS:
        pair.start_manager(name)
    pair.transition("rm1", "Active", 0)
    cookie = plain.log_in(web_realm.tickets["alice"], "rm2.webapp")
    wait_for("rm1", lambda: plain.ask("rm1.webapp", "/isActive", Cookie=cookie).status == 200)
    assert plain.ask("rm2.webapp", WHO).status == 401
    sent_to = plain.ask("rm2.webapp", WHO, Cookie=cookie).headers["Location"]
    assert sent_to == plain.url("rm1.webapp", WHO)
    pair.close()


def test_tokens_and_do_as(plain: WebCluster, web_realm: Realm) -> None:
    proxies = {"hadoop.proxyuser.boss.users": "alice", "hadoop.proxyuser.boss.hosts": HOST}
    web_realm.start(plain, 1, {**proxies, "hadoop.http.filter.initializers": PROXY_FILTER})
    token = plain.rest("rm", "cluster/delegation-token", "POST", {"renewer": "x"}).json()["token"]
    for header in ("X-Hadoop-Delegation-Token", "Hadoop-YARN-Auth-Delegation-Token"):
        reply = plain.ask("rm.webapp", WHO, **{header: token})
        assert user_in(reply) == "alice"
        assert "Set-Cookie" not in reply.headers
    assert user_in(plain.ask("rm.webapp", f"{WHO}?delegation={token}")) == "alice"
    assert plain.ask("nm1.webapp", f"/ws/v1/node?delegation={token}").status == 401
    refusal(plain.ask("rm.webapp", f"{TOKENS}?delegation={token}", "POST", {"renewer": "x"}), 403)
    refusal(plain.ask("rm.webapp", f"{WHO}?delegation={token[:-50]}"), 403)
    ended = plain.ask(
        "rm.webapp", TOKENS, "DELETE", Cookie=plain.cookie, Hadoop_YARN_RM_Delegation_Token=token
    )
    assert ended.status == 200
    refusal(plain.ask("rm.webapp", f"{WHO}?delegation={token}"), 403)
    wait_for("two lines", lambda: len(refusals_logged(plain)) == 2)
    assert token[:-50] not in plain.daemons["rm"].err

    reply, _ = plain.negotiate(web_realm.tickets["boss"], "rm.webapp", f"{WHO}?doas=alice")
    boss = cookie_of(reply)
    assert (user_in(reply), user_in(plain.ask("rm.webapp", WHO, Cookie=boss))) == ("alice", "boss")
    for port, path in (("rm.webapp", WHO), ("nm1.webapp", "/ws/v1/node")):
        assert plain.ask(port, f"{path}?doAs=alice", Cookie=boss).status == 200
        for cookie, other in ((boss, "mallory"), (plain.cookie, "boss")):
            denied = plain.ask(port, f"{path}?doAs={other}", Cookie=cookie)
            assert f"not allowed to impersonate {other}" in refusal(denied, 403)


def test_a_masters_page_gets_no_credential_and_not_the_apis_origin(
    plain: WebCluster, web_realm: Realm
) -> None:
    web_realm.start(plain)
    master = Master(plain)
    token = plain.rest("rm", "cluster/delegation-token", "POST", {"renewer": "x"}).json()["token"]
    with Site() as site:
        master.register(site.address)
        site.answer = lambda visit: visit.reply(401, WWW_Authenticate="Negotiate")
        page = f"{master.base}/"
        reply, _ = plain.negotiate(web_realm.tickets["alice"], "rm.webapp", page)
        assert reply.headers["Content-Security-Policy"] == "default-src 'none'; sandbox"
        plain.ask("rm.webapp", f"{page}?delegation={token}&DOAS=x", X_Hadoop_Delegation_Token=token)

        sent_to = plain.ask("rm.webapp", page, Cookie=plain.cookie, Accept=BROWSER)
        plain.ports["pages"] = int(re.findall(r":(\d+)/", sent_to.headers["Location"])[0])
        assert plain.ask("pages", page, Accept=BROWSER).headers["WWW-Authenticate"] == "Negotiate"
        shown = plain.ask("pages", page, Cookie=plain.cookie, Accept=BROWSER)
        assert f"default-src *:*{page} " in shown.headers["Content-Security-Policy"]
        assert "WWW-Authenticate" not in shown.headers
        refusal(plain.ask("pages", WHO, Cookie=plain.cookie), 404)
        refusal(plain.ask("pages", f"{page}?delegation={token}", Accept=BROWSER), 400)

        assert len(site.visits) == 3
        for visit in site.visits:
            assert (visit.path, visit.headers["Cookie"]) == ("/", "proxy-user=alice")
            assert not re.search("authorization|token", str(visit.headers), re.IGNORECASE)
    forged = {"Cookie": plain.cookie, "Origin": plain.url("pages")}
    refusal(plain.ask("rm.webapp", "/ws/v1/cluster/apps/new-application", "POST", **forged), 403)


def test_a_name_alone(plain: WebCluster) -> None:
    plain.start(nodes=0)
    assert "Set-Cookie" not in plain.ask("rm.webapp", f"{WHO}?user.name=ann").headers
    cookie = cookie_of(plain.ask("rm.webapp", f"{WHO}?user.name=ann", "OPTIONS"))
    assert user_in(plain.ask("rm.webapp", WHO, Cookie=cookie)) == "ann"
    assert user_in(plain.ask("rm.webapp", f"{WHO}?user.name=bo&doAs=cy", Cookie=cookie)) == "bo"
    plain.stop("rm")

    settings = {
        f"{AUTH}.simple.anonymous.allowed": "false",
        f"{AUTH}.token.max-inactive-interval": 600,
        f"{AUTH}.cookie.domain": "example.org",
        f"{AUTH}.cookie.persistent": "true",
        f"{RM}.webapp.rest-csrf.enabled": "true",
    }
    plain.start(0, settings)
    assert "user.name" in refusal(plain.ask("rm.webapp", WHO, Cookie=cookie), 401)
    given = plain.ask("rm.webapp", f"{WHO}?user.name=ann")
    assert re.search(r"; Domain=example.org; Expires=\w+, .* GMT;", given.headers["Set-Cookie"])
    renewed = cookie_of(plain.ask("rm.webapp", WHO, Cookie=cookie_of(given)))
    idle, end = map(int, re.findall(r"&i=(\d+)&e=(\d+)", renewed)[0])
    assert f"&e={end}&" in cookie_of(given)
    assert idle <= (time.time() + 600) * 1000 < end
    assert "Set-Cookie" not in plain.ask("rm.webapp", f"{WHO}?user.name=a%26t%3Dkerberos").headers
    plain.weft("labels")

    new = "/ws/v1/cluster/apps/new-application?user.name=ann"
    browser = {"User_Agent": "Mozilla/5.0"}
    assert "X-XSRF-Header" in refusal(plain.ask("rm.webapp", new, "POST", **browser), 400)
    for headers in (
        {},
        {**browser, "X_XSRF_Header": "1"},
        {**browser, "Origin": plain.url("rm.webapp")},
    ):
        assert plain.ask("rm.webapp", new, "POST", **headers).status == 200


def test_a_mistake_stops_the_start(plain: WebCluster, web_realm: Realm) -> None:
    plain.weft.env.update(web_realm.kdc.environment)
    for settings, cause in (
        ({f"{AUTH}.type": "ldap"}, "only by SPNEGO"),
        ({f"{AUTH}.kerberos.keytab": "/nowhere"}, "/nowhere"),
        ({f"{AUTH}.signature.secret.file": "/nowhere"}, "signature.secret.file: /nowhere"),
        ({f"{AUTH}.signer.secret.provider": "zookeeper"}, "use file or random"),
        ({f"{AUTH}.kerberos.name.rules": "RULE:[1:$1]"}, "hadoop.security.auth_to_local"),
        (
            {
                **web_realm.rpc(),
                f"{AUTH}.type": "simple",
                f"{AUTH}.simple.anonymous.allowed": "false",
            },
            "nobody could call",
        ),
    ):
        plain.configure({**web_realm.spnego(), **settings})
        assert cause in plain.weft("resourcemanager", status=1).err


def test_without_spnego_a_missing_secret_is_a_warning(plain: WebCluster) -> None:
    plain.start(0, {f"{AUTH}.signature.secret.file": "/nowhere"})
    warning = "signature.secret.file: /nowhere"
    assert plain.daemons["rm"].err.count(warning) == 1
    checked = plain.weft("check")
    assert (checked.out.count(warning), checked.err) == (1, "")
