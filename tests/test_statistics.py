"""Rankers against scipy and against least squares."""

import warnings

import numpy as np
import pytest
from helpers import assert_close, by_feature, noise, read_public
from scipy import stats

pytestmark = pytest.mark.filterwarnings("ignore:Precision loss:RuntimeWarning", "ignore:invalid value:RuntimeWarning")


def with_gaps(values, share=0.1):
    return np.where(np.random.default_rng(5).random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("welch", [False, True])
def test_t_on_clipped_golub(public, welch):
    values, sheet = read_public("golub")
    logs = np.log2(values.clip(100, 16000))[sheet.split == "train"].to_numpy()
    is_aml = (sheet["class"] == "AML")[sheet.split == "train"].to_numpy()
    ranking = by_feature(public("golub").run(f"clip:low=100,high=16000 log t:welch={welch}"))

    varies = np.ptp(logs, axis=0) > 0
    expected = stats.ttest_ind(logs[is_aml][:, varies], logs[~is_aml][:, varies], equal_var=not welch)
    assert_close(ranking.score[varies], expected.statistic)
    assert_close(ranking.p_value[varies], expected.pvalue, atol=0)
    assert_close(ranking.q_value[varies], stats.false_discovery_control(expected.pvalue), atol=0)
    assert_close(ranking.log2_fc, logs[is_aml].mean(axis=0) - logs[~is_aml].mean(axis=0))
    assert (~varies).sum() > 500
    assert ranking[~varies][["score", "p_value", "q_value"]].isna().all(axis=None)
    assert list(ranking["rank"][~varies]) == list(range(varies.sum() + 1, len(varies) + 1))


def test_f_on_five_classes(public):
    values, sheet = read_public("lung_1543")
    expected = stats.f_oneway(*(group for _, group in values.groupby(sheet["class"])))
    ranking = by_feature(public("lung_1543").run("f"))
    assert_close(ranking.score, expected.statistic)
    assert_close(ranking.p_value, expected.pvalue, atol=0)
    assert ranking[["case_class", "log2_fc"]].isna().all(axis=None)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_missing_values_and_large_offsets(store, offset):
    values, classes = noise(effect=1)
    values = with_gaps(np.round(values * 64) / 64)  # so that adding the offset is exact
    a, b = values[classes == "a"], values[classes == "b"]
    experiment, tolerance = store(values + offset, classes), 1e-9 if offset else 1e-12
    assert_close(
        by_feature(experiment.run("t")).score, stats.ttest_ind(b, a, nan_policy="omit").statistic, atol=tolerance
    )
    assert_close(
        by_feature(experiment.run("f")).p_value, stats.f_oneway(b, a, nan_policy="omit").pvalue, atol=tolerance
    )
    snr = (np.nanmean(b, 0) - np.nanmean(a, 0)) / (np.nanstd(b, 0, ddof=1) + np.nanstd(a, 0, ddof=1))
    assert_close(by_feature(experiment.run("snr")).score, snr, atol=tolerance)


def test_a_class_without_values_leaves_the_others_to_f(store):
    values, classes = noise(classes=3, features=5)
    values[classes == "a", 0] = np.nan
    values[classes != "c", 1] = np.nan
    ranking = by_feature(store(values, classes).run("f"))
    assert_close(ranking.p_value.iloc[0], stats.f_oneway(values[classes == "b", 0], values[classes == "c", 0]).pvalue)
    assert ranking.iloc[1][["score", "p_value"]].isna().all()


@pytest.mark.parametrize(("samples", "digits", "gaps"), [(40, 9, 0), (40, 0, 0.1), (9, 9, 0), (18, 1, 0.2)])
def test_wilcoxon(store, samples, digits, gaps):
    values, classes = noise(samples, effect=2)
    values = with_gaps(values.round(digits), gaps)
    ranking = by_feature(store(values, classes).run("wilcoxon"))
    for column, row in zip(values.T, ranking.itertuples(), strict=True):
        b, a = (column[(classes == name) & ~np.isnan(column)] for name in "ba")
        assert_close(row.p_value, stats.mannwhitneyu(b, a).pvalue)
        ties = stats.tiecorrect(stats.rankdata(np.concatenate([a, b])))
        assert_close(row.score, stats.ranksums(b, a).statistic / np.sqrt(ties))


def test_wilcoxon_confidence_keeps_the_order_of_z(store):
    experiment = store(*noise(400, effect=3))
    plain, confidence = (by_feature(experiment.run(step)) for step in ("wilcoxon", "wilcoxon:score=confidence"))
    assert (confidence.score == 1).sum() > 1
    assert_close(confidence.score, np.sign(plain.score) * (1 - plain.p_value))
    assert list(confidence["rank"]) == list(plain["rank"])


def test_more_classes_run_one_against_the_rest(store):
    values, classes = noise(classes=3, effect=1)
    experiment = store(values, classes)
    run = experiment.run("t top:n=6")
    for case in "abc":
        assert_close(
            by_feature(run, case).score, stats.ttest_ind(values[classes == case], values[classes != case]).statistic
        )
    in_turns = run.ranking.sort_values(["rank", "case_class"]).feature.drop_duplicates()
    assert list(run.selection.feature) == list(in_turns[:6])
    assert set(experiment.run("t", case="b").ranking.case_class) == {"b"}


def test_the_case_sets_the_sign_and_is_stated(store):
    values, classes = noise(effect=2)
    experiment = store(values, np.where(classes == "a", "control", "Treated"))
    default, turned = (by_feature(experiment.run("t", case=case)) for case in (None, "control"))
    assert (default.case_class.iloc[0], default.control_class.iloc[0]) == ("Treated", "control")
    assert (turned.case_class.iloc[0], turned.control_class.iloc[0]) == ("control", "Treated")
    assert default.score.iloc[0] > 0
    assert_close(turned[["score", "log2_fc"]], -default[["score", "log2_fc"]])


@pytest.mark.parametrize("steps", ["log", "log:base=10 zscore", "log:base=e rank-normal variance:n=20"])
def test_fold_changes_come_from_the_last_scaled_values(store, steps):
    logs, classes = noise(effect=1)
    ranking = by_feature(store(2**logs, classes, "linear").run(f"{steps} t"))
    expected = logs[classes == "b"].mean(axis=0) - logs[classes == "a"].mean(axis=0)
    assert_close(ranking.log2_fc, expected[ranking.feature.str[1:].astype(int)])


def test_linear_fold_change_is_a_ratio_of_positive_means(store):
    run = store([[1, -1], [8, 4], [3, -3], [24, 2]], list("abab"), "linear").run("t")
    assert_close(by_feature(run).log2_fc, [3, np.nan])


def test_no_p_values_after_a_step_that_used_the_classes(store):
    ranking = store(*noise()).run("t wilcoxon top:n=5 t").ranking
    assert ranking.groupby("step").p_value.count().to_dict() == {1: 60, 2: 60, 4: 0}


def test_ties_go_to_the_earlier_feature(store):
    values, classes = noise(features=1, effect=1)
    copies = values * np.linspace(1, 9, 30) + np.arange(30)  # the same t, up to rounding error
    run = store(copies, classes).run("t top:n=4")
    assert list(by_feature(run)["rank"]) == list(range(1, 31))
    assert list(run.selection.feature) == ["g0000", "g0001", "g0002", "g0003"]


def test_a_perfect_step_ranks_first_but_is_no_test(store):
    values, classes = noise(features=3)
    values[:, 2] = classes == "b"
    best = store(values, classes).run("t").ranking.iloc[0]
    assert (best.feature, best.score) == ("g0002", np.inf)
    assert np.isnan(best.p_value)


def test_replicates_are_averaged(store):
    values, classes = noise(12, effect=1)
    subjects = np.repeat(np.arange(12), [1, 2, 3] * 4)
    samples = values[subjects] + noise(len(subjects), seed=1)[0]
    means = np.array([samples[subjects == subject].mean(axis=0) for subject in range(12)])
    ranking = by_feature(store(samples, classes[subjects], subject=subjects).run("t"))
    assert_close(ranking.p_value, stats.ttest_ind(means[classes == "b"], means[classes == "a"]).pvalue)
    assert_close(ranking.log2_fc, means[classes == "b"].mean(axis=0) - means[classes == "a"].mean(axis=0))


@pytest.mark.parametrize(("pairs", "digits"), [(12, 9), (60, 9), (30, 1)])
def test_subjects_in_both_classes_are_paired(store, pairs, digits):
    values, classes = noise(2 * pairs, effect=1)
    values = with_gaps(values.round(digits), 0.05)
    experiment = store(values, classes, subject=np.arange(2 * pairs) // 2)
    differences = [column[~np.isnan(column)] for column in (values[1::2] - values[::2]).T]
    t, f, wilcoxon = (by_feature(experiment.run(step)) for step in ("t", "f", "wilcoxon"))
    assert_close(t.score, [stats.ttest_1samp(each, 0).statistic for each in differences])
    assert_close(t.p_value, [stats.ttest_1samp(each, 0).pvalue for each in differences])
    assert_close(t.log2_fc, [each.mean() for each in differences])
    assert_close(f.score, t.score**2)
    with warnings.catch_warnings(action="ignore"):
        assert_close(wilcoxon.p_value, [stats.wilcoxon(each[each != 0]).pvalue for each in differences])


def test_f_blocks_on_subjects(store):
    values, classes = noise(24, 20, classes=3, effect=1)
    values, subjects = with_gaps(values), np.arange(24) // 3
    ranking = by_feature(store(values, classes, subject=subjects).run("f"))
    blocks, effects = np.eye(8)[subjects], np.eye(3)[np.arange(24) % 3]
    for column, row in zip(values.T, ranking.itertuples(), strict=True):
        seen, fits = ~np.isnan(column), []
        for design in (blocks[seen], np.hstack([blocks, effects])[seen]):
            weights, _, rank, _ = np.linalg.lstsq(design, column[seen])
            fits.append((np.sum((column[seen] - design @ weights) ** 2), seen.sum() - rank))
        (reduced, df_reduced), (full, df) = fits
        assert_close(row.score, (reduced - full) / (df_reduced - df) / (full / df))


@pytest.mark.parametrize("step", ["t", "f", "wilcoxon"])
def test_partly_paired_designs_hold_their_level_and_use_every_subject(store, step):
    subjects = np.concatenate([np.arange(20) // 2, 10 + np.arange(30)])
    values, classes = noise(50, 4000)
    values += 2 * noise(40, 4000, seed=1)[0][subjects]
    values[20:, :50] += 8 * (classes[20:, None] == "b")  # only in unpaired subjects
    values[:20, 50:100] += 4 * (classes[:20, None] == "b")  # only in pairs
    p = by_feature(store(values, classes, subject=subjects).run(step)).p_value.to_numpy()
    assert max(np.median(p[:50]), np.median(p[50:100])) < 0.2
    assert 0.03 < np.mean(p[100:] < 0.05) < 0.062
