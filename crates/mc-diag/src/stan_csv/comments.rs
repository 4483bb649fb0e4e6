//! The settings and markers in a file's comments.

use std::collections::HashMap;

use super::Problem;

pub(super) const WARNING_PREFIX: &str = "warning: ";

const SPREADSHEET_ERRORS: [&str; 7] = [
    "#NAME?", "#NUM!", "#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NULL!",
];

/// What a spreadsheet adds around a line that has fewer cells than others.
pub(super) fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | '"')
}

/// The text of a line that is a comment. A row that starts with a spreadsheet's error is not one.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start().trim_start_matches('"');
    let text = line.strip_prefix('#')?;
    let is_error = SPREADSHEET_ERRORS
        .iter()
        .any(|error| line.starts_with(error));
    (!is_error).then(|| text.trim_start().trim_end_matches(is_padding))
}

#[derive(Default)]
pub(super) struct Comments {
    settings: HashMap<String, String>,
    /// The line that says adaptation has ended.
    pub adaptation_end: Option<usize>,
    pub warnings: Vec<String>,
}

impl Comments {
    pub fn add(&mut self, line: usize, text: &str) {
        if let Some(message) = text.strip_prefix(WARNING_PREFIX) {
            self.warnings.push(message.into());
        } else if text.eq_ignore_ascii_case("Adaptation terminated") {
            self.adaptation_end.get_or_insert(line);
        } else if let Some((key, value)) = text.split_once('=') {
            // The value may be followed by "(Default)".
            let value = value.split_whitespace().next().unwrap_or("").to_lowercase();
            self.settings
                .entry(key.trim().to_lowercase())
                .or_insert(value);
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub fn max_tree_depth(&self) -> Option<u32> {
        self.get("max_depth")?.parse().ok()
    }

    /// The rows that the iterations counted by `key` leave, of which the first is always kept.
    fn rows(&self, key: &str) -> Option<usize> {
        let thin = self
            .get("thin")
            .and_then(|thin| thin.parse().ok())
            .unwrap_or(1);
        Some(
            self.get(key)?
                .parse::<usize>()
                .ok()?
                .div_ceil(usize::max(thin, 1)),
        )
    }

    pub fn expected_draws(&self) -> Option<usize> {
        self.rows("num_samples")
            .filter(|_| self.get("method").is_none_or(|method| method == "sample"))
    }

    /// How many of `rows` are warm-up, given how many lie above the end of adaptation.
    pub fn warm_up_rows(&self, rows: usize, above_end: Option<usize>) -> Result<usize, Problem> {
        match self.get("save_warmup") {
            None => return Ok(above_end.unwrap_or(0)),
            // That sampler has no warm-up, whatever the settings say.
            Some("1" | "true") if self.get("algorithm") != Some("fixed_param") => {}
            Some(_) => return Ok(0),
        }
        let promised = self.rows("num_warmup");
        let counts_agree = |&warm_up: &usize| rows.checked_sub(warm_up) == self.expected_draws();
        let count = promised.filter(counts_agree).or(above_end).or(promised);
        Ok(count.ok_or(Problem::UnknownWarmUp)?.min(rows))
    }
}
