"""The order of the folders in src/, and what the folders that decide may not touch."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# From the bottom up. A folder uses only those in earlier rows.
ROWS = [
    ["core"],
    ["model"],
    ["sched"],
    ["proto", "conf", "os"],
    ["auth"],
    ["rpc"],
    ["fs", "http", "zk"],
    ["store", "queueconf"],
    ["client", "logs", "ha", "monitoring"],
    ["rm", "nm", "sim"],
    ["cli"],
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
FOLDERS = sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())

PURE_HEADERS = {
    *("float.h", "glib.h", "inttypes.h", "limits.h", "math.h", "stdarg.h"),
    *("stdbool.h", "stddef.h", "stdint.h", "stdlib.h", "string.h"),
}
# glib.h and stdlib.h bring these along: clocks, threads, files, chance and the environment.
IMPURE_CALL = re.compile(
    r"\b(g_get_\w+|g_date_time_new_now\w*|g_timer_\w+|g_usleep|g_thread_\w+|g_mutex_\w+"
    r"|g_file_\w+|g_dir_\w+|g_io_\w+|g_spawn_\w+|g_print|g_printerr|g_message|g_warning"
    r"|g_random_\w+|rand|random|time|clock_gettime|g_getenv|getenv|system)\("
)


def sources(directory: Path) -> dict[str, str]:
    files = (path for path in directory.rglob("*") if path.suffix in (".c", ".h", ".def"))
    return {str(path.relative_to(ROOT)): path.read_text() for path in files}


def includes(directory: Path, opening: str) -> list[tuple[str, str]]:
    """Each file with each header that it names after `opening`, which is " or <."""
    pattern = re.compile(rf'^\s*#\s*include\s*{opening}([^">]+)', re.MULTILINE)
    return [
        (name, header)
        for name, text in sources(directory).items()
        for header in pattern.findall(text)
    ]


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_includes_only_lower_rows(folder: str) -> None:
    allowed = {folder, *(other for other, row in ROW_OF.items() if row < ROW_OF[folder])}
    if folder == "nm":
        allowed.add("shim")  # the two share the format of the files between them
    assert [
        (name, header)
        for name, header in includes(ROOT / "src" / folder, '"')
        if header.split("/")[0] not in allowed or ".." in header
    ] == []


def test_internal_headers_stay_in_their_folder() -> None:
    assert [
        (name, header)
        for name, header in includes(ROOT / "src", '"')
        if header.endswith("/internal.h") and not name.startswith(f"src/{Path(header).parent}/")
    ] == []


@pytest.mark.parametrize("folder", ["model", "sched"])
def test_decisions_use_no_io_clock_thread_or_protobuf(folder: str) -> None:
    directory = ROOT / "src" / folder
    assert sources(directory)
    assert [pair for pair in includes(directory, "<") if pair[1] not in PURE_HEADERS] == []
    assert [
        (name, call)
        for name, text in sources(directory).items()
        for call in IMPURE_CALL.findall(text)
    ] == []
