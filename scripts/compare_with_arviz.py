"""Open the `export` example's files with the installed ArviZ, and compare its summary with ours."""

import json
import math
import re
import sys
from pathlib import Path
from urllib.parse import unquote

import arviz as az

KEYS = {key: key for key in ("mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail")}
KEYS["r_hat"] = "rhat_rank"


def arviz_name(heading: str, first_index: int) -> str:
    """Return what ArviZ's summary calls the column with this heading."""
    stem, *indices = heading.split(".")
    if not indices:
        return unquote(stem)
    return f"{stem}[{', '.join(str(int(index) - 1 + first_index) for index in indices)}]"


def main(folder: Path) -> None:
    """Fail unless every figure agrees to nine digits."""
    ours = json.loads((folder / "ours.json").read_text())
    if az.__version__.startswith("0."):
        fit = az.from_cmdstan(sorted(str(path) for path in folder.glob("fit_*.csv")))
        first_index = 0
    else:
        fit = az.from_zarr(folder / "fit.zarr")
        # ArviZ 1.x otherwise takes the tails from its default interval.
        az.rcParams["stats.ci_prob"] = 0.95
        first_index = 1
    table = az.summary(fit, round_to="none").rename(index=unquote)

    variables = [heading for heading in ours if not re.match(r"log_lik|.*__$", heading)]
    assert len(table) == len(variables), table.index
    for heading in variables:
        row = table.loc[arviz_name(heading, first_index)]
        for column, key in KEYS.items():
            theirs, expected = float(row[column]), ours[heading][key]
            assert math.isclose(theirs, expected, rel_tol=1e-9), (heading, key, theirs, expected)

    for array, heading in [
        (fit.sample_stats["lp"], "lp__"),
        (fit.sample_stats["diverging"], "divergent__"),
        (fit.log_likelihood["log_lik"][:, :, 1], "log_lik.2"),
    ]:
        assert array.dims == ("chain", "draw"), array.dims
        assert array.values.tolist() == ours[heading]["draws"], heading
    assert math.isfinite(float(az.loo(fit).se))
    print(f"ArviZ {az.__version__} agrees on {len(variables)} variables")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
