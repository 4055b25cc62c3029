"""What a container may not do, or may not get, costs only that container."""

import io
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import Cluster, Settings, is_alive, wait_for


def resource(path: Path, kind: str = "FILE") -> dict[str, object]:
    modified = path.stat().st_mtime_ns // 1_000_000 if path.exists() else 1
    return {
        "resource": f"file://{path}",
        "type": kind,
        "visibility": "APPLICATION",
        "size": 1,
        "timestamp": modified,
    }


def failure_of(cluster: Cluster, files: Settings) -> str:
    """Runs a master that needs `files`. It must fail unrun, and leave the node fit for work."""
    proof = cluster.weft.directory / "ran"
    cluster.submit(f"touch {proof}", files)
    wait_for("the failure", lambda: cluster.apps()[-1]["state"] == "FAILED")
    diagnostics = str(cluster.apps()[-1]["diagnostics"])
    assert not proof.exists()
    assert cluster.weft("run", "echo", "fine").out == "fine\n"
    return diagnostics


def test_a_missing_file(cluster: Cluster, tmp_path: Path) -> None:
    assert "absent.txt" in failure_of(cluster, {"input": resource(tmp_path / "absent.txt")})


def test_a_file_that_changes_while_the_run_waits(new_cluster: Cluster, tmp_path: Path) -> None:
    (tmp_path / "input").write_text("before")
    run = new_cluster.start(nodes=0).weft.start("run", "--file", "input", "cat", "input")
    run.wait_for_text("waiting")
    (tmp_path / "input").write_text("after")
    new_cluster.start_node("nm1")
    assert "could not be started" in run.finish(125).err
    assert "changed" in run.err


@pytest.mark.parametrize("name", ["broken.zip", "broken.tar.gz"])
def test_a_bad_archive(cluster: Cluster, tmp_path: Path, name: str) -> None:
    (tmp_path / name).write_bytes(b"no archive at all" * 100)
    assert name in failure_of(cluster, {"bundle": resource(tmp_path / name, "ARCHIVE")})


def write_tar(path: Path, *entries: tuple[str, str | None]) -> Path:
    """Each entry is a name and, for a symbolic link, its target."""
    with tarfile.open(path, "w") as archive:
        for name, target in entries:
            entry = tarfile.TarInfo(name)
            if target is not None:
                entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry, io.BytesIO())
    return path


def test_no_archive_writes_outside_its_directory(cluster: Cluster, tmp_path: Path) -> None:
    outside = tmp_path / "outside"
    outside.mkdir()
    climbing = "../" * 30 + f"{outside}/escaped".lstrip("/")
    with zipfile.ZipFile(tmp_path / "up.zip", "w") as archive:
        archive.writestr(climbing, "")
    archives = [
        tmp_path / "up.zip",
        write_tar(tmp_path / "up.tar", (climbing, None)),
        write_tar(tmp_path / "through.tar", ("door", str(outside)), ("door/escaped", None)),
    ]
    for path in archives:
        assert path.name in failure_of(cluster, {"bundle": resource(path, "ARCHIVE")})
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("link", ["../escaped", "a/../../escaped", "{tmp}/escaped"])
def test_no_link_is_made_outside_the_directory(cluster: Cluster, tmp_path: Path, link: str) -> None:
    (tmp_path / "input").touch()
    files = {link.format(tmp=tmp_path): resource(tmp_path / "input")}
    assert "escaped" in failure_of(cluster, files)
    assert list(tmp_path.rglob("escaped")) == []


def test_no_process_outlives_its_container(cluster: Cluster, tmp_path: Path) -> None:
    stubborn = f"trap '' TERM; echo $$; touch {tmp_path}/up; exec sleep 120"
    script = f'(setsid sh -c "$0" &); until [ -e {tmp_path}/up ]; do sleep 0.02; done'
    assert not is_alive(int(cluster.weft("run", "sh", "-c", script, stubborn).out))


def test_the_memory_limit(cluster: Cluster) -> None:
    hog = "import time; held = b'x' * (300 << 20); time.sleep(120)"
    run = cluster.weft("run", "--memory", "128M", sys.executable, "-c", hog, status=137)
    assert "too much memory; ask for more with --memory" in run.err
    assert "128" in run.err.split("--memory")[1]


def test_the_working_directory_is_removed(cluster: Cluster) -> None:
    script = "mkdir -p a/b; touch a/b/c; chmod 0 a/b a; pwd"
    directory = Path(cluster.weft("run", "sh", "-c", script).out.strip())
    assert directory.is_relative_to(cluster.weft.directory / "nm1/local")
    wait_for("its removal", lambda: not directory.exists())
