//! Compiles and runs the code in the README and the manual.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/extending.md")]
struct Extending;

#[cfg(doctest)]
#[doc = include_str!("../docs/long-runs.md")]
struct LongRuns;

#[cfg(doctest)]
#[doc = include_str!("../docs/migrating.md")]
struct Migrating;

#[cfg(doctest)]
#[doc = include_str!("../docs/reproducibility.md")]
struct Reproducibility;

#[cfg(doctest)]
#[doc = include_str!("../docs/warnings.md")]
struct Warnings;
