"""The count that `make test` ends with."""

import os
import subprocess
from pathlib import Path

RUNNER = Path(__file__).resolve().parents[2] / "scripts/run-tests"
PROJECT = """project('sample')
sh = find_program('sh')
test('sound', sh, args: ['-c', 'echo 1..1; echo ok 1'], protocol: 'tap')
foreach name : ['first', 'second']
  test(name, sh, args: ['-c', 'echo ok 1; kill -KILL $$'], protocol: 'tap')
endforeach
"""


def test_each_program_that_dies_is_a_failure(tmp_path: Path) -> None:
    (tmp_path / "meson.build").write_text(PROJECT)
    subprocess.run(["meson", "setup", "build"], cwd=tmp_path, check=True, capture_output=True)
    result = subprocess.run(
        [RUNNER, tmp_path / "build"],
        env=os.environ | {"PYTEST_ADDOPTS": "--version"},  # so that it runs none of these tests
        check=False,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "3 passed, 2 failed")
