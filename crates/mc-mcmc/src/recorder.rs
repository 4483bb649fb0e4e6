//! What a draw keeps of a state.

use std::fmt;
use std::sync::Arc;

use mc_classic::{Target, check};

use crate::Error;
use crate::density::TargetDensity;

/// Turns a state into the named numbers of a draw. Each chain gets its own clone.
///
/// [`Driver::record`](crate::Driver::record) makes one from a closure.
#[diagnostic::on_unimplemented(
    message = "the driver does not know what to record of a `{S}`",
    note = "call `.record(names, |state, values| ...)` on the driver"
)]
pub trait Recorder<S> {
    /// A name for each number.
    fn names(&self, state: &S) -> Vec<String>;

    /// Writes one number for each name.
    ///
    /// # Errors
    ///
    /// If the state does not fit the names.
    fn record(&mut self, state: &S, values: &mut [f64]) -> Result<(), Error>;
}

/// The default recorder. It keeps a number as `x`, and a `Vec` or array of numbers as `x[1]`,
/// `x[2]` and so on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position;

/// `x[1]` to `x[count]`.
pub(crate) fn numbered_names(count: usize) -> Vec<String> {
    (1..=count).map(|index| format!("x[{index}]")).collect()
}

/// The names of what `target` reports.
pub(crate) fn target_names(target: &impl Target) -> Vec<String> {
    let names = target.output_names();
    if names.is_empty() {
        numbered_names(target.outputs())
    } else {
        names
    }
}

macro_rules! numbers {
    ($($number:ty $(as $through:ty)?),*) => {$(
        impl Recorder<$number> for Position {
            fn names(&self, _: &$number) -> Vec<String> {
                vec!["x".into()]
            }

            #[inline]
            fn record(&mut self, state: &$number, values: &mut [f64]) -> Result<(), Error> {
                values.fill(*state $(as $through)? as f64);
                Ok(())
            }
        }
        numbers!(@list [] Vec<$number> $(, $through)?);
        numbers!(@list [const D: usize] [$number; D] $(, $through)?);
    )*};
    (@list [$($generics:tt)*] $list:ty $(, $through:ty)?) => {
        impl<$($generics)*> Recorder<$list> for Position {
            fn names(&self, state: &$list) -> Vec<String> {
                numbered_names(state.len())
            }

            #[inline]
            fn record(&mut self, state: &$list, values: &mut [f64]) -> Result<(), Error> {
                check::size("the length of the state", state.len(), values.len())?;
                for (value, number) in values.iter_mut().zip(state) {
                    *value = *number $(as $through)? as f64;
                }
                Ok(())
            }
        }
    };
}

numbers!(
    f64, f32, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, bool as u8
);

impl<T: Target> Recorder<Vec<f64>> for TargetDensity<T> {
    fn names(&self, _: &Vec<f64>) -> Vec<String> {
        target_names(&*self.target)
    }

    fn record(&mut self, state: &Vec<f64>, values: &mut [f64]) -> Result<(), Error> {
        check::size("the number of names", values.len(), self.target.outputs())?;
        let point = self.point(state)?;
        self.target.report(&mut self.workspace, point, values);
        Ok(())
    }
}

/// The recorder that [`Driver::record`](crate::Driver::record) makes.
pub struct Observables<F> {
    pub(crate) names: Arc<[String]>,
    pub(crate) observe: Arc<F>,
}

impl<S, F: Fn(&S, &mut [f64])> Recorder<S> for Observables<F> {
    fn names(&self, _: &S) -> Vec<String> {
        self.names.to_vec()
    }

    #[inline]
    fn record(&mut self, state: &S, values: &mut [f64]) -> Result<(), Error> {
        (self.observe)(state, values);
        Ok(())
    }
}

impl<F> Clone for Observables<F> {
    fn clone(&self) -> Self {
        Self {
            names: Arc::clone(&self.names),
            observe: Arc::clone(&self.observe),
        }
    }
}

impl<F> fmt::Debug for Observables<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Observables")
            .field("names", &self.names)
            .finish_non_exhaustive()
    }
}
