//! Each variable against each other.

use plotters::prelude::Color;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{BLUE, CHARACTER, HEADER, Heading, INK, RED, page, shortened, y_margin};
use super::grid::Chart;
use super::{Choice, Plot, curves, divergences, for_each_variable};
use crate::{Draws, Error};

/// Scatter plots of each pair of up to six variables, with divergences in red and densities on the
/// diagonal. Divergences that gather in one place show where the sampler cannot follow the target.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn pairs(draws: &Draws) -> Result<Plot, Error> {
    let Choice {
        variables,
        mut notes,
    } = Choice::worst(draws, 6)?;
    let count = variables.len();
    let divergent = divergences(draws);
    let dots = (4000 / (count * (count - 1) / 2).max(1)).min(1500);
    let thinned = |length: usize, most: usize| (0..length).step_by(length.div_ceil(most).max(1));
    if count > 1 && draws.len() > dots {
        notes.push(format!("one draw in {}", draws.len().div_ceil(dots)));
    }
    if count > 1 && divergent.len() > dots / 2 {
        notes.push(format!(
            "one divergence in {}",
            divergent.len().div_ceil(dots / 2)
        ));
    }
    let legend = (!divergent.is_empty()).then(|| (format!("{} divergent", divergent.len()), RED));
    let heading = Heading {
        title: "Pairs".into(),
        note: notes.join("; "),
        legend: [("draws".into(), BLUE)].into_iter().chain(legend).collect(),
    };

    let margins = for_each_variable(&variables, |_, trace| {
        let range = curves::bulk(trace);
        let shown = thinned(draws.len(), dots).chain(divergent.iter().copied());
        let bulk = range.iter().flat_map(|bulk| [bulk.at(0.0), bulk.at(1.0)]);
        let axis = Axis::around(shown.map(|draw| trace.values()[draw]).chain(bulk));
        (
            axis,
            range.map(|range| curves::density(trace.values(), range)),
        )
    });
    let (axes, densities): (Vec<Axis>, Vec<_>) = margins.into_iter().unzip();
    let side = (640.0 / count as f64).clamp(135.0, 300.0);
    let (left, pitch) = (
        axes[1..]
            .iter()
            .map(|&axis| y_margin(axis))
            .fold(24.0, f64::max),
        side + 20.0,
    );
    let extent = (left + pitch * count as f64, 24.0 + pitch * count as f64);
    Ok(page(&heading, extent, |canvas| {
        for (row, (name, vertical)) in variables.iter().enumerate() {
            for (column, (_, horizontal)) in variables[..=row].iter().enumerate() {
                let at = (
                    left + pitch * column as f64,
                    HEADER + 18.0 + pitch * row as f64,
                );
                let (x, y) = (horizontal.values(), vertical.values());
                let marginal = (row == column).then(|| Chart {
                    lines: densities[row].iter().cloned().collect(),
                    rug: divergent.iter().map(|&draw| y[draw]).collect(),
                    is_density: true,
                    ..Chart::default()
                });
                let panel = canvas.panel(
                    at,
                    (side, side),
                    axes[column],
                    marginal.as_ref().map_or(axes[row], Chart::y),
                );
                if row == count - 1 {
                    panel.x_ticks();
                }
                if let Some(marginal) = marginal {
                    let name = shortened(name, (side / (1.15 * CHARACTER)) as usize);
                    canvas.text(
                        &name,
                        (at.0 + side / 2.0, at.1 - 9.0),
                        12.0,
                        INK,
                        HPos::Center,
                    );
                    marginal.draw(&panel);
                    continue;
                }
                if column == 0 {
                    panel.y_ticks();
                }
                for draw in thinned(draws.len(), dots) {
                    panel.dot((x[draw], y[draw]), BLUE.mix(0.35), 1.5);
                }
                for draw in thinned(divergent.len(), dots / 2).map(|index| divergent[index]) {
                    panel.dot((x[draw], y[draw]), RED.mix(0.85), 2.0);
                }
            }
        }
    }))
}
