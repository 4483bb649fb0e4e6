//! Numbers with either decimal mark.

use super::Problem;

/// The cell's value, whichever decimal mark and minus sign it has.
pub(super) fn parse(text: &str) -> Option<f64> {
    let respelled = || text.replace(',', ".").replace('−', "-").parse().ok();
    text.parse()
        .ok()
        .or_else(|| text.contains([',', '−']).then(respelled)?)
}

/// How a file has used one mark, the point or the comma.
#[derive(Default)]
struct Usage {
    as_decimal: bool,
    /// The first cell in which it could separate thousands.
    doubtful: Option<Problem>,
}

/// Watches a file's numbers for one that [`parse`] may have read a thousand times too small.
#[derive(Default)]
pub(super) struct Marks {
    point: Usage,
    comma: Usage,
}

impl Marks {
    pub fn observe(&mut self, line: usize, text: &str) {
        let Some(place) = text.bytes().position(|byte| byte == b'.' || byte == b',') else {
            return;
        };
        let usage = if text.as_bytes()[place] == b'.' {
            &mut self.point
        } else {
            &mut self.comma
        };
        if !could_group(&text[..place], &text[place + 1..]) {
            usage.as_decimal = true;
        } else if usage.doubtful.is_none() {
            usage.doubtful = Some(Problem::AmbiguousNumber {
                line,
                text: text.into(),
            });
        }
    }

    /// A point is decimal unless commas are; a comma only if the file shows that it is.
    pub fn check(self) -> Result<(), Problem> {
        let comma_is_clear = self.comma.as_decimal && !self.point.as_decimal;
        let comma = self.comma.doubtful.filter(|_| !comma_is_clear);
        let point = self.point.doubtful.filter(|_| self.comma.as_decimal);
        comma.or(point).map_or(Ok(()), Err)
    }
}

fn could_group(before: &str, after: &str) -> bool {
    after.len() == 3 && after.bytes().all(|byte| byte.is_ascii_digit()) && {
        let digits = before.trim_start_matches(['+', '-', '−']);
        (1..=3).contains(&digits.len()) && !digits.starts_with('0')
    }
}
