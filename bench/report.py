"""Makes the kept results into Markdown, each figure beside its target."""

import math
import textwrap
from collections import defaultdict
from typing import Any

from plan import POLICIES, RUNS, TABLES, Figure, Table

BEGIN = "<!-- bench/compare writes from here -->"
END = "<!-- to here -->"

Results = dict[str, dict[str, Any]]  # by the names of their runs


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def paragraph(text: str) -> str:
    return textwrap.fill(text, 105, break_on_hyphens=False)


def value_of(results: Results, name: str, key: str) -> float | None:
    result = results.get(name, {})
    return float(result[key]) if result.get("ok") and key in result else None


def values_of(results: Results, table: Table, figure: Figure, policy: str) -> list[float | None]:
    own = value_of(results, f"{figure.run}-{policy}-weft", figure.key)
    if table.other is None:
        return [own]
    other = value_of(results, table.other.format(run=figure.run, policy=policy), figure.key)
    over, under = (other, own) if table.other.endswith("hadoop") else (own, other)
    return [own, other, over / under if over is not None and under else None]


def judge(figure: Figure, value: float | None) -> tuple[str, str]:
    """The target in words, and the verdict."""
    least, most = figure.at_least, figure.at_most
    if least is None and most is None:
        return "", ""
    target = f"≥ {number(least)}" if most is None else f"≤ {number(most)}"
    if value is None:
        return target, "not measured"
    return target, "met" if (least or 0) <= value <= (most or math.inf) else "**missed**"


def tabulate(results: Results, table: Table, verdicts: dict[str, list[str]]) -> str:
    planned = {run.name for run in RUNS}
    lines = [
        f"| Figure | Policy | {' | '.join(table.columns)} | Target | |",
        f"|---|---|{'--:|' * len(table.columns)}--:|---|",
    ]
    for figure in table.figures:
        label = figure.label
        for policy in (p for p in POLICIES if f"{figure.run}-{p}-weft" in planned):
            values = values_of(results, table, figure, policy)
            target, verdict = judge(figure, values[-1])
            verdicts[verdict].append(f"{figure.label} ({policy.title()})")
            cells = [label, policy.title(), *map(number, values), target, verdict]
            lines.append(f"| {' | '.join(cells)} |")
            label = ""
    return paragraph(table.caption) + "\n\n" + "\n".join(lines)


def describe_sittings(results: Results) -> str:
    names = defaultdict(list)
    for name, result in results.items():
        names[result["sitting"]].append(f"`{name}`")
    if len(names) == 1:
        return paragraph(f"All from one sitting: {next(iter(names))}.")
    largest = max(names, key=lambda sitting: len(names[sitting]))
    names[largest] = ["The rest"]
    items = [f"- {', '.join(names[sitting])}: {sitting}." for sitting in names]
    items.sort(key=lambda item: item.startswith("- The rest"))
    return "\n".join([f"These are from {len(names)} different sittings:", "", *items])


def summarise(results: Results, verdicts: dict[str, list[str]]) -> str:
    met, missed, unknown = verdicts["met"], verdicts["**missed**"], verdicts["not measured"]
    text = f"Of {len(met) + len(missed) + len(unknown)} targets, {len(met)} are met"
    text += f" and {len(unknown)} not measured." if unknown else "."
    items = [f"- Missed: {figure}" for figure in missed]
    items += [f"- The run `{n}` failed: {r['error']}" for n, r in results.items() if not r["ok"]]
    return "\n\n".join(filter(None, [text, "\n".join(items)]))


def render(results: Results) -> str:
    verdicts: dict[str, list[str]] = defaultdict(list)
    tables = [tabulate(results, table, verdicts) for table in TABLES]
    return "\n\n".join([describe_sittings(results), summarise(results, verdicts), *tables])


def splice(page: str, text: str) -> str:
    """Raises ValueError unless the page has the two markers."""
    head, _, rest = page.partition(BEGIN)
    _, has_both, tail = rest.partition(END)
    if not has_both:
        raise ValueError(f"it has no {BEGIN} with {END} after it")
    return f"{head}{BEGIN}\n\n{text}\n\n{END}{tail}"
