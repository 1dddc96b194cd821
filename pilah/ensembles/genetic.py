"""A genetic search for weights between 0 and 1, on DEAP's operators."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from deap import tools

from pilah.records import Array

_TOURNAMENT = 3


@dataclass(frozen=True)
class GeneticSettings:
    """The settings of a `genetic` head."""

    population: int = 10
    generations: int = 100
    crossover: float = 0.75
    """The chance that two parents blend."""
    mutation: float = 0.015
    """The chance that each weight gets Gaussian noise."""
    alpha: float = 0.5
    sigma: float = 0.2


class _Individual(list[float]):
    """A list of weights with the attribute that DEAP selects by."""

    fitness: float


def evolve(
    fitness: Callable[[Array], Array], size: int, settings: GeneticSettings, seed: int
) -> tuple[Array, tuple[tuple[float, float], ...]]:
    """The fittest weights, and the best and mean fitness of each generation.

    `fitness` scores a whole population, given as (individuals, weights). The first generation
    holds equal weights and the best always survives, so the result is never worse than those.
    """
    # DEAP draws from the global generator, which belongs to the caller.
    state = random.getstate()
    random.seed(seed)
    try:
        genes = np.random.default_rng(seed).random((settings.population, size))
        genes[0] = 0.5
        history = []
        while True:
            scores = fitness(genes)
            history.append((float(scores.max()), float(scores.mean())))
            if len(history) == settings.generations:
                return genes[scores.argmax()], tuple(history)
            genes = np.vstack([genes[scores.argmax()], _offspring(genes, scores, settings)])
    finally:
        random.setstate(state)


def _offspring(genes: Array, scores: Array, settings: GeneticSettings) -> Array:
    parents = [_Individual(row) for row in genes]
    for parent, score in zip(parents, scores, strict=True):
        parent.fitness = score
    children = [list(one) for one in tools.selTournament(parents, len(parents) - 1, _TOURNAMENT)]
    for first, second in zip(children[::2], children[1::2], strict=False):
        if random.random() < settings.crossover:
            tools.cxBlend(first, second, settings.alpha)
    for child in children:
        tools.mutGaussian(child, 0.0, settings.sigma, settings.mutation)
    return np.clip(children, 0.0, 1.0)
