"""GA/KNN as a ranker, and as a stand-in for the original program."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, by_feature, frames, metric, noise, read_public
from sklearn.neighbors import KNeighborsClassifier

import gxdb
from gxdb.miners.kernels import genetic
from gxdb.miners.rank.ga_knn import Problem


def plain_fitness(values, classes, k, rule):
    distances = ((values[:, None] - values) ** 2).sum(axis=2) + np.diag(np.full(len(values), np.inf))
    right = 0
    for row, own in zip(distances, classes, strict=True):
        votes = np.bincount(classes[np.argsort(row, kind="stable")[:k]])
        right += votes.argmax() == own and votes.max() >= (k if rule == "consensus" else k / 2)
    return right


@pytest.mark.parametrize("rule", ["majority", "consensus"])
@pytest.mark.parametrize("tied", [False, True])
def test_fitness_equals_a_plain_knn_on_random_chromosomes(rule, tied):
    rng = np.random.default_rng(1)
    for _ in range(150):
        samples, length, k = rng.integers(9, 45), rng.integers(1, 24), int(rng.integers(1, 8))
        values = rng.integers(0, 3, (samples, 40)) * 1.0 if tied else rng.normal(size=(samples, 40))
        classes, chromosome = rng.integers(0, rng.integers(2, 5), samples), rng.permutation(40)[:length]
        problem = Problem.of(values, classes, length, k, rule)
        lanes = problem.genes.shape[1]
        memory = np.empty(lanes), np.empty((k + 2, lanes), np.int64), np.empty(k, np.int64)
        fitness = genetic.fitness(problem.genes, chromosome, problem.classes, k, problem.needed, *memory)
        assert fitness == plain_fitness(values[:, chromosome], classes, k, rule)


def test_a_mutant_has_distinct_genes_and_mostly_one_new_one():
    rng, changed = np.random.default_rng(0), []
    for _ in range(4000):
        chromosome = np.arange(20)
        genetic.mutate(chromosome, 100_000, rng)
        assert len(set(chromosome)) == 20
        changed.append((chromosome >= 20).sum())
    assert np.bincount(changed)[1:] / 4000 == pytest.approx([0.625, 0.375], abs=0.03)


def test_it_finds_planted_genes_and_stores_solutions_that_reach_the_cutoff(store):
    values, classes = noise(36, 300, classes=3, effect=2)
    run = store(values, classes).run("ga-knn:d=5,cutoff=32,solutions=200")
    assert set(run.ranking.feature[:5]) == {f"g{each:04}" for each in range(5)}
    solutions = run.solutions.assign(column=lambda rows: rows.feature.str[1:].astype(int))
    assert_close(by_feature(run).score, np.bincount(solutions.column, minlength=300) / 200)
    for _, rows in solutions.groupby("solution"):
        assert plain_fitness(values[:, rows.column], np.arange(36) % 3, 3, "majority") == rows.fitness.iloc[0] >= 32
    assert run.curves.query("curve == 'rank_stability'").x.max() == 200


def test_it_finds_a_pair_that_separates_only_jointly(store):
    values, classes = noise(60, 60)
    sign = np.where(np.arange(60) % 4 < 2, 1, -1)
    values[:, :2] = values[:, :2] * 0.3 + 1.5 * np.column_stack([sign, sign * np.where(classes == "a", 1, -1)])
    experiment, pair = store(values, classes), {"g0000", "g0001"}
    assert set(experiment.run("ga-knn:d=4,cutoff=0.9,solutions=60").ranking.feature[:2]) == pair
    assert not pair & set(experiment.run("t").ranking.feature[:20])


def test_noise_stays_at_chance_under_loocv(store):
    runs = [
        store(*noise(24, 200, seed=seed)).run("ga-knn:d=5,solutions=20 top:n=10 knn:k=3", validate="loocv")
        for seed in range(6)
    ]
    assert np.mean([metric(run, "accuracy").value for run in runs]) < 0.6


def test_any_thread_count_gives_the_same_rows(store):
    experiment = store(*noise(20, 80, effect=1))
    one, three = (
        experiment.run("ga-knn:d=5,solutions=50 top:n=5 knn", validate="kfold:k=3,repeats=1", threads=threads)
        for threads in (1, 3)
    )
    for rows in ("ranking", "solutions", "predictions"):
        assert getattr(one, rows).drop(columns="run_id").equals(getattr(three, rows).drop(columns="run_id"))


def test_solutions_and_curve_calls_are_stored_and_deleted_on_each_engine(db, place):
    experiment = db.import_data(*frames(*noise(12, 20, effect=2)), "e")
    before = place.row_counts()
    run = experiment.run("ga-knn:d=3,solutions=10 top:n=4 knn:k=3", validate="loocv", curve=6)
    assert len(run.solutions) == 10 * 3
    calls = db.sql("SELECT sample, predicted FROM gx_size_predictions WHERE genes = 4 ORDER BY sample")
    assert list(calls.predicted) == list(run.predictions.sort_values("sample").predicted)
    run.delete()
    assert place.row_counts() | {"gxdb_counters": 0} == before | {"gxdb_counters": 0}


def test_a_cutoff_out_of_reach_names_the_best_fitness(store):
    with pytest.raises(gxdb.GxdbError, match=r"cutoff of 60: the best fitness seen was \d+ of 60"):
        store(*noise(60, 12)).run("ga-knn:d=3,cutoff=60")


def test_the_accuracy_curve_of_any_ranker_equals_refitting_at_each_size(store):
    values, classes = noise(24, 40, effect=0.8)
    experiment = store(values, classes)
    curve = experiment.run("t top:n=5 knn:k=3", validate="loocv", curve=12).curves.query("curve == 'accuracy_by_size'")
    assert list(curve.x) == list(range(1, 13))
    for size in (1, 4, 12):
        run = experiment.run(f"t top:n={size} knn:k=3", validate="loocv")
        assert_close(curve.y.iloc[size - 1], metric(run, "accuracy").value)


@pytest.fixture
def example():
    """Hedenfalk's data, saved as the program reads it. The last five samples hold every class."""
    values, sheet = read_public("hedenfalk")
    last = sheet.groupby("class").cumcount(ascending=False) < sheet["class"].map({"BRCA1": 1}).fillna(2)
    order = sheet.index[np.argsort(last.to_numpy(), kind="stable")]
    values, codes = values.loc[order], sheet.loc[order, "class"].factorize()[0] + 1

    def save(codes=codes):
        head = "\t".join(["Sample", *order]) + "\n" + "\t".join(["Class", *map(str, codes)]) + "\n"
        Path("ExampleData.txt").write_text(head + values.T.to_csv(sep="\t", header=False))

    save()
    return values, codes, save


def as_in_the_manual(cli, application, cutoff, training, preprocessing="1"):
    flags = f"-a {application} -c 1 -d 20 -f ExampleData.txt -k 3 -n 22 -r {cutoff} -s 40 -t {training} -v 3226"
    outcome = cli("ga-knn", *f"{flags} -N {preprocessing}".replace("-", "\N{EN DASH}").split())
    assert outcome.status == 0, outcome.err
    database = gxdb.connect()
    return database.run(int(database.runs.run_id.max()))


def lines(name):
    return Path(name).read_text().splitlines()


def test_application_1_writes_the_counts_and_the_ranked_values(cli, example):
    run = as_in_the_manual(cli, 1, 19, 22, preprocessing="1 2")
    counts = np.loadtxt(lines("selection_count.txt")[4:3230])
    assert counts[:, 1].sum() == 40 * 20
    assert_close(counts[:, 2], by_feature(run).score, atol=1e-3)
    ranked = pd.read_csv("variable_ranked_by_GA_KNN.txt", sep="\t", index_col=0)
    assert list(ranked.index) == list(run.ranking.feature[:1000])
    logs = np.log2(example[0])
    assert_close(ranked.T, logs.sub(logs.median(axis=1), axis=0)[ranked.index], atol=1e-3)
    assert "Cutoff: 19" in lines("ga_knn_info.txt")


def test_application_2_predicts_as_a_plain_knn_and_never_scores_a_dummy_class(cli, example):
    values, codes, save = example
    save([*codes[:19], 9, 9, 9])
    run = as_in_the_manual(cli, 2, 16, 17)
    _, positions, actual, *calls, _ = (line.split() for line in lines("prediction_test_set.txt"))
    assert positions == ["18", "19", "20", "21", "22"] and actual[2:] == ["9"] * 3 and len(calls) == 200
    for size in (7, 50, 200):
        panel = np.log2(values[run.ranking.feature[:size]]).to_numpy()
        votes = KNeighborsClassifier(3).fit(panel[:17], codes[:17]).predict_proba(panel[17:])
        assert calls[size - 1] == [str(each.argmax() + 1) if each.max() > 0.5 else "99" for each in votes]
    assert_close(metric(run, "accuracy", "test").value, np.mean(np.array(calls[49][:2]) == actual[:2]))


def test_application_3_leaves_out_each_sample(cli, example):
    run = as_in_the_manual(cli, 3, 19, 21)
    blocks = [block.splitlines() for block in Path("prediction_loocv.txt").read_text().strip().split("\n\n")]
    assert [block[1] for block in blocks] == [f"Left-out sample: {each}" for each in range(22, 0, -1)]
    right = [block[3 + 49].split() == ["50", block[2][-1]] for block in blocks]
    assert_close(metric(run, "accuracy").value, np.mean(right))


def test_application_4_splits_by_class(cli, example):
    run = as_in_the_manual(cli, 4, 16, 17)
    splits = run.predictions.groupby("repeat").actual
    assert len(splits) == 20 and set(splits.size()) == {5} and set(splits.nunique()) == {3}
    assert len(lines("prediction_percentage.txt")) == 40


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-n 21", "has 22"),
        ("-v 3000", "has 3226"),
        ("-a 2", "needs -t"),
        ("-a 3 -t 22", "trains on 21"),
        ("-r 23", "has 22"),
    ],
)
def test_flags_that_contradict_the_file_are_refused(cli, example, flags, words):
    outcome = cli("ga-knn", "-f", "ExampleData.txt", *flags.split())
    assert outcome.status and words in outcome.err and not Path("selection_count.txt").exists()
