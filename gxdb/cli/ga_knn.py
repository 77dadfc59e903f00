"""The GA/KNN program's own command line."""

from functools import partial
from typing import Any

import click

from gxdb.cli.common import database_options, emit, json_option, open_database, say


class _AsInTheManual(click.Command):
    """The manual prints its flags with en dashes, and lists several numbers after one -N."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        plain: list[str] = []
        for argument in arguments:
            if argument.isdecimal() and plain[-2:-1] == ["-N"]:
                plain.append("-N")
            plain.append("-" + argument[1:] if len(argument) == 2 and argument[0] == "\N{EN DASH}" else argument)
        return super().parse_args(context, plain)


@click.command("ga-knn", cls=_AsInTheManual)
@click.option("-f", "file", required=True, metavar="FILE", help="Sample names, a row of classes, and then the genes.")
@click.option(
    "-a",
    "application",
    type=int,
    help="1: all samples. 2: train on the first -t. 3: leave one out. 4: random splits. [default: 1]",
)
@click.option("-c", "rule", type=int, help="1: majority. 2: consensus. [default: 1]")
@click.option("-d", "length", type=int, help="Chromosome length. [default: by the number of samples]")
@click.option("-k", "k", type=int, help="Nearest neighbours. [default: 3]")
@click.option("-r", "cutoff", type=int, help="Samples that a solution must get right. [default: from a trial search]")
@click.option("-s", "solutions", type=int, help="Solutions to collect. [default: 5000]")
@click.option("-t", "training", type=int, help="Training samples, for applications 2 and 4.")
@click.option("-n", "samples", type=int, help="Samples in the file, as a check.")
@click.option("-v", "variables", type=int, help="Genes in the file, as a check.")
@click.option(
    "-N",
    "preprocessing",
    type=int,
    multiple=True,
    help="Any of 1: log2, 2: centre samples on their medians, 3: z-score genes, 4: scale genes to 0-1.",
)
@click.option(
    "-p", "prints", type=click.IntRange(0, 1), default=0, help="1: print the trial search's fitness by generation."
)
@click.option("-o", "folder", default=".", metavar="FOLDER", help="Where the result files go. [default: here]")
@click.option("--splits", type=int, help="For application 4. [default: 20]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--threads", type=int, help="[default: all cores]")
@json_option
@database_options
def ga_knn(prints: int, as_json: bool, **arguments: Any) -> None:
    """Run GA/KNN with the original program's flags and input file. It stores a run, and writes the original files."""
    from gxdb.api import run_ga_knn
    from gxdb.report.summaries import run_text

    run = run_ga_knn(open_database(create=True), **arguments)
    for point in run.rows("gx_curves", curve="trial_fitness").records() if prints else ():
        say(f"Generation {point['x']:g}: best fitness {point['y']:g}")
    emit(run.summary(), as_json, partial(run_text, notes=False))
