"""Storing a run, with the inputs that it used."""

import hashlib
import json
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from gxdb.errors import GxdbError
from gxdb.models.data import SampleVersion
from gxdb.models.lists import RunList
from gxdb.models.runs import Note, Parameter, Run, RunLabel, RunSample, Step
from gxdb.runner.result import Result
from gxdb.store.bulk import insert_numbered, insert_rows
from gxdb.store.experiments import Snapshot
from gxdb.store.results import ResultWriter
from gxdb.version import VERSION


def store_run(
    connection: Connection, snapshot: Snapshot, result: Result, list_ids: list[int], started_at: datetime
) -> int:
    _require_still_there(connection, snapshot, result)
    cohort = result.roles.cohort
    run_id = insert_numbered(
        connection,
        Run,
        experiment_id=snapshot.experiment.id,
        recipe=str(result.recipe),
        validation=str(result.validator) if result.validator else None,
        label=result.roles.label,
        case_class=None if cohort.case is None else cohort.class_names[cohort.case],
        control_class=None if cohort.case is None else cohort.rest_name(cohort.case),
        seed=result.options.seed,
        permutations=result.options.permutations,
        confounding=result.confounding,
        status="done",
        feature_count=len(snapshot.dataset.features),
        data_hash=data_hash(snapshot, result),
        version=VERSION,
        started_at=started_at,
        finished_at=datetime.now(UTC),
    )
    _store_inputs(connection, run_id, snapshot, result)
    insert_rows(
        connection, Note, ["run_id", "position", "note"], [(run_id, *row) for row in enumerate(result.notes, 1)]
    )
    insert_rows(connection, RunList, ["run_id", "list_id"], [(run_id, list_id) for list_id in list_ids])
    ResultWriter(connection, run_id, snapshot, result).write()
    return run_id


def data_hash(snapshot: Snapshot, result: Result) -> str:
    """The same for the same values and labels, in any database."""
    labels, features = result.roles.labels_used, snapshot.dataset.features
    samples = [
        (
            name,
            snapshot.samples[name].digest,
            {label: values[name] for label, values in labels.items() if name in values},
        )
        for name in result.roles.cohort.names
    ]
    digest = hashlib.sha256(json.dumps([snapshot.dataset.scale, samples], sort_keys=True).encode())
    digest.update("\0".join(features.names).encode())
    return digest.hexdigest()


def _require_still_there(connection: Connection, snapshot: Snapshot, result: Result) -> None:
    """SQLite may have given a deleted sample's id to another, which no foreign key would notice."""
    used = [snapshot.samples[name] for name in result.roles.cohort.names]
    query = select(SampleVersion.sample_id, SampleVersion.version, SampleVersion.digest)
    found = connection.execute(query.where(SampleVersion.sample_id.between(min(used).id, max(used).id)))
    if not set(map(tuple, found)).issuperset(used):
        raise GxdbError(
            f"Samples of {snapshot.experiment.name!r} were deleted during the run, so it was not stored. Run it again."
        )


def _store_inputs(connection: Connection, run_id: int, snapshot: Snapshot, result: Result) -> None:
    miners = list(enumerate([*result.recipe.steps, *([result.validator] if result.validator else [])], 1))
    steps = [(run_id, step, miner.name, miner.kind, miner.version) for step, miner in miners]
    insert_rows(connection, Step, ["run_id", "step", "miner", "kind", "version"], steps)
    parameters = [(run_id, step, *parameter) for step, miner in miners for parameter in miner.parameters().items()]
    insert_rows(connection, Parameter, ["run_id", "step", "name", "value"], parameters)

    roles = result.roles
    used = {name: snapshot.samples[name] for name in roles.cohort.names}
    samples = [(run_id, each.id, each.version, role) for each, role in zip(used.values(), roles.role, strict=True)]
    insert_rows(connection, RunSample, ["run_id", "sample_id", "version", "role"], samples)
    labels = [
        (run_id, sample.id, label, values[name])
        for name, sample in used.items()
        for label, values in roles.labels_used.items()
        if name in values
    ]
    insert_rows(connection, RunLabel, ["run_id", "sample_id", "name", "value"], labels)
