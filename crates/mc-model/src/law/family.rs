//! What defines a family of laws of one number, and drawing from one.

use mc_rng::SimdRng;
use mc_simd::LANES;

use super::site::Rule;
use super::tails::Tail;
use crate::Var;
use crate::program::Sheet;

/// Which numbers between its ends a law can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// The density may be 0 or infinite at the ends, so data must not lie on them.
    Open,
    Closed,
    Whole,
}

/// One end of a law's support.
#[derive(Clone, Copy, Debug)]
pub enum End {
    At(f64),
    Argument(usize),
}

/// All that is particular to one family of laws.
#[derive(Debug)]
pub struct Family {
    pub name: &'static str,
    pub arguments: &'static [(&'static str, Rule)],
    pub support: (Values, [End; 2]),
    pub log_density: for<'m> fn(&[Var<'m>], Var<'m>) -> Var<'m>,
    /// Needed only inside the support.
    pub ln_tail: for<'m> fn(&[Var<'m>], Var<'m>, Tail) -> Var<'m>,
    pub draw: DrawLanes,
}

/// Draws an element in each lane, or gives the lane where it cannot.
type DrawLanes = fn(&mut SimdRng, &Sheet<'_>, usize, &mut [f64]) -> Result<(), usize>;

/// Writes a family of laws and the function that gives one its arguments. In the three formulas
/// the arguments are variables, except in `draw`, where they are numbers.
macro_rules! families {
    ($(
        $(#[$doc:meta])*
        $name:ident($($argument:ident: $rule:expr),*) on $support:expr;
        log_density |$x:ident| $log_density:expr;
        ln_tail |$point:ident, $tail:ident| $ln_tail:expr;
        draw |$draw:ident| $drawn:expr;
    )*) => {$(
        $(#[$doc])*
        pub fn $name<'m>($($argument: impl Into<Operand<'m>>),*) -> Law<'m> {
            use $crate::law::{Kind, draw::Draw, family::Family};
            static FAMILY: Family = Family {
                name: stringify!($name),
                arguments: &[$((stringify!($argument), $rule)),*],
                support: $support,
                log_density: |args, $x| {
                    let &[$($argument),*] = args else { unreachable!() };
                    $log_density
                },
                ln_tail: |args, $point, $tail| {
                    let &[$($argument),*] = args else { unreachable!() };
                    $ln_tail
                },
                draw: |rng, sheet, index, out| {
                    let [lower, upper, $($argument),*] = sheet.args(index);
                    for (lane, slot) in (0..mc_simd::LANES).zip(out) {
                        $(let $argument = $argument[lane];)*
                        let $draw = Draw { rng, bounds: [lower[lane], upper[lane]] };
                        *slot = $drawn.filter(|drawn| drawn.is_finite()).ok_or(lane)?;
                    }
                    Ok(())
                },
            };
            Law::new(Kind::Scalar(&FAMILY), [$($argument.into()),*])
        }
    )*};
}

pub(super) use families;

impl Family {
    /// Draws an element, given a sheet whose arguments are the two bounds and then the family's.
    #[inline]
    pub fn draw_element(
        &self,
        rng: &mut SimdRng,
        sheet: Sheet<'_>,
        index: usize,
    ) -> Result<[f64; LANES], String> {
        let mut drawn = [0.0; LANES];
        (self.draw)(rng, &sheet, index, &mut drawn[..sheet.lanes]).map_err(|lane| {
            let args =
                (0..2 + self.arguments.len()).map(|position| sheet.arg(position, index)[lane]);
            self.describe(&Vec::from_iter(args))
        })?;
        Ok(drawn)
    }

    /// Draws rows of `width` elements that increase. If the elements are `alike` a row is sorted,
    /// and if not it is drawn until it is in order by chance.
    pub fn draw_ordered(
        &self,
        rng: &mut SimdRng,
        sheet: Sheet<'_>,
        width: usize,
        alike: bool,
    ) -> Result<(), String> {
        const TRIES: usize = 100_000;
        let (mut kept, mut trial, mut row) = (vec![[0.0; LANES]; width], Vec::new(), Vec::new());
        for first in (0..sheet.len()).step_by(width) {
            let mut waiting = Vec::from_iter(0..sheet.lanes);
            for tries in 0.. {
                if waiting.is_empty() {
                    break;
                } else if tries == TRIES {
                    return Err(format!("{} laws that are seldom in order", self.name));
                }
                trial.clear();
                for index in first..first + width {
                    trial.push(self.draw_element(rng, sheet, index)?);
                }
                waiting.retain(|&lane| {
                    row.clear();
                    row.extend(trial.iter().map(|element| element[lane]));
                    if alike {
                        row.sort_by(f64::total_cmp);
                    }
                    kept.iter_mut()
                        .zip(&row)
                        .for_each(|(element, &value)| element[lane] = value);
                    !row.is_sorted()
                });
            }
            (first..)
                .zip(&kept)
                .for_each(|(index, &element)| sheet.set(index, element));
        }
        Ok(())
    }

    /// A law, from its two bounds and its arguments.
    fn describe(&self, values: &[f64]) -> String {
        let (bounds, args) = values.split_at(2);
        let args: Vec<_> = args.iter().map(|value| format!("{value:?}")).collect();
        let within = match bounds.iter().any(|bound| bound.is_finite()) {
            true => format!(" between {:?} and {:?}", bounds[0], bounds[1]),
            false => String::new(),
        };
        format!("{}({}){within}", self.name, args.join(", "))
    }
}
