"""Training on several experiments, and testing on others."""

import numpy as np
import pytest
from helpers import assert_close, frames, noise

from gxdb import GxdbError

VALUES, CLASSES = noise(60, 80, effect=0.8)
STEPS = "t top:n=10 dlda"


def part(db, name, rows, change=lambda matrix: matrix, scale="log2", **labels):
    """Some of the samples, as an experiment whose samples are numbered from the start."""
    matrix, sheet = frames(VALUES[rows], CLASSES[rows], **labels)
    return db.import_data(change(matrix), sheet, name, scale=scale)


def test_a_merged_run_equals_one_on_the_pooled_samples(db, store, cli):
    part(db, "a", slice(20))
    part(db, "b", slice(20, 40), lambda matrix: matrix[:4:-1])
    part(db, "c", slice(40, 60), lambda matrix: matrix[:70])
    run = db.run(cli("run", "a", *STEPS.split(), "--merge", "b", "--test", "c", "--json").json["run_id"])
    pooled = store(VALUES[:, 5:70], CLASSES, split=["train"] * 40 + ["test"] * 20).run(STEPS)

    assert "share 65 genes: 81% of 'a', 87% of 'b', 93% of 'c'" in run.notes[0]
    assert_close(run.ranking.score, pooled.ranking.score)
    tested = run.predictions.query("stage == 'test'")
    assert set(tested.experiment) == {"c"} and set(run.predictions.query("stage == 'validation'").experiment) == {
        "a",
        "b",
    }
    assert_close(tested.score, pooled.predictions.query("stage == 'test'").score)
    assert "1 run" in str(db.experiment("c").delete()) and db.runs.empty


def test_the_features_of_a_gene_are_averaged(db, store):
    genes = [f"G{number // 2}" for number in range(80)]
    first = part(db, "probes", slice(30), lambda matrix: matrix.assign(gene=genes)[["gene", *matrix.columns]])
    second = part(db, "genes", slice(30, 60), lambda matrix: matrix.groupby(genes).mean())
    run = first.run("t", merge=second)
    expected = store(VALUES.reshape(60, 40, 2).mean(axis=2), CLASSES).run("t").ranking
    assert list(run.ranking.gene) == [f"G{int(name[1:])}" for name in expected.feature]
    assert_close(run.ranking[["score", "log2_fc"]], expected[["score", "log2_fc"]])


def test_only_the_test_experiment_is_tested(db):
    training = part(db, "a", slice(30), split=["train"] * 24 + ["test"] * 6)
    part(db, "b+c", slice(30, 60), split="train").set_labels({"class": {"s000": None}})
    calls = training.run(STEPS, test="b+c").predictions.query("stage != 'validation'")
    assert calls.groupby(["stage", "experiment"]).size().to_dict() == {("new", "b+c"): 1, ("test", "b+c"): 29}


@pytest.mark.parametrize(
    "disguise",
    [
        lambda matrix: matrix,
        lambda matrix: (2**matrix).round(2)[10:],
        lambda matrix: 3 * matrix + np.random.default_rng(0).normal(0, 0.2, matrix.shape),
    ],
)
@pytest.mark.parametrize("option", ["test", "merge"])
def test_samples_on_both_sides_are_refused(db, disguise, option):
    first, second = part(db, "a", slice(30)), part(db, "b", slice(28, 60), disguise)
    with pytest.raises(GxdbError, match=r"2 pairs.*'s028 = s000', 's029 = s001'"):
        first.run(STEPS, **{option: "b"})
    second.set_labels({"split": {"s000": "exclude", "s001": "exclude"}})
    assert first.run(STEPS, **{option: "b"}).predictions["sample"][lambda names: names == "s031"].any()


def test_real_cohorts_are_told_apart(public):
    with pytest.raises(GxdbError, match=r"same samples \(38 pairs"):
        public("golub").run("knn", test=public("leukemia1").name)
    assert len(public("golub").run("rank-normal f", merge=public("dlbcl")).ranking) == 7129


def test_what_cannot_be_combined_is_refused(db):
    first = part(db, "a", slice(20), subject=range(20))
    part(db, "linear", slice(20, 40), lambda matrix: 2**matrix, "linear")
    part(db, "mouse", slice(20, 40), lambda matrix: matrix.rename(index=str.upper))
    part(db, "follow-up", slice(20, 40), subject=range(19, 39))
    for other, complaint in [
        ("linear", "rank-normal"),
        ("mouse", "share no gene"),
        ("follow-up", "subjects.*'19'"),
        ("a", "only once"),
    ]:
        with pytest.raises(GxdbError, match=complaint):
            first.run(STEPS, test=other)
    with pytest.raises(GxdbError, match="ends in a predictor"):
        first.run("t", test="linear")
    assert first.run(f"rank-normal {STEPS}", test="linear").ranking.log2_fc.isna().all()
