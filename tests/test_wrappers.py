"""Wrapper selectors, against searches written out step by step that refit the predictor for every set."""

import numpy as np
import outside_miners as outside
import pytest
from helpers import assert_close, metric, noise
from sklearn.neighbors import NearestCentroid

from gxdb import GxdbError, miners
from gxdb.runner import evaluator

VALUES, CLASSES = noise(40, 24, effect=0.4, seed=4)
ONCE = outside.Halves()


def accuracy(genes):
    genes = sorted(genes)
    return NearestCentroid().fit(VALUES[:, genes], CLASSES).score(VALUES[:, genes], CLASSES)


def genes_of(rows):
    return [int(name[1:]) for name in rows.feature]


def run(store, steps):
    return store(VALUES, CLASSES).run([steps, outside.Centroid()], validate=ONCE)


def assert_followed(found, path, chosen):
    assert_close(found.curves.query("curve == 'path'")[["x", "y"]], [(len(genes), accuracy(genes)) for genes in path])
    assert set(genes_of(found.selection)) == set(chosen)


def merit(genes):
    return accuracy(genes), -len(genes)


@pytest.mark.parametrize("grouper", ["maxmin", ""])
@pytest.mark.parametrize("step", [-1, 1])
def test_group_elimination_and_addition(store, grouper, step):
    found = run(store, f"t {grouper} {'add' if step > 0 else 'eliminate'}-groups")
    ranking = found.ranking
    sides = [
        [genes_of(group) for _, group in side.groupby("feature_group" if grouper else "rank", sort=False)]
        for side in (ranking[ranking.score > 0], ranking[ranking.score < 0])
    ]

    def genes(counts):
        return [gene for side, count in zip(sides, counts, strict=True) for group in side[:count] for gene in group]

    counts = np.array([len(side) * (step < 0) for side in sides])
    path = [genes(counts)] if step < 0 else []
    while moves := [
        moved
        for move in ([1, 0], [0, 1], [1, 1])
        if (moved := counts + step * np.array(move)).min() >= 0
        and moved.any()
        and (moved <= list(map(len, sides))).all()
    ]:
        counts = max(moves, key=lambda moved: merit(genes(moved)))
        path.append(genes(counts))
    assert_followed(found, path, max(path, key=merit))


def test_billy_selection(store):
    found, path = run(store, "t maxmin billy"), [[]]
    for _, group in found.ranking.groupby("feature_group", sort=False):
        if not path[-1] or accuracy(path[-1] + genes_of(group)) > accuracy(path[-1]):
            path.append(path[-1] + genes_of(group))
    assert len(path) > 2
    assert_followed(found, path[1:], path[-1])


@pytest.mark.parametrize("stop", ["best", "drop"])
@pytest.mark.parametrize("tries", ["next", "all"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_stepwise_searches(store, direction, tries, stop):
    found = run(store, f"t {direction}:tries={tries},stop={stop},max=10")
    order = genes_of(found.ranking)
    path = [[]] if direction == "forward" else [order[:10]]
    while len(path[-1]) != (10 if direction == "forward" else 1):
        last = path[-1]
        options = (
            [[*last, gene] for gene in order if gene not in last]
            if direction == "forward"
            else [[each for each in last if each != gene] for gene in last[::-1]]
        )
        path.append(max(options[: 1 if tries == "next" else None], key=accuracy))
        if stop == "drop" and last and accuracy(path[-1]) < accuracy(last):
            chosen = last
            break
    else:
        chosen = path[-1] if stop == "drop" else max(filter(None, path), key=merit)
    assert_followed(found, list(filter(None, path)), chosen)


@pytest.mark.parametrize(
    "predictor", ["knn", "dlda", "naive-bayes", "discretized:band=0.1", "nom1n-vote", "nom01-vote"]
)
@pytest.mark.parametrize(
    "wrapper",
    ["maxmin eliminate-groups", "maxmin billy:by=validation", "forward:tries=all,max=4", "backward:tries=all,max=8"],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_summing_terms_equals_refitting(store, monkeypatch, predictor, wrapper, classes):
    experiment = store(*noise(30, 14, classes, effect=0.5))
    steps = f"{'discretize' if predictor.startswith('nom') else ''} snr {wrapper} {predictor}"
    summed = experiment.run(steps, validate=ONCE)
    monkeypatch.setattr(evaluator, "MAX_SUMS", 0)
    refitted = experiment.run(steps, validate=ONCE)
    for view in ("curves", "stability", "predictions"):
        assert getattr(summed, view).drop(columns="run_id").equals(getattr(refitted, view).drop(columns="run_id"))


@pytest.mark.parametrize(
    "steps",
    [
        "entropy maxmin eliminate-groups discretized",
        "forward:tries=all,max=3 knn:k=1",
        "svm-rfe:step=0.3 forward:max=5 svm",
    ],
)
def test_wrappers_do_not_lift_noise_above_chance(store, steps):
    runs = [store(*noise(30, 200, seed=seed)).run(steps, validate="kfold:k=3,repeats=1") for seed in range(16)]
    assert np.mean([metric(each, "accuracy").value for each in runs]) < 0.57
    assert (
        np.mean([each.curves.query("curve == 'path'").y.max() for each in runs]) > 0.85
    )  # the search itself is fooled


def test_inner_folds_keep_subjects_together(store):
    copies = np.tile(np.arange(20), 2)
    values, classes = noise(20, 6)
    found = store(values[copies], classes[copies], subject=copies).run(
        "t forward knn:k=1", validate="kfold:k=2,repeats=1"
    )
    assert found.curves.query("curve == 'path'").y.max() < 0.9


def test_a_hopeless_search_is_refused(store):
    with pytest.raises(GxdbError, match="top:n=200"):
        store(*noise(12, 9000)).run([miners.Forward(tries="all"), "svm"])
