//! Linear congruential generators.

use core::convert::Infallible;

use rand::TryRng;
use rand::rand_core::utils::fill_bytes_via_next_word;

use crate::Error;

/// The linear congruential generator X′ = (aX + c) mod m, for study and for repeating old work.
///
/// Its successive outputs lie on few hyperplanes, so prefer [`SimdRng`](crate::SimdRng) for
/// anything new. As an [`Iterator`] it yields X/m a step, in \[0, 1). As an [`Rng`](rand::Rng)
/// it packs the high half of the bits of several steps into each word, since its low bits are
/// poor and one step may have too few.
///
/// ```
/// use mc_rng::Lcg;
///
/// let mut lcg = Lcg::new(13, 1, 64, 1)?;
/// assert!(lcg.has_full_period());
/// assert_eq!(lcg.next(), Some(14.0 / 64.0));
/// lcg.jump(2);
/// assert_eq!(lcg.next_state(), 29);
/// # Ok::<(), mc_rng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lcg {
    multiplier: u64,
    increment: u64,
    modulus: u128,
    state: u64,
}

impl Lcg {
    /// The generator with a = `multiplier`, c = `increment`, m = `modulus` and X₀ = `seed`.
    ///
    /// # Errors
    ///
    /// If m is outside 2 to 2⁶⁴, if a, c or the seed is not below m, or if c and the seed are
    /// both 0.
    pub fn new(multiplier: u64, increment: u64, modulus: u128, seed: u64) -> Result<Self, Error> {
        if !(2..=1 << 64).contains(&modulus) {
            return Err(Error::Modulus { modulus });
        }
        for (name, value) in [
            ("multiplier", multiplier),
            ("increment", increment),
            ("seed", seed),
        ] {
            if u128::from(value) >= modulus {
                return Err(Error::NotBelowModulus {
                    name,
                    value,
                    modulus,
                });
            }
        }
        if increment == 0 && seed == 0 {
            return Err(Error::ZeroSeed);
        }
        Ok(Self {
            multiplier,
            increment,
            modulus,
            state: seed,
        })
    }

    /// Park and Miller's "minimal standard" MINSTD: a = 16807, c = 0, m = 2³¹ − 1.
    ///
    /// # Errors
    ///
    /// If the seed is 0 or not below m.
    pub fn minstd(seed: u64) -> Result<Self, Error> {
        Self::new(16_807, 0, (1 << 31) - 1, seed)
    }

    /// IBM's RANDU, whose triples lie on 15 planes: a = 65539, c = 0, m = 2³¹. It was meant for
    /// odd seeds.
    ///
    /// # Errors
    ///
    /// If the seed is 0 or not below m.
    pub fn randu(seed: u64) -> Result<Self, Error> {
        Self::new(65_539, 0, 1 << 31, seed)
    }

    /// POSIX's `drand48`: a = 0x5DEECE66D, c = 11, m = 2⁴⁸. `srand48(s)` is the seed
    /// `s << 16 | 0x330E`.
    ///
    /// # Errors
    ///
    /// If the seed is not below m.
    pub fn drand48(seed: u64) -> Result<Self, Error> {
        Self::new(0x5_DEEC_E66D, 11, 1 << 48, seed)
    }

    /// The generator of Knuth's MMIX, with m = 2⁶⁴.
    pub fn mmix(seed: u64) -> Self {
        Self {
            multiplier: 6_364_136_223_846_793_005,
            increment: 1_442_695_040_888_963_407,
            modulus: 1 << 64,
            state: seed,
        }
    }

    /// The current X.
    pub fn state(&self) -> u64 {
        self.state
    }

    /// Takes one step and returns the new X.
    #[inline]
    pub fn next_state(&mut self) -> u64 {
        self.state = self.affine(self.multiplier, self.state, self.increment);
        self.state
    }

    /// Takes `steps` steps at once, in time proportional to their logarithm.
    pub fn jump(&mut self, mut steps: u64) {
        let (mut multiplier, mut increment) = (self.multiplier, self.increment);
        while steps > 0 {
            if steps & 1 == 1 {
                self.state = self.affine(multiplier, self.state, increment);
            }
            // The map x → ax + c, applied twice.
            increment = self.affine(multiplier, increment, increment);
            multiplier = self.affine(multiplier, multiplier, 0);
            steps >>= 1;
        }
    }

    /// Whether the generator visits all m states, by the Hull-Dobell conditions: c is coprime to
    /// m, and a − 1 is a multiple of every prime factor of m, and of 4 if m is.
    ///
    /// With c = 0 it never does, as 0 maps to itself; MINSTD visits the other m − 1.
    pub fn has_full_period(&self) -> bool {
        let excess = u128::from(self.multiplier) + self.modulus - 1;
        // Dividing out what m shares with a − 1 leaves 1 just when they share every prime of m.
        let mut unshared = self.modulus;
        while let shared @ 2.. = gcd(unshared, excess) {
            unshared /= shared;
        }
        unshared == 1
            && gcd(self.increment.into(), self.modulus) == 1
            && (!self.modulus.is_multiple_of(4) || excess.is_multiple_of(4))
    }

    /// (`factor`·`x` + `term`) mod m.
    #[inline]
    fn affine(&self, factor: u64, x: u64, term: u64) -> u64 {
        let exact = u128::from(factor) * u128::from(x) + u128::from(term);
        if self.modulus.is_power_of_two() {
            (exact & (self.modulus - 1)) as u64
        } else if let Ok(small) = u64::try_from(exact) {
            small % self.modulus as u64
        } else {
            (exact % self.modulus) as u64
        }
    }

    /// A word whose low `wanted` bits come from the high bits of as many steps as it takes.
    fn packed(&mut self, wanted: u32) -> u64 {
        let bits = (self.modulus - 1).ilog2().div_ceil(2).max(1);
        let steps = wanted.div_ceil(bits);
        let mut packed = 0;
        for _ in 0..steps {
            packed = (packed << bits) | ((u128::from(self.next_state()) << bits) / self.modulus);
        }
        (packed >> (steps * bits - wanted)) as u64
    }
}

fn gcd(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Iterator for Lcg {
    type Item = f64;

    #[inline]
    fn next(&mut self) -> Option<f64> {
        // Converting a u128 is a slow call, and only 2⁶⁴ needs one.
        let modulus = u64::try_from(self.modulus).map_or(u64::MAX as f64, |modulus| modulus as f64);
        // With m above 2⁵³ the quotient can round up to 1.
        Some((self.next_state() as f64 / modulus).min(1f64.next_down()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

impl TryRng for Lcg {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.packed(32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.packed(64))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}
