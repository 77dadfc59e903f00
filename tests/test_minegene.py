"""MineGene's filters, rankers, grouping and predictors, against their definitions worked out the slow way."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, by_feature, each_fold, noise
from scipy import stats

from gxdb import GxdbError, miners


def rough(samples=24, features=40, classes=2, gaps=0.1):
    values, names = noise(samples, features, classes, effect=1)
    values = values.round(1)
    values[np.random.default_rng(1).random(values.shape) < gaps] = np.nan
    values[:, -1] = 3
    return values, names


def best_cut(column, is_case):
    """The cut, and the shares of high cases and high controls."""
    column, is_case = column[~np.isnan(column)], is_case[~np.isnan(column)]
    distinct = np.unique(column)
    if len(distinct) == 1:
        return np.nan, 1, 1

    def remaining(cut):
        sides = is_case[column < cut], is_case[column >= cut]
        return round(sum(len(side) * stats.entropy(np.bincount(side)) for side in sides), 9)

    cut = min((distinct[1:] + distinct[:-1]) / 2, key=remaining)
    return cut, np.mean(column[is_case] >= cut), np.mean(column[~is_case] >= cut)


def test_entropy_ranks_and_cuts(store):
    values, classes = rough()
    run = store(values, classes).run("entropy")
    cuts, high_cases, high_controls = np.array([best_cut(column, classes == "b") for column in values.T]).T
    assert_close(by_feature(run).score, 12 * 12 * (high_cases - high_controls), atol=1e-8)
    assert_close(run.details.query("detail == 'cut'").value, cuts[:-1])


def test_a_perfect_gene_of_golub_reaches_the_bound(public):
    best = public("golub").run("entropy").ranking.iloc[0]
    assert (best.feature, best.score) == ("X95735_at", 27 * 11)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_discretization_predictor(store, classes):
    values, names = rough(classes=classes)
    run = store(values, names).run("discretized:band=0.02", validate="kfold:k=3,repeats=1")
    for rows, fold in each_fold(run):
        votes = []
        for case in sorted(set(names)):
            cuts, cases, controls = np.array([best_cut(column, names[rows] == case) for column in values[rows].T]).T
            signs = (values[~rows] >= cuts) * 1 - (values[~rows] < cuts)
            votes.append((signs @ (2 * cases - 1) - signs @ (2 * controls - 1)) / (2 * 40))
        ordered = np.sort(votes, axis=0)
        called = (ordered[-1] - ordered[-2]) / 2 >= 0.02
        assert list(fold.predicted.fillna("")) == list(np.where(called, np.unique(names)[np.argmax(votes, axis=0)], ""))
        assert_close(fold.score, votes[1] if classes == 2 else np.where(called, ordered[-1], np.nan))
    assert 0 < run.predictions.predicted.isna().sum() < 24


@pytest.mark.parametrize(("levels", "by"), [(2, "width"), (3, "width"), (4, "frequency")])
def test_discretize_and_the_nominal_methods(store, levels, by):
    values, classes = noise(30, 12, effect=1)
    values[np.random.default_rng(1).random(values.shape) < 0.1] = np.nan
    training, name = np.arange(30) < 20, "nom01" if levels == 2 else "nom1n"
    experiment = store(values, classes, split=np.where(training, "train", "test"))
    run = experiment.run(f"discretize:levels={levels},by={by} {name} {name}-vote")

    ranks, votes = [], 0
    for column in values.T:
        edges = (pd.cut if by == "width" else pd.qcut)(column[training], levels, retbins=True)[1][1:-1]
        level = pd.Series(np.digitize(column, edges)).where(~np.isnan(column))
        shares = pd.crosstab(level[training], classes[training], normalize="columns").reindex(
            range(levels), fill_value=0
        )
        gap = (shares.b - shares.a).round(12)
        ranks.append(gap[1] if levels == 2 else gap.abs().mean() * (1 if gap @ gap.index > -1e-9 else -1))
        votes += (level == 1) * gap[1] if levels == 2 else level.map(gap).fillna(0)
    assert_close(by_feature(run).score, ranks)
    assert_close(run.predictions.query("stage == 'test'").score, votes[~training] / 12)


def test_nominal_methods_count_a_subject_once_and_refuse_other_values(store):
    experiment = store(np.c_[[1, 1, 1, 0, 0, 0]], list("bbbbaa"), subject=[1, 1, 1, 2, 3, 4])
    assert experiment.run("nom01").ranking.score[0] == 0.5
    with pytest.raises(GxdbError, match="Put discretize"):
        store(*noise()).run("nom1n")


def test_maxmin_groups_each_sign_by_its_mean_gap():
    scores = np.array([10, 9, 0, -1, 4, -7, 3.5, -7.5, 1, np.nan, np.inf])  # mean gaps: 2.25 and 3.25
    assert list(miners.MaxMin().group(miners.Ranking(scores))) == [2, 2, 0, -2, 3, -1, 3, -1, 4, 0, 1]


def test_groups_of_entropy_ranks_are_sets_of_tied_genes(public):
    ranking = public("golub").run("entropy maxmin").ranking
    assert ranking.groupby("feature_group").score.nunique().max() == 1
    assert ranking.feature_group.nunique() == ranking.score.nunique()


def kept(run):
    return [int(name[1:]) for name in run.selection.feature]


def test_the_wilcoxon_filter(store):
    values, classes = noise(36, classes=3, effect=1)
    p = np.min([stats.mannwhitneyu(values[classes == name], values[classes != name]).pvalue for name in "abc"], axis=0)
    assert kept(store(values, classes).run("wilcoxon-p:max=0.02")) == list(np.flatnonzero(p <= 0.02))
    assert store(values, classes).run("wilcoxon-p t").ranking.p_value.isna().all()


def test_the_fold_filters(store):
    logs, classes = noise(effect=1)
    linear, experiment = 2**logs, store(2**logs, classes, "linear")
    ratio = linear[classes == "b"].mean(axis=0) / linear[classes == "a"].mean(axis=0)
    assert kept(experiment.run("fold-means:fold=1.5,direction=up")) == list(np.flatnonzero(ratio >= 1.5))
    assert kept(experiment.run("fold-means:fold=1.5")) == list(np.flatnonzero(np.maximum(ratio, 1 / ratio) >= 1.5))
    geometric = stats.gmean(linear[classes == "b"]) / stats.gmean(linear[classes == "a"])
    assert kept(experiment.run("log fold-means:fold=1.5,direction=down")) == list(np.flatnonzero(geometric <= 1 / 1.5))
    outstanding = list(np.flatnonzero((linear >= 2 * linear.mean(axis=0)).sum(axis=0) >= 3))
    assert (
        kept(experiment.run("fold-samples:share=0.1"))
        == kept(experiment.run("log:base=10 fold-samples"))
        == outstanding
    )
    assert 5 < len(outstanding) < 55
    with pytest.raises(GxdbError, match="linear or log values"):
        experiment.run("zscore fold-means")


@pytest.mark.parametrize(
    ("amount", "positives", "negatives"),
    [("positive=3,negative=0", 3, 0), ("positive_share=0.5,negative=2", 15, 2), ("n=8", 6, 2), ("share=0.2", 6, 2)],
)
def test_top_signed(store, amount, positives, negatives):
    values, classes = noise(features=40)
    values[classes == "b"] += np.where(np.arange(40) < 30, 3, -3)
    run = store(values, classes).run(f"t top-signed:{amount}")
    ranking = run.ranking
    expected = pd.concat([ranking[ranking.score > 0][:positives], ranking[ranking.score < 0][:negatives]])
    assert list(run.selection.feature) == list(expected.sort_values("rank").feature)


def test_top_signed_counts_groups(store):
    run = store(*noise()).run("entropy maxmin top-signed:positive=2,negative=1,of=groups")
    assert set(run.selection.feature) == set(run.ranking.query("feature_group in (1, 2, -1)").feature)
