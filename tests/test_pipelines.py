"""Held-out predictions against the same scikit-learn Pipeline, refitted on the stored folds."""

import numpy as np
import pytest
from helpers import assert_close, by_feature, each_fold, noise, read_public
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC


class PooledNaiveBayes(GaussianNB):
    """Diagonal LDA is naive Bayes with one variance for all classes."""

    def fit(self, X, y):
        super().fit(X, y)
        self.var_[:] = self.class_count_ @ (self.var_ - self.epsilon_) / (len(y) - len(self.classes_))
        return self


def normal_scores(values):
    return stats.norm.ppf((stats.rankdata(values, axis=1) - 0.5) / values.shape[1])


def assert_same_calls(run, pipeline, values, classes):
    for training, fold in each_fold(run):
        fitted = pipeline.fit(values[training], classes[training])
        assert list(fold.predicted) == list(fitted.predict(values[~training]))
        if len(fitted.classes_) == 2 and hasattr(fitted, "decision_function"):
            assert_close(fold.score, fitted.decision_function(values[~training]), 1e-6, 1e-6)


LOG = FunctionTransformer(np.log2)
TOP = SelectKBest(k=20)
PIPELINES = {
    "log f top:n=20 knn:k=4": [LOG, TOP, KNeighborsClassifier(4)],
    "log knn:k=1": [LOG, KNeighborsClassifier(1)],
    "log zscore f top:n=20 svm": [LOG, StandardScaler(), TOP, SVC(kernel="linear")],
    "log svm:C=0.01,balanced=true": [LOG, SVC(kernel="linear", C=0.01, class_weight="balanced")],
    "log f top:n=20 zscore svm:kernel=rbf": [LOG, TOP, StandardScaler(), SVC()],
    "log zscore f top:n=20 svm:kernel=poly,degree=2,offset=1": [
        LOG,
        StandardScaler(),
        TOP,
        SVC(kernel="poly", degree=2, coef0=1),
    ],
    "log zscore f top:n=20 svm:kernel=sigmoid,gamma=0.01": [
        LOG,
        StandardScaler(),
        TOP,
        SVC(kernel="sigmoid", gamma=0.01),
    ],
    "rank-normal f top:n=20 lda": [FunctionTransformer(normal_scores), TOP, LinearDiscriminantAnalysis("lsqr", "auto")],
    "log f top:n=200 lda": [LOG, SelectKBest(k=200), LinearDiscriminantAnalysis("lsqr", "auto")],
    "log f top:n=20 dlda": [LOG, TOP, PooledNaiveBayes()],
}


@pytest.mark.parametrize("name", ["colon", "srbct"])
@pytest.mark.parametrize("steps", PIPELINES)
def test_calls_equal_scikit_learns(public, name, steps):
    values, sheet = read_public(name)
    training = sheet.get("split", sheet["class"]) != "test"
    run = public(name).run(steps, validate="kfold:k=4,repeats=2")
    assert_same_calls(
        run, make_pipeline(*PIPELINES[steps]), values[training].to_numpy(), sheet["class"][training].to_numpy()
    )


@pytest.mark.parametrize("validate", ["loocv", "holdout:train=0.6,repeats=5"])
def test_imputation_and_filters_are_refitted(store, validate):
    values, classes = noise(40, 80, effect=0.7)
    values[np.random.default_rng(1).random(values.shape) < 0.15] = np.nan
    values[:, 7] = np.where(np.isnan(values[:, 7]), np.nan, 0.1)
    run = store(values, classes).run("impute variance zscore t top:n=8 svm", validate=validate)
    pipeline = make_pipeline(
        SimpleImputer(), VarianceThreshold(1e-20), StandardScaler(), SelectKBest(k=8), SVC(kernel="linear")
    )
    assert_same_calls(run, pipeline, values, classes)


def test_fold_shares_count_each_folds_own_selection(store):
    values, classes = noise(effect=0.8)
    run = store(values, classes).run("t top:n=5 knn", validate="kfold:k=5,repeats=2")
    shares = np.mean(
        [SelectKBest(k=5).fit(values[rows], classes[rows]).get_support() for rows, _ in each_fold(run)], axis=0
    )
    stored = run.stability.set_index("feature").fold_share
    assert stored.to_dict() == pytest.approx({f"g{gene:04}": shares[gene] for gene in np.flatnonzero(shares)})
    assert len(stored) > len(run.selection) == 5
    assert list(run.selection.fold_share) == list(stored[run.selection.feature])


def test_filters(store):
    values, classes = noise(20, 30)
    values[:5, 3], values[:4, 4], values[:, 5] = np.nan, np.nan, 0.1
    experiment, variance = store(values, classes), np.nanvar(values, axis=0, ddof=1)

    def kept(step):
        return [int(name[1:]) for name in experiment.run(step).selection.feature]

    assert kept("missing:max=0.2") == [gene for gene in range(30) if gene != 3]
    assert kept("variance") == [gene for gene in range(30) if gene != 5]
    assert kept("variance:min=1") == list(np.flatnonzero(variance > 1))
    assert kept("variance:share=0.1") == kept("variance:n=3") == sorted(np.argsort(-variance)[:3])


def test_a_dropped_sample_is_named(store):
    values, classes = noise()
    values[4, :30] = np.nan
    run = store(values, classes).run("missing-samples:max=0.4 t top:n=5 knn")
    assert any("s004" in note for note in run.notes)
    assert set(run.predictions["sample"]) == {f"s{number:03}" for number in range(30) if number != 4}


@pytest.mark.parametrize(
    ("step", "reference"),
    [
        ("clip:low=-0.5,high=1", lambda values: values.clip(-0.5, 1)),
        ("log:base=10,offset=5", lambda values: np.log10(values + 5)),
        ("zscore:per=sample", lambda values: stats.zscore(values, axis=1, nan_policy="omit")),
        (
            "rank-normal",
            lambda values: stats.norm.ppf(
                (stats.rankdata(values, axis=1, nan_policy="omit") - 0.5) / np.isfinite(values).sum(1, keepdims=True)
            ),
        ),
    ],
)
def test_transforms_with_ties_and_gaps(store, step, reference):
    values, classes = noise()
    values = values.round(1)
    values[::3, ::7] = np.nan
    expected = stats.ttest_ind(reference(values)[classes == "b"], reference(values)[classes == "a"], nan_policy="omit")
    assert_close(by_feature(store(values, classes, "linear").run(f"{step} t")).score, expected.statistic)


def test_threshold(store):
    run = store(*noise(effect=1)).run("t threshold:t=1.5")
    assert list(run.selection.feature) == list(run.ranking.query("abs(score) > 1.5").feature)
    assert 5 <= len(run.selection) < 30
