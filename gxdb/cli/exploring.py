"""Checking an experiment, following a gene, exporting a tree and simulating data."""

from collections.abc import Callable
from typing import Any

import click

from gxdb.cli.common import Command, database_options, emit, json_option, open_database


@click.command()
@click.argument("experiment")
@click.option("--label", default="class", show_default=True, help="The label that gives the classes.")
@json_option
@database_options
def check(experiment: str, label: str, as_json: bool) -> None:
    """Look for trouble before any analysis: uneven arrays, outliers, duplicates, a wrong scale and confounding."""
    from gxdb.report.summaries import check_text

    emit(open_database().experiment(experiment).check(label), as_json, check_text)


@click.command()
@click.argument("symbol")
@json_option
@database_options
def gene(symbol: str, as_json: bool) -> None:
    """Where is this gene differentially expressed? One row for the latest ranking of each contrast."""
    from gxdb.report.summaries import gene_text

    emit(open_database().gene_rows(symbol).records(), as_json, gene_text)


@click.command()
@click.argument("run_id", metavar="RUN", type=int)
@database_options
def tree(run_id: int) -> None:
    """Print a run's tree in the Newick format."""
    click.echo(open_database().run(run_id).newick())


def _setting(name: str, kind: type, text: str) -> Callable[[Command], Command]:
    return click.option(f"--{name}", type=kind, help=text)


@click.command()
@click.argument("name")
@_setting("genes", int, "[default: 2000]")
@_setting("samples", int, "[default: 60]")
@_setting("markers", int, "How many genes truly differ. [default: 20]")
@_setting("classes", int, "[default: 2]")
@_setting("effect", float, "A marker's shift, in standard deviations of its noise. [default: 1.3]")
@_setting(
    "distribution",
    str,
    "Of the noise: normal, uniform, laplace, exponential, lognormal or cauchy (truncated). [default: normal]",
)
@_setting("additive", float, "The standard deviation of the samples' added biases. [default: 0]")
@_setting("multiplicative", float, "That of the logs of their multiplying biases. [default: 0]")
@_setting("power", float, "That of the logs of the powers that they are raised to. [default: 0]")
@_setting("seed", int, "[default: 0]")
@json_option
@database_options
def simulate(name: str, as_json: bool, **settings: Any) -> None:
    """Store a simulated experiment with its true marker genes, so that runs on it are scored against them."""
    from gxdb.report.summaries import experiment_text

    emit(open_database(create=True).simulate(name, **settings).summary(), as_json, experiment_text)


COMMANDS = (check, gene, tree, simulate)
