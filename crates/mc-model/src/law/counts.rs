//! The laws of one count.
//!
//! The link forms reuse the plain formulas: the graph turns ln eˣ into x, and the logarithm of a
//! logistic into a softplus, so nothing is rounded to 0 or 1 on the way.

use mc_classic::distr::{self, formula};
use mc_rng::RngExt;
use mc_simd::exp;

use super::draw::Draw;
use super::family::End::{self, Argument, At};
use super::family::Values::{self, Whole};
use super::family::families;
use super::site::Rule::{Count, Finite, NotNegative, Positive, Probability};
use super::{Law, tails};
use crate::{Operand, Var};

const BINARY: (Values, [End; 2]) = (Whole, [At(0.0), At(1.0)]);
const TRIALS: (Values, [End; 2]) = (Whole, [At(0.0), Argument(0)]);
const COUNTS: (Values, [End; 2]) = (Whole, [At(0.0), At(f64::INFINITY)]);

families! {
    /// 1 with probability `p`, and otherwise 0.
    bernoulli(p: Probability) on BINARY;
    log_density |k| formula::bernoulli(p)(k);
    ln_tail |_k, tail| tail.pick(1.0 - p, p).ln();
    draw |draw| draw_bernoulli(draw, p);

    /// [`bernoulli`] with p = 1/(1 + exp(−`log_odds`)), accurate for any odds.
    bernoulli_logit(log_odds: Finite) on BINARY;
    log_density |k| {
        // With the sign in the data, one softplus serves both outcomes.
        let against = log_odds * k.equal(0.0).select(1.0, -1.0);
        (k.equal(0.0) | k.equal(1.0)).select(-against.softplus(), f64::NEG_INFINITY)
    };
    ln_tail |_k, tail| tail.other().mirror(log_odds).logistic().ln();
    draw |draw| draw_bernoulli(draw, probability(log_odds));

    /// The number of successes in `n` trials.
    binomial(n: Count, p: Probability) on TRIALS;
    log_density |k| formula::binomial(n, p)(k);
    ln_tail |k, tail| tails::beta(tail.other(), p, k + 1.0, n - k);
    draw |draw| draw.count(distr::Binomial::new(n as u64, p));

    /// [`binomial`] with p = 1/(1 + exp(−`log_odds`)), accurate for any odds.
    binomial_logit(n: Count, log_odds: Finite) on TRIALS;
    log_density |k| formula::binomial(n, log_odds.logistic())(k);
    ln_tail |k, tail| tails::beta(tail.other(), log_odds.logistic(), k + 1.0, n - k);
    draw |draw| draw.count(distr::Binomial::new(n as u64, probability(log_odds)));

    /// The Poisson law.
    poisson(mean: NotNegative) on COUNTS;
    log_density |k| formula::poisson(mean)(k);
    ln_tail |k, tail| tails::gamma(tail.other(), mean, k + 1.0);
    draw |draw| draw_poisson(draw, mean);

    /// [`poisson`] with mean exp(`ln_mean`), accurate even where that underflows.
    poisson_log(ln_mean: Finite) on COUNTS;
    log_density |k| formula::poisson(ln_mean.exp())(k);
    ln_tail |k, tail| tails::gamma(tail.other(), ln_mean.exp(), k + 1.0);
    draw |draw| draw_poisson(draw, exp(ln_mean));

    /// Counts with variance `mean` + `mean`²/`shape`, as Stan's `neg_binomial_2`.
    negative_binomial(mean: Positive, shape: Positive) on COUNTS;
    log_density |k| formula::negative_binomial(shape, success(mean.ln(), shape))(k);
    ln_tail |k, tail| tails::beta(tail, success(mean.ln(), shape), shape, k + 1.0);
    draw |draw| draw.count(distr::NegativeBinomial::new(shape, shape / (shape + mean)));

    /// [`negative_binomial`] with mean exp(`ln_mean`).
    negative_binomial_log(ln_mean: Finite, shape: Positive) on COUNTS;
    log_density |k| formula::negative_binomial(shape, success(ln_mean, shape))(k);
    ln_tail |k, tail| tails::beta(tail, success(ln_mean, shape), shape, k + 1.0);
    draw |draw| draw.count(distr::NegativeBinomial::new(shape, shape / (shape + exp(ln_mean))));
}

fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + exp(-log_odds))
}

/// shape/(shape + mean).
fn success<'m>(ln_mean: Var<'m>, shape: Var<'m>) -> Var<'m> {
    (shape.ln() - ln_mean).logistic()
}

#[inline]
fn draw_bernoulli(draw: Draw<'_>, p: f64) -> Option<f64> {
    match draw.bounds {
        [..=0.0, (1.0..)] if (0.0..=1.0).contains(&p) => {
            Some(f64::from(draw.rng.random::<f64>() < p))
        }
        _ => draw.count(distr::Binomial::new(1, p)),
    }
}

/// A mean of 0 is allowed here.
fn draw_poisson(draw: Draw<'_>, mean: f64) -> Option<f64> {
    draw.count(distr::Poisson::new(if mean == 0.0 {
        f64::MIN_POSITIVE
    } else {
        mean
    }))
}
