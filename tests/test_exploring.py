"""gxdb check, gxdb simulate and gxdb gene."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, frames, metric, noise
from scipy import stats
from sklearn.metrics import roc_auc_score

from gxdb.simulation import simulate

CLEAN = simulate(genes=500, samples=20)
CLASSES = np.array(list(CLEAN.labels["class"].values()))


def findings(experiment):
    return {each["check"]: each["message"] for each in experiment.check()["findings"]}


def test_clean_data_passes_the_check(store):
    experiment = store(CLEAN.values, CLASSES, batch=np.arange(20) // 10)
    check, frame = experiment.check(), pd.DataFrame(CLEAN.values.T)
    assert check["findings"] == []
    assert_close(
        pd.DataFrame(check["arrays"])[["mean", "sd", "min", "q25", "median", "q75", "max"]],
        frame.describe().T.iloc[:, 1:],
    )
    assert_close(check["array_cv"], stats.variation(2 ** frame.mean(), ddof=1))
    assert_close(
        check["group_correlations"][0]["r"],
        stats.pearsonr(CLEAN.values[::2].mean(axis=0), CLEAN.values[1::2].mean(axis=0))[0],
    )


def test_the_check_finds_each_planted_fault(store):
    values = CLEAN.values.copy()
    values[3], values[8] = np.random.default_rng(0).permutation(values[3]), values[6].round(2) + 3
    found = findings(store(2**values, CLASSES, "log2"))
    assert ("'s003'" in found["outliers"], "'s006 = s008'" in found["duplicates"], "look linear" in found["scale"]) == (
        True,
    ) * 3
    assert "array_cv" in findings(store(values, CLASSES))
    assert "duplicates" not in findings(store(values, CLASSES, subject=np.where(np.arange(20) == 8, 6, np.arange(20))))
    assert "group_correlation" in findings(store(*noise()))


def test_the_check_runs_on_real_data(public):
    assert "duplicates" not in findings(public("golub")) and "tmm" in findings(public("pasilla"))["array_cv"]


@pytest.mark.parametrize(
    ("batches", "level"),
    [("abababababab", "complete"), ("abababababaa", "strong"), ("aaaaaabbbbbb", None), ("aabbccddeeff", None)],
)
def test_confounding_shows_in_the_check_and_on_runs(store, batches, level):
    experiment = store(*noise(12), batch=list(batches))
    run = experiment.run("t")
    assert run.info()["confounding"] == level
    assert run.notes == [message for name, message in findings(experiment).items() if name == "confounding"]


@pytest.mark.parametrize("distribution", ["normal", "uniform", "laplace", "exponential", "lognormal", "cauchy"])
def test_simulated_noise(distribution):
    dataset = simulate(genes=40, samples=20000, markers=10, effect=0.5, distribution=distribution)
    null = np.delete(dataset.values, dataset.markers, axis=1)
    shifts = np.abs(dataset.values[::2].mean(axis=0) - dataset.values[1::2].mean(axis=0)) / dataset.values[::2].std(
        axis=0
    )
    assert_close(shifts, 0.5 * np.isin(np.arange(40), dataset.markers), atol=0.08)
    law = stats.truncate(stats.make_distribution(stats.cauchy)(), -10, 10) if distribution == "cauchy" else None
    law = (
        law
        or {"normal": stats.norm(), "exponential": stats.expon(), "lognormal": stats.lognorm(1)}.get(distribution)
        or getattr(stats, distribution)()
    )
    draws = law.sample(20000, rng=0) if distribution == "cauchy" else law.rvs(20000, random_state=0)
    assert np.corrcoef(np.sort(null[:, 0]), np.sort(draws))[0, 1] > 0.985


def test_simulated_biases():
    plain = simulate(genes=50).values
    assert (
        np.ptp(simulate(genes=50, additive=1).values - plain, axis=1).max()
        < 1e-9
        < np.ptp(simulate(genes=50, additive=1).values - plain)
    )
    assert np.ptp(simulate(genes=50, multiplicative=0.2).values / plain, axis=1).max() < 1e-9
    assert np.ptp(np.log(simulate(genes=50, power=0.1).values) / np.log(plain), axis=1).max() < 1e-9


def test_runs_on_simulated_data_are_scored_against_the_truth(db, cli):
    assert (
        cli(
            "simulate", "sim", "--genes", 300, "--samples", 24, "--markers", 15, "--effect", 1.8, "--additive", 2
        ).status
        == 0
    )
    markers, experiment = set(db.sql("SELECT gene FROM gx_markers").gene), db.experiment("sim")
    run = experiment.run("gma j5 top:n=20")
    hits, truth = len(markers & set(run.selection.gene)), run.metrics.set_index("metric").value
    assert_close(
        truth[["gene_sensitivity", "gene_specificity", "gene_fdr"]], [hits / 15, 1 - (20 - hits) / 285, 1 - hits / 20]
    )
    assert_close(truth["gene_auc"], roc_auc_score(run.ranking.gene.isin(markers), -run.ranking["rank"]))
    utility = metric(
        experiment.run("gma j5 top:n=20 hierarchical", validate="holdout:train=0.7,repeats=20"), "recovery"
    ).value
    assert_close(truth["per"], hits / 15 + truth["gene_specificity"] + utility)
    biased, adjusted = (metric(experiment.run(steps), "per", "truth").value for steps in ("t", "gma t"))
    assert adjusted > biased + 1
    assert metric(experiment.run("gma t forward:max=5 knn"), "per", "truth").value > 1
    assert "distribution" in cli("simulate", "other", "--distribution", "poisson").err


def test_where_a_gene_is_differentially_expressed(db, cli):
    def experiment(name, genes, effect, seed):
        matrix, sheet = frames(*noise(20, len(genes), effect=effect, seed=seed))
        matrix.iloc[0] += 5
        matrix.iloc[1] *= -1
        return db.import_data(matrix.assign(gene=genes)[["gene", *matrix.columns]], sheet, name, scale="log2")

    up = experiment("up", ["TP53", "TP53", *"ABCD"], 3, 0)
    up.run("snr")
    latest = up.run("moderated-t").ranking.set_index("feature").loc["g0000"]
    up.run("svd t")
    experiment("flat", ["TP53", *"ABCDE"], 0, 1).run("t")
    experiment("absent", list("ABCDEF"), 3, 2).run("t")
    experiment("filtered", [*"ABCDE", "TP53"], 3, 3).run("variance:n=2 t")
    experiment("untested", ["TP53", *"ABCDE"], 3, 4).run("j5")
    experiment("never run", ["TP53", *"ABCDE"], 3, 5)

    rows = db.gene("tp53").set_index("experiment")
    assert rows.status.to_dict() == {
        "absent": "not measured",
        "filtered": "filtered out",
        "flat": "not significant",
        "untested": "not tested",
        "up": "significant",
    }
    assert rows.loc["up", ["feature", "features", "disagreeing", "cases", "controls", "case_class"]].tolist() == [
        "g0000",
        2,
        1,
        10,
        10,
        "b",
    ]
    assert_close(
        rows.loc["up", ["log2_fc", "std_error", "q_value"]], latest[["log2_fc", "std_error", "q_value"]].astype(float)
    )
    assert "not measured" in cli("gene", "TP53").out and "Did you mean 'TP53'" in cli("gene", "TP35").err


def test_the_check_on_the_command_line(db, cli):
    db.import_data(*frames(CLEAN.values, CLASSES, batch=CLASSES), "e")
    assert "completely confounded" in cli("check", "e").out
    assert len(cli("check", "e", "--json").json["arrays"]) == 20
