//! Printing only the digits that mean something.

fn exponent(value: f64) -> i32 {
    libm::log10(value.abs()).floor() as i32
}

/// Prints a value down to the second significant digit of its error, or to six if it has none.
pub(crate) fn round_to_error(value: f64, error: f64) -> String {
    if value == 0.0 && error == 0.0 || !value.is_finite() || !error.is_finite() {
        return value.to_string();
    }
    round_to_place(
        value,
        if error > 0.0 {
            exponent(error) - 1
        } else {
            exponent(value) - 5
        },
    )
}

/// Prints a finite value down to the digit that counts 10^`place`.
pub(crate) fn round_to_place(value: f64, place: i32) -> String {
    if (-9..=4).contains(&place) && value.abs() < 1e15 {
        format!("{value:.0$}", (-place).max(0) as usize)
    } else if value == 0.0 {
        "0".into()
    } else {
        format!(
            "{value:.0$e}",
            (exponent(value) - place).clamp(0, 16) as usize
        )
    }
}
