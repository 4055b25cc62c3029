"""A browser whose every page is watched, and the clusters that it looks at."""

import re
import shutil
from collections.abc import Iterator

import fixtures
import pytest
from harness import PATIENCE, Weft
from playwright.sync_api import Browser, expect, sync_playwright
from visit import Local, Visit

weft, new_cluster = fixtures.weft, fixtures.new_cluster

# Without these Chromium calls its makers.
QUIET = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--disable-gpu", "--no-first-run"),
)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    program = shutil.which("chromium")
    assert program, "these tests need chromium on the PATH"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser: Browser) -> Iterator[Visit]:
    """At the end no request may have left the origin, and the console may hold no error."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        watched = Visit(context.new_page())
        yield watched
    assert watched.strays == []
    assert watched.errors == []


@pytest.fixture(scope="session")
def local(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Local]:
    """`weft local`, at the address that it prints. Under Fair it makes queues on demand."""
    weft = Weft(tmp_path_factory.mktemp("local"))
    try:
        shape = ("--nodes", 2, "--label", "gpu", "--memory", "4G", "--scheduler", "fair")
        process = weft.start("local", "--port", 0, *shape)
        process.wait_for_text("REST API")
        address = re.search(r"Web UI +(\S+)", process.out)
        assert address, process.out
        yield Local(weft, address[1])
    finally:
        weft.close()
