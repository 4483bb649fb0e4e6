//! Files as programs and people save them.

use mc_markov::ndarray::array;
use mc_markov::{Chain, Error, Format, Loaded, MarkovChain, RateChain, Result, Time};

use crate::common::{both_storages, message, random_chain, weather};

fn read(text: &str) -> Result<Loaded<mc_markov::Discrete>> {
    Chain::read_from(text.as_bytes(), None)
}

fn names<T: Time>(chain: &MarkovChain<T>) -> Vec<String> {
    (0..chain.states()).map(|state| chain.name(state)).collect()
}

#[track_caller]
fn assert_weather(texts: &[&str], expected: [&str; 2]) {
    for text in texts {
        let loaded = read(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(loaded.chain.to_array(), weather().to_array(), "{text:?}");
        assert_eq!(names(&loaded.chain), expected, "{text:?}");
        assert_eq!(loaded.rescaled, None);
    }
}

#[test]
fn matrices_without_names() {
    let texts = [
        "0.4,0.6\n0.2,0.8",
        "\u{feff}0.4, 0.6,\r\n\r\n0.2, 0.8,\r\n,,\r\n",
        "0,4;0,6\r0,2;0,8\r",
        "sep=;\n40%;60 %\n1/5;4/5\n",
        "Weather 2024,,\n,,\n,.4,.6\n,.2,.8\nSource: a diary,,\n",
        "# made by savetxt\n4.000000000000000222e-01 5.999999999999999778e-01\n2.000000000000000111e-01 8.000000000000000444e-01\n",
        "  0.4   0.6\n  0.2   0.8\n",
        ",0,1\n0,0.4,0.6\n1,0.2,0.8\n",
        "0,1\n0.4,0.6\n0.2,0.8\n",
        "\"\",\"V1\",\"V2\"\n\"1\",0.4,0.6\n\"2\",0.2,0.8\n",
        "\"V1\" \"V2\"\n\"1\" 0.4 0.6\n\"2\" 0.2 0.8\n",
    ];
    assert_weather(&texts, ["0", "1"]);
}

#[test]
fn matrices_with_names() {
    let texts = [
        ",rain,sun\nrain,0.4,0.6\nsun,0.2,0.8\n",
        "from/to\tsun\train\nrain\t0.6\t0.4\nsun\t0.8\t0.2\n",
        "Weather,2024\n\nstate,RAIN,SUN\nrain,0.4,0.6\nsun,0.2,0.8\n",
        "rain,sun\n0.4,0.6\n0.2,0.8\n",
        "Exported,2024-01-31,\n,rain,sun\nrain,0.4,0.6\nsun,0.2,0.8\n",
        "# rain,sun\n0.4,0.6\n0.2,0.8\n",
        "# rain sun\n0.4 0.6\n0.2 0.8\n",
        "rain,0.4,0.6\nsun,0.2,0.8\n",
        ",rain,sun\n0,0.4,0.6\n1,0.2,0.8\n",
        ",0,1\nrain,0.4,0.6\nsun,0.2,0.8\n",
        "\"rain\" \"sun\"\n\"rain\" 0.4 0.6\n\"sun\" 0.2 0.8\n",
        "\"\";\"rain\";\"sun\"\n\"rain\";0,4;0,6\n\"sun\";0,2;0,8\n",
    ];
    assert_weather(&texts, ["rain", "sun"]);
    assert_weather(
        &[
            ",1,2+\n1,0.4,0.6\n2+,0.2,0.8\n",
            ",X1,X2.\n1,0.4,0.6\n2+,0.2,0.8\n",
        ],
        ["1", "2+"],
    );
    assert_weather(&[",-1,1\n-1,0.4,0.6\n1,0.2,0.8\n"], ["-1", "1"]);
    let utf16: Vec<u8> = "\u{feff}é\t☀\n0.4\t0.6\n0.2\t0.8"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        names(&Chain::read_from(&utf16[..], None).unwrap().chain),
        ["é", "☀"]
    );
}

#[test]
fn lists() {
    let named = [
        "from,to,probability\nrain,rain,0.4\nrain,sun,0.6\nsun,rain,0.2\nsun,sun,0.8\n",
        "rain rain 0.4\nrain sun 0.6\nsun rain 0.2\nsun sun 0.8\n",
        ",Prob,To State,From State,note\n0,0.6,sun,rain,\n1,0.4,rain,rain,wet\n2,0.2,rain,sun,\n3,0.8,sun,sun,\n",
        "\"\",\"Var1\",\"Var2\",\"Freq\"\n\"1\",rain,rain,0.4\n\"2\",sun,rain,0.2\n\"3\",rain,sun,0.6\n\"4\",sun,sun,0.8\n",
    ];
    assert_weather(&named, ["rain", "sun"]);
    assert_weather(
        &["1.0e+00 1.0e+00 0.8\n1 0 0.2\n0 0 0.4\n0 1 0.6\n"],
        ["0", "1"],
    );
    assert_weather(
        &["i,j,x\n10,10,0.8\n10,2,0.2\n2,2,0.4\n2,10,0.6\n"],
        ["2", "10"],
    );
    let loaded = read("0,0,0.5\n0,1,0.5\n1,0,1\n").unwrap();
    assert!(
        loaded.format == Format::List && loaded.chain.is_sparse() && loaded.chain.states() == 2
    );
}

#[test]
fn matrix_market() {
    let texts = [
        "%%MatrixMarket matrix coordinate real general\n% weather\n\n2 2 4\n1 1 .4\n1 2 .6\n2 1 .2\n2 2 .8\n",
        "%%matrixmarket MATRIX array real general\r\n2 2\r\n0.4\r\n0.2\r\n0.6\r\n0.8",
    ];
    assert_weather(&texts, ["0", "1"]);
    for body in [
        "coordinate integer symmetric\n2 2 1\n2 1 1",
        "array real symmetric\n2 2\n0\n1\n0",
    ] {
        let chain = read(&format!("%%MatrixMarket matrix {body}"))
            .unwrap()
            .chain;
        assert_eq!(chain.to_array().unwrap(), array![[0.0, 1.0], [1.0, 0.0]]);
    }
    let huge =
        "%%MatrixMarket matrix coordinate real general\n1000000000000 1000000000000 1\n1 1 1\n";
    assert!(matches!(
        read(huge),
        Err(Error::TooLarge { limit: 3e7, .. })
    ));
}

#[test]
fn rounded_rows_are_rescaled_and_reported() {
    for third in ["0.333", "0.33", "33.3%", "3.330000000000000182e-01"] {
        let loaded = read(&format!("{third},{third},{third}\n0,0,1\n1,0,0\n")).unwrap();
        assert_eq!(loaded.rescaled.unwrap().rows, 1);
        assert!((loaded.chain.get(0, 0) - 1.0 / 3.0).abs() < 1e-15);
    }
    for text in [
        "0.5,0.4\n0.5,0.5",
        "0.330,0.330,0.330\n0,0,1\n1,0,0",
        "0.499,0.499\n0.2,0.8",
    ] {
        assert!(message(read(text)).contains("row 0 of the transition matrix sums to"));
    }
    let rates =
        RateChain::read_from("-0.667,0.333,0.333\n1,-1,0\n1,0,-1".as_bytes(), None).unwrap();
    assert_eq!(
        (rates.rescaled.unwrap().rows, rates.chain.get(0, 0)),
        (1, -0.666)
    );
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        ("", "line 1: the file holds no rows of numbers"),
        (
            "a,b\n\n0.5,0.5\n0.5,NA\n",
            "line 4: column 2 must be a finite number, got \"NA\"",
        ),
        (
            "1.5,-0.5\n0,1\n",
            "line 1: column 2 must not be negative, got -0.5",
        ),
        (
            "0.5,0.5\n1\n",
            "line 2: this row has 1 cells, but line 1 has 2",
        ),
        ("a,b,c\n0.5,0.5,0\n0.5,0,0.5\n", "has 2 rows and 3 columns"),
        (",a,b,total\na,0.5,0.5,1\nb,0.5,0.5,1\n", "totals"),
        (
            ",a,c\na,0.5,0.5\nb,0.5,0.5\n",
            "line 1: a column is named \"c\", but no row is",
        ),
        (
            "NA,0.5,0.1\n0.2,0.7,0.1\n0.3,0.3,0.4\n",
            "line 1: column 1 must be a finite number",
        ),
        (
            "a,b,state\n0.5,0.5,a\n0.5,0.5,b\n",
            "line 2: column 3 holds the text \"a\"",
        ),
        ("0.4,0.2\n0.6,0.8\n", "transpose it"),
        ("-1,1\n2,-2\n", "RateChain"),
        (
            "from,to,p\na,b,1\n",
            "line 2, state \"b\": row 1 of the transition matrix sums to 0",
        ),
        (
            "from,to,p\na,b,NA\nb,a,1\na,a,1\n",
            "line 2: column 3 must be a finite number",
        ),
        (
            "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n",
            "the file ends after 1",
        ),
        (
            "%%MatrixMarket matrix coordinate real general\n1 1 1\n0 0 1\n",
            "line 3: an index must be from 1 to 1",
        ),
        (
            "%%MatrixMarket matrix coordinate complex general\n",
            "line 1: the banner",
        ),
    ] {
        let got = message(read(text));
        assert!(got.contains(expected), "{text:?} gave {got}");
    }
    assert!(message(Chain::read_from(&b"\xe9t\xe9\n1"[..], None)).contains("not UTF-8"));
    assert!(message(Chain::read("no such chain.csv")).contains("cannot read no such chain.csv"));
}

#[test]
fn ambiguous_files_are_not_guessed_at() {
    let rates = |text: &str, format| RateChain::read_from(text.as_bytes(), format);
    let either = "0,1,2\n1,0,3\n2,1,0\n";
    assert!(message(rates(either, None)).contains("both as a matrix and as a list"));
    assert_eq!(
        rates(either, Some(Format::Matrix)).unwrap().chain.get(0, 1),
        1.0
    );
    assert_eq!(
        rates(either, Some(Format::List)).unwrap().chain.get(0, 1),
        2.0
    );
    let slip = "from,to,rate\nup,down,1\ndown,Up,1\nup,up,0\n";
    assert!(
        message(rates(slip, None)).starts_with("line 3: \"Up\" occurs once and looks like \"up\"")
    );
    assert!(message(read(slip)).contains("looks like"));
    assert_eq!(
        rates(&format!("{slip}Up,Up,0"), None)
            .unwrap()
            .chain
            .states(),
        3
    );
    assert!(
        message(rates("up,down,NA\ndown,up,1\n", Some(Format::List))).contains("finite number")
    );
    assert!(message(rates("0;1,500\n2;0\n", None)).contains("decimals or thousands"));
}

fn assert_round_trips<T: Time>(chain: &MarkovChain<T>) {
    for chain in both_storages(chain) {
        for format in [Format::Matrix, Format::List, Format::MatrixMarket] {
            let mut bytes = Vec::new();
            chain.write(&mut bytes, format).unwrap();
            let text = String::from_utf8(bytes).unwrap();
            let loaded = MarkovChain::<T>::read_from(text.as_bytes(), None)
                .unwrap_or_else(|error| panic!("{text}{error}"));
            assert_eq!(
                (loaded.format, loaded.chain.to_array()),
                (format, chain.to_array()),
                "{text}"
            );
            assert!(
                format == Format::MatrixMarket || names(&loaded.chain) == names(&chain),
                "{text}"
            );
        }
    }
}

#[test]
fn what_is_written_reads_back() {
    let awkward = [
        "=1+1", "'@x", "a,\"b\"", "-1", "#3", "x;y\tz", "0.5", "NaN", "# a",
    ];
    assert_round_trips(&random_chain(9, 3, 1).with_names(awkward).unwrap());
    for name in ["a;-11", "a|1|2|3|b"] {
        assert_round_trips(&random_chain(1, 1, 1).with_names([name]).unwrap());
    }
    for states in 1..=5 {
        assert_round_trips(&random_chain(states, 3, 1));
        assert_round_trips(&random_chain(states, 3, 1).with_names(1..=states).unwrap());
        assert_round_trips(
            &random_chain(states, 3, 1)
                .with_names(('a'..).take(states))
                .unwrap(),
        );
    }
    assert_round_trips(
        &RateChain::from_triplets(4, [(0, 2, 1e-300), (2, 0, 3.0), (2, 1, 1e20)]).unwrap(),
    );
}

#[test]
fn names_stay_text() {
    let chain = weather().with_names(["=cmd()", "a\"];\\"]).unwrap();
    let (mut csv, mut dot) = (Vec::new(), Vec::new());
    chain.write(&mut csv, Format::List).unwrap();
    chain.write_dot(&mut dot).unwrap();
    assert!(
        String::from_utf8(csv)
            .unwrap()
            .contains(r#""'=cmd()","'=cmd()",0.4"#)
    );
    let dot = String::from_utf8(dot).unwrap();
    assert!(
        dot.contains(r#"1 [label="a\"];\\", peripheries=2];"#)
            && dot.contains(r#"0 -> 1 [label="0.6"];"#)
    );
}

#[test]
fn names_that_look_like_numbers_are_read_back() {
    for names in [
        ["-1/2", "+1/2"],
        ["1", "-1,"],
        ["-5%", "5%"],
        ["-1", "1"],
        ["0.5", "1.5"],
    ] {
        let chain = weather().with_names(names).unwrap();
        for format in [Format::Matrix, Format::List] {
            let mut csv = Vec::new();
            chain.write(&mut csv, format).unwrap();
            assert_weather(&[&String::from_utf8(csv).unwrap()], names);
        }
    }
}

#[test]
fn line_breaks_in_a_name_cannot_pass_for_rows() {
    for name in ["up\n0 10 20\nor more", "a\n1;2;3\n4;5\rb"] {
        let (mut csv, certain) = (Vec::new(), Chain::from_rows(&[[1.0]]).unwrap());
        certain
            .with_names([name])
            .unwrap()
            .write(&mut csv, Format::Matrix)
            .unwrap();
        let again = Chain::read_from(&csv[..], None).unwrap().chain;
        assert_eq!(again.name(0), name.replace(['\n', '\r'], " "));
    }
}

#[test]
fn a_list_that_would_merge_two_states_is_not_written() {
    let chain = weather().with_names(["1", "+1"]).unwrap();
    let outcome = chain.write(Vec::new(), Format::List);
    assert!(matches!(outcome, Err(Error::Name { state: 1, .. })));
}

#[test]
fn a_comma_in_a_name_is_not_taken_for_one_in_a_rate() {
    let rates = mc_markov::RateChain::from_rows(&[[-1.0, 1.0], [2.0, -2.0]]).unwrap();
    let rates = rates.with_names(["1,000", "2,000"]).unwrap();
    for format in [Format::Matrix, Format::List] {
        let mut csv = Vec::new();
        rates.write(&mut csv, format).unwrap();
        let again = mc_markov::RateChain::read_from(&csv[..], None)
            .unwrap()
            .chain;
        assert_eq!(
            (again.name(1), again.to_array()),
            (rates.name(1), rates.to_array())
        );
    }
}

#[test]
fn a_bad_first_value_of_a_short_list_is_named() {
    let text = "from,to,probability\nrain,sun,n/a\nrain,rain,0.5\nsun,rain,0.25\nsun,sun,0.75\n";
    let message = read(text).unwrap_err().to_string();
    assert_eq!(
        message,
        r#"line 2: column 3 must be a finite number, got "n/a""#
    );
}

#[test]
fn a_small_file_cannot_ask_for_a_huge_matrix() {
    let names = Vec::from_iter((0..30_000).map(|state| format!("s{state}")));
    let text = names.join(",") + "\n" + &"0,1\n".repeat(names.len());
    assert!(matches!(read(&text), Err(Error::TooLarge { .. })));
}

#[test]
fn numbered_states_keep_their_order_however_large_and_however_spelled() {
    for (high, again) in [("3", "3.0"), ("900", "9e2")] {
        let text = format!("from,to,p\n{high},{again},0.8\n{high},1,0.2\n1,1,0.4\n1,{again},0.6\n");
        assert_weather(&[&text], ["1", high]);
    }
}
