//! Choosing the instruction set at run time.

use fearless_simd::Level;

/// Evaluates an expression with `simd` bound to the widest [`Simd`](crate::Simd) token available.
///
/// The expression is compiled once for each level (on x86-64: AVX-512, AVX2 and SSE2), as the
/// body of a closure, so `return` and `?` leave only the expression.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! dispatch {
    // SSE4.2 gets no copy of its own: without a fused multiply-add it gains little over SSE2.
    ($simd:pat => $body:expr) => {{
        let level = $crate::level();
        if let Some(token) = level.as_avx512() {
            $crate::dispatch!(@with token, $simd => $body)
        } else if let Some(token) = level.as_avx2() {
            $crate::dispatch!(@with token, $simd => $body)
        } else {
            let token = level.as_sse2().expect("SSE2 is part of x86-64");
            $crate::dispatch!(@with token, $simd => $body)
        }
    }};
    (@with $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        $crate::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}

/// Evaluates an expression with `simd` bound to the widest [`Simd`](crate::Simd) token available.
///
/// The expression is compiled once for each level, as the body of a closure, so `return` and `?`
/// leave only the expression.
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! dispatch {
    ($simd:pat => $body:expr) => {
        $crate::fearless_simd::dispatch!($crate::level(), $simd => $body)
    };
}

/// The instruction level that [`dispatch!`] uses.
#[inline]
pub fn level() -> Level {
    let detected = Level::try_detect().unwrap_or(Level::baseline());
    #[cfg(feature = "std")]
    match lowering::STEPS.load(core::sync::atomic::Ordering::Relaxed) {
        0 => {}
        steps => return lowering::levels(detected).nth(steps).unwrap_or(detected),
    }
    detected
}

#[cfg(feature = "std")]
pub use lowering::at_each_level;

#[cfg(feature = "std")]
mod lowering {
    use core::sync::atomic::{AtomicUsize, Ordering};
    use fearless_simd::Level;
    use std::sync::{Mutex, PoisonError};
    use std::vec::Vec;

    /// How many levels below the detected one to run at.
    pub static STEPS: AtomicUsize = AtomicUsize::new(0);

    #[cfg(target_arch = "x86_64")]
    pub fn levels(detected: Level) -> impl Iterator<Item = Level> {
        [
            detected.as_avx512().map(Level::Avx512),
            detected.as_avx2().map(Level::Avx2),
            detected.as_sse2().map(Level::Sse2),
        ]
        .into_iter()
        .flatten()
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn levels(detected: Level) -> impl Iterator<Item = Level> {
        core::iter::once(detected)
    }

    struct Restore;

    impl Drop for Restore {
        fn drop(&mut self) {
            STEPS.store(0, Ordering::Relaxed);
        }
    }

    /// Calls `work` once at each level that this processor has, widest first, to check that the
    /// results agree.
    ///
    /// The level changes for the whole process, so other threads slow down meanwhile; their
    /// results stay the same. Calls take turns and must not nest.
    pub fn at_each_level<T>(mut work: impl FnMut() -> T) -> Vec<T> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let _restore = Restore;
        (0..levels(Level::new()).count())
            .map(|steps| {
                STEPS.store(steps, Ordering::Relaxed);
                work()
            })
            .collect()
    }
}
