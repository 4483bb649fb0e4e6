//! CmdStan's files, as written and as people pass them on.

use std::fs;
use std::path::{Path, PathBuf};

use mc_diag::stan_csv::{self, FileWarning, Problem, Run};
use mc_diag::{Error, Warning};

use super::{contents, file_warnings};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/cmdstan/{name}.csv"))
}

fn original() -> String {
    fs::read_to_string(fixture("small_1")).unwrap()
}

fn read(files: &[impl AsRef<[u8]>]) -> Result<Run, Error> {
    let folder = tempfile::tempdir().unwrap();
    stan_csv::read(files.iter().enumerate().map(|(chain, bytes)| {
        let path = folder.path().join(format!("{chain}.csv"));
        fs::write(&path, bytes).unwrap();
        path
    }))
}

fn problem(text: &str) -> Problem {
    match read(&[text]) {
        Err(Error::Csv { problem, .. }) => problem,
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn cmdstans_files_give_its_names_and_findings() {
    let run = stan_csv::read([fixture("small_1"), fixture("small_2")]).unwrap();
    assert_eq!(run.draws.chain_lengths(), [40, 40]);
    assert_eq!(run.warm_up.chain_lengths(), [17, 17]);
    assert_eq!(
        run.draws.names().join(" "),
        "mu tau b[1] b[2] m[1,1] m[2,1] m[1,2] m[2,2] gap cap z.real z.imag t:1 t:2[1] t:2[2]"
    );
    assert_eq!(
        (&*run.columns[12].heading, &*run.columns[12].name),
        ("m.2.1", "m[2,1]")
    );
    assert_eq!(run.warm_up.trace("lp__").unwrap().pooled()[0], -3.2913925);
    assert_eq!(run.draws.trace("lp__").unwrap().pooled()[0], 1.441264);

    let summary = run.draws.summary();
    for warning in [
        Warning::Divergences {
            count: 3,
            draws: 80,
        },
        Warning::TreeDepth {
            count: 64,
            draws: 80,
            limit: 3,
        },
        Warning::Constant {
            variables: vec!["m[1,1]".into()],
        },
    ] {
        assert!(summary.warnings().contains(&warning), "{summary}");
    }
}

#[test]
fn files_that_spreadsheets_saved_give_the_same_draws() {
    let clean = stan_csv::read([fixture("small_1"), fixture("small_2")])
        .unwrap()
        .draws;
    let saved = stan_csv::read([fixture("small_1_libreoffice"), fixture("small_2_gnumeric")])
        .unwrap()
        .draws;
    assert_eq!(saved.max_tree_depth(), Some(3));
    // LibreOffice rounded what it showed with an exponent.
    let rounded = ["accept_stat__", "m[2,2]"];
    for (saved, clean) in contents(&saved).into_iter().zip(contents(&clean)) {
        assert!(saved == clean || rounded.contains(&saved.0), "{}", saved.0);
    }
}

#[test]
fn other_spellings_of_a_file_give_the_same_draws() {
    let text = original();
    let each_line = |change: &dyn Fn(&str) -> String| {
        text.lines()
            .map(|line| change(line) + "\n")
            .collect::<String>()
    };
    let decimal_comma = |line: &str| match line.starts_with(['#', 'l']) {
        true => line.replace(',', ";"),
        false => line.replace(',', ";").replace('.', ","),
    };
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n,,,\n  \n"),
        text.replace('\n', "\n# a comment,\"with an open quote\n"),
        text.replace(',', "\t"),
        text.replace(',', " , "),
        text.replace(",-", ",−"),
        text.replace(
            "lp__,accept_stat__",
            "My run, 2 March\n\nLP__,Accept_Stat__",
        ),
        text.replace("# Adaptation terminated\n", ""),
        text.replace("num_warmup", "warmup"),
        text.replace("save_warmup = true", "save_warmup=1"),
        text.replace("save_warmup", "other"),
        format!("\u{feff}sep=,\n{}", text.trim_end()),
        each_line(&|line| format!("{line},,")),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(&decimal_comma),
        each_line(&|line| match line.as_bytes()[0] {
            b'#' => line.into(),
            b'l' => format!("\"\",{line}"),
            _ => format!("\"7\",{line}"),
        }),
    ];
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1 = [b"# file = donn\xe9es.json\n", text.as_bytes()].concat();
    let clean = read(&[&text]).unwrap().draws;
    for (index, bytes) in variants
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16, latin1])
        .enumerate()
    {
        let draws = read(&[bytes])
            .unwrap_or_else(|error| panic!("variant {index}: {error}"))
            .draws;
        assert!(contents(&draws) == contents(&clean), "variant {index}");
        assert_eq!(draws.sampler_warnings(), [], "variant {index}");
    }
}

#[test]
fn columns_are_matched_by_name() {
    let draws = read(&["a,b.1\n1,2\n", "b[1];a\n4;3\n"]).unwrap().draws;
    assert_eq!(
        draws.pooled(),
        mc_diag::ndarray::array![[1.0, 2.0], [3.0, 4.0]]
    );
    for files in [["a,b\n1,2\n", "a\n3\n"], ["a\n3\n", "a,b\n1,2\n"]] {
        let message = read(&files).unwrap_err().to_string();
        assert!(
            message.contains("1.csv: every chain") && message.ends_with("has `b`"),
            "{message}"
        );
    }
}

#[test]
fn a_column_of_remarks_is_left_out_with_a_warning() {
    let draws = read(&["a,Remarks,b,More\n1,,2,ok\n3,odd,4\n"])
        .unwrap()
        .draws;
    assert_eq!(
        draws.pooled(),
        mc_diag::ndarray::array![[1.0, 2.0], [3.0, 4.0]]
    );
    assert!(matches!(
        file_warnings(&draws)[..],
        [
            FileWarning::TextColumn { .. },
            FileWarning::TextColumn { .. }
        ]
    ));
}

#[test]
fn special_values_are_read_in_any_spelling() {
    let draws = read(&["x\nNaN\n-nan\n+inf\nInfinity\n-INF\n1E-020\n"])
        .unwrap()
        .draws;
    assert_eq!(
        format!("{:?}", draws.pooled().column(0).to_vec()),
        "[NaN, NaN, inf, inf, -inf, 1e-20]"
    );
}

#[test]
fn other_methods_keep_only_their_draws() {
    let fixed = stan_csv::read([fixture("fixed_param")]).unwrap();
    assert_eq!((fixed.draws.len(), fixed.warm_up.len()), (5, 0));
    let variational = stan_csv::read([fixture("variational")]).unwrap().draws;
    assert_eq!(variational.len(), 5);
    assert!(matches!(
        file_warnings(&variational)[..],
        [FileWarning::NotMcmc { .. }]
    ));
}

#[test]
fn a_run_cut_at_any_byte_keeps_whole_draws_and_says_so() {
    let text = original();
    let (whole, start) = (
        read(&[&text]).unwrap().draws,
        text.find("\n1.441264").unwrap(),
    );
    for end in start - 400..start + 400 {
        let draws = read(&[&text[..end]]).unwrap().draws;
        assert!(matches!(
            file_warnings(&draws).last(),
            Some(FileWarning::MissingDraws { expected: 40, .. })
        ));
        let kept = mc_diag::ndarray::s![..draws.len(), ..whole.names().len() - 1];
        assert_eq!(draws.pooled().slice(kept), whole.pooled().slice(kept));
    }
    let draws = read(&["a,b\n1,2\n3"]).unwrap().draws;
    assert!(matches!(
        file_warnings(&draws)[..],
        [FileWarning::UnfinishedRow { line: 3, .. }]
    ));
}

#[test]
fn a_file_given_twice_is_pointed_out() {
    let draws = stan_csv::read([fixture("small_1"), fixture("small_1")])
        .unwrap()
        .draws;
    assert!(matches!(
        file_warnings(&draws)[..],
        [FileWarning::SameDraws { .. }]
    ));
}

#[test]
fn what_has_lost_its_value_is_refused_by_line() {
    for (text, message) in [
        ("# only a comment\n", "there is no header and no draw"),
        (
            "#\n1,2\n",
            "line 2 holds numbers, but a row of column names must come first",
        ),
        (
            "b.1,b[1]\n",
            "column names must differ, got `b[1]` twice on line 1",
        ),
        (
            "a,b\n\n1,2,3\n",
            "line 3 has `3` in column 3, which has no name in the header",
        ),
        (
            "a,b\r\n# c\r\n1\r\n",
            "line 3 has no value for `b`; write NaN where there is none",
        ),
        ("a,b\n,2\n", "line 2 has no value for `a`"),
        (
            "a,b\n1,NA\n2,3\n",
            "`b` on line 2 must be a number, NaN or inf, got `NA`",
        ),
        ("a,b\n1,\"2\n3,4\n", "`b` on line 2 must be a number"),
        ("a,b\n#NAME?,2\n", "may have taken -inf for a formula"),
        ("a;b\n1;-32.913.925\n", "may have grouped its digits"),
        ("a,b\n1,2\na,b\n", "each chain needs a file of its own"),
        (
            "a,b\n0.5,\"1,234\"\n",
            "`1,234` on line 2 could have a decimal mark or a thousands",
        ),
        (
            "a;b\n0,5;1.234\n",
            "`1.234` on line 2 could have a decimal mark or a thousands",
        ),
        ("a\0,\0b\0\n", "save the file as CSV in UTF-8"),
        ("# save_warmup = 1\na\n1\n", "nothing says how many"),
    ] {
        assert!(
            problem(text).to_string().contains(message),
            "{text}: {}",
            problem(text)
        );
    }
    assert_eq!(
        read(&["a;b\n0,5;1,234\n"])
            .unwrap()
            .draws
            .trace("b")
            .unwrap()
            .mean(),
        Ok(1.234)
    );
    assert!(matches!(read(&[""; 0]), Err(Error::NoFiles)));
    assert!(matches!(
        stan_csv::read([fixture("absent")]),
        Err(Error::Read { .. })
    ));
}

#[test]
fn no_text_makes_the_reader_panic() {
    const PIECES: [&str; 20] = [
        "\n",
        "\r",
        ",",
        ";",
        "\t",
        "\"",
        "#",
        "1",
        "2.5",
        "e",
        "-",
        "a",
        "b.1",
        "'",
        " ",
        "\u{feff}",
        "# save_warmup=1\n",
        "# num_warmup=3\n# thin=0\n",
        "# method=variational\n",
        "# Adaptation terminated\n",
    ];
    fn property(choices: Vec<u8>) -> bool {
        let text: String = choices
            .iter()
            .map(|&choice| PIECES[usize::from(choice) % PIECES.len()])
            .collect();
        let rows = read(&[&text]).map_or(0, |run| run.draws.len() + run.warm_up.len());
        rows <= text.matches(['\n', '\r']).count()
    }
    crate::properties::check(property as fn(_) -> _);
}
