"""One run from start to end: the fit on all training samples, then every fold."""

from dataclasses import replace
from functools import partial

import numpy as np

from gxdb import parallel, progress
from gxdb.dataset import Dataset
from gxdb.errors import GxdbError
from gxdb.miners import GeneBootstrap, Log, OnlyTestSet, Transform, Validator
from gxdb.miners.core.batch import BATCH_SIZE, Batch
from gxdb.miners.core.cohort import LEFT_OUT
from gxdb.progress import Report
from gxdb.runner import scoring
from gxdb.runner.bootstrap import add_bootstrap
from gxdb.runner.confounding import confounding
from gxdb.runner.fit import Contrast, Fit
from gxdb.runner.flow import Flow, Numbered, chosen_features
from gxdb.runner.folds import Folds, default_validator, draw_folds, require_two_subjects
from gxdb.runner.options import Options
from gxdb.runner.permutations import fit_with_permutations
from gxdb.runner.preparation import prepare
from gxdb.runner.recipe import Recipe
from gxdb.runner.result import RankedFeatures, Result
from gxdb.runner.roles import Roles
from gxdb.runner.truth import add_truth

BATCH_MOMENTS = 2_000_000
"""Resamples x classes x features, which bounds a thread's memory."""
SMALL_MATRIX = 250_000
"""Below this many values Python does most of the work, so larger batches beat more threads."""


def analyse(
    dataset: Dataset, recipe: Recipe, options: Options, report: Report | None = None, overwrite: bool = False
) -> Result:
    """With `overwrite`, the dataset's values may serve as working memory."""
    _require_fitting_options(recipe, options)
    return parallel.with_threads(options.threads, lambda: _analyse(dataset, recipe, options, report, overwrite))


def _analyse(dataset: Dataset, recipe: Recipe, options: Options, report: Report | None, overwrite: bool) -> Result:
    progress.report_to(report)
    roles, start = prepare(dataset, recipe, options, overwrite)
    validator, folds = _plan_validation(roles, recipe, options)
    steps = list(enumerate(recipe.steps, 1))[recipe.leading :]
    progress.expect(1 + len(folds or ()))
    start.curve = options.curve or 0
    flow = replace(start, detailed=True)
    final = fit_with_permutations(flow, steps, options.permutations) if options.permutations else flow.run(steps)[0]
    rankings = [_work_out(contrast) for contrast in final.contrasts]
    progress.advance(1)

    passed_filter = final.selection is None and [step.kind for step in recipe.steps if step.kind != "transform"][
        -1:
    ] == ["filter"]
    selection_of = (lambda fit: fit.features) if passed_filter else chosen_features
    notes = [*roles.notes, *_scale_notes(dataset.scale, recipe), *start.batch.notes]
    result = Result(
        recipe,
        validator,
        options,
        roles,
        final,
        list(dict.fromkeys(notes)),
        rankings,
        selection_of(final),
        folds,
        curves=final.curves,
    )
    refit = partial(_fit_folds, start, recipe)
    if final.calls:
        scoring.add_final_calls(result, start.targets[0], final.calls, final.by_size)
    if folds:
        fits = refit(folds, steps)
        scoring.add_validation(result, folds, fits, [selection_of(fit) for fit in fits])
    if isinstance(validator, GeneBootstrap):
        add_bootstrap(result, start, steps, validator.repeats)
    scoring.flag_reused_samples(result)
    add_truth(result, dataset, steps, partial(_fit_folds, replace(start, beyond=steps[-1:], curve=0), recipe))
    _flag_confounding(result, dataset)
    return result


def _plan_validation(roles: Roles, recipe: Recipe, options: Options) -> tuple[Validator | None, Folds | None]:
    cohort = roles.cohort.take(np.flatnonzero(roles.role == "train"))
    if roles.label:
        require_two_subjects(cohort)
    validator = options.validator or (default_validator(cohort) if recipe.ends_in == "predict" else None)
    if isinstance(validator, OnlyTestSet) and not (roles.role == "test").any():
        raise GxdbError("--validate test needs test samples. Label some split=test, or name an experiment with --test.")
    if validator is None or isinstance(validator, GeneBootstrap | OnlyTestSet):
        return validator, None
    folds = draw_folds(validator, cohort, np.random.default_rng(options.seed))
    require_two_subjects(cohort, folds, validator)
    return validator, folds


def _fit_folds(start: Flow, recipe: Recipe, folds: Folds, steps: Numbered) -> list[Fit]:
    # Test samples are not even present in the folds.
    rows = np.flatnonzero(start.batch.classes[0] != LEFT_OUT)
    training = start.batch.take_samples(rows)
    scaled = start.scaled if training is start.batch else start.scaled and start.scaled.take(rows)
    seeds = [(training.seeds[0][0], repeat, fold) for repeat, fold in zip(folds.repeat, folds.fold, strict=True)]
    batch, targets = Batch(training.matrix, training.cohort, folds.classes(training.cohort), seeds), folds.rows()
    wanted = BATCH_SIZE * (8 if batch.matrix.values.size < SMALL_MATRIX else 1) if recipe.batches_well else 1
    size = min(wanted, BATCH_MOMENTS // (len(batch.cohort.class_names) * len(batch.matrix.features)))

    def fit(span: slice) -> list[Fit]:
        fits = Flow(batch.take(span), targets[span], scaled, beyond=start.beyond, curve=start.curve).run(steps)
        progress.advance(len(fits))
        return [replace(each, rankings=()) for each in fits]

    return [each for fits in parallel.each(fit, parallel.spans(len(folds), size)) for each in fits]


def _work_out(contrast: Contrast) -> RankedFeatures:
    ranking = contrast.ranking
    rank = np.empty(len(ranking.score), dtype=int)
    rank[ranking.order()] = np.arange(1, len(rank) + 1)
    p = ranking.p_values()
    return RankedFeatures(contrast, rank, p, ranking.q_values(p), ranking.effects())


def _flag_confounding(result: Result, dataset: Dataset) -> None:
    roles, batches = result.roles, dataset.labels.get("batch", {})
    training = roles.role == "train"
    if (
        roles.label
        and roles.label != "batch"
        and (
            found := confounding(
                roles.actual[training].tolist(),
                [batches.get(name) for name in roles.cohort.names[training]],
                roles.label,
            )
        )
    ):
        result.confounding = found.level
        result.notes.append(found.message)


def _require_fitting_options(recipe: Recipe, options: Options) -> None:
    validator, rankers = options.validator, [step for step in recipe.steps if step.kind == "rank"]
    selects = any(step.kind == "select" for step in recipe.steps)
    if isinstance(validator, GeneBootstrap) and not recipe.clusters_samples:
        raise GxdbError(
            "--validate bootstrap measures a clustering of samples. End the recipe with one, such as hierarchical."
        )
    if validator and not (selects or recipe.clusters_samples or recipe.ends_in in ("predict", "filter")):
        raise GxdbError(
            f"--validate {validator.name} has nothing to measure in `{recipe}`. Add a predictor to measure accuracy, "
            "or a selector to see how often each gene is chosen."
        )
    if options.curve and not (rankers and recipe.ends_in == "predict"):
        raise GxdbError(
            "--curve tries a predictor on the top genes of a ranking. Give the recipe both, as in: t top knn."
        )
    if options.permutations and not (rankers and rankers[-1].sees_classes):
        raise GxdbError("--permutations gives p-values to a ranker that uses the classes. Add one, such as t.")
    if options.permutations and (validator or recipe.ends_in == "predict"):
        raise GxdbError("--permutations tests a ranking, and can't go with a predictor or --validate. Make two runs.")


def _scale_notes(scale: str, recipe: Recipe) -> list[str]:
    if scale == "log2" and any(isinstance(step, Log) for step in recipe.steps):
        return [
            "The experiment's scale is log2 already, so log took logarithms twice. "
            "If it is not, set it with `gxdb scale`."
        ]
    if scale == "counts" and not any(isinstance(step, Transform) and step.corrects_depth for step in recipe.steps):
        return [
            "The values are raw counts, which this recipe does not correct for sequencing depth. Start it with tmm."
        ]
    return []
