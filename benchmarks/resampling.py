"""Validated runs beside the same scikit-learn Pipeline on the same folds.

gxdb's side is the whole `.run()` call in a warm process on SQLite, with loading the matrix, the fit on all samples
and storing the rows. scikit-learn's side is `cross_val_predict` on an array in memory. The calls must agree.

    python benchmarks/resampling.py [SIZE ...]      # chiaretti, or GENESxSAMPLES
"""

import sys
import tempfile
import warnings

import numpy as np
from harness import data, header, isolated, row, seconds, timed

import gxdb

SIZES = ["chiaretti", "2000x60", "20000x200", "55000x1000"]
MISSING = 0.02


def rank_sum_z(values, classes):
    """scipy's ranks, used directly: its ranksums is ten times slower."""
    from scipy.stats import rankdata

    cases, n = classes == classes.max(), len(classes)
    ranks = rankdata(values, axis=0) - (n + 1) / 2
    z = np.abs(ranks[cases].sum(axis=0)) / np.sqrt((ranks**2).sum(axis=0))
    return z - 1e-14 * np.arange(len(z))  # SelectKBest gives ties to the last feature, and gxdb to the first


def pipelines():
    from sklearn.feature_selection import SelectKBest
    from sklearn.impute import SimpleImputer
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    top, knn = SelectKBest(k=50), KNeighborsClassifier(3)
    return {
        "f top:n=50 knn:k=3": make_pipeline(top, knn),
        "wilcoxon top:n=50 knn:k=3": make_pipeline(SelectKBest(rank_sum_z, k=50), knn),
        "zscore f top:n=50 svm": make_pipeline(StandardScaler(), top, SVC(kernel="linear")),
        "impute f top:n=50 knn:k=3": make_pipeline(SimpleImputer(), top, knn),
    }


def ours(url, experiment, recipe, validate):
    experiment = gxdb.connect(url).experiment(experiment)
    experiment.run(recipe, validate=validate)
    time, run = timed(lambda: experiment.run(recipe, validate=validate))
    return time, run.predictions


def theirs(pipeline, values, labels, predictions):
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    matrix, names = np.ascontiguousarray(values.T), np.unique(labels)
    codes = np.searchsorted(names, labels)
    repeats = [repeat.set_index("sample").loc[values.columns] for _, repeat in predictions.groupby("repeat")]
    time, calls = timed(
        lambda: [cross_val_predict(pipeline, matrix, codes, cv=PredefinedSplit(each["fold"])) for each in repeats], 3
    )
    for called, each in zip(calls, repeats, strict=True):
        assert list(names[called]) == list(each["predicted"]), "the two sides disagree"
    return time


def compare(sizes, cases):
    header("Data", "Recipe", "Validation", "gxdb", "scikit-learn", "Ratio", "Peak MB (limit)")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            url, imported = f"{folder}/bench.sqlite", {}
            for recipe, pipeline in cases.items():
                missing = MISSING if "impute" in recipe else 0
                name = f"{size}, {missing:.0%} missing" if missing else size
                if name not in imported:
                    imported[name] = data(size, missing)
                    gxdb.connect(url).import_data(*imported[name], name, scale="log2")
                values, labels = imported[name]
                # The peer would need up to an hour for a thousand folds.
                validate = "loocv" if values.shape[1] <= 200 else "kfold:k=10,repeats=5"
                (time, predictions), peak = isolated(ours, url, name, recipe, validate)
                peer = theirs(pipeline, values, labels, predictions)
                memory = f"{peak:.0f} ({4 * values.size * 8 / 1e6 + 300:.0f})"
                row(name, f"`{recipe}`", validate, seconds(time), seconds(peer), f"{peer / time:.1f}x", memory)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compare(sys.argv[1:] or SIZES, pipelines())
