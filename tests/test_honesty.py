"""Nothing leaks: not into a fold, not between a subject's samples, and not from the order of the input."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, each_fold, frames, metric, noise

import gxdb

RECIPES = [
    "t top:n=10 knn",
    "impute zscore f top:n=10 svm",
    "missing:max=0.1 variance:share=0.5 wilcoxon top:n=10 impute lda",
    "rank-normal impute snr top:n=20 rank-normal f top:n=5 zscore dlda",
    "impute svm",
    "impute knn",
]


def gappy(samples=30, features=80, classes=2, **options):
    values, names = noise(samples, features, classes, **options)
    values[:, 10:][np.random.default_rng(2).random((samples, features - 10)) < 0.03] = np.nan
    return values, names


@pytest.mark.parametrize("steps", ["t top:n=10 knn", "zscore f top:n=10 svm", "wilcoxon top:n=10 lda", ""])
def test_noise_scores_at_chance(store, steps):
    runs = [store(*noise(40, 1000, seed=seed)).run(steps, validate="kfold:k=5,repeats=1") for seed in range(20)]
    # Selecting before the folds would score above 0.85. The standard error of these means is about 0.025.
    for name in ("accuracy", "auc"):
        assert np.mean([metric(run, name).value for run in runs]) < 0.56


def test_repeated_samples_give_no_false_discoveries(store):
    subjects = np.repeat(np.arange(20), 4)
    discoveries, careless, accuracies = 0, 0, []
    for seed in range(8):
        values, classes = noise(20, 500, seed=seed)
        values, classes = values[subjects] + 0.1 * noise(80, 500, seed=100 + seed)[0], classes[subjects]
        experiment = store(values, classes, subject=subjects)
        discoveries += sum((experiment.run(step).ranking.q_value < 0.01).sum() for step in ("t", "f", "wilcoxon"))
        careless += (store(values, classes).run("t").ranking.q_value < 0.01).sum()
        accuracies.append(metric(experiment.run("t top:n=20 knn:k=1", validate="loocv"), "accuracy").value)
    assert discoveries == 0
    assert careless > 200  # the same data without the label shows that the trap is real
    assert np.mean(accuracies) < 0.62


@pytest.mark.parametrize("validate", ["loocv", "kfold:k=4,repeats=3", "holdout:repeats=5"])
def test_a_subject_is_never_on_both_sides(store, validate):
    values, classes = noise(48)
    subjects = np.random.default_rng(0).integers(0, 20, 48)
    for training, _ in each_fold(store(values, classes, subject=subjects).run("t top:n=5 knn", validate=validate)):
        assert set(subjects[training]).isdisjoint(subjects[~training])


@pytest.mark.parametrize("steps", RECIPES)
@pytest.mark.parametrize("design", ["plain", "three classes", "replicates", "pairs"])
def test_a_fold_equals_a_run_that_never_saw_its_samples(store, steps, design):
    values, classes = gappy(36, classes=3 if design == "three classes" else 2, effect=0.6)
    values = np.nan_to_num(values) if "impute" not in steps else values
    rows = np.arange(36)
    subjects = {"replicates": rows % 18, "pairs": np.where(rows < 20, rows // 2, rows)}.get(design, rows)
    run = store(values, classes, subject=subjects).run(steps, validate="kfold:k=3,repeats=1")
    training, fold = list(each_fold(run))[1]
    single = store(values, classes, subject=subjects, split=np.where(training, "train", "test")).run(
        steps, validate="kfold:k=3,repeats=1"
    )
    expected = single.predictions.query("stage == 'test'")
    assert list(fold.predicted) == list(expected.predicted)
    assert_close(fold.score, expected.score, atol=1e-9)


@pytest.mark.parametrize("steps", RECIPES)
def test_held_out_samples_cannot_affect_their_fold(store, steps):
    values, classes = gappy(effect=0.6)
    values = np.nan_to_num(values) if "impute" not in steps else values
    training, before = next(each_fold(store(values, classes).run(steps, validate="holdout:repeats=2")))
    watched, *others = np.flatnonzero(~training)
    values[others] = values[others, ::-1] * 30 + 50
    _, after = next(each_fold(store(values, classes).run(steps, validate="holdout:repeats=2")))
    assert before["sample"].iloc[0] == after["sample"].iloc[0] == f"s{watched:03}"
    assert before.score.iloc[0] == after.score.iloc[0]


def test_test_samples_and_unlabelled_ones_are_never_trained_on(store):
    values, classes = noise(40, effect=1)
    split, classes = np.where(np.arange(40) < 30, "train", "test"), np.where(np.arange(40) % 15 == 14, None, classes)
    first = store(values, classes, split=split).run("zscore t top:n=5 svm")
    values[30:] *= 1e9
    values[[14, 29]] = -1e9
    second = store(values, [*classes[:30], *classes[:29:-1]], split=split).run("zscore t top:n=5 svm")
    assert list(first.ranking.score) == list(second.ranking.score)
    assert list(first.predictions.query("stage == 'validation'").score) == list(
        second.predictions.query("stage == 'validation'").score
    )
    assert list(first.predictions.query("stage == 'new'")["sample"]) == ["s014", "s029"]


def test_rows_do_not_depend_on_engine_threads_or_column_order(db):
    matrix, sheet = frames(*gappy(40, 9000, effect=0.5))
    shuffled = matrix.sample(frac=1, axis=1, random_state=0), sheet.sample(frac=1, random_state=1)
    steps = "impute zscore wilcoxon top:n=30 lda"
    first = (
        gxdb.connect("sqlite://").import_data(matrix, sheet, "e").run(steps, threads=1, validate="kfold:k=10,repeats=2")
    )
    second = db.import_data(*shuffled, "e").run(steps, threads=4, validate="kfold:k=10,repeats=2")
    for view in ("ranking", "selection", "stability", "predictions", "metrics", "folds"):
        pd.testing.assert_frame_equal(getattr(first, view), getattr(second, view), check_exact=True)
    assert first.info()["data_hash"] == second.info()["data_hash"]
    assert (
        not db.experiment("e")
        .run("impute knn", seed=1, validate="kfold:k=10,repeats=2")
        .folds["sample"]
        .equals(first.folds["sample"])
    )
