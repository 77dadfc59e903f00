"""GEDA's tests and selectors, against their definitions worked out the slow way."""

import numpy as np
import pytest
from helpers import assert_close, by_feature, each_fold, metric, noise
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage

from gxdb import GxdbError

VALUES, CLASSES = noise(21, 60, effect=1.5)
VALUES = np.where(np.random.default_rng(1).random(VALUES.shape) < 0.1, np.nan, (VALUES + 6).round(1))
CASE, CONTROL = ([column[~np.isnan(column)] for column in VALUES[name == CLASSES].T] for name in "ba")
CENTRES = {"mean": np.mean, "median": np.median, "trimmed,trim=0.25": lambda values: stats.trim_mean(values, 0.25)}


def each_gene(statistic):
    return np.array([statistic(a, b) for a, b in zip(CASE, CONTROL, strict=True)])


def separability(a, b):
    lower, higher = sum(a < b.min()) + sum(b > a.max()), sum(a > b.max()) + sum(b < a.min())
    return (higher if higher >= lower else -lower) / (len(a) + len(b))


@pytest.mark.parametrize("centre", CENTRES)
def test_tests_with_each_centre(store, centre):
    experiment, middle = store(VALUES, CLASSES, "linear"), CENTRES[centre]
    gap, ratio = each_gene(lambda a, b: middle(a) - middle(b)), each_gene(lambda a, b: middle(a) / middle(b))
    expected = {
        "j5": gap / np.abs(gap).mean(),
        "weighted-separability": gap / np.abs(gap).mean() * np.abs(each_gene(separability)),
        "snr": gap / each_gene(lambda a, b: a.std(ddof=1) + b.std(ddof=1)),
        "t": gap
        / each_gene(
            lambda a, b: np.sqrt(
                (len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b) - 2) * (1 / len(a) + 1 / len(b))
            )
        ),
    }
    for step, scores in expected.items():
        assert_close(by_feature(experiment.run(f"{step}:centre={centre}")).score, scores)
    run = experiment.run(f"ratio-of-means:centre={centre}")
    assert_close(run.details.value, ratio)
    assert_close(by_feature(run).score.abs(), np.maximum(ratio, 1 / ratio))


def test_separability_passes_its_threshold(store):
    run, expected = store(VALUES, CLASSES).run("separability threshold:t=0.5"), each_gene(separability)
    assert_close(by_feature(run).score, expected)
    assert 0.5 in np.abs(expected) and len(run.selection) == np.sum(np.abs(expected) >= 0.5)


def test_mean_of_ratios_and_bss_wss(store):
    experiment = store(VALUES, CLASSES, "linear")
    assert_close(experiment.run("mean-of-ratios").details.value, each_gene(lambda a, b: np.mean(a[:, None] / b)))
    assert_close(
        by_feature(experiment.run("bss-wss")).score,
        each_gene(lambda a, b: stats.f_oneway(a, b).statistic / (len(a) + len(b) - 2)),
    )
    paired = store(VALUES[:20], CLASSES[:20], "linear", subject=np.arange(20) // 2).run("mean-of-ratios")
    assert_close(paired.details.value, np.nanmean(VALUES[1:20:2] / VALUES[:20:2], axis=0))
    for steps, complaint in (
        ("log ratio-of-means", "linear scale"),
        ("clip:low=-1,high=0 mean-of-ratios", "above zero"),
    ):
        with pytest.raises(GxdbError, match=complaint):
            experiment.run(steps)


def test_standard_errors_are_stored_for_any_ranker(store):
    experiment = store(VALUES, CLASSES)
    for step, pooled in (("t", True), ("t:welch=true", False), ("j5", True)):
        ranking = by_feature(experiment.run(step))
        assert_close(
            ranking.log2_fc / ranking.std_error,
            stats.ttest_ind(VALUES[1::2], VALUES[::2], equal_var=pooled, nan_policy="omit").statistic,
        )


def test_selecting_by_p_q_and_fold_change(store):
    experiment = store(VALUES, CLASSES)
    for limits, rule in [
        ("p=0.1", "p_value <= 0.1"),
        ("q=0.2", "q_value <= 0.2"),
        ("p=0.5,fold=2", "p_value <= 0.5 and abs(log2_fc) >= 1"),
    ]:
        run = experiment.run(f"zscore t significant:{limits}")
        assert list(run.selection.feature) == list(run.ranking.query(rule).feature) != []
    run = experiment.run("j5 significant:maxt=0.2", permutations=200)
    assert list(run.selection.feature) == list(run.ranking.query("maxt_p <= 0.2").feature) != []
    with pytest.raises(GxdbError, match="--permutations"):
        experiment.run("j5 significant:q=0.1")


def genes_of(rows):
    return {int(name[1:]) for name in rows.feature}


def t_without_each(values, classes):
    rows = [np.arange(len(values)) != left_out for left_out in range(len(values))]
    return np.abs(
        [stats.ttest_ind(values[each & (classes == "b")], values[each & (classes == "a")]).statistic for each in rows]
    )


@pytest.mark.parametrize("count", [1, 19, None])
def test_the_jackknife(store, count):
    values, classes = noise(20, effect=1)
    run = store(values, classes).run("t jackknife:t=1.7" + (f",count={count}" if count else ""))
    assert genes_of(run.selection) == set(
        np.flatnonzero((t_without_each(values, classes) > 1.7).sum(axis=0) >= (count or 20))
    )


def separates(values, classes):
    return len(set(zip(fcluster(linkage(values, "average"), 2, "maxclust"), classes, strict=True))) == 2


def test_mdss(store):
    values, classes = noise(16, 200, effect=1.6)
    t = np.abs(stats.ttest_ind(values[1::2], values[::2]).statistic)
    order = np.argsort(-t)
    size = next(size for size in range(150, 0, -1) if separates(values[:, order[:size]], classes))
    run = store(values, classes).run("t mdss:max=150")
    assert size < 150 and f"top {size} genes" in run.notes[0]
    assert genes_of(run.selection) == set(
        np.flatnonzero((t_without_each(values, classes) >= t[order[size - 1]]).all(axis=0))
    )
    failed = store(*noise(40, 3)).run("t mdss")
    assert failed.selection.empty and "mdss failed" in failed.notes[0]


def test_a_sample_takes_the_class_that_it_nests_in(store):
    values = np.c_[[0, 1, 2, 10, 11, 12, 1.4, 14, 40]]
    run = store(values, list("aaabbbabb"), split=["train"] * 6 + ["test"] * 3).run("nesting")
    assert list(run.predictions.query("stage == 'test'").predicted.fillna("no call")) == ["a", "b", "no call"]
    assert (
        metric(
            store(*noise(24, effect=3)).run("t mdss:max=20 nesting", validate="kfold:k=4,repeats=1"), "accuracy"
        ).value
        > 0.9
    )


def test_rcfv_takes_the_smallest_threshold_of_highest_utility(store):
    values, classes = noise(20, 400, effect=2.5)
    experiment = store(values, classes)
    run = experiment.run("t rcfv:repeats=60,steps=9")
    curve, (chosen,) = run.curves.query("curve == 'rcfv'"), run.curves.query("curve == 'rcfv_area'").itertuples()
    assert (chosen.x, chosen.y) == (curve.x[curve.y.idxmax()], pytest.approx(np.trapezoid(curve.y, curve.x)))
    assert curve.y.iloc[0] == curve.y.iloc[-1] == 0
    assert list(run.selection.feature) == list(run.ranking.query("abs(score) > @chosen.x").feature)
    # The same utilities from other random splits, through ordinary validated runs.
    for threshold, utility in zip(curve.x[1:4], curve.y[1:4], strict=True):
        validated = experiment.run(f"t threshold:t={threshold} hierarchical", validate="holdout:train=0.7,repeats=60")
        assert metric(validated, "recovery").value == pytest.approx(utility, abs=0.25)


def test_sams_table_q_values_and_best_share_of_true_positives(db, cli):
    run = db.simulate("e", genes=600, samples=20, markers=60, effect=2).run("sam best-tp")
    table, ranking = run.sam.query("called > 0"), run.ranking
    for row in table.itertuples():
        assert np.sum((ranking.score >= row.cut_up) | (ranking.score <= row.cut_low)) == row.called
    assert_close(table.percent_true, (100 * (1 - table.fdr)).clip(0))
    assert len(run.selection) == table.called[table.percent_true.idxmax()]
    assert ranking[ranking.score > 0].q_value.is_monotonic_increasing and ranking.p_value.isna().all()
    assert metric(run, "gene_fdr", "truth").value < 0.1 < metric(run, "gene_sensitivity", "truth").value
    assert "SAM's delta table" in cli("show", run.id).out


def test_sam_pairs_subjects_and_works_in_folds(store):
    values, classes = noise(16, 100, effect=2)
    run = store(values, classes, subject=np.arange(16) // 2).run("sam:permutations=300")
    statistics, differences = run.statistics.set_index("statistic").value, values[1::2] - values[::2]
    assert statistics["permutations"] == 2**8
    assert_close(
        by_feature(run).score,
        differences.mean(axis=0) / (stats.sem(differences) + np.quantile(stats.sem(differences), 0.05)),
    )
    folds = each_fold(store(*noise(30, effect=3)).run("sam significant:q=0.1 knn", validate="kfold:k=3,repeats=1"))
    assert all((fold.actual == fold.predicted).all() for _, fold in folds)


def test_a_covariate_that_hides_the_class_is_refused(store):
    values, classes = noise()
    with pytest.raises(GxdbError, match="can't be told apart from batch"):
        store(values, classes, batch=classes).run("moderated-t:covariates=batch")
    with pytest.raises(GxdbError, match="'s000' has no value"):
        store(values, classes, age=[None, *range(29)]).run("moderated-t:covariates=age")
