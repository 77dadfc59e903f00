"""Against limma, edgeR, sva, impute, samr and multtest on real data. reference/make.R made the numbers."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_close, read_public, shared, transformed


def reference(name):
    return pd.read_csv(ROOT / f"tests/reference/r_{name}.csv", index_col=0)


def in_file_order(name):
    folder = shared(f"data/{name}")
    return pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0), pd.read_csv(
        folder / "samples.tsv", sep="\t", index_col=0
    )


def assert_ranking(run, name, **tolerances):
    expected = reference(name)
    assert_close(
        run.ranking.set_index("feature").loc[expected.index, expected.columns], expected, **{"rtol": 1e-8} | tolerances
    )


@pytest.mark.parametrize(
    ("name", "step", "label"),
    [
        ("plain", "moderated-t", "class"),
        ("trend", "moderated-t:trend=true", "class"),
        ("covariates", "moderated-t:covariates=tissue+source", "class"),
        ("f", "moderated-f:covariates=tissue", "subtype"),
    ],
)
def test_limma_on_golub(public, name, step, label):
    assert_ranking(
        public("golub").run(f"clip:low=100,high=16000 log {step}", label=label, ignore_split=True),
        f"limma_{name}",
        atol=1e-11,
    )


def test_limma_with_a_numeric_covariate(public):
    assert_ranking(public("beer_lung").run("moderated-t:covariates=time"), "limma_numeric")


@pytest.mark.parametrize(("name", "step"), [("gaps", "moderated-t:trend=true"), ("paired", "moderated-t")])
def test_limma_with_missing_values(scratch, name, step):
    values = in_file_order("garber_lung")[0].iloc[:, :40]
    sheet = pd.DataFrame(
        {"class": [0, 1] * 20, "subject": np.arange(40) // (2 if name == "paired" else 1)}, values.columns
    )
    assert_ranking(scratch.import_data(values, sheet, f"garber, {name}").run(step), f"limma_{name}")


def assert_values(found, name):
    expected = reference(name)
    assert_close(found.loc[expected.index, expected.columns], expected, rtol=1e-8, atol=1e-10)


def test_quantile_normalisation():
    assert_values(transformed("quantile", in_file_order("garber_lung")[0].iloc[:, :40]), "quantile")


def test_knn_imputation():
    found, expected = transformed("knn-impute", in_file_order("garber_lung")[0].iloc[:, :40]), reference("knn_impute")
    assert_close(found.to_numpy()[expected.X1 - 1, expected.X2 - 1], expected.value, rtol=1e-8)


def test_tmm():
    assert_values(transformed("tmm", in_file_order("pasilla")[0], scale="counts"), "tmm")


def test_combat():
    assert_values(
        transformed("combat", np.log2(in_file_order("colon")[0]), batch=np.repeat(list("abc"), [20, 30, 12])), "combat"
    )


@pytest.mark.parametrize(("name", "data", "steps"), [("logs", "colon", "log sam"), ("stages", "beer_lung", "sam")])
def test_sam(public, name, data, steps):
    run, expected = public(data).run(steps, permutations=1000), reference(f"sam_{name}")
    statistics = run.statistics.set_index("statistic").value
    assert_close(run.ranking.set_index("feature").score[expected.index], expected.score, rtol=1e-8)
    assert_close(statistics["s0"], expected.s0.iloc[0], rtol=1e-8)
    assert statistics["pi0"] == pytest.approx(expected.pi0.iloc[0], abs=0.03)
    # The permutations differ, and so do the deltas a little. What must agree is the FDR of a list of a given length.
    ours, theirs = run.sam.query("called >= 20")[::-1], reference(f"sam_{name}_deltas").query("called >= 100")
    assert len(theirs) > 10
    assert_close(np.interp(theirs.called, ours.called, ours.fdr), theirs.fdr, rtol=0.15, atol=0.02)
    assert run.sam.delta.max() == pytest.approx(reference(f"sam_{name}_deltas").delta.max(), rel=0.05)


def test_maxt_within_monte_carlo_error(public):
    found, expected = public("colon").run("log t", permutations=20000).ranking.set_index("feature"), reference("maxt")
    error = np.sqrt(2 * expected * (1 - expected) / 20000)
    assert ((found.loc[expected.index, expected.columns] - expected).abs() <= 4 * error + 1.5e-4).all(axis=None)


def test_exhaustive_maxt_is_exact(scratch):
    values, sheet = read_public("colon")
    run = scratch.import_data(values[:12].T, sheet[:12], "colon, first 12").run("log t:welch=true", permutations=1000)
    assert_ranking(run, "maxt_exhaustive")
    assert "924 arrangements" in run.notes[0]
