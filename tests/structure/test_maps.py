"""The maps by which a reader finds the code: the main headers, and docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"

# Any other folder's map is the comment that opens the header of its own name.
MAPS = {
    "sched/cluster": ["state.h"],
    "sim": ["sim.h", "player.h"],
    "sim/sls": ["internal.h"],
}


def words_in_map(folder: Path) -> set[str]:
    names = MAPS.get(str(folder.relative_to(SOURCE)), [f"{folder.name}.h"])
    openings = ((folder / name).read_text().partition("#pragma once")[0] for name in names)
    return {folder.name, *re.findall(r"\w+", "".join(openings))}


def parts_of(folder: Path) -> set[str]:
    """Its C files and folders, but for the commands, which need no map."""
    files = list(folder.glob("*.c"))
    commands = {file.stem for file in files if "\nconst Subcommand " in file.read_text()}
    return {path.stem for path in (*files, *filter(Path.is_dir, folder.iterdir()))} - commands


def test_each_folder_has_a_map_that_names_its_parts() -> None:
    folders = sorted({file.parent for file in SOURCE.rglob("*.c")})
    assert folders
    assert [
        str(folder.relative_to(ROOT) / part)
        for folder in folders
        for part in parts_of(folder) - words_in_map(folder)
    ] == []


def test_the_architecture_page_names_only_files_and_functions_that_exist() -> None:
    """A function is sought in the file that was named last before it."""
    page = (ROOT / "docs/architecture.md").read_text()
    names = re.findall(r"`([\w/]+\.[ch]|[\w/]+/|\w+\(\))`", page)
    assert names
    path = SOURCE
    for name in names:
        if name.endswith("()"):
            assert re.search(rf"^\w.*\b{name[:-2]}\(", path.read_text(), re.MULTILINE), (path, name)
        else:
            path = SOURCE / name if (SOURCE / name).exists() else ROOT / name
            assert path.exists(), name
