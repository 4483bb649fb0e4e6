//! Files that we write.

use std::fs;

use mc_diag::stan_csv::{self, ChainWriter, Mark};
use mc_diag::{Draws, Error};
use tempfile::tempdir;

use super::contents;

fn text_of(draws: &Draws) -> String {
    let folder = tempdir().unwrap();
    fs::read_to_string(&stan_csv::write(draws, folder.path().join("fit")).unwrap()[0]).unwrap()
}

fn round_trip(draws: &Draws) -> Draws {
    let folder = tempdir().unwrap();
    stan_csv::read(stan_csv::write(draws, folder.path().join("fit")).unwrap())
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
        "# method = sample\n#   num_samples = 1\n#   save_warmup = 0\n#   max_depth = 10\n\
         lp__,mu,b.1,m.2.3,alpha[St%2E Louis%2C MO]\n-0.1,3,NaN,-inf,1e-300\n"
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
        " x", "a;b", "sep=", "x ", "a\nb", "5%41", "1[2]", "[1]", "a.b[1]", "g[x;=1]",
    ];
    for name in names {
        for rows in [vec![], vec![1.5]] {
            let draws = Draws::new([name], [rows]).unwrap();
            let text = text_of(&draws);
            let heading = text.lines().nth(3).unwrap();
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
fn any_name_round_trips() {
    fn property(name: String) -> bool {
        Draws::new([name], [[1.5]])
            .ok()
            .is_none_or(|draws| round_trip(&draws) == draws)
    }
    crate::properties::check(property as fn(_) -> _);
}

#[test]
fn nothing_is_overwritten_or_left_half_written() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("fit_2.csv"), "kept").unwrap();
    let draws = Draws::new(["x"], [[1.0], [2.0]]).unwrap();
    let error = stan_csv::write(&draws, path("fit.csv")).unwrap_err();
    assert!(matches!(error, Error::Write { path, .. } if path.ends_with("fit_2.csv")));
    assert!(ChainWriter::open(path("fit_2.csv"), &["x"], None, None).is_err());
    assert_eq!(fs::read_to_string(path("fit_2.csv")).unwrap(), "kept");
    assert!(!path("fit_1.csv").exists());
}

#[test]
fn a_stream_resumed_from_any_mark_has_the_bytes_of_an_unbroken_one() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("fit.csv");
    let open = |from| ChainWriter::open(&path, &["x", "lp__"], Some(10), from).unwrap();
    let rows = crate::ar1(1, 0.0, 1, 20_000).remove(0);

    let (mut writer, mut marks) = (open(None), vec![Mark::default()]);
    for part in rows.chunks(5000) {
        writer.append(part).unwrap();
        marks.push(writer.mark().unwrap());
    }
    assert!(matches!(
        writer.append(&[1.0]),
        Err(Error::ChainShape { .. })
    ));
    writer.finish(&[]).unwrap();
    let whole = fs::read(&path).unwrap();
    let expected = Draws::new(["x", "lp__"], [&rows])
        .unwrap()
        .with_max_tree_depth(10);
    assert_eq!(stan_csv::read([&path]).unwrap().draws, expected);

    for &mark in &marks {
        fs::write(&path, [&whole[..], b"0.12,3"].concat()).unwrap();
        let mut writer = open(Some(mark));
        writer.append(&rows[2 * mark.draws() as usize..]).unwrap();
        assert_eq!(writer.mark().unwrap(), marks[4]);
        assert!(fs::read(&path).unwrap() == whole);
    }
}

#[test]
fn a_file_that_changed_since_the_mark_is_refused_and_kept() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("fit.csv");
    let mut writer = ChainWriter::open(&path, &["x"], None, None).unwrap();
    writer.append(&[1.0, 2.0]).unwrap();
    let mark = writer.mark().unwrap();
    let text = fs::read_to_string(&path).unwrap();
    for changed in [
        text.replace('2', "3") + "4\n",
        text[..text.len() - 1].into(),
    ] {
        fs::write(&path, &changed).unwrap();
        let error = ChainWriter::open(&path, &["x"], None, Some(mark)).unwrap_err();
        assert!(
            matches!(error, Error::ChangedFile { draws: 2, .. }),
            "{error}"
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), changed);
    }
}
