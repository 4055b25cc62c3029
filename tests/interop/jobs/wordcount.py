"""The PySpark program of the Spark jobs. Usage: wordcount.py INPUT OUTPUT DRIVER_FILE"""

import os
import sys
import time
from operator import add
from pathlib import Path

from pyspark import SparkContext


def pass_gate(gate: Path) -> None:
    """Shows that this executor is at work, and keeps it so until the job's test lets it go on."""
    (gate / os.environ["CONTAINER_ID"]).touch()
    while not (gate / "open").exists():
        time.sleep(0.2)


def pairs(line: str) -> list[tuple[str, int]]:
    assert os.environ["CONTAINER_ID"].startswith("container_"), "the task runs outside YARN"
    if "GATE" in os.environ:
        pass_gate(Path(os.environ["GATE"]))
    separator = Path(
        "bundle/nested/separator"
    ).read_text()  # from --archives, unpacked by the NodeManager
    return [(word, 1) for word in line.split(separator)]


source, target, driver_file = sys.argv[1:]
with SparkContext(appName="wordcount") as spark:
    counts = spark.textFile(source, 4).flatMap(pairs).reduceByKey(add, 2)
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(target)
    Path(driver_file).write_text(os.environ.get("CONTAINER_ID", "client"))
