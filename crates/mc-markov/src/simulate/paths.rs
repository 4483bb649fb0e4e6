//! Paths in discrete time.
//!
//! A step must wait for the table entry that the step before it chose, so eight paths side by
//! side cost little more than one. A single long path gets the same gain by guessing. Its
//! stretches all start from a guess, and each is then walked again from its true start until it
//! meets the guessed walk, which on the same random words is usually at once. The result is the
//! path that plain stepping gives, whatever the guesses were.

use mc_rng::{Rng, fill_words};
use mc_run::Runner;
use ndarray::Array2;

use super::{Simulation, Start, Stepper};
use crate::{Chain, Result, check};

const LANES: usize = 8;
/// Steps in a stretch. A power of two would put all the lanes in one set of the cache.
const STRETCH: usize = 520;
/// Steps of one path that draw from one stream.
const BLOCK: usize = LANES * STRETCH;

/// # Simulation
///
/// Each step takes constant time, from alias tables that take as much memory as the entries. They
/// are built once enough steps have been taken to repay that. Probabilities are honoured to about 1e-18.
impl Chain {
    /// One path: the start, then the state after each of `steps` steps.
    ///
    /// ```
    /// let weather = mc_markov::Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    /// let path = weather.simulate(0, 100_000).seed(1).run()?;
    /// let rainy = path.iter().filter(|&&state| state == 0).count();
    /// assert!(rainy.abs_diff(25_000) < 850);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// Running it fails if the start is not a state or a law, or the path would pass the memory
    /// limit. [`walk`](Self::walk) has no such limit.
    pub fn simulate<'a>(
        &'a self,
        start: impl Into<Start<'a>>,
        steps: usize,
    ) -> Simulation<'a, Vec<usize>> {
        let start = start.into();
        self.simulation(steps as f64, move |runner| {
            self.fill_paths(runner, start, steps, 1)
        })
    }

    /// Independent paths, one in each row, as from [`simulate`](Self::simulate).
    pub fn simulate_many<'a>(
        &'a self,
        start: impl Into<Start<'a>>,
        steps: usize,
        paths: usize,
    ) -> Simulation<'a, Array2<usize>> {
        let start = start.into();
        self.simulation((steps as f64 + 1.0) * paths as f64, move |runner| {
            let states = self.fill_paths(runner, start, steps, paths)?;
            Ok(Array2::from_shape_vec((paths, steps + 1), states).unwrap_or_default())
        })
    }

    /// An endless path that stores nothing: the start, then each later state.
    ///
    /// ```
    /// use mc_markov::{Chain, SeedableRng, SimdRng};
    ///
    /// let flip = Chain::from_rows(&[[0.0, 1.0], [1.0, 0.0]])?;
    /// let mut rng = SimdRng::seed_from_u64(1);
    /// assert!(flip.walk(0, &mut rng)?.take(3).eq([0, 1, 0]));
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `start` is past the last state.
    pub fn walk(&self, start: usize, mut rng: impl Rng) -> Result<impl Iterator<Item = usize>> {
        check::state(start, self.states())?;
        let mut stepper = self.stepper(0.0);
        Ok(std::iter::successors(Some(start), move |&state| {
            if stepper.tables.is_none() {
                stepper = self.stepper(0.0);
            }
            Some(stepper.next(state, rng.next_u64()))
        }))
    }

    fn fill_paths(
        &self,
        runner: &mut Runner<'_>,
        start: Start<'_>,
        steps: usize,
        paths: usize,
    ) -> Result<Vec<usize>> {
        let start = start.sampler(self.states())?;
        self.resources
            .check_table("storing the paths", paths.max(1), steps.saturating_add(1))?;
        let (stepper, length) = (self.stepper(steps as f64 * paths as f64), steps + 1);
        let mut states = vec![0; paths * length];
        let (grouped, single) = states.split_at_mut(paths / LANES * LANES * length);
        let group = LANES * length;
        let tasks = grouped.chunks_mut(group * (BLOCK / group).max(1)).zip(0..);
        runner.for_each(tasks, |runner, (task, number)| {
            let mut rng = runner.rng(&[0, number]);
            let mut words = vec![0; LANES * steps.min(STRETCH)];
            for paths in task.chunks_mut(group) {
                let mut now = std::array::from_fn(|_| start(&mut rng));
                (0..LANES).for_each(|lane| paths[lane * length] = now[lane]);
                for done in (0..steps).step_by(STRETCH) {
                    let words = &mut words[..LANES * STRETCH.min(steps - done)];
                    fill_words(&mut rng, words);
                    now = stepper.side_by_side(now, words, &mut paths[1 + done..], length);
                }
            }
        });
        runner.for_each(
            single.chunks_mut(length).zip(0..),
            |runner, (path, number)| {
                path[0] = start(&mut runner.rng(&[1, number]));
                stepper.long_path(runner, number, path);
            },
        );
        Ok(states)
    }
}

impl Stepper<'_> {
    /// Walks each lane through its eighth of `words`, writing at intervals of `stride`.
    fn side_by_side(
        &self,
        mut now: [usize; LANES],
        words: &[u64],
        out: &mut [usize],
        stride: usize,
    ) -> [usize; LANES] {
        let steps = words.len() / LANES;
        let mut outs = out.chunks_mut(stride);
        let mut outs: [_; LANES] =
            std::array::from_fn(|_| &mut outs.next().unwrap_or_default()[..steps]);
        let words: [_; LANES] = std::array::from_fn(|lane| &words[lane * steps..][..steps]);
        let mut walk = std::convert::identity(
            #[inline(always)]
            |stepper: Self| {
                for step in 0..steps {
                    for lane in 0..LANES {
                        now[lane] = stepper.next(now[lane], words[lane][step]);
                        outs[lane][step] = now[lane];
                    }
                }
            },
        );
        // Each kind of storage gets a loop of its own.
        match (self.tables, self.pattern) {
            (Some(_), None) => walk(*self),
            (Some(_), Some(_)) => walk(*self),
            (None, _) => walk(*self),
        }
        now
    }

    fn plain(&self, mut state: usize, words: &[u64], out: &mut [usize]) {
        for (out, &word) in out.iter_mut().zip(words) {
            state = self.next(state, word);
            *out = state;
        }
    }

    /// Walks from `state` until it meets the walk in `out`, and returns the steps rewritten.
    fn mend(&self, mut state: usize, words: &[u64], out: &mut [usize]) -> usize {
        let differs = |(out, &word): (&mut usize, &u64)| {
            state = self.next(state, word);
            std::mem::replace(out, state) != state
        };
        out.iter_mut()
            .zip(words)
            .map(differs)
            .take_while(|&differs| differs)
            .count()
    }

    /// Walks a block from `state` by guessing, and returns whether the guesses paid.
    fn guessing(&self, state: usize, words: &[u64], out: &mut [usize]) -> bool {
        if out.len() < BLOCK {
            self.plain(state, words, out);
            return false;
        }
        self.side_by_side([state; LANES], words, out, STRETCH);
        let mend = |at: usize| self.mend(out[at - 1], &words[at..at + STRETCH], &mut out[at..]);
        (STRETCH..BLOCK).step_by(STRETCH).map(mend).sum::<usize>() < BLOCK / 2
    }

    /// Fills `path` from its first state on.
    fn long_path(&self, runner: &mut Runner<'_>, number: u64, path: &mut [usize]) {
        /// Blocks in a thread's task, and between trials of guessing.
        const RUN: usize = 16;
        let draw = |runner: &mut Runner<'_>, block: usize, words: &mut [u64]| {
            fill_words(&mut runner.rng(&[2, number, block as u64]), words);
        };
        // Returns whether guessing paid throughout.
        let walk_run =
            |runner: &mut Runner<'_>, run: usize, mut state: usize, out: &mut [usize]| {
                let (mut words, mut pays) = (vec![0; out.len().min(BLOCK)], true);
                for (block, out) in out.chunks_mut(BLOCK).enumerate() {
                    let words = &mut words[..out.len()];
                    draw(runner, run * RUN + block, words);
                    if pays {
                        pays = self.guessing(state, words, out);
                    } else {
                        self.plain(state, words, out);
                    }
                    state = out[out.len() - 1];
                }
                pays
            };
        let mut state = path[0];
        let mut runs: Vec<_> = path[1..].chunks_mut(RUN * BLOCK).enumerate().collect();
        let mut done = 0;
        while let Some((run, out)) = runs.get_mut(done) {
            let pays = walk_run(runner, *run, state, out);
            (state, done) = (out[out.len() - 1], done + 1);
            if pays && runner.threads() > 1 {
                break;
            }
        }
        // The remaining runs all start from one guess, on threads, and are then mended in turn.
        runner.for_each(&mut runs[done..], |runner, (run, out)| {
            _ = walk_run(runner, *run, state, out)
        });
        let mut words = Vec::new();
        for (run, out) in &mut runs[done..] {
            for (block, out) in out.chunks_mut(BLOCK).enumerate() {
                words.resize(out.len(), 0);
                draw(runner, *run * RUN + block, &mut words);
                if self.mend(state, &words, out) < out.len() {
                    break;
                }
                state = out[out.len() - 1];
            }
            state = out[out.len() - 1];
        }
    }
}
