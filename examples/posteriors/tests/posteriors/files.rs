//! Loading a folder, and the check against its reference.

use std::fs;
use std::path::{Path, PathBuf};

use mc_posteriors::{Error, Measured, Miss, NAMES, Posterior};

const DATA: &str = r#"{"J": 2, "y": [1, -2.5], "sigma": [3, 4]}"#;
const REFERENCE: &str =
    r#"{"parameters": [{"name": "mu", "mean": 1, "sd": 2, "mcse_mean": 0.03}]}"#;

fn directory(test: &str, files: &[(&str, &str)]) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("posteriors")
        .join(test);
    let folder = directory.join(NAMES[0]);
    fs::create_dir_all(&folder).unwrap();
    for (name, text) in files {
        fs::write(folder.join(name), text).unwrap();
    }
    directory
}

fn load(test: &str, data: &str) -> Result<Posterior, Error> {
    let directory = directory(test, &[("data.json", data), ("reference.json", REFERENCE)]);
    Ok(Posterior::load_all(directory)?.remove(0))
}

#[test]
fn missing_and_malformed_files_are_named() {
    let no_reference = directory("no-reference", &[("data.json", DATA)]);
    let error = Posterior::load_all(&no_reference).unwrap_err();
    assert!(matches!(error, Error::Read { path, .. } if path.ends_with("reference.json")));
    assert!(matches!(
        Posterior::load_all(no_reference.join("none")),
        Err(Error::NoPosteriors { .. })
    ));
    assert!(matches!(
        Posterior::load(&no_reference, "other"),
        Err(Error::UnknownPosterior { .. })
    ));
    assert!(matches!(load("cut", &DATA[..20]), Err(Error::Json { .. })));
}

#[test]
fn a_bad_field_is_named_with_its_rule_and_value() {
    for (from, to, key, ending) in [
        ("[3, 4]", "[3, 0]", "`sigma[2]`", "must be positive, got 0"),
        (
            "[1, -2.5]",
            "[1]",
            "`y`",
            "must be an array of `J` = 2 entries, got an array of 1",
        ),
        (
            "\"J\"",
            "\"j\"",
            "`J`",
            "must be a whole number above 0, got nothing",
        ),
    ] {
        let posterior = load("fields", &DATA.replace(from, to)).unwrap();
        let message = posterior.hand_written().unwrap_err().to_string();
        assert!(
            message.starts_with(key) && message.ends_with(ending),
            "{message}"
        );
    }
}

#[test]
fn each_rule_of_the_check_can_fail() {
    let reference = load("check", DATA).unwrap().reference.unwrap();
    let good = Measured {
        mean: 1.19,
        sd: 2.19,
        mcse_mean: 0.04,
        ess_bulk: 1001.0,
    };
    let misses = |measured| reference.check(|_| Some(measured));
    assert_eq!(misses(good), []);
    assert!(matches!(
        misses(Measured { mean: 0.79, ..good })[..],
        [Miss::Mean { .. }]
    ));
    assert!(matches!(
        misses(Measured {
            mean: f64::NAN,
            ..good
        })[..],
        [Miss::Mean { .. }]
    ));
    assert!(matches!(
        misses(Measured { sd: 1.79, ..good })[..],
        [Miss::Sd { .. }]
    ));
    assert!(matches!(
        misses(Measured {
            ess_bulk: 1000.0,
            ..good
        })[..],
        [Miss::Ess { .. }]
    ));
    assert!(matches!(
        reference.check(|_| None)[..],
        [Miss::Absent { .. }]
    ));
}
