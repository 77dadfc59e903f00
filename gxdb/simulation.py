"""Simulated experiments whose true marker genes are known."""

import numpy as np

from gxdb.dataset import Dataset, Features


def simulate(
    genes: int = 2000, samples: int = 60, markers: int = 20, classes: int = 2, effect: float = 1.3, seed: int = 0
) -> tuple[Dataset, list[str]]:
    """Log2 values in which each marker is shifted, in one class, by `effect` standard deviations.

    Returns the dataset and the names of its markers.
    """
    rng = np.random.default_rng(seed)
    codes = np.arange(samples) % classes
    noise = rng.standard_normal((samples, genes))
    chosen = np.sort(rng.choice(genes, markers, replace=False))
    noise[:, chosen] += effect * rng.choice([-1, 1], markers) * (codes[:, None] == np.arange(markers) % classes)
    values = noise * rng.uniform(0.4, 1, genes) + rng.uniform(7, 12, genes)
    gene_names = [f"G{number:0{len(str(genes))}}" for number in range(1, genes + 1)]
    sample_names = [f"S{number:0{len(str(samples))}}" for number in range(1, samples + 1)]
    class_names = ["normal", "tumour"] if classes == 2 else [f"type{code + 1:02}" for code in range(classes)]
    labels = {"class": {name: class_names[code] for name, code in zip(sample_names, codes, strict=True)}}
    return Dataset(values, Features(gene_names, gene_names), sample_names, "log2", labels), [
        gene_names[i] for i in chosen
    ]
