"""The SVD + information gain paper, and SVM-RFE."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, by_feature, each_fold, frames, noise, read_public
from reference import weka
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

TABLE_2 = {
    "golub": "F3 0.377, F2 0.266, F6 0.264",
    "leukemia1": "F3 0.716, F10 0.409, F6 0.285, F4 0.246, F5 0.225, F1 0.211",
    "colon": "F3 0.297, F2 0.197, F6 0.186",
    "srbct": "F4 0.536, F7 0.488, F6 0.447, F8 0.329, F3 0.306, F2 0.263, F10 0.245, F16 0.217, F13 0.177",
    "dlbcl_gems": "F7 0.326, F2 0.176, F1 0.167, F12 0.167, F16 0.167, F3 0.142, F8 0.142",
}


@pytest.mark.parametrize("name", TABLE_2)
def test_table_2_of_the_paper(public, name):
    # The paper uses all 83 samples of srbct, and the 38 training samples of golub.
    informative = public(name).run("svd info-gain", ignore_split=name == "srbct").ranking.query("score > 0")
    found = {f"{row.feature} {row.score:.3f}" for row in informative.itertuples()}
    assert found == set(TABLE_2[name].split(", "))


@pytest.mark.parametrize(
    ("name", "values", "classes"), list(weka.cases()), ids=lambda each: each if isinstance(each, str) else ""
)
def test_info_gain_equals_wekas(store, name, values, classes):
    expected = pd.read_csv(weka.SCORES)[name]
    assert 0.2 < np.mean(expected > 0) < 0.95
    assert_close(by_feature(store(values, classes).run("info-gain")).score, expected)


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("features", [6, 300])
def test_components_and_loadings_equal_numpys(db, centre, features):
    values, classes = noise(20, features, effect=1)
    values += 8
    run = db.import_data(*frames(values, classes), "e").run(f"svd:centre={centre} f")
    left, singular, right = np.linalg.svd(values - centre * values.mean(axis=0), full_matrices=False)
    count = min(20 - centre, features)
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(len(singular))])
    assert list(by_feature(run).feature) == [f"F{number + 1}" for number in range(count)]
    assert_close(run.loadings.loading.to_numpy().reshape(count, features), (right.T * signs).T[:count], atol=1e-8)
    assert_close(run.curves.y, (singular**2 / np.sum(singular**2))[:count])


def test_held_out_samples_are_projected_and_scaled_to_unit_root_mean_square(store):
    values, classes = noise(30, 100, effect=1)
    run = store(values + 5, classes).run("svd:n=6 svm", validate="kfold:k=3,repeats=1")
    for rows, fold in each_fold(run):
        _, singular, right = np.linalg.svd(values[rows] + 5, full_matrices=False)
        components = (values + 5) @ right[:6].T / singular[:6] * np.sqrt(rows.sum())
        assert_close(np.mean(components[rows] ** 2, axis=0), 1)
        assert_close(
            fold.score,
            SVC(kernel="linear").fit(components[rows], classes[rows]).decision_function(components[~rows]),
            atol=1e-5,
        )


def test_a_share_of_the_merit(store):
    values, classes = noise()
    assert len(store(values, classes).run("svd:centre=true,share=0.6").curves) == PCA(0.6).fit(values).n_components_


def test_a_selected_component_leads_back_to_genes(db):
    values, classes = noise(30, 700, effect=6)
    values[:, 300:600] = 0
    run = db.import_data(*frames(values, classes), "e").run("variance svd:centre=true info-gain top:n=1")
    query = """SELECT l.gene FROM gx_selections s JOIN gx_loadings l ON l.component_id = s.feature_id
        WHERE l.loading IS NOT NULL ORDER BY abs(l.loading) DESC"""
    genes = db.sql(query).gene
    assert len(genes) == 400 and set(genes[:5]) == {f"g{number:04}" for number in range(5)}
    assert " ".join(genes[:4]) in str(run)
    run.delete()
    assert db.sql("SELECT * FROM gx_loadings").empty


@pytest.mark.parametrize(("classes", "step", "cost"), [(2, 1, 1), (2, 1, 0.05), (3, 1, 1), (2, 7, 1), (4, 0.1, 1)])
def test_svm_rfe_equals_scikit_learns(store, classes, step, cost):
    values, names = noise(36, 90, classes, effect=0.6)
    expected = (
        RFE(SVC(kernel="linear", C=cost, tol=1e-9), n_features_to_select=1, step=step).fit(values, names).ranking_
    )
    ranking = by_feature(store(values, names).run(f"svm-rfe:step={step},C={cost}"))
    # scikit-learn gives all genes of one round the same rank, and gxdb orders them by weight.
    assert list(expected[np.argsort(ranking["rank"])]) == sorted(expected)


def test_svm_rfe_on_real_data(public):
    values, sheet = read_public("hedenfalk")
    expected = (
        RFE(SVC(kernel="linear", tol=1e-9), n_features_to_select=1, step=0.02)
        .fit(np.log2(values), sheet["class"])
        .ranking_
    )
    assert list(expected[np.argsort(by_feature(public("hedenfalk").run("log svm-rfe:step=0.02"))["rank"])]) == sorted(
        expected
    )


def test_svm_rfe_is_signed_by_the_case(store):
    experiment = store(*noise(effect=2))
    up, down = (experiment.run("svm-rfe:step=0.5,of=remaining", case=case).ranking.iloc[0] for case in "ba")
    assert (up.feature < "g0005", up.score, down.score) == (True, 1, -1)
