"""QuantEcon and SciPy on the chains that the Rust side saves as Matrix Market files."""

from functools import cache
from typing import Any

import harness
import numpy as np
import quantecon
from scipy import io, sparse
from scipy.sparse import linalg


@cache
def matrix(path: str) -> Any:
    """Read a transition matrix once."""
    read = io.mmread(path)
    return sparse.csr_array(read) if sparse.issparse(read) else np.ascontiguousarray(read)


def stationary_dense(path: str) -> tuple[float, Any]:
    """Solve in place on a copy that is made before the clock starts."""
    p = matrix(path).copy()
    return harness.timed(lambda: quantecon.gth_solve(p, overwrite=True))


def stationary_sparse(path: str, pinned: int, ordering: str) -> tuple[float, Any]:
    """Fix the mass of one likely state, which keeps the system sparse and in range."""
    p = matrix(path)
    size = p.shape[0]
    leak = sparse.coo_array(([1.0], ([pinned], [pinned])), shape=p.shape)
    system = sparse.csc_array((sparse.eye_array(size) - p + leak).T)
    source = np.zeros(size)
    source[pinned] = 1.0
    seconds, mass = harness.timed(lambda: linalg.spsolve(system, source, permc_spec=ordering))
    return seconds, mass / mass.sum()


@cache
def chain(path: str) -> Any:
    """Keep the chain, so that its cumulative rows are built once."""
    return quantecon.MarkovChain(matrix(path))


def simulate(path: str, steps: int, seed: int) -> tuple[float, Any]:
    """Return the mean state of one path."""
    walker, rng = chain(path), np.random.default_rng(seed)
    seconds, states = harness.timed(
        lambda: walker.simulate_indices(steps + 1, init=0, random_state=rng)
    )
    return seconds, states.mean()


if __name__ == "__main__":
    harness.serve(stationary_dense, stationary_sparse, simulate)
