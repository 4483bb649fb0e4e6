//! The twelve posteriors in `mc-model`.

use mc_model::prelude::*;

use crate::{Data, Error, NAMES};

type Outcome = Result<(), Error>;

pub(crate) fn write(name: &str, m: &Model, data: &Data) -> Outcome {
    let models: [fn(&Model, &Data) -> Outcome; NAMES.len()] = [
        eight_schools,
        kid_iq,
        earnings,
        correlated_regression,
        election,
        autoregression,
        garch,
        hidden_markov,
        normal_mixture,
        gaussian_process,
        radon,
        wells,
    ];
    let index = NAMES.iter().position(|&known| known == name);
    models[index.ok_or_else(|| Error::UnknownPosterior { name: name.into() })?](m, data)
}

/// Makes a variable of each named column, whose length is the field `length`.
fn columns<'m, const N: usize>(
    m: &'m Model,
    data: &Data,
    length: &str,
    keys: [&str; N],
) -> Result<[Var<'m>; N], Error> {
    let columns = keys
        .iter()
        .map(|key| Ok(m.data(&format!("column {key}"), data.vector(key, length)?)));
    let columns: Vec<Var<'m>> = columns.collect::<Result<_, Error>>()?;
    Ok(std::array::from_fn(|index| columns[index]))
}

fn eight_schools(m: &Model, data: &Data) -> Outcome {
    let [y, errors] = columns(m, data, "J", ["y", "sigma"])?;
    let z = m.sample_vector("z", y.len(), normal(0.0, 1.0));
    let mu = m.sample("mu", normal(0.0, 5.0));
    let tau = m.sample("tau", half_cauchy(5.0));
    let theta = m.report("theta", mu + tau * z);
    m.observe("y", y, normal(theta, errors));
    Ok(())
}

fn kid_iq(m: &Model, data: &Data) -> Outcome {
    let [score, iq] = columns(m, data, "N", ["kid_score", "mom_iq"])?;
    let beta = m.sample_vector("beta", 2, flat());
    let sigma = m.sample("sigma", half_cauchy(2.5));
    m.observe(
        "kid_score",
        score,
        normal(beta.at(0) + beta.at(1) * iq, sigma),
    );
    Ok(())
}

fn earnings(m: &Model, data: &Data) -> Outcome {
    let [earn, height] = columns(m, data, "N", ["earn", "height"])?;
    let beta = m.sample_vector("beta", 2, flat());
    let sigma = m.sample("sigma", flat().above(0.0));
    m.observe(
        "log_earn",
        earn.ln(),
        normal(beta.at(0) + beta.at(1) * height, sigma),
    );
    Ok(())
}

fn correlated_regression(m: &Model, data: &Data) -> Outcome {
    let x = m.data("X", &data.matrix("X", "N", "D")?);
    let beta = m.sample_vector("beta", data.count("D")?, normal(0.0, 10.0));
    let sigma = m.sample("sigma", half_normal(10.0));
    m.observe("y", data.vector("y", "N")?, normal(x.matmul(beta), sigma));
    Ok(())
}

fn election(m: &Model, data: &Data) -> Outcome {
    let keys = [
        "partyid7",
        "real_ideo",
        "race_adj",
        "age_discrete",
        "educ1",
        "gender",
        "income",
    ];
    let [party, ideology, race, age, education, gender, income] = columns(m, data, "N", keys)?;
    let aged = |group: u8| age.equal(group).select(1.0, 0.0);
    let x = m
        .stack([
            ideology,
            race,
            aged(2),
            aged(3),
            aged(4),
            education,
            gender,
            income,
        ])
        .transpose();
    let beta = m.sample_vector("beta", 9, flat());
    let sigma = m.sample("sigma", flat().above(0.0));
    m.observe(
        "partyid7",
        party,
        normal(beta.at(0) + x.matmul(beta.slice(1..)), sigma),
    );
    Ok(())
}

fn autoregression(m: &Model, data: &Data) -> Outcome {
    let ([y], order) = (columns(m, data, "T", ["y"])?, data.count("K")?);
    let lags = m
        .stack((1..=order).map(|lag| y.slice(order - lag..y.len().saturating_sub(lag))))
        .transpose();
    let alpha = m.sample("alpha", normal(0.0, 10.0));
    let beta = m.sample_vector("beta", order, normal(0.0, 10.0));
    let sigma = m.sample("sigma", half_cauchy(2.5));
    m.observe(
        "y",
        y.slice(order..),
        normal(alpha + lags.matmul(beta), sigma),
    );
    Ok(())
}

fn garch(m: &Model, data: &Data) -> Outcome {
    let [y] = columns(m, data, "T", ["y"])?;
    let mu = m.sample("mu", flat());
    let alpha0 = m.sample("alpha0", flat().above(0.0));
    let alpha1 = m.sample("alpha1", flat().between(0.0, 1.0));
    let beta1 = m.sample("beta1", flat().between(0.0, 1.0 - alpha1));
    let shocks = alpha0 + alpha1 * (y - mu).square();
    let mut variances = vec![m.data("sigma1", data.number("sigma1")?).square()];
    for t in 1..y.len() {
        variances.push(shocks.at(t - 1) + beta1 * variances[t - 1]);
    }
    m.observe("y", y, normal(mu, m.stack(variances).sqrt()));
    Ok(())
}

fn hidden_markov(m: &Model, data: &Data) -> Outcome {
    let [y] = columns(m, data, "N", ["y"])?;
    let rows = ["theta1", "theta2"].map(|name| m.sample_vector(name, 2, dirichlet(1.0)).ln());
    let mu = m.sample("mu", normal([3.0, 10.0], 1.0).above(0.0).ordered());
    let emissions = m.log_density(y.as_column(), normal(mu, 1.0));
    let mut forward = emissions.at(0);
    for emission in emissions.iter().skip(1) {
        forward = emission + (forward.at(0) + rows[0]).log_add_exp(forward.at(1) + rows[1]);
    }
    m.add_log_likelihood("y", forward.log_sum_exp());
    Ok(())
}

fn normal_mixture(m: &Model, data: &Data) -> Outcome {
    let mu = m.sample_vector("mu", 2, normal(0.0, 2.0).ordered());
    let sigma = m.sample_vector("sigma", 2, half_normal(2.0));
    let theta = m.sample("theta", beta(5.0, 5.0));
    let part = |k| normal(mu.at(k), sigma.at(k));
    m.observe(
        "y",
        data.vector("y", "N")?,
        mixture([(theta, part(0)), (1.0 - theta, part(1))]),
    );
    Ok(())
}

fn gaussian_process(m: &Model, data: &Data) -> Outcome {
    let [x, k] = columns(m, data, "N", ["x", "k"])?;
    let rho = m.sample("rho", gamma_rate(25.0, 4.0));
    let alpha = m.sample("alpha", half_normal(2.0));
    let z = m.sample_vector("z", x.len(), normal(0.0, 1.0));
    let covariance = alpha.square() * (-0.5 * ((x.as_column() - x) / rho).square()).exp();
    let f = m.report(
        "f",
        (covariance + 1e-10 * m.identity(x.len()))
            .cholesky()
            .matmul(z),
    );
    m.observe("k", k, poisson_log(f));
    Ok(())
}

fn radon(m: &Model, data: &Data) -> Outcome {
    let [y, uranium, floor] = columns(m, data, "N", ["log_radon", "log_uppm", "floor_measure"])?;
    let county = data.indices("county_idx", "N", "J")?;
    let z = m.sample_vector("z", data.count("J")?, normal(0.0, 1.0));
    let beta = m.sample_vector("beta", 2, normal(0.0, 10.0));
    let mu_alpha = m.sample("mu_alpha", normal(0.0, 10.0));
    let sigma_alpha = m.sample("sigma_alpha", half_normal(1.0));
    let sigma_y = m.sample("sigma_y", half_normal(1.0));
    let alpha = m.report("alpha", mu_alpha + sigma_alpha * z);
    let mean = alpha.take(&county) + beta.at(0) * uranium + beta.at(1) * floor;
    m.observe("log_radon", y, normal(mean, sigma_y));
    Ok(())
}

fn wells(m: &Model, data: &Data) -> Outcome {
    let keys = ["switched", "dist", "arsenic", "assoc", "educ"];
    let [switched, distance, arsenic, association, education] = columns(m, data, "N", keys)?;
    let (d, a) = (
        (distance - distance.mean()) / 100.0,
        arsenic - arsenic.mean(),
    );
    let x = m
        .stack([d, a, d * a, association, education / 4.0])
        .transpose();
    let alpha = m.sample("alpha", flat());
    let beta = m.sample_vector("beta", 5, flat());
    m.observe(
        "switched",
        switched,
        bernoulli_logit(alpha + x.matmul(beta)),
    );
    Ok(())
}
