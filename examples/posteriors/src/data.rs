//! The fields of a JSON object, checked as they are taken.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Error;

/// A posterior's data. As in Stan, an array's length is itself a field, and is checked.
#[derive(Clone, Debug)]
pub struct Data {
    path: PathBuf,
    fields: Value,
}

/// Data made in a program.
impl From<Value> for Data {
    fn from(fields: Value) -> Self {
        Self {
            path: "the data".into(),
            fields,
        }
    }
}

impl Data {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|source| Error::Read {
            path: path.into(),
            source,
        })?;
        let fields = serde_json::from_slice(&bytes).map_err(|source| Error::Json {
            path: path.into(),
            source,
        })?;
        Ok(Self {
            path: path.into(),
            fields,
        })
    }

    /// The number `key`.
    ///
    /// # Errors
    ///
    /// If there is no such number.
    pub fn number(&self, key: &str) -> Result<f64, Error> {
        self.convert(key, &self.fields[key], "a number", Value::as_f64)
    }

    /// The count `key`, such as `N`.
    ///
    /// # Errors
    ///
    /// If there is no such whole number above 0.
    pub fn count(&self, key: &str) -> Result<usize, Error> {
        self.convert(
            key,
            &self.fields[key],
            "a whole number above 0",
            counting_number,
        )
    }

    /// The array `key`, whose length is the count `length`: `vector("y", "N")`.
    ///
    /// # Errors
    ///
    /// If there is no such array of numbers.
    pub fn vector(&self, key: &str, length: &str) -> Result<Vec<f64>, Error> {
        self.vector_where(key, length, "a number", |_| true)
    }

    /// The rows of the matrix `key`, whose shape is given by two counts: `matrix("X", "N", "D")`.
    ///
    /// # Errors
    ///
    /// If there is no such array of rows of numbers.
    pub fn matrix(&self, key: &str, rows: &str, columns: &str) -> Result<Vec<Vec<f64>>, Error> {
        let rows = self.array(key, &self.fields[key], rows)?.iter().zip(1..);
        let numbers = |(row, index): (&Value, usize)| {
            self.elements(
                &format!("{key}[{index}]"),
                row,
                columns,
                "a number",
                Value::as_f64,
            )
        };
        rows.map(numbers).collect()
    }

    /// The array `key` of indices from 1 to the count `groups`, changed to count from 0:
    /// `indices("county_idx", "N", "J")`.
    ///
    /// # Errors
    ///
    /// If there is no such array, or an index is out of range.
    pub fn indices(&self, key: &str, length: &str, groups: &str) -> Result<Vec<usize>, Error> {
        let groups = self.count(groups)?;
        let index =
            |value: &Value| Some(counting_number(value)? - 1).filter(|&index| index < groups);
        self.elements(
            key,
            &self.fields[key],
            length,
            &format!("from 1 to {groups}"),
            index,
        )
    }

    pub(crate) fn count_up_to(&self, key: &str, most: usize) -> Result<usize, Error> {
        let count = |value| counting_number(value).filter(|&count| count <= most);
        self.convert(key, &self.fields[key], &format!("from 1 to {most}"), count)
    }

    pub(crate) fn vector_where(
        &self,
        key: &str,
        length: &str,
        rule: &str,
        allowed: fn(f64) -> bool,
    ) -> Result<Vec<f64>, Error> {
        let number = |value: &Value| value.as_f64().filter(|&number| allowed(number));
        self.elements(key, &self.fields[key], length, rule, number)
    }

    pub(crate) fn text(&self, key: &str) -> Result<&str, Error> {
        self.convert(key, &self.fields[key], "text", Value::as_str)
    }

    /// The objects in the array `key`, of which there is at least one.
    pub(crate) fn objects(&self, key: &str) -> Result<impl Iterator<Item = Self>, Error> {
        let array = self.convert(
            key,
            &self.fields[key],
            "a list that is not empty",
            |value| value.as_array().filter(|array| !array.is_empty()),
        )?;
        Ok(array.iter().map(|fields| Self {
            path: self.path.clone(),
            fields: fields.clone(),
        }))
    }

    fn array<'a>(
        &self,
        key: &str,
        value: &'a Value,
        length: &str,
    ) -> Result<&'a Vec<Value>, Error> {
        let count = self.count(length)?;
        let rule = format!("an array of `{length}` = {count} entries");
        self.convert(key, value, &rule, |value| {
            value.as_array().filter(|array| array.len() == count)
        })
    }

    fn elements<T>(
        &self,
        key: &str,
        value: &Value,
        length: &str,
        rule: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let element = |(value, index): (&Value, usize)| {
            convert(value).ok_or_else(|| self.refuse(&format!("{key}[{index}]"), value, rule))
        };
        self.array(key, value, length)?
            .iter()
            .zip(1..)
            .map(element)
            .collect()
    }

    fn convert<'a, T>(
        &self,
        key: &str,
        value: &'a Value,
        rule: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<T, Error> {
        convert(value).ok_or_else(|| self.refuse(key, value, rule))
    }

    fn refuse(&self, key: &str, value: &Value, rule: &str) -> Error {
        let found = match value {
            Value::Null => "nothing".into(),
            Value::Array(array) => format!("an array of {}", array.len()),
            Value::Object(_) => "an object".into(),
            scalar => scalar.to_string(),
        };
        Error::Field {
            path: self.path.clone(),
            key: key.into(),
            rule: rule.into(),
            found,
        }
    }
}

fn counting_number(value: &Value) -> Option<usize> {
    let number = value.as_f64()?;
    (number >= 1.0 && number.fract() == 0.0).then_some(number as usize)
}
