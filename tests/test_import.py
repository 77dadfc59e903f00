"""Storing data, adding to it, correcting it and deleting it, on both engines."""

import numpy as np
import pandas as pd
import pytest
from helpers import frames, noise

import gxdb
from gxdb import miners
from gxdb.store import importing, results


def same(stored, expected):
    return list(stored.index) == list(expected.index) and np.array_equal(
        stored[expected.columns], expected, equal_nan=True
    )


def test_any_64_bits_come_back(db):
    values = np.random.default_rng(0).integers(0, 2**64, (6, 700), dtype=np.uint64).view(float)
    values[0, :8] = [0.0, -0.0, np.inf, -np.inf, 5e-324, -2e-308, np.finfo(float).max, np.nan]
    stored = db.import_data(*frames(values, list("ababab")), "e", scale="linear").values
    assert (stored.to_numpy().T.view(np.uint64) == values.view(np.uint64)).all()
    viewed = db.sql_rows("SELECT value FROM gx_expression ORDER BY sample, feature_id").rows
    assert [None if value is None else value.hex() for (value,) in viewed] == [
        None if value != value else value.hex() for value in values.ravel().tolist()
    ]


def test_names_stay_text_and_may_repeat(db):
    names = ["007", "NA", "1E5", "x'); DROP TABLE gxdb_runs; --", "TP53", "TP53", "100% \\N :é\U0001f9ec"]
    matrix, sheet = frames(*noise(8, 7))
    matrix.index, sheet["class"] = names, ["O'Neil", "%s"] * 4
    run = db.import_data(matrix, sheet, "it's 5% :odd").run("t top:n=7 knn")
    assert list(run.ranking.sort_values("feature_id").feature) == names
    assert set(run.predictions.actual) == {"O'Neil", "%s"}
    assert len(db.sql("SELECT * FROM gx_expression WHERE gene = :gene", {"gene": "TP53"})) == 16


def test_appending_adds_samples_once(db, place):
    matrix, sheet = frames(*noise(12, 500))
    db.import_data(matrix.iloc[:, :8], sheet[:8], "e")
    with pytest.raises(gxdb.GxdbError, match="--append"):
        db.import_data(matrix.iloc[:, 8:], sheet[8:], "e")
    experiment = db.import_data(matrix.iloc[::-1, 6:], sheet, "e", append=True)
    counts = place.row_counts()
    db.import_data(matrix.iloc[:, 6:], sheet[6:], "e", append=True)
    assert place.row_counts() == counts
    assert same(experiment.values, matrix)
    assert list(experiment.samples["class"]) == list(sheet["class"])


def test_appended_features_are_missing_in_earlier_samples(db, caplog):
    matrix, sheet = frames(*noise(4, 600))
    first = matrix.iloc[:230, :2]
    db.import_data(first, sheet[:2], "e")
    experiment = db.import_data(matrix.iloc[10:, 2:], sheet[2:], "e", append=True)
    assert "Added 370 features" in caplog.text and "lack 10 features" in caplog.text
    db.import_data(first, sheet[:2], "e", append=True)  # still the same samples
    matrix = matrix.copy()
    matrix.iloc[230:, :2] = matrix.iloc[:10, 2:] = np.nan
    assert same(experiment.values, matrix)
    assert same(db.sql("SELECT * FROM gx_expression").pivot(index="feature", columns="sample", values="value"), matrix)
    assert experiment.summary()["missing"] == 760


def test_a_correction_is_a_new_version_and_runs_keep_the_old(db):
    matrix, sheet = frames(*noise(12))
    experiment = db.import_data(matrix, sheet, "e")
    before = experiment.run("t")
    ranking, corrected = before.ranking, matrix[["s001"]] + 1
    with pytest.raises(gxdb.GxdbError, match=r"'s001'.*--replace"):
        db.import_data(corrected, name="e", append=True)
    db.import_data(corrected, name="e", replace=True)
    assert experiment.set_labels({"class": {"s000": "B", "s001": "b", "s002": None}}) == [
        ("s000", "class", "a", "b"),
        ("s002", "class", "a", None),
    ]
    after = experiment.run("t")

    assert same(experiment.values, matrix.assign(s001=corrected))
    assert list(db.sql("SELECT value FROM gx_expression WHERE sample = 's001' ORDER BY feature").value) == list(
        corrected.s001
    )
    assert before.ranking.equals(ranking) and before.info()["data_hash"] != after.info()["data_hash"]
    assert list(db.sql("SELECT version FROM gx_run_samples WHERE sample = 's001' ORDER BY run_id").version) == [1, 2]
    assert list(db.sql("SELECT value FROM gx_run_labels WHERE sample = 's000' ORDER BY run_id").value) == ["a", "b"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda matrix, sheet: (matrix, sheet.assign(**{"class": "z"})), "would change 6 stored labels"),
        (lambda matrix, sheet: (matrix.rename(index=str.upper), sheet), "share no feature"),
        (lambda matrix, sheet: (2 ** (matrix + 10), sheet), "linear scale"),
        (lambda matrix, sheet: (matrix.rename(index={"g0001": "g0000"}), sheet), "'g0000' repeat"),
    ],
)
def test_a_doubtful_append_changes_nothing(db, place, change, complaint):
    matrix, sheet = frames(*noise(12))
    db.import_data(matrix.iloc[:, :6], sheet[:6], "e")
    counts = place.row_counts()
    with pytest.raises(gxdb.GxdbError, match=complaint):
        db.import_data(*change(matrix.iloc[:, 6:], sheet), "e", append=True)
    assert place.row_counts() == counts


def test_an_interrupted_write_leaves_no_rows(db, place, monkeypatch):
    experiment = db.import_data(*frames(*noise()), "e")
    counts = place.row_counts()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "apply_changes", interrupt)  # the last thing that each of them writes
    monkeypatch.setattr(results.ResultWriter, "_curves", interrupt)
    for action in (lambda: db.import_data(*frames(*noise()), "other"), lambda: experiment.run("t top:n=5 knn")):
        with pytest.raises(KeyboardInterrupt):
            action()
        assert place.row_counts() == counts


def test_no_transaction_is_open_while_a_run_computes(db, place):
    experiment = db.import_data(*frames(*noise()), "e")

    class Meddler(miners.Ranker):
        name = "meddler"

        def rank(self, train):
            experiment.delete_samples("s029")
            db.import_data(*frames(*noise(seed=1)), "other")
            return train.values[0]

    with pytest.raises(gxdb.GxdbError, match="deleted during the run"):
        experiment.run(Meddler())
    assert place.row_counts()["gxdb_runs"] == 0


def test_deleting_takes_what_depends_on_it_and_no_more(db, place):
    empty = place.row_counts()
    matrix, sheet = frames(*noise(), split=["train"] * 29 + ["test"])
    experiment, other = db.import_data(matrix, sheet, "e"), db.import_data(matrix[:9], sheet, "other")
    ranked, validated, kept = experiment.run("t"), experiment.run("t top:n=3 knn"), other.run("t")
    shown = []
    assert experiment.delete_samples("s029", confirm=shown.append) is None
    assert shown[0].runs == [validated.id] and len(db.runs) == 3
    experiment.delete_samples("s029")
    assert list(db.runs.run_id) == [ranked.id, kept.id] and same(experiment.values, matrix.iloc[:, :29])

    assert "29 samples" in str(experiment.delete())
    assert len(kept.ranking) == 9 and place.row_counts()["gxdb_genes"] == 9
    kept.delete()
    assert other.run("t").id > kept.id
    other.delete()
    assert place.row_counts() | {"gxdb_counters": 0} == empty


def test_frames_as_people_have_them(scratch):
    matrix, sheet = frames(*noise(6, 4))
    forms = {
        "ids in columns": (matrix.reset_index(names="gene"), sheet.reset_index(names="id")),
        "series": (matrix.astype("Float64"), sheet["class"].rename(None)),
        "dict": (matrix.astype(object), sheet["class"].to_dict()),
        "categories": (matrix, sheet[::-1].astype("category")),
    }
    for name, form in forms.items():
        experiment = scratch.import_data(*form, name)
        assert same(experiment.values, matrix)
        assert experiment.samples.to_dict("list") == {"sample": list(sheet.index), "class": list(sheet["class"])}
    assert same(scratch.import_data(matrix.T, sheet, "turned", transpose=True).values, matrix)
    numbered = scratch.import_data(matrix, pd.Series([0, 1, 0, 1, None, 1], sheet.index), "numbered")
    assert numbered.summary()["labels"] == {"class": {"0": 2, "1": 3}}
    with pytest.raises(gxdb.GxdbError, match="--transpose"):
        scratch.import_data(matrix.T, sheet, "wrong way")
