"""SciPy's quasi-Monte Carlo on the same integrals."""

from collections import deque

import numpy as np
from harness import serve, timed
from numpy.typing import NDArray
from scipy import integrate, special
from scipy.stats import qmc

Array = NDArray[np.float64]
REPLICATES = 8  # the default of qmc_quad


def smooth(a: list[float], u: list[float], points: int, seed: int) -> tuple[float, float]:
    """Integrate a Gaussian bump over the unit cube."""
    squares, centre = np.square(a), np.array(u)

    def bump(x: Array) -> Array:
        offset = x.T - centre
        offset *= offset
        return np.exp(-(offset @ squares))

    def run() -> float:
        low, high = np.zeros(len(a)), np.ones(len(a))
        sobol = qmc.Sobol(len(a), rng=seed)
        return integrate.qmc_quad(
            bump, low, high, n_points=points // REPLICATES, qrng=sobol
        ).integral

    return timed(run)


def bridge_matrix(times: Array) -> Array:
    """Row k is what the k-th normal of the bridge adds to the path."""
    count = len(times)
    grid, paths = np.concatenate([[0.0], times]), np.zeros((count + 1, count))
    paths[count, 0] = np.sqrt(times[-1])
    gaps, normal = deque([(0, count)]), 1
    while gaps:
        left, right = gaps.popleft()
        if right - left > 1:
            middle = (left + right) // 2
            share = (grid[middle] - grid[left]) / (grid[right] - grid[left])
            paths[middle] = (1 - share) * paths[left] + share * paths[right]
            paths[middle, normal] = np.sqrt(share * (grid[right] - grid[middle]))
            normal += 1
            gaps.extend([(left, middle), (middle, right)])
    return np.ascontiguousarray(paths[1:].T)


def asian(
    dates: int, rate: float, volatility: float, points: int, seed: int
) -> tuple[float, float]:
    """Price an arithmetic Asian call at the money, with spot 100 and one year to run."""
    times = np.arange(1, dates + 1) / dates
    bridge = volatility * bridge_matrix(times)
    weights = 100 * np.exp((rate - volatility**2 / 2) * times) / dates
    each = points // REPLICATES
    batch = min(each, 512)  # small enough to stay in cache

    def run() -> float:
        rng, total = np.random.default_rng(seed), 0.0
        for _ in range(REPLICATES):
            sobol = qmc.Sobol(dates, rng=rng)
            for _ in range(each // batch):
                uniforms = sobol.random(batch)
                growth = special.ndtri(uniforms, out=uniforms) @ bridge
                total += np.maximum(np.exp(growth, out=growth) @ weights - 100, 0).sum()
        return np.exp(-rate) * total / points

    return timed(run)


serve(smooth, asian)
