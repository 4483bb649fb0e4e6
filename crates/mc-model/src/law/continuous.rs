//! The continuous laws of one number.

use mc_classic::distr::{self, formula};

use super::family::End::{self, Argument, At};
use super::family::Values::{self, Closed, Open};
use super::family::families;
use super::site::Rule::{Finite, Positive};
use super::{Law, tails};
use crate::Operand;

const INFINITY: End = At(f64::INFINITY);
const LINE: (Values, [End; 2]) = (Closed, [At(f64::NEG_INFINITY), INFINITY]);
const POSITIVE: (Values, [End; 2]) = (Open, [At(0.0), INFINITY]);

families! {
    /// The normal law. `std_dev` is the standard deviation, not the variance.
    normal(mean: Finite, std_dev: Positive) on LINE;
    log_density |x| formula::normal(mean, std_dev)(x);
    ln_tail |x, tail| tail.mirror((x - mean) / std_dev).normal_ln_cdf();
    draw |draw| draw.normal(mean, std_dev);

    /// The law of eˣ, where x is normal with mean `mu` and standard deviation `sigma`.
    log_normal(mu: Finite, sigma: Positive) on POSITIVE;
    log_density |x| formula::log_normal(mu, sigma)(x);
    ln_tail |x, tail| tail.mirror((x.ln() - mu) / sigma).normal_ln_cdf();
    draw |draw| draw.real(distr::LogNormal::new(mu, sigma)).filter(|_| sigma >= 0.0);

    /// The Cauchy law.
    cauchy(median: Finite, scale: Positive) on LINE;
    log_density |x| formula::cauchy(median, scale)(x);
    ln_tail |x, tail| tails::student_t(tail, (x - median) / scale, x.model.number(1.0));
    draw |draw| draw.real(distr::Cauchy::new(median, scale));

    /// Student's t with `nu` degrees of freedom, shifted and scaled.
    student_t(nu: Positive, location: Finite, scale: Positive) on LINE;
    log_density |x| formula::student_t(nu, location, scale)(x);
    ln_tail |x, tail| tails::student_t(tail, (x - location) / scale, nu);
    draw |draw| draw.shifted(distr::StudentT::new(nu), location, scale);

    /// The Laplace, or double exponential, law.
    laplace(location: Finite, scale: Positive) on LINE;
    log_density |x| formula::laplace(location, scale)(x);
    ln_tail |x, tail| {
        let z = tail.mirror((x - location) / scale);
        z.less(0.0).select(z - std::f64::consts::LN_2, ((-z).exp() * -0.5).ln_1p())
    };
    draw |draw| draw.real(distr::Laplace::new(location, scale));

    /// The logistic law.
    logistic(location: Finite, scale: Positive) on LINE;
    log_density |x| formula::logistic(location, scale)(x);
    ln_tail |x, tail| tail.mirror((x - location) / scale).logistic().ln();
    draw |draw| draw.real(distr::Logistic::new(location, scale));

    /// The Gumbel law of maxima.
    gumbel(location: Finite, scale: Positive) on LINE;
    log_density |x| formula::gumbel(location, scale)(x);
    ln_tail |x, tail| tail.other().given_upper(-((location - x) / scale).exp());
    draw |draw| draw.real(distr::Gumbel::new(location, scale));

    /// The uniform law, with density 1/(`high` − `low`).
    uniform(low: Finite, high: Finite) on (Closed, [Argument(0), Argument(1)]);
    log_density |x| formula::uniform(low, high)(x);
    ln_tail |x, tail| (tail.pick(x - low, high - x) / (high - low)).ln();
    draw |draw| draw.real(distr::Uniform::new(low, high));

    /// The exponential law with mean 1/`rate`.
    exponential(rate: Positive) on (Closed, [At(0.0), INFINITY]);
    log_density |x| formula::exponential(rate)(x);
    ln_tail |x, tail| tail.given_upper(-rate * x);
    draw |draw| draw.real(distr::Exp::new(rate));

    /// The gamma law with mean `shape`/`rate`, as in Stan and PyMC.
    gamma_rate(shape: Positive, rate: Positive) on POSITIVE;
    log_density |x| formula::gamma(shape, 1.0 / rate)(x);
    ln_tail |x, tail| tails::gamma(tail, x * rate, shape);
    draw |draw| draw.real(distr::Gamma::new(shape, 1.0 / rate));

    /// The gamma law with mean `shape` × `scale`, as in `mc-classic` and NumPy.
    gamma_scale(shape: Positive, scale: Positive) on POSITIVE;
    log_density |x| formula::gamma(shape, scale)(x);
    ln_tail |x, tail| tails::gamma(tail, x / scale, shape);
    draw |draw| draw.real(distr::Gamma::new(shape, scale));

    /// The law of `scale` over a gamma variate of unit scale.
    inverse_gamma(shape: Positive, scale: Positive) on POSITIVE;
    log_density |x| formula::inverse_gamma(shape, scale)(x);
    ln_tail |x, tail| tails::gamma(tail.other(), scale / x, shape);
    draw |draw| draw.reciprocal(distr::Gamma::new(shape, 1.0 / scale));

    /// The beta law with mean `alpha`/(`alpha` + `beta`).
    beta(alpha: Positive, beta: Positive) on (Open, [At(0.0), At(1.0)]);
    log_density |x| formula::beta(alpha, beta)(x);
    ln_tail |x, tail| tails::beta(tail, x, alpha, beta);
    draw |draw| draw.real(distr::Beta::new(alpha, beta));

    /// The Weibull law, with survival function exp(−(x/`scale`)^`shape`). The scale comes first,
    /// as in `mc-classic` but not in Stan.
    weibull(scale: Positive, shape: Positive) on POSITIVE;
    log_density |x| formula::weibull(scale, shape)(x);
    ln_tail |x, tail| tail.given_upper(-(shape * (x.ln() - scale.ln())).exp());
    draw |draw| draw.real(distr::Weibull::new(scale, shape));

    /// The Pareto law, with survival function (`scale`/x)^`shape`.
    pareto(scale: Positive, shape: Positive) on (Closed, [Argument(0), INFINITY]);
    log_density |x| formula::pareto(scale, shape)(x);
    ln_tail |x, tail| tail.given_upper(shape * (scale.ln() - x.ln()));
    draw |draw| draw.real(distr::Pareto::new(scale, shape));
}

/// The positive half of a normal law with mean 0.
pub fn half_normal<'m>(std_dev: impl Into<Operand<'m>>) -> Law<'m> {
    normal(0.0, std_dev).above(0.0)
}

/// The positive half of a Cauchy law with median 0.
pub fn half_cauchy<'m>(scale: impl Into<Operand<'m>>) -> Law<'m> {
    cauchy(0.0, scale).above(0.0)
}

/// The positive half of a scaled Student's t.
pub fn half_student_t<'m>(nu: impl Into<Operand<'m>>, scale: impl Into<Operand<'m>>) -> Law<'m> {
    student_t(nu, 0.0, scale).above(0.0)
}
