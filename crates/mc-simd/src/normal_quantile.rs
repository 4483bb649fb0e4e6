//! The standard normal quantile, by the rational approximations of Wichura's algorithm AS 241.

use crate::{Real, polynomial};

struct Rational {
    numerator: [f64; 8],
    denominator: [f64; 8],
}

impl Rational {
    #[inline(always)]
    fn at<T: Real>(&self, x: T) -> (T, T) {
        (
            polynomial(x, &self.numerator),
            polynomial(x, &self.denominator),
        )
    }
}

const CENTRE: Rational = Rational {
    numerator: [
        3.3871328727963665,
        133.14166789178438,
        1971.5909503065513,
        13731.69376550946,
        45921.95393154987,
        67265.7709270087,
        33430.57558358813,
        2509.0809287301227,
    ],
    denominator: [
        1.0,
        42.31333070160091,
        687.1870074920579,
        5394.196021424751,
        21213.794301586597,
        39307.89580009271,
        28729.085735721943,
        5226.495278852854,
    ],
};

const TAIL: Rational = Rational {
    numerator: [
        1.4234371107496835,
        4.630337846156546,
        5.769497221460691,
        3.6478483247632045,
        1.2704582524523684,
        0.2417807251774506,
        0.022723844989269184,
        0.0007745450142783414,
    ],
    denominator: [
        1.0,
        2.053191626637759,
        1.6763848301838038,
        0.6897673349851,
        0.14810397642748008,
        0.015198666563616457,
        0.0005475938084995345,
        1.0507500716444169e-09,
    ],
};

const FAR_TAIL: Rational = Rational {
    numerator: [
        6.657904643501103,
        5.463784911164114,
        1.7848265399172913,
        0.29656057182850487,
        0.026532189526576124,
        0.0012426609473880784,
        2.7115555687434876e-05,
        2.0103343992922881e-07,
    ],
    denominator: [
        1.0,
        0.599832206555888,
        0.1369298809227358,
        0.014875361290850615,
        0.0007868691311456133,
        1.8463183175100548e-05,
        1.421511758316446e-07,
        2.0442631033899397e-15,
    ],
};

/// Φ⁻¹(p), the point below which a standard normal has probability `p`.
///
/// It is infinite at 0 and 1 and NaN outside them. For an upper tail probability q, take
/// −Φ⁻¹(q), since 1 − q loses digits.
#[inline(always)]
pub fn normal_quantile<T: Real>(p: T) -> T {
    let offset = p - 0.5;
    let (numerator, mut denominator) = CENTRE.at((-offset).mul_add(offset, p.constant(0.180625)));
    let mut numerator = numerator * offset;

    let in_tail = p.constant(0.425).less(offset.abs());
    if T::any(in_tail) {
        let depth = (-p.at_most(-p + 1.0).ln()).sqrt();
        let (mut above, mut below) = TAIL.at(depth - 1.6);
        let far = p.constant(5.0).less(depth);
        if T::any(far) {
            let (far_above, far_below) = FAR_TAIL.at(depth - 5.0);
            above = T::select(far, far_above, above);
            below = T::select(far, far_below.at_most(p.constant(f64::MAX)), below);
        }
        let signed = T::select(offset.less(p.constant(0.0)), -above, above);
        numerator = T::select(in_tail, signed, numerator);
        denominator = T::select(in_tail, below, denominator);
    }
    numerator / denominator
}
