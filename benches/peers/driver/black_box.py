"""emcee on the targets of the black-box case."""

import arviz
import emcee
import numpy as np
from harness import serve, timed
from numpy.typing import NDArray

Array = NDArray[np.float64]


def correlated(x: Array) -> Array:
    """Return the log density of an autoregression at each row."""
    z = x * np.arange(1, x.shape[1] + 1) / 10
    innovations = (z[:, 1:] - 0.95 * z[:, :-1]) ** 2 / (1 - 0.95**2)
    return np.asarray(-0.5 * (z[:, 0] ** 2 + innovations.sum(axis=1)))


def curved(x: Array) -> Array:
    """Return the log density of a banana at each row."""
    bent = x[:, 1] + 0.03 * (x[:, 0] ** 2 - 100)
    return np.asarray(-0.5 * (x[:, 0] ** 2 / 100 + bent**2 + (x[:, 2:] ** 2).sum(axis=1)))


def ensemble(
    target: str, dimension: int, move: str, steps: int, seed: int
) -> tuple[float, list[float]]:
    """Return the first coordinate's mean and spread, the least ESS, and the calls after burn-in."""
    walkers = max(32, 4 * dimension)
    sampler = emcee.EnsembleSampler(
        walkers,
        dimension,
        {"correlated": correlated, "curved": curved}[target],
        moves={"stretch": emcee.moves.StretchMove, "evolution": emcee.moves.DEMove}[move](),
        vectorize=True,
    )
    random = np.random.RandomState(seed)
    start = emcee.State(
        random.uniform(-2, 2, (walkers, dimension)), random_state=random.get_state()
    )
    # Draws this close are still strongly correlated, so thinning loses no ESS.
    thin = steps // 1000
    seconds, _ = timed(lambda: sampler.run_mcmc(start, 1250, thin_by=thin))
    draws = sampler.get_chain(discard=250).transpose(2, 1, 0)
    ess = min(arviz.ess(chains, method=kind) for chains in draws for kind in ("bulk", "tail"))
    return seconds, [draws[0].mean(), draws[0].std(), ess, walkers * 1000 * thin]


if __name__ == "__main__":
    serve(ensemble)
