//! Every method on a small problem of its own, for the tests of what they all share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use mc_is::prelude::*;
use mc_is::{Cancel, Checkpoint, Error, Failures, Progress};

use crate::support::*;

pub const METHODS: [&str; 8] = [
    "integral",
    "expectation",
    "sample",
    "descent",
    "adaptive",
    "vegas",
    "cross-entropy",
    "subset",
];

/// The options of a run. What `extra` gives at a point is added to the user's function.
#[derive(Clone)]
pub struct Run<'a> {
    pub method: &'a str,
    pub extra: &'a (dyn Fn(&[f64]) -> f64 + Sync),
    pub evaluations: u64,
    pub seed: u64,
    pub threads: usize,
    pub keep_going: bool,
    pub own_rng: bool,
    pub cancel: Option<Cancel>,
    pub time_limit: Option<Duration>,
    pub checkpoint: Option<Checkpoint>,
    pub seen: Option<Arc<Mutex<Vec<Progress>>>>,
    #[cfg(feature = "mpi")]
    pub cluster: Option<mc_is::Cluster>,
}

macro_rules! run {
    ($run:expr, $builder:expr) => {{
        let mut builder = $builder
            .evaluations($run.evaluations)
            .seed($run.seed)
            .threads($run.threads);
        if $run.keep_going {
            builder = builder.keep_going();
        }
        if let Some(cancel) = &$run.cancel {
            builder = builder.cancel_with(cancel);
        }
        if let Some(limit) = $run.time_limit {
            builder = builder.time_limit(limit);
        }
        if let Some(checkpoint) = $run.checkpoint.clone() {
            builder = builder.checkpoint(checkpoint);
        }
        if let Some(seen) = $run.seen.clone() {
            builder = builder.observe(move |progress| seen.lock().unwrap().push(*progress));
        }
        #[cfg(feature = "mpi")]
        if let Some(cluster) = &$run.cluster {
            builder = builder.cluster(cluster);
        }
        if $run.own_rng {
            builder.run_with(&mut Lcg::mmix(7))
        } else {
            builder.run()
        }?
    }};
}

impl<'a> Run<'a> {
    pub fn new(method: &'a str) -> Self {
        Self {
            method,
            extra: &|_| 0.0,
            evaluations: 20_001,
            seed: 1,
            threads: 1,
            keep_going: false,
            own_rng: false,
            cancel: None,
            time_limit: None,
            checkpoint: None,
            seen: None,
            #[cfg(feature = "mpi")]
            cluster: None,
        }
    }

    pub fn exact(&self) -> f64 {
        match self.method {
            "integral" | "sample" | "adaptive" => std::f64::consts::PI,
            "expectation" | "vegas" | "descent" => 0.5,
            _ => mc_is::special::normal_survival(3.0),
        }
    }

    pub fn estimate(&self) -> Estimate {
        self.run()
            .unwrap_or_else(|error| panic!("{}: {error}", self.method))
            .0
    }

    /// The functions keep to arithmetic that gives the same bits everywhere.
    pub fn run(&self) -> Result<(Estimate, Failures), Error> {
        let (extra, wide) = (self.extra, normal(0.2, 1.0, 2));
        let squares = crate::problems::squares;
        let log_density = |x: &[f64]| extra(x) - squares(x);
        let of_sample =
            |sample: WeightedSample| (sample.weights().normaliser(), sample.failures().clone());
        let event =
            |method| rare_event(normal(0.0, 1.0, 2), move |x| 3.0 - x[0] + extra(x)).method(method);
        Ok(match self.method {
            "integral" => {
                let found = run!(
                    self,
                    importance_integral(wide, |x| f64::from(squares(x) < 1.0) + extra(x))
                );
                (found.estimate, found.failures)
            }
            "expectation" => {
                let found = run!(
                    self,
                    importance_expectation(wide, log_density, |x| x[0] * x[0])
                );
                (found.self_normalised, found.failures)
            }
            "sample" => of_sample(run!(self, importance_sample(wide, log_density))),
            "adaptive" => of_sample(run!(self, adaptive_sample(2, log_density)).sample),
            "descent" => {
                let family = |theta: &[f64]| Ok(normal(theta[0], 1.0, 1).and(StandardNormal, 1));
                let function = |x: &[f64]| f64::from(x[0] > 0.0) + extra(x);
                let found = run!(
                    self,
                    descend(family, &[0.0], standard_log_density, function).steps(8)
                );
                (found.estimate, found.failures)
            }
            "vegas" => {
                let found = run!(
                    self,
                    vegas(&[(0.0, 1.0); 2], |x| 2.0 * x[0] * x[1] + extra(x))
                );
                (found.estimate, found.failures)
            }
            method => {
                let method = if method == "subset" {
                    RareMethod::Subset
                } else {
                    RareMethod::CrossEntropy
                };
                let found = run!(self, event(method));
                (found.estimate, found.failures)
            }
        })
    }
}
