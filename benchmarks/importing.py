"""Importing a TSV, beside pandas and a table with one row for each value. Both end in a committed SQLite file.

python benchmarks/importing.py [GENESxSAMPLES ...]
"""

import sqlite3
import sys
import tempfile
from itertools import count, repeat
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data, header, isolated, row, seconds, timed

import gxdb

SIZES = ["2000x60", "20000x200", "20000x500", "55000x1000"]


def ours(folder):
    """Each import goes into a database of its own, made beforehand, as the peer's table is."""
    databases = [gxdb.connect(f"{folder}/ours{number}.sqlite") for number in range(4)]

    def load():
        with databases.pop() as database:
            database.import_data(f"{folder}/matrix.tsv", f"{folder}/samples.tsv", "data", scale="log2")

    load()
    return timed(load, 3, budget=np.inf)[0]


def theirs(folder, numbers):
    """The quickest plain way: integer keys, rows in key order, and executemany in one transaction."""
    frame = pd.read_csv(f"{folder}/matrix.tsv", sep="\t", index_col=0)
    connection = sqlite3.connect(f"{folder}/theirs{next(numbers)}.sqlite")
    with connection:
        connection.execute("CREATE TABLE gene (id integer PRIMARY KEY, name text UNIQUE)")
        connection.execute("CREATE TABLE cell (gene, sample, value real, PRIMARY KEY (gene, sample)) WITHOUT ROWID")
        connection.executemany("INSERT INTO gene VALUES (?, ?)", enumerate(frame.index))
        for gene, values in enumerate(np.ascontiguousarray(frame)):
            connection.executemany("INSERT INTO cell VALUES (?, ?, ?)", zip(repeat(gene), count(), values.tolist()))
    connection.close()
    return frame


def compare(size, missing):
    values, labels = data(size, missing)
    with tempfile.TemporaryDirectory() as folder:
        values.round(5).to_csv(f"{folder}/matrix.tsv", sep="\t", index_label="gene", na_rep="NA")
        labels.to_csv(f"{folder}/samples.tsv", sep="\t", index_label="sample")
        time, peak = isolated(ours, folder)
        numbers = count()
        peer, frame = timed(lambda: theirs(folder, numbers), 3)
        stored = gxdb.connect(f"{folder}/ours0.sqlite").experiment("data").values
        assert np.allclose(stored, frame, rtol=1e-15, atol=0, equal_nan=True), "the two sides disagree"
        file = f"{Path(folder, 'matrix.tsv').stat().st_size / 1e6:.0f} MB"
    memory = f"{peak:.0f} ({4 * values.size * 8 / 1e6 + 300:.0f})"
    row(size, f"{missing:.0%}", file, seconds(time), seconds(peer), f"{peer / time:.1f}x", memory)


if __name__ == "__main__":
    header("Data", "Missing", "File", "gxdb", "Row per value", "Ratio", "Peak MB (limit)")
    for size in sys.argv[1:] or SIZES:
        for missing in (0, 0.02):
            compare(size, missing)
