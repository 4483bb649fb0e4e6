"""ArviZ's summary of draws that the Rust side saved."""

import arviz as az
import numpy as np
from harness import serve, timed

COLUMNS = ["mean", "sd", "hdi_3%", "hdi_97%", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail"]


def summary(path: str, shape: list[int], numba: bool) -> tuple[float, list[list[float]]]:
    """Summarise doubles that are indexed by chain, draw and parameter."""
    if numba:
        az.Numba.enable_numba()
    else:
        az.Numba.disable_numba()
    data = az.from_dict(posterior={"x": np.fromfile(path).reshape(shape)})
    seconds, table = timed(lambda: az.summary(data, round_to="none"))
    return seconds, table[[*COLUMNS, "r_hat"]].to_numpy().tolist()


if __name__ == "__main__":
    serve(summary)
