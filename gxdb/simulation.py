"""GEDA's simulator: experiments whose true marker genes are known. Its definition is reconstructed."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from gxdb.dataset import MAX_FEATURES, MAX_SAMPLES, Dataset, Features, Floats
from gxdb.errors import GxdbError
from gxdb.settings import Settings

MAX_VALUES = 500_000_000
CAUCHY_LIMIT = 10


class Simulation(Settings):
    """A value is m (level + shift + noise)^p + c, where m, p and c are its sample's biases."""

    genes: int = Field(2000, ge=1, le=MAX_FEATURES)
    samples: int = Field(60, ge=2, le=MAX_SAMPLES)
    markers: int = Field(20, ge=0)
    classes: int = Field(2, ge=2, le=99)
    effect: float = Field(1.3, ge=0)
    distribution: Literal["normal", "uniform", "laplace", "exponential", "lognormal", "cauchy"] = "normal"
    additive: float = Field(0, ge=0)
    multiplicative: float = Field(0, ge=0, le=5)
    power: float = Field(0, ge=0, le=1)
    seed: int = Field(0, ge=0)


def simulate(**settings: Any) -> Dataset:
    """Values like log2 intensities, in which each marker is shifted, in one class, by `effect` times its noise."""
    plan = Simulation.of(settings)
    genes, samples, markers, rng = plan.genes, plan.samples, plan.markers, np.random.default_rng(plan.seed)
    if markers > genes or genes * samples > MAX_VALUES:
        raise GxdbError(f"A simulation has no more markers than genes, and at most {MAX_VALUES:,} values.")
    codes, values = np.arange(samples) % plan.classes, _noise(plan.distribution, rng, (samples, genes))
    chosen = np.sort(rng.choice(genes, markers, replace=False))
    values[:, chosen] += (
        plan.effect * rng.choice([-1, 1], markers) * (codes[:, None] == np.arange(markers) % plan.classes)
    )
    values *= rng.uniform(0.4, 1, genes)
    values += rng.uniform(7, 12, genes)
    multipliers, powers, shifts = rng.standard_normal((3, samples, 1))
    np.maximum(values, 0.01, out=values)  # a power needs a positive base
    values **= np.exp(plan.power * powers)
    values *= np.exp(plan.multiplicative * multipliers)
    values += plan.additive * shifts

    gene_names = [f"G{number:0{len(str(genes))}}" for number in range(1, genes + 1)]
    sample_names = [f"S{number:0{len(str(samples))}}" for number in range(1, samples + 1)]
    class_names = ["normal", "tumour"] if plan.classes == 2 else [f"type{code + 1:02}" for code in range(plan.classes)]
    labels = {"class": {name: class_names[code] for name, code in zip(sample_names, codes, strict=True)}}
    return Dataset(values, Features(gene_names, gene_names), sample_names, "log2", labels, markers=chosen)


def _noise(distribution: str, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    """With mean 0 and standard deviation 1."""
    match distribution:
        case "uniform":
            return rng.uniform(-np.sqrt(3), np.sqrt(3), shape)
        case "laplace":
            return rng.laplace(0, np.sqrt(0.5), shape)
        case "exponential":
            return rng.standard_exponential(shape) - 1
        case "lognormal":
            return (rng.lognormal(size=shape) - np.sqrt(np.e)) / np.sqrt(np.e * (np.e - 1))
        case "cauchy":
            reach = np.arctan(CAUCHY_LIMIT)
            return np.tan(rng.uniform(-reach, reach, shape)) / np.sqrt(CAUCHY_LIMIT / reach - 1)
    return rng.standard_normal(shape)
