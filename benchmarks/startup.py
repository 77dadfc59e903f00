"""Whole commands, from the start of the process to its end.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile

from harness import header, row, seconds, timed

COMMANDS = ["--help", "show 1", "run demo t top:n=50 knn --validate loocv", "run demo t top:n=50 svm"]


def time_of(folder, *arguments, repeats=7):
    environment = os.environ | {"GXDB_URL": f"{folder}/bench.sqlite", "NUMBA_CACHE_DIR": folder}
    command = [sys.executable, *arguments]
    return seconds(timed(lambda: subprocess.run(command, env=environment, capture_output=True, check=True), repeats)[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        header("Command", "Time")
        row('`python -c "import numpy"`', time_of(folder, "-c", "import numpy"))
        row("`gxdb demo`, the first time, with compiling", time_of(folder, "-m", "gxdb", "demo", repeats=1))
        for command in COMMANDS:
            row(f"`gxdb {command}`", time_of(folder, "-m", "gxdb", *command.split()))
