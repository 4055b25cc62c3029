"""The PySpark program of the Spark jobs. Usage: wordcount.py INPUT OUTPUT DRIVER_FILE"""

import os
import sys
from operator import add
from pathlib import Path

from pyspark import SparkContext


def pairs(line: str) -> list[tuple[str, int]]:
    assert os.environ["CONTAINER_ID"].startswith("container_"), "the task runs outside YARN"
    separator = Path(
        "bundle/nested/separator"
    ).read_text()  # from --archives, unpacked by the NodeManager
    return [(word, 1) for word in line.split(separator)]


source, target, driver_file = sys.argv[1:]
with SparkContext(appName="wordcount") as spark:
    counts = spark.textFile(source, 4).flatMap(pairs).reduceByKey(add, 2)
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(target)
    Path(driver_file).write_text(os.environ.get("CONTAINER_ID", "client"))
