//! Reading, exporting and plotting draws.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use mc_diag::{Draws, plot, stan_csv, zarr};
use mc_mcmc::prelude::{RngExt, SeedableRng, SimdRng};

use crate::{figure, row};

pub fn compare() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    for (variables, length) in [(9, 20_000), (40_000, 10)] {
        read(&draws(1, variables, length), folder.path());
    }
    for (variables, length) in [(10, 1000), (10, 100_000), (1000, 1000), (10_000, 100)] {
        export("vector", &draws(4, variables, length), &store);
    }
    let scalars = (0..200).map(|index| format!("v{index}"));
    let scalars = Draws::from_array(scalars, draws(4, 200, 1000).array().unwrap()).unwrap();
    export("scalars", &scalars, &store);
    for (variables, length) in [(4, 1000), (4, 100_000), (200, 1000)] {
        plots(&draws(4, variables, length));
    }
}

/// Autoregressions, to six decimal places.
fn draws(chains: usize, variables: usize, length: usize) -> Draws {
    let (mut rng, mut x) = (SimdRng::seed_from_u64(1), 0.0);
    let next = |_| {
        x = 0.6 * x + rng.random::<f64>() - 0.5;
        (x * 1e6).round() / 1e6
    };
    let names = (1..=variables).map(|index| format!("b[{index}]"));
    let values = (0..chains * variables * length).map(next).collect();
    Draws::from_columns(names, &vec![length; chains], values).unwrap()
}

fn size(draws: &Draws) -> String {
    format!("{}x{}", draws.names().len(), draws.chain_lengths()[0])
}

fn read(draws: &Draws, folder: &Path) {
    let paths = stan_csv::write(draws, folder.join(size(draws))).unwrap();
    let ours = || stan_csv::read(&paths).unwrap().draws.pooled()[[3, 3]];
    row(&format!("read csv {}", size(draws)), 0.0, ours, || {
        let text = fs::read_to_string(&paths[0]).unwrap();
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let (header, mut values) = (lines.next().unwrap(), Vec::<f64>::new());
        for line in lines {
            values.extend(
                line.split(',')
                    .map(|cell| cell.trim().parse::<f64>().unwrap()),
            );
        }
        Draws::new(header.split(','), [values]).unwrap().pooled()[[3, 3]]
    });
}

/// The loop writes the same bytes to one file, without the metadata that make them a store. Both
/// wait for the disk.
fn export(kind: &str, draws: &Draws, store: &Path) {
    let finish = |file: &str| {
        let bytes = fs::metadata(store.join(file)).unwrap().len();
        fs::remove_dir_all(store).unwrap();
        f64::from(bytes > 0)
    };
    let ours = || {
        zarr::write(draws, store).unwrap();
        finish("zarr.json")
    };
    row(&format!("zarr {kind} {}", size(draws)), 0.0, ours, || {
        let mut bytes = Vec::with_capacity(8 * draws.pooled().len());
        draws
            .pooled()
            .iter()
            .for_each(|value| bytes.extend(value.to_le_bytes()));
        fs::create_dir(store).unwrap();
        let mut file = fs::File::create(store.join("b")).unwrap();
        std::io::Write::write_all(&mut file, &bytes).unwrap();
        file.sync_all().unwrap();
        finish("b")
    });
}

/// One loop stands beside all the plots: it writes each draw as a point of a line. The plots use
/// all threads, and work out the R-hat and ESS of their captions.
fn plots(draws: &Draws) {
    type Plotter = fn(&Draws) -> Result<plot::Plot, mc_diag::Error>;
    let plots: [(_, Plotter); 7] = [
        ("trace", plot::trace),
        ("rank", plot::rank),
        ("density", plot::density),
        ("autocorrelation", plot::autocorrelation),
        ("pairs", plot::pairs),
        ("forest", plot::forest),
        ("convergence", plot::convergence),
    ];
    let is_svg = |text: &str| f64::from(text.contains("<svg"));
    for (name, plot) in plots {
        let ours = || is_svg(plot(draws).unwrap().svg());
        row(&format!("plot {name} {}", size(draws)), 0.0, ours, || {
            let mut text = String::from("<svg>");
            for (_, trace) in draws.traces() {
                for values in trace.chains() {
                    text += "<polyline points='";
                    for (draw, value) in values.iter().enumerate() {
                        write!(text, "{draw},{} ", (100.0 * value) as i32).unwrap();
                    }
                    text += "'/>";
                }
            }
            figure(text, |text| is_svg(text))
        });
    }
}
