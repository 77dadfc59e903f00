"""Writes docs/published.md: the accuracies of the SVD + information gain paper beside gxdb's.

python docs/make_published.py ../shared/data
"""

import logging
import sys
from pathlib import Path

import gxdb

VALIDATION = "kfold:k=10,repeats=5"
SELECTION = "svd info-gain threshold:t=0"
MINEGENE = "entropy maxmin eliminate-groups discretized"
PREDICTORS = ["svm", "mlp", "forest"]

# The paper's SVM, ANN and forest, as its text gives them. It has no figures for the last two on DLBCL.
PAPER = {
    ("golub", "validation"): ("Leukaemia, 38 training samples (Golub 1999)", 100, 97.37, 92.11),
    ("golub", "test"): ("Leukaemia, 34 test samples", 97.14, 91.43, 91.43),
    ("leukemia1", "validation"): ("Leukaemia in three classes (Golub 1999)", 93.06, 93.06, 94.44),
    ("colon", "validation"): ("Colon (Alon 1999)", 83.87, 83.87, 87.10),
    ("srbct", "validation"): ("SRBCT, all 83 samples (Khan 2001)", 95.18, 95.18, 86.75),
    ("dlbcl_gems", "validation"): ("DLBCL (Shipp 2002)", 98.7, None, None),
}

PAGE = f"""# Published methods on public data

Accuracy in percent, on untransformed values, under `--validate {VALIDATION}` with seed 0, or on the published test
samples. This page is written by `python docs/make_published.py DATA_FOLDER`.

## SVD + information gain

Vural and Subasi's paper (Modeling of Artificial Intelligence 2015, volume 6, issue 2) reduces the genes by SVD and
keeps the components that have any information gain. `gxdb run NAME svd info-gain` gives its Table 2 to three decimals
on these five data sets, which a test checks. Its lung data could not be had whole. Below, gxdb runs `{SELECTION}` and
then `svm`, `mlp` or `forest`, all with their defaults.

| Data | SVM, paper | `svm` | ANN, paper | `mlp` | Forest, paper | `forest` | No call |
| --- | --- | --- | --- | --- | --- | --- | --- |
{{paper}}

The figures are not expected to agree. The paper tuned its classifiers, and gives one list of components for each data
set, so it appears to have selected them before validating. gxdb redoes the SVD and the selection in every fold; a
fold in which no component has any gain makes no call, which counts as wrong. The paper also reduced its 35 leukaemia
test samples on their own, where gxdb projects the 34 public ones onto the training components.

## MineGene

The full recipe is `{MINEGENE}`. With more than two classes it runs each against the rest.

| Data | Accuracy (95% interval) | No call | Genes in the final fit |
| --- | --- | --- | --- |
{{minegene}}

Elimination keeps the smallest set with the best training accuracy. On small data that can be a single gene which
happens to fit, so a fixed number of genes, as in `entropy top-signed:n=50 discretized`, is worth trying beside it.

MineGene's Billy ranking and Billy prediction are missing: only their names survive, and gxdb does not put an invented
formula under them. Billy selection is `billy`. The [miners' entries](miners.md) say which formulas are recalled or
reconstructed.
"""


def percent(run, stage, metric="accuracy"):
    (row,) = run.metrics.query("stage == @stage and metric == @metric").itertuples()
    return [f"{100 * value:.1f}" for value in (row.value, row.low, row.high)]


def main(folder):
    logging.disable(logging.WARNING)
    database, runs, paper, minegene = gxdb.connect("sqlite://"), {}, [], []
    for (name, stage), (title, *published) in PAPER.items():
        if name not in runs:
            experiment = database.import_data(folder / name / "expression.tsv.gz", folder / name / "samples.tsv", name)
            recipes = [*(f"{SELECTION} {predictor}" for predictor in PREDICTORS), MINEGENE]
            runs[name] = [
                experiment.run(recipe, validate=VALIDATION, ignore_split=name == "srbct") for recipe in recipes
            ]
        *svd, votes = runs[name]
        pairs = [f"{theirs or ''} | {percent(run, stage)[0]}" for theirs, run in zip(published, svd, strict=True)]
        paper.append(f"| {title} | {' | '.join(pairs)} | {percent(svd[0], stage, 'no_call_rate')[0]} |")
        accuracy, no_call = "{} ({}-{})".format(*percent(votes, stage)), percent(votes, stage, "no_call_rate")[0]
        minegene.append(f"| {title} | {accuracy} | {no_call} | {len(votes.selection)} |")
    page = PAGE.format(paper="\n".join(paper), minegene="\n".join(minegene))
    Path(__file__).with_name("published.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
