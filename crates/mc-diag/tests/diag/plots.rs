//! What the pictures hold.

use mc_diag::plot::{self, Plot};
use mc_diag::{Draws, Error, Estimate};

use crate::{ar1, draws_of, mapped};

type Plotter = fn(&Draws) -> Result<Plot, Error>;

const PLOTS: [Plotter; 7] = [
    plot::trace,
    plot::rank,
    plot::density,
    plot::autocorrelation,
    plot::pairs,
    plot::forest,
    plot::convergence,
];
const RED: &str = "#D7191C";

fn texts(plot: &Plot) -> Vec<&str> {
    let lines: Vec<&str> = plot.svg().lines().collect();
    lines
        .windows(2)
        .filter(|pair| pair[0].starts_with("<text"))
        .map(|pair| pair[1])
        .collect()
}

/// The points of each line in the first chain's colour.
fn blue_lines(plot: &Plot) -> Vec<Vec<(f64, f64)>> {
    let point = |pair: &str| {
        pair.split_once(',')
            .map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()))
    };
    let lines = plot
        .svg()
        .lines()
        .filter(|line| line.starts_with("<polyline") && line.contains("#0072B2"));
    lines
        .map(|line| {
            line.rsplit('"')
                .nth(1)
                .unwrap()
                .split(' ')
                .filter_map(point)
                .collect()
        })
        .collect()
}

#[test]
fn names_stay_text() {
    let draws = draws_of(&[("<script>&\u{1}", ar1(1, 0.5, 2, 100))]);
    for plot in PLOTS {
        assert!(texts(&plot(&draws).unwrap()).contains(&"&lt;script&gt;&amp; "));
    }
}

#[test]
fn the_worst_of_many_variables_is_shown_and_the_rest_are_counted() {
    let names: Vec<String> = (1..=500).map(|index| format!("x[{index}]")).collect();
    let mut columns: Vec<_> = names
        .iter()
        .zip(0..)
        .map(|(name, seed)| (name.as_str(), ar1(seed, 0.0, 2, 200)))
        .collect();
    columns[400].1[1].iter_mut().for_each(|x| *x += 3.0);
    let draws = draws_of(&columns);
    for plot in PLOTS.map(|plot| plot(&draws).unwrap()) {
        let texts = texts(&plot);
        assert!(texts.contains(&"x[401]") && plot.svg().len() < 1_000_000);
        assert!(
            texts[0] == "Forest" || texts[1].contains("of 500 variables"),
            "{}",
            texts[1]
        );
    }
}

#[test]
fn a_long_trace_stays_small_and_keeps_a_single_spike() {
    let mut chains = ar1(1, 0.0, 1, 200_000);
    chains[0][150_000] = 100.0;
    let plot = plot::trace(&draws_of(&[("x", chains)])).unwrap();
    let line = blue_lines(&plot).remove(0);
    let top = line.iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let (start, end) = (line[0].0, line[line.len() - 1].0);
    assert!(line.len() <= 500 && ((top.0 - start) / (end - start) - 0.75).abs() < 0.01);
}

#[test]
fn a_uniform_density_is_level_up_to_its_bounds() {
    let uniform = Vec::from_iter((0..12_000).map(|step| f64::from(step) / 12_000.0));
    let line = blue_lines(&plot::density(&draws_of(&[("x", vec![uniform])])).unwrap()).remove(0);
    assert!(
        line.iter().all(|point| (point.1 - line[60].1).abs() <= 4.0),
        "{line:?}"
    );
}

#[test]
fn each_divergence_is_a_red_dot() {
    let mut flags = mapped(&ar1(1, 0.0, 2, 5000), |_| 0.0);
    (flags[0][1], flags[0][2], flags[1][4999]) = (1.0, 1.0, 1.0);
    let draws = draws_of(&[
        ("a", ar1(1, 0.0, 2, 5000)),
        ("b", ar1(2, 0.0, 2, 5000)),
        ("divergent__", flags),
    ]);
    let plot = plot::pairs(&draws).unwrap();
    assert_eq!(
        plot.svg()
            .lines()
            .filter(|line| line.starts_with("<circle") && line.contains(RED))
            .count(),
        3
    );
    assert!(texts(&plot::trace(&draws).unwrap()).contains(&"divergent"));
}

#[test]
fn ticks_keep_their_digits_at_any_scale_and_offset() {
    for (scale, offset, label) in [
        (1e-20, 0.0, "1e-20"),
        (1.0, 1e9, "1000000001"),
        (1e300, 0.0, "-1e300"),
    ] {
        let draws = draws_of(&[(
            "x",
            mapped(&ar1(1, 0.0, 2, 1000), |x| {
                offset + scale * x.clamp(-2.0, 2.0)
            }),
        )]);
        let plot = plot::trace(&draws).unwrap();
        assert!(texts(&plot).contains(&label), "{:?}", texts(&plot));
    }
}

#[test]
fn estimates_are_drawn_in_order_of_cost() {
    let estimates = [100, 10_000, 1000].map(|n: u64| Estimate::new(1.0 / n as f64, 0.01, n));
    let plot = plot::estimates("area", &estimates, Some(0.0)).unwrap();
    assert!(blue_lines(&plot)[0].is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
    assert!(
        ["exact", "100", "10000"]
            .iter()
            .all(|label| texts(&plot).contains(label))
    );
    assert!(matches!(
        plot::estimates("area", &[], None),
        Err(Error::NothingToPlot { .. })
    ));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("area.svg");
    plot.save(&path).unwrap();
    assert!(matches!(plot.save(&path), Err(Error::Write { .. })));
    assert_eq!(std::fs::read_to_string(path).unwrap(), plot.svg());
}

#[test]
fn any_numbers_give_a_picture_or_an_error() {
    fn property(mut chains: Vec<Vec<f64>>, kind: u8) -> bool {
        chains.truncate(3);
        let change = |x: f64| match kind % 5 {
            0 => x,
            1 if x.is_finite() => x,
            2 => f64::from(x > 0.0) * 5e-324,
            3 => 1e300 + f64::from(x > 0.0) * 2e284,
            _ => 0.0,
        };
        let estimates = Vec::from_iter(
            chains
                .iter()
                .flatten()
                .map(|&x| Estimate::new(change(x), x.abs(), x as u64)),
        );
        let draws = draws_of(&[("x", mapped(&chains, change)), ("y", chains)]);
        let plots = PLOTS
            .map(|plot| plot(&draws))
            .into_iter()
            .chain([plot::estimates("x", &estimates, Some(f64::NAN))]);
        plots
            .into_iter()
            .all(|plot| plot.map_or(draws.is_empty(), |plot| plot.svg().ends_with("</svg>\n")))
    }
    crate::properties::check(property as fn(_, _) -> _);
}
