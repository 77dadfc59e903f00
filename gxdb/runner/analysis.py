"""One run from start to end: the fit on all training samples, then every fold."""

import threading
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gxdb import parallel
from gxdb.dataset import Dataset, FeatureSet
from gxdb.errors import GxdbError, counted, listing
from gxdb.miners import Log, SampleFilter, Transform, Validator
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.cohort import LEFT_OUT, Cohort
from gxdb.miners.core.matrix import NO_SCALE, Matrix
from gxdb.miners.rank.ranking import benjamini_hochberg
from gxdb.runner import scoring
from gxdb.runner.fit import Contrast, Fit
from gxdb.runner.flow import Flow, Numbered, chosen_features, last_scaled
from gxdb.runner.folds import Folds, default_validator, draw_folds, require_two_subjects
from gxdb.runner.guards import require_values
from gxdb.runner.options import Options
from gxdb.runner.recipe import Recipe
from gxdb.runner.result import RankedFeatures, Result
from gxdb.runner.roles import Roles, assign_roles

Progress = Callable[[int, int], None]
"""Told how many fits are done, and how many there are."""

BATCH_SIZE = 16
BATCH_MOMENTS = 2_000_000
"""Resamples x classes x features, which bounds a thread's memory."""
SMALL_MATRIX = 250_000
"""Below this many values Python does most of the work, so larger batches beat more threads."""


def analyse(
    dataset: Dataset, recipe: Recipe, options: Options, progress: Progress | None = None, overwrite: bool = False
) -> Result:
    """With `overwrite`, the dataset's values may serve as working memory."""
    return parallel.with_threads(options.threads, lambda: _analyse(dataset, recipe, options, progress, overwrite))


def _analyse(dataset: Dataset, recipe: Recipe, options: Options, progress: Progress | None, overwrite: bool) -> Result:
    _require_something_to_validate(recipe, options.validator)
    roles, flow = prepare(dataset, recipe, options, overwrite)
    cohort, training = roles.cohort, np.flatnonzero(roles.role == "train")
    if roles.label:
        require_two_subjects(cohort)
    validator = options.validator or (default_validator(cohort) if recipe.ends_in == "predict" else None)
    folds = None
    if validator:
        folds = draw_folds(validator, cohort.take(training), np.random.default_rng(options.seed))
        require_two_subjects(cohort.take(training), folds, validator)

    steps = list(enumerate(recipe.steps, 1))[recipe.leading :]
    advance = _counter(1 + len(folds or ()), progress)
    (final,) = replace(flow, detailed=True).run(steps)
    rankings = [_work_out(contrast) for contrast in final.contrasts]
    advance(1)
    selection = final.features if _ends_in_filter(recipe, final) else chosen_features(final)
    notes = list(dict.fromkeys([*roles.notes, *_scale_notes(dataset.scale, recipe), *flow.batch.notes]))
    result = Result(
        recipe, validator, options.seed, roles, final, notes, rankings, selection, folds, curves=final.curves
    )
    if final.calls:
        scoring.add_final_calls(result, flow.targets[0], final.calls)
    if folds:
        fits = _fit_folds(flow, folds, steps, _batch_size(recipe, flow.batch), advance)
        selections = [fit.features if _ends_in_filter(recipe, final) else chosen_features(fit) for fit in fits]
        scoring.add_validation(result, folds, fits, selections)
    scoring.flag_reused_samples(result)
    return result


def prepare(dataset: Dataset, recipe: Recipe, options: Options, overwrite: bool = False) -> tuple[Roles, Flow]:
    """Choose the samples and run the steps that learn nothing, once for all folds."""
    miners = [*recipe.steps, *filter(None, [options.validator])]
    predicts, dropped, notes = recipe.ends_in == "predict", list[str](), list[str]()
    roles = assign_roles(dataset, miners, options, predicts)
    in_place = np.array_equal(roles.rows, np.arange(len(dataset.samples)))
    values = dataset.values if in_place else dataset.values[roles.rows]
    spare = values if overwrite or not in_place else None
    batch = _whole(Matrix(values, FeatureSet.whole(dataset.features), dataset.scale), roles.cohort, options.seed)
    scaled = None
    for step in recipe.steps[: recipe.leading]:
        require_values(step, batch)
        if isinstance(step, Transform):
            keeps_source = batch.matrix.scale != NO_SCALE == step.scale_after(batch.matrix.scale)
            matrix, _ = step.transform_batch(batch, None if keeps_source else spare)
            scaled, batch = last_scaled(scaled, batch.matrix, matrix), replace(batch, matrix=matrix)
            spare = matrix.values.base if matrix.values.base is not dataset.values or overwrite else None
        elif isinstance(step, SampleFilter):
            keep = np.array(
                [step.keep(batch.samples(0, slice(row, row + 1), step)) for row in range(len(batch.cohort))]
            )
            if not keep.all():
                names, rows = batch.cohort.names[~keep].tolist(), np.flatnonzero(keep)
                notes.append(f"{step.name} dropped {counted(len(names), 'sample')}: {listing(names, len(names))}.")
                dropped += names
                roles = assign_roles(dataset, miners, options, predicts, dropped)
                batch = _whole(batch.matrix.take(rows), roles.cohort, options.seed)
                scaled, spare = scaled and scaled.take(rows), None
    return roles, Flow(replace(batch, notes=notes), [np.flatnonzero(roles.role != "train")], scaled)


def _whole(matrix: Matrix, cohort: Cohort, seed: int) -> Batch:
    return Batch(matrix, cohort, cohort.classes[None], [(seed, 0, 0)])


def _batch_size(recipe: Recipe, batch: Batch) -> int:
    wanted = BATCH_SIZE * (8 if batch.matrix.values.size < SMALL_MATRIX else 1) if recipe.batches_well else 1
    return min(wanted, BATCH_MOMENTS // (len(batch.cohort.class_names) * len(batch.matrix.features)))


def _fit_folds(whole: Flow, folds: Folds, steps: Numbered, size: int, advance: Callable[[int], None]) -> list[Fit]:
    # Test samples are not even present in the folds.
    rows = np.flatnonzero(whole.batch.classes[0] != LEFT_OUT)
    training = whole.batch.take_samples(rows)
    scaled = whole.scaled if training is whole.batch else whole.scaled and whole.scaled.take(rows)
    seed = training.seeds[0][0]
    seeds = [(seed, repeat, fold) for repeat, fold in zip(folds.repeat, folds.fold, strict=True)]
    batch, targets = Batch(training.matrix, training.cohort, folds.classes(training.cohort), seeds), folds.rows()

    def fit(span: slice) -> list[Fit]:
        fits = Flow(batch.take(span), targets[span], scaled).run(steps)
        advance(len(fits))
        return fits

    return [each for fits in parallel.each(fit, parallel.spans(len(folds), size)) for each in fits]


def _work_out(contrast: Contrast) -> RankedFeatures:
    ranking = contrast.ranking
    rank = np.empty(len(ranking.score), dtype=int)
    rank[ranking.order()] = np.arange(1, len(rank) + 1)
    p = ranking.p_values()
    return RankedFeatures(contrast, rank, p, None if p is None else benjamini_hochberg(p), ranking.log2_fold_changes())


def _ends_in_filter(recipe: Recipe, final: Fit) -> bool:
    """Then the features that passed are the run's selection."""
    return final.selection is None and [step.kind for step in recipe.steps if step.kind != "transform"][-1:] == [
        "filter"
    ]


def _require_something_to_validate(recipe: Recipe, validator: Validator | None) -> None:
    selects = any(step.kind == "select" for step in recipe.steps)
    if validator and not (selects or recipe.clusters_samples or recipe.ends_in in ("predict", "filter")):
        raise GxdbError(
            f"--validate {validator.name} has nothing to measure in `{recipe}`. Add a predictor to measure accuracy, "
            "or a selector to see how often each gene is chosen."
        )


def _scale_notes(scale: str, recipe: Recipe) -> list[str]:
    logs = any(isinstance(step, Log) for step in recipe.steps)
    if scale == "log2" and logs:
        return [
            "The experiment's scale is log2 already, so log took logarithms twice. "
            "If it is not, set it with `gxdb scale`."
        ]
    if scale == "counts" and not any(step.name == "rank-normal" for step in recipe.steps):
        return ["The values are counts, and this recipe does not correct them for sequencing depth; rank-normal would."]
    return []


def _counter(total: int, progress: Progress | None) -> Callable[[int], None]:
    done, lock = 0, threading.Lock()

    def advance(count: int) -> None:
        nonlocal done
        with lock:
            done += count
            if progress:
                progress(done, total)

    advance(0)
    return advance
