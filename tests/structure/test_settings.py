"""A row in the settings table is a promise that the setting has an effect."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
ROW = re.compile(r'^SETTING\((\w+), (?:\w+ )?"([^"]+)"(.*?)\)$', re.MULTILINE | re.DOTALL)


def test_every_setting_is_read_or_says_that_it_has_no_effect() -> None:
    code = "".join(path.read_text() for path in SOURCE.rglob("*.c"))
    tables = "".join(path.read_text() for path in SOURCE.rglob("*.def"))
    rows = ROW.findall(tables)
    assert rows
    assert [
        name
        for constant, name, rest in rows
        if not re.search(rf"SETTING_{constant}\b", code)
        and name + "}" not in tables  # another row's default
        and "No effect:" not in rest
    ] == []
