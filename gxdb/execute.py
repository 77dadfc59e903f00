"""Load, run and store one run. No transaction is open while it computes."""

from collections.abc import Sequence
from datetime import UTC, datetime

from gxdb.errors import GxdbError
from gxdb.miners import Miner
from gxdb.runner.analysis import Progress, analyse
from gxdb.runner.default import default_steps
from gxdb.runner.options import Options
from gxdb.runner.recipe import Recipe
from gxdb.runner.syntax import parse
from gxdb.store import experiments
from gxdb.store.bulk import refresh_statistics
from gxdb.store.connection import Store
from gxdb.store.runs import store_run


def execute(
    store: Store, experiment: str, steps: Sequence[Miner], options: Options, progress: Progress | None = None
) -> tuple[int, list[str]]:
    """Returns the stored run's id and notes. Without steps, the default recipe runs."""
    started_at = datetime.now(UTC)
    recipe = Recipe(steps) if steps else None
    with store.reading() as connection:
        snapshot = experiments.load(connection, experiment)
    if not snapshot.samples:
        raise GxdbError(f"The experiment {experiment!r} has no samples. Add some with `gxdb import --append`.")
    recipe = recipe or Recipe(parse(default_steps(snapshot.dataset)))
    result = analyse(snapshot.dataset, recipe, options, progress, overwrite=True)
    with store.writing() as connection:
        run_id = store_run(connection, snapshot, result, started_at)
        refresh_statistics(connection)
    return run_id, result.notes
