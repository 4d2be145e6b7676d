"""Run by `spark-submit` when the engine is installed: copies the Delta jars that it has fetched among Spark's own."""

import os
import shutil
import sys
from pathlib import Path

for jar in Path(sys.argv[1], "jars").glob("io.delta*.jar"):
    shutil.copy(jar, Path(os.environ["SPARK_HOME"], "jars"))
