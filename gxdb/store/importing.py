"""Storing a dataset as a new experiment, or as more samples of an existing one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import Connection, insert, update

from gxdb import parallel
from gxdb.dataset import MAX_FEATURES, Dataset, Features, Floats, in_order, require_storable
from gxdb.errors import GxdbError, counted, listing
from gxdb.models.data import ID_STRIDE, Experiment, Marker, Sample, SampleVersion
from gxdb.store import experiments
from gxdb.store.blocks import fingerprint, write_blocks
from gxdb.store.bulk import insert_columns, insert_numbered
from gxdb.store.experiments import StoredExperiment, StoredSample
from gxdb.store.features import add_measured, match_features
from gxdb.store.labels import apply_changes, label_changes, read_labels


@dataclass
class Imported:
    """What an import did."""

    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def store_dataset(connection: Connection, name: str, dataset: Dataset, append: bool, replace: bool) -> Imported:
    require_storable("experiment name", [name])
    outcome = Imported()
    experiment = experiments.look_up(connection, name, lock=True)
    if experiment is None:
        experiment, values = _create(connection, name, dataset), dataset.values
    elif append or replace:
        values = _align(connection, experiment, dataset, outcome.notes)
    else:
        raise GxdbError(f"The experiment {name!r} exists already. Add samples with --append, or choose another --name.")
    stored = experiments.read_samples(connection, experiment.id)
    sample_ids = _store_samples(connection, experiment.id, dataset.samples, values, stored, replace, outcome)

    changes = label_changes(read_labels(connection, experiment.id), dataset.labels)
    if corrections := [change for change in changes if change.old is not None]:
        sample, label, old, new = corrections[0]
        example = f"{counted(len(corrections), 'stored label')}, such as {label} of {sample!r} from {old!r} to {new!r}"
        if not replace:
            raise GxdbError(f"The sample sheet would change {example}. Add --replace if that is meant.")
        outcome.notes.append(f"Changed {example}.")
    apply_changes(connection, sample_ids, changes)
    return outcome


def _create(connection: Connection, name: str, dataset: Dataset) -> StoredExperiment:
    count = len(dataset.features)
    row = {
        "name": name,
        "scale": dataset.scale,
        "feature_count": count,
        "is_simulated": dataset.markers is not None,
        "created_at": datetime.now(UTC),
    }
    experiment_id = insert_numbered(connection, Experiment, **row)
    add_measured(connection, experiment_id, 0, dataset.features, _some_values(dataset))
    if dataset.markers is not None:
        insert_columns(connection, Marker, feature_id=experiment_id * ID_STRIDE + dataset.markers)
    return StoredExperiment(experiment_id, name, dataset.scale, count)


def _some_values(dataset: Dataset) -> Floats:
    """Enough samples to tell a bright feature from a dim one, whatever the order of the file's columns."""
    row_of, names = {name: row for row, name in enumerate(dataset.samples)}, in_order(dataset.samples)
    return dataset.values[[row_of[name] for name in names[:: len(names) // 32 + 1]]]


def _align(connection: Connection, experiment: StoredExperiment, dataset: Dataset, notes: list[str]) -> Floats:
    """The dataset's values in the experiment's order of features, after adding those that it lacked."""
    if (dataset.scale == "log2") != (experiment.scale == "log2"):
        raise GxdbError(
            f"The new values are on a {dataset.scale} scale, but those of {experiment.name!r} are {experiment.scale}. "
            f"Convert them, or pass --scale {experiment.scale} if that is what they are."
        )
    stored = experiments.read_features(connection, experiment)
    positions = match_features(stored, dataset.features)
    if np.array_equal(positions, np.arange(len(stored))):
        return dataset.values
    new = np.flatnonzero(positions >= len(stored)).tolist()
    width = len(stored) + len(new)
    if width > MAX_FEATURES:
        raise GxdbError(f"The experiment would have {width:,} features, over the limit of {MAX_FEATURES:,}.")
    if new:
        added = Features([dataset.features.names[i] for i in new], [dataset.features.genes[i] for i in new])
        add_measured(connection, experiment.id, len(stored), added, _some_values(dataset)[:, new])
        connection.execute(update(Experiment).filter_by(id=experiment.id).values(feature_count=width))
        notes.append(f"Added {counted(len(new), 'feature')}, missing in earlier samples: {listing(added.names, 4)}.")
    if absent := [stored.names[position] for position in np.setdiff1d(np.arange(len(stored)), positions)]:
        notes.append(f"These samples lack {counted(len(absent), 'feature')}, stored as missing: {listing(absent, 4)}.")
    values = np.full((len(dataset.samples), width), np.nan)
    values[:, positions] = dataset.values
    return values


def _store_samples(
    connection: Connection,
    experiment_id: int,
    names: list[str],
    values: Floats,
    stored: dict[str, StoredSample],
    replace: bool,
    outcome: Imported,
) -> dict[str, int]:
    """Store the new and the changed samples, and return the ids of all."""
    row_of = {name: row for row, name in enumerate(names)}
    fingerprints = dict(
        zip(names, parallel.with_threads(None, lambda: parallel.each(fingerprint, list(values))), strict=True)
    )
    for name in in_order(names):
        same = name in stored and stored[name].digest == fingerprints[name][0]
        (outcome.unchanged if same else outcome.replaced if name in stored else outcome.added).append(name)
    if outcome.replaced and not replace:
        raise GxdbError(
            f"These samples are stored already, with other values: {listing(outcome.replaced)}. "
            "Rename them, or add --replace to store the values as new versions."
        )
    ids = {name: sample.id for name, sample in stored.items()}
    if outcome.added:
        samples = [{"experiment_id": experiment_id, "name": name, "version": 1} for name in outcome.added]
        ids |= dict(connection.execute(insert(Sample).returning(Sample.name, Sample.id), samples).all())
    changed = outcome.added + outcome.replaced
    versions = [(ids[name], stored[name].version + 1 if name in stored else 1) for name in changed]
    for sample_id, version in versions[len(outcome.added) :]:
        connection.execute(update(Sample).filter_by(id=sample_id).values(version=version))
    if changed:
        columns, now = ("sample_id", "version", "digest", "missing_count"), datetime.now(UTC)
        rows = [
            dict(zip(columns, version + fingerprints[name], strict=True))
            for name, version in zip(changed, versions, strict=True)
        ]
        connection.execute(insert(SampleVersion).values(feature_count=values.shape[1], created_at=now), rows)
        write_blocks(connection, experiment_id, versions, values, [row_of[name] for name in changed])
    return ids
