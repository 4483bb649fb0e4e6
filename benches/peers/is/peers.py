"""ArviZ, vegas and OpenTURNS on the importance-sampling cases."""

from collections.abc import Callable
from typing import Any

import harness
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
kept: dict[str, Array] = {}


def keep_log_weights(sets: list[list[float]]) -> tuple[float, None]:
    """Hold the log weights that `smooth` works on."""
    kept["log_weights"] = np.array(sets)
    return 0.0, None


def smooth() -> tuple[float, list[Array]]:
    """Return each set's k-hat and its largest smoothed log weight."""
    import arviz

    seconds, (smoothed, shapes) = harness.timed(lambda: arviz.psislw(kept["log_weights"]))
    return seconds, [shapes, smoothed.max(axis=1)]


def distances(x: Array, centre: float) -> Array:
    """Return the squared distance of each row from the point with all coordinates at `centre`."""
    gaps = x - centre
    return np.asarray(np.einsum("ij,ij->i", gaps, gaps))


INTEGRANDS: dict[str, Callable[[Array], Array]] = {
    "peak": lambda x: np.exp(-100 * distances(x, 0.5)),
    "two_peaks": lambda x: np.exp(-100 * distances(x, 1 / 3)) + np.exp(-100 * distances(x, 2 / 3)),
    "ball": lambda x: (distances(x, 0.5) < 0.16).astype(np.float64),
}
# The share of the evaluations that trains the integrator, and its damping: the best of a few
# tried. With less training it sometimes loses one of the two peaks.
TRAINING = {"peak": (0.2, 0.8), "two_peaks": (0.5, 0.5), "ball": (0.2, 0.5)}


def integrate(name: str, evaluations: int, seed: int) -> tuple[float, float]:
    """Train for ten iterations, discard them, and integrate with five more."""
    import vegas

    function = vegas.lbatchintegrand(INTEGRANDS[name])
    share, alpha = TRAINING[name]

    def work() -> float:
        integrator = vegas.Integrator(
            8 * [[0, 1]],
            alpha=alpha,
            min_neval_batch=10_000,
            ran_array_generator=np.random.default_rng(seed).random,
        )
        integrator(function, nitn=10, neval=share * evaluations / 10)
        return float(integrator(function, nitn=5, neval=(1 - share) * evaluations / 5).mean)

    return harness.timed(work)


LIMIT_STATES = {
    "normal_sum": (100, "60 - " + " - ".join(f"x{i}" for i in range(100))),
    "four_branch": (
        2,
        "min(5 + 0.1 * (x0 - x1)^2 - abs(x0 + x1) / sqrt(2), 5.25 - abs(x0 - x1) / sqrt(2))",
    ),
    "paraboloid": (10, "4 - x0 + 0.25 * (" + " + ".join(f"x{i}^2" for i in range(1, 10)) + ")"),
}


def failure_probability(name: str, method: str, size: int) -> tuple[float, int]:
    """Return one estimate from levels of `size` points, and the evaluations that it took."""
    import openturns as ot

    dimension, formula = LIMIT_STATES[name]
    function = ot.SymbolicFunction([f"x{i}" for i in range(dimension)], [formula])
    inputs = ot.Normal(dimension)
    output = ot.CompositeRandomVector(function, ot.RandomVector(inputs))
    event = ot.ThresholdEvent(output, ot.LessOrEqual(), 0.0)
    algorithm: Any
    if method == "subset":
        algorithm = ot.SubsetSampling(event)
    else:
        algorithm = ot.StandardSpaceCrossEntropyImportanceSampling(event)
    algorithm.setBlockSize(100)
    algorithm.setMaximumOuterSampling(max(size // 100, 1))
    algorithm.run()
    return algorithm.getResult().getProbabilityEstimate(), function.getEvaluationCallsNumber()


def rare_event(
    name: str, method: str, evaluations: int, runs: int
) -> tuple[float, list[tuple[float, int]]]:
    """Return `runs` estimates and their costs, with levels sized by a trial to the evaluations."""
    import openturns as ot

    ot.Log.Show(ot.Log.NONE)
    ot.TBB.Disable()
    ot.RandomGenerator.SetSeed(1)
    trial = evaluations // 10
    size = trial * evaluations // failure_probability(name, method, trial)[1]
    return 0.0, [failure_probability(name, method, size) for _ in range(runs)]


if __name__ == "__main__":
    harness.serve(keep_log_weights, smooth, integrate, rare_event)
