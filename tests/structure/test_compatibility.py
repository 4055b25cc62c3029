"""The page on compatibility says which RPC methods are served, as the method tables do.

That it also names every method of Hadoop's is checked by tests/interop/schema.
"""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLE = re.compile(r"const RpcMethod \w+\[\] = \{(.*?)^\};", re.MULTILINE | re.DOTALL)
ROW = re.compile(r"^\| `(\w+Protocol|ResourceTracker)` \|(.*)\|(.*)\|(.*)\|$", re.MULTILINE)
PROTOCOLS = {
    "rm/client_service.c": "ApplicationClientProtocol",
    "rm/master_service.c": "ApplicationMasterProtocol",
    "rm/tracker_service.c": "ResourceTracker",
    "rm/admin_service.c": "ResourceManagerAdministrationProtocol",
    "rm/ha_service.c": "HAServiceProtocol",
    "nm/container_service.c": "ContainerManagementProtocol",
}


def test_the_page_lists_the_methods_that_are_served() -> None:
    served = {
        PROTOCOLS[str(path.relative_to(ROOT / "src"))]: sorted(re.findall(r'\{"(\w+)"', table))
        for path in (ROOT / "src").rglob("*.c")
        for table in TABLE.findall(path.read_text())
    }
    assert len(served) == len(PROTOCOLS)
    listed: dict[str, list[str]] = {}
    for protocol, works, differs, missing in ROW.findall(
        (ROOT / "docs/compatibility.md").read_text()
    ):
        listed.setdefault(protocol, []).extend(re.findall(r"`(\w+)`", works + differs))
        assert not set(re.findall(r"`(\w+)`", missing)) & set(served[protocol])
    assert {protocol: sorted(names) for protocol, names in listed.items()} == served
