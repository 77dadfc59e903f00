"""Writes docs/miners.md from the miners' classes. A test fails when the page is stale."""

from pathlib import Path

from gxdb.miners import reference, registry
from gxdb.miners.core.miner import KINDS

PAGE = Path(__file__).with_name("miners.md")
TITLES = [
    "Transforms",
    "Filters",
    "Rankers",
    "Groupers",
    "Selectors",
    "Predictors",
    "Clusterers",
    "Patterns",
    "Validators",
]
INTRODUCTION = """# Miners

`gxdb miners` lists these, with any installed plug-ins, and `gxdb miners NAME` prints one entry. In Python each is also
a class in `gxdb.miners`. This page is written by `python docs/make_reference.py`."""


def entry(miner):
    about = reference.describe(miner)
    gaps = " It takes missing values." if miner.takes_missing and miner.kind not in ("group", "select") else ""
    parts = [f"### `{miner.name}`", about["description"], f"In Python: `miners.{miner.__name__}`.{gaps}"]
    rows = [
        f"| `{each['name']}` | {each['values']} | {'required' if each['required'] else each['default'] or ''} | "
        + each["description"].replace("|", "\\|")
        + " |"
        for each in about["parameters"]
    ]
    if rows:
        parts.append("\n".join(["| Parameter | Values | Default | Meaning |", "| --- | --- | --- | --- |", *rows]))
    return "\n\n".join(parts)


def page():
    parts = [INTRODUCTION]
    for kind, title in zip(KINDS, TITLES, strict=True):
        if entries := [entry(miner) for _, miner in sorted(registry.built_in().items()) if miner.kind == kind]:
            parts += [f"## {title}", *entries]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
