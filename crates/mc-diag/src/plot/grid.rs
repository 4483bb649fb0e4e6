//! One small chart for each variable, set in a grid.

use plotters::prelude::{Color, RGBColor};
use plotters::style::text_anchor::HPos;

use super::Plot;
use super::axis::Axis;
use super::canvas::{
    BLUE, CHARACTER, GREY, HEADER, Heading, INK, Panel, Point, RED, page, shortened, text_width,
    y_margin,
};

/// Colours that people with colour blindness can tell apart, none near the red of divergences.
pub(super) const CHAIN_COLOURS: [RGBColor; 8] = [
    BLUE,
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(90, 60, 150),
    RGBColor(150, 150, 40),
    RGBColor(70, 70, 70),
];

/// What one panel shows.
#[derive(Default)]
pub(super) struct Chart {
    /// A line for each chain, or one for them all.
    pub lines: Vec<Vec<Point>>,
    /// The outline of a shaded band.
    pub band: Vec<Point>,
    /// The height of a line of reference.
    pub level: Option<f64>,
    /// Heights that the axis must include.
    pub least_range: Vec<f64>,
    /// Where divergences are marked.
    pub rug: Vec<f64>,
    pub logarithmic_x: bool,
    /// Whether only the shape counts, so that heights get no labels.
    pub is_density: bool,
    /// Whether the lines overlap so much that they must be thin.
    pub is_dense: bool,
}

impl Chart {
    fn points(&self) -> impl Iterator<Item = &Point> {
        self.lines.iter().flatten().chain(&self.band)
    }

    fn x(&self) -> Axis {
        let axis = Axis::spanning(self.points().map(|point| point.0));
        if self.logarithmic_x {
            axis.logarithmic()
        } else {
            axis
        }
    }

    pub fn y(&self) -> Axis {
        let floor = self.is_density.then_some(0.0);
        Axis::around(
            self.points()
                .map(|point| point.1)
                .chain(self.level)
                .chain(floor)
                .chain(self.least_range.clone()),
        )
    }

    pub fn draw(&self, panel: &Panel<'_, '_>) {
        if !self.band.is_empty() {
            panel.area(&self.band, BLUE.mix(0.18));
        }
        if let Some(level) = self.level {
            panel.level(level, INK.into());
        }
        let (opacity, width) = if self.is_dense {
            (0.65, 0.75)
        } else {
            (0.9, 1.25)
        };
        for (line, colour) in self.lines.iter().zip(CHAIN_COLOURS.iter().cycle()) {
            panel.line(line, colour.mix(opacity), width);
        }
        panel.rug(&self.rug);
    }
}

/// A chart with what is written above it.
pub(super) struct Cell {
    pub name: String,
    pub remark: String,
    pub is_alarming: bool,
    pub chart: Chart,
}

pub(super) fn grid(heading: &Heading, cells: &[Cell]) -> Plot {
    let (columns, size) = match cells.len() {
        ..=1 => (1, (560.0, 260.0)),
        2..=6 => (2, (340.0, 150.0)),
        _ => (3, (270.0, 100.0)),
    };
    let margin = |cell: &Cell| {
        if cell.chart.is_density {
            24.0
        } else {
            y_margin(cell.chart.y())
        }
    };
    let left = cells.iter().map(margin).fold(0.0, f64::max);
    let pitch = (left + size.0 + 14.0, size.1 + 46.0);
    let extent = (
        pitch.0 * columns as f64 + 8.0,
        pitch.1 * cells.len().div_ceil(columns) as f64,
    );
    page(heading, extent, |canvas| {
        for (
            index,
            Cell {
                name,
                remark,
                is_alarming,
                chart,
            },
        ) in cells.iter().enumerate()
        {
            let at = (
                left + pitch.0 * (index % columns) as f64,
                HEADER + 20.0 + pitch.1 * (index / columns) as f64,
            );
            let room = (size.0 - text_width(remark) - 8.0) / (1.15 * CHARACTER);
            canvas.text(
                &shortened(name, (room as usize).max(8)),
                (at.0, at.1 - 9.0),
                12.0,
                INK,
                HPos::Left,
            );
            let colour = if *is_alarming { RED } else { GREY };
            canvas.text(
                remark,
                (at.0 + size.0, at.1 - 9.0),
                10.5,
                colour,
                HPos::Right,
            );
            let panel = canvas.panel(at, size, chart.x(), chart.y());
            if chart.points().next().is_none() {
                canvas.label(
                    "nothing to draw",
                    (at.0 + size.0 / 2.0, at.1 + size.1 / 2.0),
                    HPos::Center,
                );
                continue;
            }
            panel.x_ticks();
            if !chart.is_density {
                panel.y_ticks();
            }
            chart.draw(&panel);
        }
    })
}
