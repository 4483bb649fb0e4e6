//! The analysis as one JSON object. `null` stands for undefined, infinite or not computed, and
//! standard error says why anything was not computed.

use mc_markov::ndarray::Array2;
use mc_markov::{Continuous, Discrete, Loaded, Method, Result, Time};
use serde_json::{Value, json};

use crate::{MOST_FOR_PAIRS, rounding_note};

pub fn discrete(name: &str, loaded: &Loaded<Discrete>) -> Value {
    let (chain, mut object) = (&loaded.chain, common(name, loaded));
    if chain.classes().closed().count() == 1 && chain.states() <= MOST_FOR_PAIRS {
        object["tv"] = or_null("tv", chain.distance_curve(20));
        if chain.classes().is_aperiodic() {
            object["mixing_time"] = or_null("mixing_time", chain.mixing_time(0.25));
        }
    }
    object
}

pub fn continuous(name: &str, loaded: &Loaded<Continuous>) -> Value {
    let (chain, mut object) = (&loaded.chain, common(name, loaded));
    if chain.classes().closed().count() == 1 && chain.states() <= MOST_FOR_PAIRS {
        object["mixing_time"] = or_null("mixing_time", chain.mixing_time(0.25));
    }
    object
}

fn common<T: Time>(name: &str, loaded: &Loaded<T>) -> Value {
    let chain = &loaded.chain;
    let (classes, states) = (chain.classes(), chain.states());
    if let Some(note) = rounding_note(loaded) {
        eprintln!("{note}");
    }
    let mut object = json!({
        "name": name,
        "communicating_classes": classes.iter().map(|class| class.states).collect::<Value>(),
        "recurrent_classes": classes.closed().map(|class| class.states).collect::<Value>(),
        "periods": classes.closed().map(|class| class.period).collect::<Value>(),
        "p": null, "stationary": null, "reversible": null, "mean_first_passage": null,
        "asymptotic_variance": null, "absorption_probability": null, "absorption_time": null,
        "tv": null, "mixing_time": null, "slem": null, "absolute_gap": null,
    });
    let mut set = |key: &str, value: Result<Value>| object[key] = or_null(key, value);
    let small = states <= MOST_FOR_PAIRS;
    if small {
        set("p", chain.to_array().map(|p| rows(&p)));
    } else {
        eprintln!("tables over all pairs of states are left out above {MOST_FOR_PAIRS} states");
    }
    let by_class_fits = classes.closed().count() * states <= 10 * MOST_FOR_PAIRS * MOST_FOR_PAIRS;
    if by_class_fits {
        let laws = chain
            .stationary_laws()
            .inspect(|laws| warn("stationary", laws.method()));
        set(
            "stationary",
            laws.map(|laws| laws.iter().map(|law| law.values).collect()),
        );
    } else {
        eprintln!("there are too many closed classes for a table by class and state");
    }
    if classes.is_irreducible() {
        let numbers: Vec<f64> = (0..states).map(|state| state as f64).collect();
        set("reversible", Ok(chain.is_reversible().into()));
        set(
            "asymptotic_variance",
            chain.asymptotic_variance(&numbers).map(Value::from),
        );
        if small {
            set(
                "mean_first_passage",
                chain.mean_first_passage_times().map(|times| rows(&times)),
            );
        }
    } else if classes.iter().any(|class| !class.closed) {
        let times = chain
            .absorption_times()
            .inspect(|times| warn("absorption", times.method));
        set("absorption_time", times.map(|times| times.values.into()));
        if by_class_fits {
            set(
                "absorption_probability",
                chain
                    .absorption_probabilities()
                    .map(|chances| rows(&chances)),
            );
        }
    }
    if states > 1 {
        let spectrum = chain.spectrum();
        if let Some(rough) = spectrum.iter().find(|spectrum| spectrum.error > 1e-9) {
            eprintln!("slem and absolute_gap may be off by {:.0e}", rough.error);
        }
        set(
            "slem",
            spectrum
                .clone()
                .map(|spectrum| spectrum.second_modulus.into()),
        );
        set("absolute_gap", spectrum.map(|spectrum| spectrum.gap.into()));
    }
    object
}

fn rows(table: &Array2<f64>) -> Value {
    table.outer_iter().map(|row| row.to_vec()).collect()
}

fn warn(what: &str, method: Method) {
    if method != Method::Elimination {
        eprintln!("{what}: by {method}");
    }
}

fn or_null(key: &str, value: Result<impl Into<Value>>) -> Value {
    value
        .inspect_err(|error| eprintln!("{key}: {error}"))
        .map_or(Value::Null, Into::into)
}
