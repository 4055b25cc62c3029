"""The studies in examples/ show what their pages say, and the outputs of `weft simulate` agree."""

import json
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from harness import ROOT, Weft

EXAMPLES = ROOT / "examples"


def simulate(weft: Weft, study: str, first: str, second: str, *options: object) -> str:
    words = ("simulate", "-c", first, "-c", second, "workload.txt")
    assert f"weft {' '.join(words)}" in (EXAMPLES / study / "README.md").read_text()
    return weft(*words, *options, cwd=EXAMPLES / study).out


def compare(weft: Weft, study: str, first: str, second: str) -> list[dict[str, Any]]:
    """Each run, with its queues and partitions by name."""
    runs: list[dict[str, Any]] = json.loads(simulate(weft, study, first, second, "--json"))["runs"]
    for run in runs:
        assert {app["fate"] for app in run["apps"]} == {"finished"}
        run |= {queue["path"].removeprefix("root."): queue for queue in run["queues"]}
        run["partitions"] = {partition["name"]: partition for partition in run["partitions"]}
    return runs


def mean_wait(queue: dict[str, Any]) -> int:
    return int(queue["waits"]["meanMs"])


def test_merged_labels_put_idle_nodes_to_work(weft: Weft) -> None:
    separate, merged = compare(weft, "merge-labels", "separate", "merged")
    assert separate["partitions"]["a100"]["utilisation"] > 0.9
    assert separate["partitions"]["h100"]["utilisation"] < 0.05
    assert list(merged["partitions"]) == ["gpu"]
    assert mean_wait(merged["research"]) * 50 < mean_wait(separate["research"])
    assert mean_wait(separate["serving"]) == 0
    assert 0 < mean_wait(merged["serving"]) < 60_000


def test_a_protected_queue_loses_no_work_and_others_wait_for_it(weft: Weft) -> None:
    unprotected, protected = compare(weft, "protect-queue", "open", "protected")
    assert unprotected["training"]["preempted"]["memorySeconds"] > 300 * 1024 * 3600
    assert protected["training"]["preempted"]["containers"] == 0
    assert protected["training"]["meanAppMs"] < 0.75 * unprotected["training"]["meanAppMs"]
    assert mean_wait(protected["reports"]) > 3 * mean_wait(unprotected["reports"])


def test_capacity_needs_more_than_fairs_weights(weft: Weft) -> None:
    fair, plain = compare(weft, "fair-to-capacity", "fair", "capacity")
    assert (fair["policy"], plain["policy"]) == ("fair", "capacity")
    reasons = plain["adhoc"]["waitSeconds"]
    assert max(reasons, key=reasons.get) == "user-limit"
    assert plain["adhoc"]["meanAppMs"] > 5 * fair["adhoc"]["meanAppMs"]
    _, tuned = compare(weft, "fair-to-capacity", "fair", "tuned")
    for queue in ("adhoc", "etl"):
        assert tuned[queue]["meanAppMs"] < 1.05 * fair[queue]["meanAppMs"]


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.attributes: set[str] = set()
        self.text = ""
        self.feed(path.read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}
        self.text += {"tr": "\n", "td": " ", "th": " "}.get(tag, "")

    def handle_data(self, data: str) -> None:
        self.text += data


def test_the_page_has_the_tables_figures_and_plots_of_both_runs(weft: Weft) -> None:
    path = weft.directory / "page.html"
    simulate(weft, "protect-queue", "open", "protected", "--html", path)
    page = Page(path)
    table = simulate(weft, "protect-queue", "open", "protected")
    rows = [line.split() for line in table.splitlines() if line.startswith(("root.", "<DEFAULT"))]
    shown = [line.replace("→", "->").split() for line in page.text.splitlines()]
    assert ["root.training", "preemption"] in [row[:2] for row in rows]
    assert [row for row in rows if row not in shown] == []
    assert page.tags.count("figure") == 4  # what waits, and the one partition, of each
    assert not page.attributes & {"src", "href"}
    assert "url(" not in page.text


def test_names_stay_text_in_every_output(weft: Weft) -> None:
    conf = weft.directory / "<img src=x>"
    conf.symlink_to(EXAMPLES / "fair-to-capacity/capacity")
    workload = weft.directory / "workload.txt"
    workload.write_text('nodes 1 size=8G,8\napp "<script>\\x1b[2J" queue="</p><i>&amp;" lasts=1s\n')
    words = ("simulate", "-c", conf.name, workload)
    path = weft.directory / "page.html"
    weft(*words, "--html", path, status=None)
    page = Page(path)
    assert not {"script", "img", "i"} & set(page.tags)
    for text in (page.text, weft(*words, "--apps", status=None).out):
        assert "\x1b" not in text
        assert all(name in text for name in (conf.name, "<script>", "rejected", "</p><i>&amp;"))
    app = json.loads(weft(*words, "--json", status=None).out)["runs"][0]["apps"][0]
    assert (app["name"], app["startedMs"]) == ("<script>\x1b[2J", None)
