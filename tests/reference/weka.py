"""Makes weka_info_gain.csv with Weka 3.6.14 (Debian's `weka`) and a JDK, so that the tests need neither.

python tests/reference/weka.py
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
SCORES = HERE / "weka_info_gain.csv"
FEATURES = 400


def cases():
    """Samples x features with their classes. RandomState's numbers never change between numpy's versions."""
    for name, samples, classes, digits, gaps in [
        ("plain", 40, 2, 6, 0),
        ("ties", 60, 2, 0, 0),
        ("ties_and_gaps", 50, 2, 1, 0.1),
        ("four_classes_ties_and_gaps", 120, 4, 1, 0.15),
    ]:
        random = np.random.RandomState(samples)
        codes = random.randint(classes, size=samples)
        values = (random.normal(size=(samples, FEATURES)) + random.normal(size=(classes, FEATURES))[codes]).round(
            digits
        )
        values[random.random_sample(values.shape) < gaps] = np.nan
        yield name, values, np.array(list("abcd"))[codes]


def run_java(program, values, classes, *arguments):
    """Runs a one-file Java program on the data as ARFF, and returns the lines that it prints."""
    with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
        attributes = "".join(f"@attribute g{index} numeric\n" for index in range(values.shape[1]))
        file.write(f"@relation data\n{attributes}@attribute class {{{','.join(sorted(set(classes)))}}}\n@data\n")
        pd.DataFrame(values).assign(label=list(classes)).to_csv(file, header=False, index=False, na_rep="?")
        file.flush()
        command = ["java", "-cp", "/usr/share/java/weka.jar", program, file.name, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


if __name__ == "__main__":
    scores = {name: run_java(HERE / "InfoGain.java", values, classes) for name, values, classes in cases()}
    pd.DataFrame(scores).astype(float).to_csv(SCORES, index=False, float_format="%.12g")
