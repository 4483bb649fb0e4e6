//! Uses the generator and a distribution where there is no standard library.

#![no_std]

use mc_classic::prelude::*;

pub fn fill(seed: u64, out: &mut [f64]) -> Result<(), mc_classic::Error> {
    Gamma::new(2.0, 3.0)?.fill(&mut SimdRng::seed_from_u64(seed), out);
    Ok(())
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
