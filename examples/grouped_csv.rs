//! From a CSV file with text groups and missing values to a labelled summary.
//!
//! ```text
//! cargo run --release --example grouped_csv [-- FILE]
//! ```
//!
//! The file has the columns `county`, `soil` and `radon`; without one, made-up homes are used. A
//! missing soil reading becomes a parameter, and a missing radon level is predicted.

use std::collections::HashMap;
use std::error::Error;
use std::process::ExitCode;

use mc_mcmc::model::prelude::*;

const HOMES: &str = "\
county,soil,radon
Hennepin,0.2,1.4
Hennepin,-0.4,0.5
Hennepin,NA,1.9
Hennepin,0.9,2.2
Hennepin,-1.1,1.1
Hennepin,0.5,1.0
Hennepin,-0.7,0.9
St. Louis,-0.8,0.1
St. Louis,0.1,1.2
St. Louis,-0.3,
St. Louis,0.6,0.4
St. Louis,1.0,1.3
St. Louis,-0.5,-0.2
St. Louis,-1.4,-0.2
Blue Earth,1.2,2.6
Blue Earth,0.4,1.5
Blue Earth,-0.9,1.0
Blue Earth,0.8,2.7
Blue Earth,,1.6
Blue Earth,-0.2,1.9
Lac qui Parle,0.7,2.1
Lac qui Parle,-0.3,1.2
Lac qui Parle,1.5,NA
";

struct Home {
    county: String,
    soil: Option<f64>,
    radon: Option<f64>,
}

fn read(text: &[u8]) -> Result<Vec<Home>, Box<dyn Error>> {
    let separator = text.iter().find(|byte| b",;\t".contains(byte));
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(*separator.unwrap_or(&b','))
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text);
    let header = reader.headers()?.clone();
    let column = |name: &str| {
        let place = header
            .iter()
            .position(|title| title.eq_ignore_ascii_case(name));
        let found = header.iter().collect::<Vec<_>>().join(",");
        place.ok_or(format!(
            "the first row must name the column `{name}`, got `{found}`"
        ))
    };
    let (county, soil, radon) = (column("county")?, column("soil")?, column("radon")?);
    let (mut homes, mut spellings) = (Vec::new(), HashMap::new());
    for row in reader.records() {
        let row = row?;
        let line = row.position().map_or(0, csv::Position::line);
        let number = |column: usize| match &*row[column].to_lowercase() {
            "" | "na" | "n/a" | "nan" => Ok(None),
            text => text.parse().map(Some).map_err(|_| {
                format!(
                    "line {line}: `{}` must be a number or NA, got `{text}`",
                    &header[column]
                )
            }),
        };
        if row.iter().all(str::is_empty) {
            continue;
        } else if row.len() != header.len() || row[county].is_empty() {
            return Err(
                format!("line {line} must have a county and {} fields", header.len()).into(),
            );
        }
        // Labels are compared exactly, so each county keeps its first spelling.
        let letters = row[county].to_lowercase().replace(['.', ' '], "");
        let county = spellings
            .entry(letters)
            .or_insert(row[county].to_owned())
            .clone();
        homes.push(Home {
            county,
            soil: number(soil)?,
            radon: number(radon)?,
        });
    }
    if homes.is_empty() {
        return Err("the file has no rows below its header".into());
    }
    Ok(homes)
}

fn run() -> Result<(), Box<dyn Error>> {
    let homes = match std::env::args().nth(1) {
        Some(path) => {
            read(&std::fs::read(&path).map_err(|error| format!("cannot read {path}: {error}"))?)?
        }
        None => read(HOMES.as_bytes())?,
    };
    let county = Groups::new(homes.iter().map(|home| &home.county));
    let soil: Vec<_> = homes.iter().map(|home| home.soil).collect();
    let radon: Vec<f64> = homes.iter().filter_map(|home| home.radon).collect();
    let (measured, unmeasured): (Vec<usize>, Vec<usize>) =
        (0..homes.len()).partition(|&row| homes[row].radon.is_some());

    let m = Model::new();
    let (mu, tau) = (
        m.sample("mu", normal(0.0, 5.0)),
        m.sample("tau", log_normal(-0.5, 0.5)),
    );
    let alpha = m.sample_vector("alpha", &county, normal(mu, tau));
    let (beta, sigma) = (
        m.sample("beta", normal(0.0, 2.0)),
        m.sample("sigma", half_normal(1.0)),
    );
    let mean = alpha.take(&county) + beta * m.impute("soil", &soil, normal(0.0, 1.0));
    m.observe("radon", &radon, normal(mean.take(&measured), sigma));
    m.predict("unmeasured", normal(mean.take(&unmeasured), sigma));
    let model = m.compile()?;

    let fit = mc_mcmc::sample(&model).seed(1).run()?;
    println!("{}", fit.summary());
    let predictions = model.predictive(&fit).seed(1).run()?;
    for (number, &row) in (1..).zip(&unmeasured) {
        let (low, high) = predictions
            .trace(&format!("unmeasured[{number}]"))?
            .hdi(0.9)?;
        println!(
            "home {} in {}: radon from {low:.1} to {high:.1}, with probability 0.9",
            row + 1,
            homes[row].county
        );
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
