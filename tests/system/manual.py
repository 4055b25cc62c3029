"""Reads the manual's Markdown: its pages, and their blocks, commands, links and headings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple
from xml.etree import ElementTree

from harness import ROOT

# A block in any other language, or in none, counts as commands.
NOT_COMMANDS = {"c", "ini", "json", "properties", "proto", "text", "xml", "yaml"}

HEADING_OR_BLOCK = re.compile(
    r"^#+ (?P<heading>[^\n]+)"
    r"|^ *```(?P<language>\w*)[^\n]*\n(?P<fenced>.*?)^ *```$"
    r"|(?<=\n\n)(?P<indented>(?: {4}(?! *```)[^\n]*\n)+)",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    section: str  # the anchor of the heading above it
    language: str
    text: str


class Command(NamedTuple):
    section: str
    line: str
    shown: str = ""  # the output that the page gives for it
    status: int = 0  # another is shown by `$ echo $?`


def anchor(heading: str) -> str:
    """As GitHub makes them."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def commands_in(block: Block) -> Iterator[Command]:
    """A `console` block has output after each `$ COMMAND`. Any other has only commands."""
    text = block.text.replace("\\\n", "")
    if block.language != "console":
        lines = (line.strip() for line in text.splitlines())
        yield from (Command(block.section, line) for line in lines if line and line[0] != "#")
        return
    assert text.startswith("$ "), f"this begins with no command: {text}"
    exchange = r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?"
    for line, shown, status in re.findall(exchange, text, re.MULTILINE):
        yield Command(block.section, line, shown, int(status or 0))


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(ROOT))
        self.text = path.read_text()
        self.anchors: list[str] = []
        self.blocks: list[Block] = []
        for part in HEADING_OR_BLOCK.finditer(self.text):
            if part["heading"]:
                self.add_anchor(anchor(part["heading"]))
            else:
                text = dedent(part["fenced"] or part["indented"])
                self.blocks.append(Block(self.anchors[-1], part["language"] or "", text))
        prose = HEADING_OR_BLOCK.sub(lambda part: part["heading"] or "", self.text)
        self.quotes = [" ".join(quote.split()) for quote in re.findall(r"`([^`]+)`", prose)]
        self.links: list[str] = re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]+`", "", prose))

    def add_anchor(self, name: str) -> None:
        earlier = sum(bool(re.fullmatch(rf"{name}(-\d+)?", other)) for other in self.anchors)
        self.anchors.append(f"{name}-{earlier}" if earlier else name)

    def commands(self) -> list[Command]:
        blocks = (block for block in self.blocks if block.language not in NOT_COMMANDS)
        return [command for block in blocks for command in commands_in(block)]

    def examples(self, language: str) -> list[str]:
        return [block.text for block in self.blocks if block.language == language]

    def settings(self, example: int) -> dict[str, str]:
        """The properties in the XML example of that number."""
        root = ElementTree.fromstring(f"<any>{self.examples('xml')[example]}</any>")
        return {p.findtext("name", ""): p.findtext("value", "") for p in root.iter("property")}


PAGES = [
    Page(path)
    for pattern in ("*.md", "docs/*.md", "examples/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]
