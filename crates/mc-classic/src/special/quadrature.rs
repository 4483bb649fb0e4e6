//! One fixed quadrature rule.

/// The integral of `f` from `start` over `width`, by the five-point Gauss-Lobatto rule. It is
/// exact for polynomials of degree 7, and sees both ends.
pub fn lobatto(start: f64, width: f64, mut f: impl FnMut(f64) -> f64) -> f64 {
    /// (1 − √(3/7))/2.
    const NODE: f64 = 0.172_673_164_646_011_43;
    let mut at = |share: f64| f(start + share * width);
    let sum = (at(0.0) + at(1.0)) * (9.0 / 180.0)
        + (at(NODE) + at(1.0 - NODE)) * (49.0 / 180.0)
        + at(0.5) * (64.0 / 180.0);
    sum * width
}

/// [`lobatto`] on so many equal `panels` from 0 to `width`.
pub fn composite(width: f64, panels: u32, f: impl Fn(f64) -> f64) -> f64 {
    let step = width / f64::from(panels);
    (0..panels)
        .map(|panel| lobatto(f64::from(panel) * step, step, &f))
        .sum()
}
