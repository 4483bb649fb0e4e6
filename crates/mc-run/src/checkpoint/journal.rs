//! Single evaluations that a checkpoint keeps beside the method's state.

use std::collections::BTreeMap;

use mc_rng::{Rng, SimdRng};
use serde::{Deserialize, Serialize};

use crate::{CheckpointFault, Error, Runner, lock};

/// The most values that the journal holds, which keeps a save quick.
const MOST_VALUES: usize = 1 << 20;

/// One evaluation of a user's function, stored to tell later whether the function has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The point, or whatever else repeats the evaluation.
    pub input: Vec<f64>,
    /// The values there.
    pub output: Vec<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// By the name of the function.
    probes: BTreeMap<String, Vec<Probe>>,
    /// Slow evaluations since the state was saved, by a hash of their function and input.
    values: BTreeMap<[u64; 2], Vec<f64>>,
    #[serde(skip)]
    held: usize,
    /// Whether `values` came from the file, so that looking in it may pay.
    #[serde(skip)]
    is_resumed: bool,
    #[serde(skip)]
    pub is_unsaved: bool,
}

impl Journal {
    pub fn resumed(self) -> Self {
        Self {
            is_resumed: !self.values.is_empty(),
            held: self.values.values().map(Vec::len).sum(),
            ..self
        }
    }

    pub fn forget_values(&mut self) {
        self.values.clear();
        (self.held, self.is_resumed) = (0, false);
    }
}

fn key(function: &str, input: &[f64]) -> [u64; 2] {
    let words: Vec<u64> = input.iter().map(|x| x.to_bits()).collect();
    let mut hash = SimdRng::stream(crc32fast::hash(function.as_bytes()).into(), &words);
    [hash.next_u64(), hash.next_u64()]
}

/// A state is saved only between pieces of work, which can be hours apart if the function is
/// slow. These calls, open to any task, keep the single evaluations in between.
impl Runner<'_> {
    fn with_journal<T>(&self, work: impl FnOnce(&mut Journal) -> T) -> Option<T> {
        self.monitor
            .store
            .as_ref()
            .map(|store| work(&mut lock(&store.journal)))
    }

    /// Whether the run has a checkpoint, so that evaluations are worth keeping.
    #[inline]
    pub fn keeps_journal(&self) -> bool {
        self.monitor.store.is_some()
    }

    /// Keeps the `output` of the slow `function` at `input` until the state is next saved.
    pub fn remember(&self, function: &str, input: &[f64], output: Vec<f64>) {
        let key = key(function, input);
        self.with_journal(|journal| {
            if journal.held < MOST_VALUES {
                journal.held += output.len();
                journal.values.insert(key, output);
                journal.is_unsaved = true;
            }
        });
    }

    /// Whether [`recall`](Self::recall) may find anything.
    pub fn is_recalling(&self) -> bool {
        self.with_journal(|journal| journal.is_resumed)
            .unwrap_or(false)
    }

    /// The output that the saved run remembered for `function` at `input`.
    pub fn recall(&self, function: &str, input: &[f64]) -> Option<Vec<f64>> {
        let key = key(function, input);
        self.with_journal(|journal| journal.values.get(&key).cloned())?
    }

    /// Adds to the probes of `function` until there are `most`. Returns whether there are.
    pub fn add_probes(
        &self,
        function: &str,
        most: usize,
        probes: impl Iterator<Item = Probe>,
    ) -> bool {
        let add = |journal: &mut Journal| {
            let kept = journal.probes.entry(function.into()).or_default();
            kept.extend(probes.take(most.saturating_sub(kept.len())));
            kept.len() >= most
        };
        self.with_journal(add).unwrap_or(true)
    }

    /// Gives the input of each stored probe of `function` to `evaluate`, which returns the
    /// outputs or the text of a failure.
    ///
    /// # Errors
    ///
    /// If an output differs by more than rounding. Nothing more is saved.
    pub fn check_probes(
        &self,
        function: &str,
        mut evaluate: impl FnMut(&[f64]) -> Result<Vec<f64>, String>,
    ) -> Result<(), Error> {
        // Another machine's maths library may round differently.
        let agree = |(a, b): (&f64, &f64)| {
            a.total_cmp(b).is_eq() || (a / b - 1.0).abs() < 1e-12 || (a.is_nan() && b.is_nan())
        };
        let probes = self
            .with_journal(|journal| journal.probes.get(function).cloned())
            .flatten();
        for Probe { input, output } in probes.unwrap_or_default() {
            let (saved, now) = match evaluate(&input) {
                Ok(now) if now.len() != output.len() => {
                    (format!("{} values", output.len()), format!("{}", now.len()))
                }
                Ok(now) => match output.iter().zip(&now).find(|&pair| !agree(pair)) {
                    Some((saved, now)) => (format!("{saved:?}"), format!("{now:?}")),
                    None => continue,
                },
                Err(failure) => ("a value".into(), format!("the failure: {failure}")),
            };
            return Err(self.refuse_checkpoint(CheckpointFault::ChangedFunction {
                function: function.into(),
                saved,
                now,
            }));
        }
        Ok(())
    }
}
