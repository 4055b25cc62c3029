"""A group mapping that is a Java class, which the operator's Hadoop runs for the daemons."""

from __future__ import annotations

import grp
import os
from collections.abc import Callable

from cluster import USER, Cluster
from jobs import find

MAPPING = "hadoop.security.group.mapping"
PACKAGE = "org.apache.hadoop.security"


def group_mapping(c: Cluster) -> None:
    """A class that is missing stops the start, and one that is there reads its own settings."""
    c.configure(0, False, {MAPPING: "org.example.Missing"})
    said = c.run(c.rm, "resourcemanager", succeeds=False)
    find("the refusal", f"{MAPPING}: Hadoop cannot load .*ClassNotFoundException", said)

    composite = {
        MAPPING: f"{PACKAGE}.CompositeGroupsMapping",
        f"{MAPPING}.providers": "none,shell",
        f"{MAPPING}.provider.none": f"{PACKAGE}.NullGroupsMapping",
        f"{MAPPING}.provider.shell": f"{PACKAGE}.ShellBasedUnixGroupsMapping",
    }
    c.start(1, settings=composite)
    group = grp.getgrgid(os.getgid()).gr_name
    find("the groups", rf"^{USER} :.* {group}\b", c.run("yarn", "rmadmin", "-getGroups", USER))


MAPPING_JOBS: dict[str, Callable[[Cluster], None]] = {"group-mapping": group_mapping}
