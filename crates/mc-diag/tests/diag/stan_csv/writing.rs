//! Files that we write.

use std::fs;

use mc_diag::{Draws, Error, stan_csv};

use super::{contents, scratch};

fn text_of(draws: &Draws) -> String {
    let mut bytes = Vec::new();
    stan_csv::write_chain(draws, 0, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn round_trip(draws: &Draws) -> Draws {
    stan_csv::read(stan_csv::write(draws, scratch().join("fit")).unwrap())
        .unwrap()
        .draws
}

#[test]
fn the_text_is_stans() {
    let names = ["mu", "b[1]", "m[2,3]", "alpha[St. Louis, MO]", "lp__"];
    let row = [3.0, f64::NAN, f64::NEG_INFINITY, 1e-300, -0.1];
    let draws = Draws::new(names, [row]).unwrap().with_max_tree_depth(10);
    assert_eq!(
        text_of(&draws),
        "# method = sample\n#   num_samples = 1\n#   save_warmup = 0\n#   max_depth = 10\n# id = 1\n\
         lp__,mu,b.1,m.2.3,\"alpha[St. Louis, MO]\"\n-0.1,3,NaN,-inf,1e-300\n"
    );
}

#[test]
fn any_bits_and_lengths_round_trip() {
    fn property(first: Vec<(u64, f64)>, second: Vec<(u64, f64)>) -> bool {
        let flat = |rows: Vec<(u64, f64)>| {
            rows.into_iter()
                .flat_map(|(bits, x)| [f64::from_bits(bits), x])
        };
        let draws = Draws::new(
            ["b[1]", "lp__"],
            [first, second].map(|rows| Vec::from_iter(flat(rows))),
        )
        .unwrap();
        let read = round_trip(&draws);
        contents(&read) == contents(&draws) && read.chain_lengths() == draws.chain_lengths()
    }
    crate::properties::check(property as fn(_, _) -> _);
}

#[test]
fn awkward_names_stay_text_and_round_trip() {
    let names = [
        "#1", "=1+1", "-x", "@a", "'b", "12", "inf", "b.2", "c[0]", "LP__", "a \"b\"", "é[ü]",
        " x", "a;b", "sep=", "a.b[1]", "g[x;=1]",
    ];
    for name in names {
        for rows in [vec![], vec![1.5]] {
            let draws = Draws::new([name], [rows]).unwrap();
            let text = text_of(&draws);
            let heading = text.lines().nth(4).unwrap().trim_start_matches('"');
            assert!(!heading.starts_with(['=', '+', '-', '@', '#']), "{heading}");
            assert_eq!(round_trip(&draws), draws, "{name}");
        }
    }
}

#[test]
fn a_samplers_warnings_are_saved_once() {
    #[derive(Debug, thiserror::Error)]
    #[error("{0}")]
    struct Message(&'static str);

    let draws = Draws::new(["x"], [[1.0], [2.0]]).unwrap();
    let warned = draws
        .clone()
        .with_max_tree_depth(7)
        .with_warning(Message("improper, add a prior"));
    assert_eq!(round_trip(&warned), warned);
    assert!(text_of(&draws.with_warning(Message("a\nb,=1"))).contains("\n# warning: a b, =1\n"));
}

#[test]
fn nothing_is_overwritten_or_left_half_written() {
    let folder = scratch();
    fs::write(folder.join("fit_2.csv"), "kept").unwrap();
    let draws = Draws::new(["x"], [[1.0], [2.0]]).unwrap();
    let error = stan_csv::write(&draws, folder.join("fit.csv")).unwrap_err();
    assert!(matches!(error, Error::Write { path, .. } if path.ends_with("fit_2.csv")));
    assert_eq!(
        fs::read_to_string(folder.join("fit_2.csv")).unwrap(),
        "kept"
    );
    assert!(!folder.join("fit_1.csv").exists());

    assert!(stan_csv::write_chain(&draws, 2, Vec::new()).is_err());
    assert!(stan_csv::write_chain(&draws, 0, &mut [0; 20][..]).is_err());
}
