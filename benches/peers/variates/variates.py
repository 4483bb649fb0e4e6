"""Bulk draws from NumPy, MKL and SciPy, each by its fastest generator and method."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import mkl_random
import numpy as np
from harness import serve, timed
from scipy.stats import sampling

Draw = Callable[[], Any]
Parameters = tuple[float, ...]

NAMES = {
    "uniform": "random",
    "exponential": "standard_exponential",
    "normal": "standard_normal",
    "gamma": "standard_gamma",
}
MKL_METHODS = {"normal": ["ICDF", "BoxMuller", "BoxMuller2"], "poisson": ["POISNORM", "PTPE"]}
DENSITIES: dict[str, tuple[Callable[[float], float], tuple[float, float]]] = {
    "bell": (lambda x: math.exp(-x * x / 2), (-math.inf, math.inf)),
    "skewed": (lambda x: x * x * math.exp(-x), (0, math.inf)),
    "heavy": (lambda x: (1 + x * x / 3) ** -2, (-math.inf, math.inf)),
}


def probabilities(count: float) -> Any:
    """Return the same uneven weights as the Rust side, normalised."""
    weights = 1.0 + np.arange(int(count)) * 7919 % 100
    return weights / weights.sum()


def generators() -> list[np.random.Generator]:
    """Return NumPy's default generator and its fastest one."""
    return [np.random.Generator(bits(1)) for bits in (np.random.PCG64, np.random.SFC64)]


def numpy_ways(law: str, parameters: Parameters, size: int) -> Iterator[Draw]:
    """Yield NumPy's ways to draw, into a reused array where it can."""
    for rng in generators():
        if law == "categorical":
            yield partial(rng.choice, int(parameters[0]), size, p=probabilities(parameters[0]))
        elif law in NAMES:
            yield partial(getattr(rng, NAMES[law]), *parameters, out=np.empty(size))
        else:
            yield partial(getattr(rng, law), *parameters, size=size)


def mkl_ways(law: str, parameters: Parameters, size: int) -> Iterator[Draw]:
    """Yield MKL's ways to draw, from each of its long-period generators."""
    for name in ("SFMT19937", "MT19937", "MT2203", "PHILOX4X32X10"):
        rng = mkl_random.MKLRandomState(1, brng=name)
        draw = rng.random_sample if law == "uniform" else getattr(rng, NAMES.get(law, law))
        for options in [{"method": method} for method in MKL_METHODS.get(law, [])] or [{}]:
            yield partial(draw, *parameters, size=size, **options)


def scipy_ways(law: str, parameters: Parameters, size: int) -> Iterator[Draw]:
    """Yield SciPy's table samplers, with their set-up done."""
    for rng in generators():
        if law == "categorical":
            for table in (sampling.DiscreteAliasUrn, sampling.DiscreteGuideTable):
                yield partial(table(probabilities(parameters[0]), random_state=rng).rvs, size)
        else:
            pdf, domain = DENSITIES[law]
            density = type("Density", (), {"pdf": staticmethod(pdf)})()
            inverse = sampling.NumericalInversePolynomial(
                density, center=1.0, domain=domain, u_resolution=1e-10, random_state=rng
            )
            yield partial(inverse.rvs, size)


@cache
def fastest(peer: str, law: str, parameters: Parameters, size: int) -> Draw:
    """Return the quickest of a peer's ways."""
    ways = {"NumPy": numpy_ways, "MKL": mkl_ways, "SciPy": scipy_ways}[peer]
    return min(ways(law, parameters, size), key=lambda way: min(timed(way)[0] for _ in range(4)))


def fill(peer: str, law: str, parameters: list[float], size: int, times: int) -> tuple[float, Any]:
    """Time `times` arrays of draws, and return the mean and variance of the last."""
    arguments = (int(parameters[0]), parameters[1]) if law == "binomial" else tuple(parameters)
    draw = fastest(peer, law, arguments, size)

    def work() -> Any:
        for _ in range(times - 1):
            draw()
        return draw()

    seconds, draws = timed(work)
    return seconds, [float(draws.mean()), float(draws.var())]


if __name__ == "__main__":
    serve(fill)
