//! A page with a title, and the framed panels on it. Lengths are in pixels.

use plotters::coord::Shift;
use plotters::prelude::{
    Circle, Color, DrawingArea, IntoDrawingArea, IntoFont, PathElement, Polygon, RGBAColor,
    RGBColor, Rectangle, SVGBackend, Text, WHITE,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Plot;
use super::axis::Axis;

/// Plotters rounds to whole units, so a pixel has several of them to keep curves smooth.
const UNITS: f64 = 4.0;
/// The width of a character of the small font.
pub(super) const CHARACTER: f64 = 6.2;
/// The room for the title, the note and the legend.
pub(super) const HEADER: f64 = 66.0;

pub(super) const INK: RGBColor = RGBColor(40, 44, 52);
pub(super) const GREY: RGBColor = RGBColor(105, 110, 120);
pub(super) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(super) const RED: RGBColor = RGBColor(215, 25, 28);
const RULE: RGBColor = RGBColor(225, 227, 232);

pub(super) type Point = (f64, f64);

pub(super) struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// What stands above the panels.
pub(super) struct Heading {
    pub title: String,
    pub note: String,
    pub legend: Vec<(String, RGBColor)>,
}

/// A page of this size below its heading.
pub(super) fn page(
    heading: &Heading,
    (width, height): Point,
    draw: impl FnOnce(&Canvas<'_>),
) -> Plot {
    let entry_width = |label: &str| text_width(label) + 28.0;
    let legend_width: f64 = heading
        .legend
        .iter()
        .map(|(label, _)| entry_width(label))
        .sum();
    let text = text_width(&heading.note)
        .max(legend_width)
        .max(1.5 * text_width(&heading.title));
    let (width, height) = (width.max(text + 24.0).ceil(), (height + HEADER).ceil());
    let (columns, rows) = units((width, height));
    let mut svg = String::new();
    {
        let canvas = Canvas(
            SVGBackend::with_string(&mut svg, (columns as u32, rows as u32)).into_drawing_area(),
        );
        canvas.rectangle((0.0, 0.0), (width, height), WHITE.into());
        canvas.text(&heading.title, (12.0, 17.0), 15.0, INK, HPos::Left);
        canvas.label(&heading.note, (12.0, 36.0), HPos::Left);
        let mut left = 12.0;
        for (label, colour) in &heading.legend {
            canvas.rectangle((left, 51.0), (left + 12.0, 55.0), (*colour).into());
            canvas.label(label, (left + 16.0, 53.0), HPos::Left);
            left += entry_width(label);
        }
        draw(&canvas);
    }
    let size = format!("width=\"{width}\" height=\"{height}\"");
    Plot {
        svg: svg.replacen(&format!("width=\"{columns}\" height=\"{rows}\""), &size, 1),
    }
}

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

pub(super) fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * CHARACTER
}

/// The text, with its middle cut out if it has more than `most` characters.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.into();
    }
    let (start, end) = (
        &characters[..most / 2],
        &characters[characters.len() - (most - 1) / 2..],
    );
    start.iter().chain(&['…']).chain(end).collect()
}

/// Drawing into a string cannot fail.
fn drawn<E: std::fmt::Debug>(outcome: Result<(), E>) {
    outcome.expect("a string can be written");
}

impl<'svg> Canvas<'svg> {
    pub fn text(&self, text: &str, at: Point, size: f64, colour: RGBColor, side: HPos) {
        // The SVG backend divides sizes by this.
        let font = ("sans-serif", size * UNITS * 1.24).into_font();
        let style = font.color(&colour).pos(Pos::new(side, VPos::Center));
        // XML has no way to write these.
        let text = text.replace(
            |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
            " ",
        );
        drawn(self.0.draw(&Text::new(text, units(at), style)));
    }

    pub fn label(&self, text: &str, at: Point, side: HPos) {
        self.text(text, at, 10.5, GREY, side);
    }

    fn rectangle(&self, from: Point, to: Point, colour: RGBAColor) {
        drawn(
            self.0
                .draw(&Rectangle::new([units(from), units(to)], colour.filled())),
        );
    }

    fn path(&self, points: impl IntoIterator<Item = Point>, colour: RGBAColor, width: f64) {
        let points = Vec::from_iter(points.into_iter().map(units));
        drawn(self.0.draw(&PathElement::new(
            points,
            colour.stroke_width((width * UNITS) as u32),
        )));
    }

    /// An empty panel with its top left corner `at`.
    pub fn panel(&self, at: Point, size: Point, x: Axis, y: Axis) -> Panel<'_, 'svg> {
        let panel = Panel {
            canvas: self,
            at,
            size,
            x,
            y,
        };
        let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)];
        self.path(
            corners.map(|(x, y)| (at.0 + x * size.0, at.1 + y * size.1)),
            GREY.mix(0.5),
            0.75,
        );
        panel
    }
}

/// A frame in which positions are the data's. What lies outside is drawn on its edge.
pub(super) struct Panel<'a, 'svg> {
    canvas: &'a Canvas<'svg>,
    at: Point,
    size: Point,
    x: Axis,
    y: Axis,
}

impl Panel<'_, '_> {
    fn pixel(&self, (x, y): Point) -> Point {
        let (x, y) = (
            self.x.share(x).clamp(0.0, 1.0),
            self.y.share(y).clamp(0.0, 1.0),
        );
        (
            self.at.0 + x * self.size.0,
            self.at.1 + (1.0 - y) * self.size.1,
        )
    }

    pub fn x_ticks(&self) {
        let fits = |ticks: &Vec<(f64, String)>| {
            ticks.windows(2).all(|pair| {
                let gap = self.size.0 * (pair[1].0 - pair[0].0) / self.x.width();
                gap > text_width(&pair[0].1).max(text_width(&pair[1].1)) + 10.0
            })
        };
        let ticks = (1..=7).rev().map(|most| self.x.ticks(most)).find(fits);
        for (x, label) in ticks.unwrap_or_default() {
            self.line(
                [(x, self.y.at(0.0)), (x, self.y.at(1.0))],
                RULE.into(),
                0.75,
            );
            let (left, bottom) = self.pixel((x, self.y.at(0.0)));
            self.canvas
                .label(&label, (left, bottom + 10.0), HPos::Center);
        }
    }

    pub fn y_ticks(&self) {
        for (y, label) in self.y.ticks(Y_TICKS) {
            self.level(y, RULE.into());
            let (left, top) = self.pixel((self.x.at(0.0), y));
            self.canvas.label(&label, (left - 4.0, top), HPos::Right);
        }
    }

    pub fn level(&self, y: f64, colour: RGBAColor) {
        self.line([(self.x.at(0.0), y), (self.x.at(1.0), y)], colour, 0.75);
    }

    /// A line through the points, broken where one is not finite.
    pub fn line(&self, points: impl AsRef<[Point]>, colour: RGBAColor, width: f64) {
        for run in points.as_ref().split(|point| !is_finite(point)) {
            match run {
                [] => {}
                [only] => self.dot(*only, colour, 1.5),
                _ => self
                    .canvas
                    .path(run.iter().map(|&point| self.pixel(point)), colour, width),
            }
        }
    }

    pub fn area(&self, outline: &[Point], colour: RGBAColor) {
        let outline = outline.iter().filter(|point| is_finite(point));
        let outline = Vec::from_iter(outline.map(|&point| units(self.pixel(point))));
        drawn(self.canvas.0.draw(&Polygon::new(outline, colour.filled())));
    }

    pub fn dot(&self, point: Point, colour: RGBAColor, radius: f64) {
        if is_finite(&point) {
            let circle = Circle::new(
                units(self.pixel(point)),
                (radius * UNITS) as u32,
                colour.filled(),
            );
            drawn(self.canvas.0.draw(&circle));
        }
    }

    /// Short red marks along the bottom, one at most for each pixel.
    pub fn rug(&self, positions: &[f64]) {
        let finite = positions.iter().filter(|x| x.is_finite());
        let pixels: std::collections::BTreeSet<i32> =
            finite.map(|&x| self.pixel((x, 0.0)).0 as i32).collect();
        let bottom = self.at.1 + self.size.1;
        for left in pixels.into_iter().map(f64::from) {
            self.canvas
                .rectangle((left, bottom - 6.0), (left + 1.0, bottom), RED.into());
        }
    }
}

const Y_TICKS: usize = 5;

/// The room that an axis's labels need to the left of a panel.
pub(super) fn y_margin(axis: Axis) -> f64 {
    axis.ticks(Y_TICKS)
        .iter()
        .map(|(_, label)| text_width(label))
        .fold(0.0, f64::max)
        + 16.0
}

fn is_finite((x, y): &Point) -> bool {
    x.is_finite() && y.is_finite()
}
