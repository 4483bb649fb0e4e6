//! Intervals of many variables on one scale.

use plotters::prelude::{Color, WHITE};
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{BLUE, HEADER, Heading, INK, RED, page, shortened, text_width};
use super::{Plot, for_each_variable, is_alarming, require_something};
use crate::{Draws, Error};

const MOST: usize = 1000;

/// The median and the central 50% and 90% intervals of the first 1,000 variables, on one scale.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn forest(draws: &Draws) -> Result<Plot, Error> {
    require_something(draws)?;
    let rows = for_each_variable(&Vec::from_iter(draws.traces().take(MOST)), |name, trace| {
        let is_alarming = is_alarming(trace.rhat());
        let quantiles =
            [0.05, 0.25, 0.5, 0.75, 0.95].map(|p| trace.quantile(p).unwrap_or(f64::NAN));
        (shortened(name, 36), quantiles, is_alarming)
    });
    let mut note = String::from("medians with 50% and 90% intervals");
    if draws.names().len() > MOST {
        note += &format!("; the first {MOST} of {} variables", draws.names().len());
    }
    let alarm = rows
        .iter()
        .any(|row| row.2)
        .then(|| ("R-hat above 1.01, a stuck chain, or not finite".into(), RED));
    let heading = Heading {
        title: "Forest".into(),
        note,
        legend: alarm.into_iter().collect(),
    };

    let columns = rows.len().div_ceil(50).min(5);
    let per_column = rows.len().div_ceil(columns);
    let (width, line) = if columns == 1 {
        (440.0, 20.0)
    } else {
        (170.0, 13.0)
    };
    let left = rows
        .iter()
        .map(|row| text_width(&row.0))
        .fold(0.0, f64::max)
        + 24.0;
    let x = Axis::around(rows.iter().flat_map(|row| row.1));
    let extent = (
        (left + width) * columns as f64 + 24.0,
        line * per_column as f64 + 28.0,
    );
    Ok(page(&heading, extent, |canvas| {
        for (column, rows) in rows.chunks(per_column).enumerate() {
            let (at, count) = (
                (left + (left + width) * column as f64, HEADER),
                rows.len() as f64,
            );
            let panel = canvas.panel(at, (width, line * count), x, Axis::spanning([-count, 0.0]));
            panel.x_ticks();
            for (index, (name, [q05, q25, median, q75, q95], is_alarming)) in
                rows.iter().enumerate()
            {
                let (depth, colour) = (index as f64 + 0.5, if *is_alarming { RED } else { BLUE });
                let ink = if *is_alarming { RED } else { INK };
                canvas.text(
                    name,
                    (at.0 - 6.0, at.1 + line * depth),
                    10.5,
                    ink,
                    HPos::Right,
                );
                panel.line([(*q05, -depth), (*q95, -depth)], colour.into(), 1.25);
                panel.line([(*q25, -depth), (*q75, -depth)], colour.into(), 3.5);
                panel.dot((*median, -depth), colour.into(), 3.25);
                panel.dot((*median, -depth), WHITE.mix(1.0), 2.0);
            }
        }
    }))
}
