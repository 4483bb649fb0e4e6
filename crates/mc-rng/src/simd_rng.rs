//! The default generator.

use core::convert::Infallible;
use core::fmt;

use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Words, dispatch};
use rand::{SeedableRng, TryRng};

/// Words made ahead for single draws.
const BUFFERED: usize = 128;
const ROW_BYTES: usize = 8 * LANES;
/// 2⁶⁴ over the golden ratio.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The four state words of each lane.
type State = [[u64; LANES]; 4];

/// Eight interleaved xoshiro256++ generators, stepped together in vector registers.
///
/// Word i of the output comes from generator i mod 8. Each has a period of 2²⁵⁶ − 1 and starts
/// from its own hash of the seed, so every seed is as good as any other, 0 included.
///
/// The words are the same however they are read. `next_u32` takes the high half of a word, and
/// `fill_bytes` takes whole words in little-endian order, dropping what is left of the last.
///
/// ```
/// use mc_rng::prelude::*;
///
/// let mut rng = SimdRng::seed_from_u64(7);
/// let mut copy = rng.clone();
/// assert_eq!(rng.random::<f64>(), copy.random::<f64>());
/// ```
#[derive(Clone)]
pub struct SimdRng {
    state: State,
    buffer: [u64; BUFFERED],
    next: usize,
}

impl SimdRng {
    /// The stream that `key` names under `seed`.
    ///
    /// Different keys give independent streams, also when they differ only in length or in how
    /// their bits are split into words. The empty key gives `seed_from_u64(seed)`. Making a
    /// stream costs about as much as a hundred draws.
    #[inline]
    pub fn stream(seed: u64, key: &[u64]) -> Self {
        Self {
            state: hashed_state(seed, key),
            buffer: [0; BUFFERED],
            next: BUFFERED,
        }
    }
}

/// The output function of SplitMix64: a bijection in which every bit affects every other.
#[inline(always)]
fn mix(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

fn hashed_state(seed: u64, key: &[u64]) -> State {
    // Four differently started hashes: two keys share a stream only if all four collide.
    let mut digest = [1, 2, 3, 4].map(|part: u64| mix(part.wrapping_mul(GOLDEN)));
    for &word in [seed, key.len() as u64].iter().chain(key) {
        digest = digest.map(|part| mix(part.wrapping_add(GOLDEN) ^ word));
    }
    // As `mix` is a bijection, the lanes differ in every state word.
    digest.map(|part| {
        core::array::from_fn(|lane| mix(part.wrapping_add(GOLDEN.wrapping_mul(lane as u64 + 1))))
    })
}

#[inline(always)]
fn rotate_left<S: Simd>(words: Words<S>, bits: u32) -> Words<S> {
    (words << bits) | (words >> (64 - bits))
}

#[inline(always)]
fn generate_in_lanes<S: Simd>(simd: S, state: &mut State, rows: &mut [[u8; ROW_BYTES]]) {
    let mut a = Words::load_array(simd, state[0]);
    let mut b = Words::load_array(simd, state[1]);
    let mut c = Words::load_array(simd, state[2]);
    let mut d = Words::load_array(simd, state[3]);
    for row in rows {
        let output = rotate_left(a + d, 23) + a;
        *row = bytemuck::cast(output.to_array().map(u64::to_le));
        let (c_with_a, d_with_b) = (c ^ a, d ^ b);
        (a, b, c, d) = (
            a ^ d_with_b,
            b ^ c_with_a,
            c_with_a ^ (b << 17),
            rotate_left(d_with_b, 45),
        );
    }
    *state = [a.to_array(), b.to_array(), c.to_array(), d.to_array()];
}

/// Steps every lane once for each row of `bytes`.
#[inline(never)]
fn generate(state: &mut State, bytes: &mut [u8]) {
    dispatch!(simd => generate_in_lanes(simd, state, bytes.as_chunks_mut().0));
}

#[cold]
fn refill(state: &mut State, buffer: &mut [u64; BUFFERED]) {
    generate(state, bytemuck::cast_slice_mut(buffer));
}

impl SimdRng {
    /// Moves buffered words to the start of `bytes`, and returns the part not yet filled.
    fn drain<'a>(&mut self, bytes: &'a mut [u8]) -> &'a mut [u8] {
        let ready: &[u8] = bytemuck::cast_slice(&self.buffer[self.next..]);
        let (filled, rest) = bytes.split_at_mut(ready.len().min(bytes.len()));
        filled.copy_from_slice(&ready[..filled.len()]);
        self.next += filled.len().div_ceil(8);
        rest
    }
}

impl TryRng for SimdRng {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|word| (word >> 32) as u32)
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let mut next = self.next;
        if next >= BUFFERED {
            refill(&mut self.state, &mut self.buffer);
            next = 0;
        }
        self.next = next + 1;
        Ok(u64::from_le(self.buffer[next]))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        let mut rest = self.drain(bytes);
        if rest.len() >= 8 * BUFFERED / 2 {
            let (rows, last) = rest.split_at_mut(rest.len() / ROW_BYTES * ROW_BYTES);
            generate(&mut self.state, rows);
            rest = last;
        }
        if !rest.is_empty() {
            refill(&mut self.state, &mut self.buffer);
            self.next = 0;
            self.drain(rest);
        }
        Ok(())
    }
}

impl SeedableRng for SimdRng {
    type Seed = [u8; 32];

    fn from_seed(seed: [u8; 32]) -> Self {
        let words = bytemuck::cast::<_, [u64; 4]>(seed).map(u64::from_le);
        // No user's stream is likely to have this seed with a key of four words.
        Self::stream(GOLDEN, &words)
    }

    #[inline]
    fn seed_from_u64(seed: u64) -> Self {
        Self::stream(seed, &[])
    }
}

impl PartialEq for SimdRng {
    /// Whether the two are at the same place, with the same words made ahead.
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state && self.buffer[self.next..] == other.buffer[other.next..]
    }
}

impl Eq for SimdRng {}

impl fmt::Debug for SimdRng {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SimdRng").finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{BUFFERED, SimdRng, State};

    /// The state, the buffer in rows that serde takes, and the place of the next word in it.
    type Stored = (State, [[u64; 32]; BUFFERED / 32], u8);

    impl Serialize for SimdRng {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let stored: Stored = (
                self.state,
                bytemuck::cast(self.buffer.map(u64::from_le)),
                self.next as u8,
            );
            stored.serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for SimdRng {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (state, buffer, next) = Stored::deserialize(deserializer)?;
            let is_stuck = |lane: usize| state.iter().all(|word| word[lane] == 0);
            if usize::from(next) > BUFFERED || (0..state[0].len()).any(is_stuck) {
                return Err(de::Error::custom("no generator can reach this state"));
            }
            let buffer = bytemuck::cast::<_, [u64; BUFFERED]>(buffer).map(u64::to_le);
            Ok(Self {
                state,
                buffer,
                next: next.into(),
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn each_lane_is_xoshiro256_plus_plus() {
        let mut rng = SimdRng::seed_from_u64(3);
        let mut twins: [Xoshiro256PlusPlus; LANES] = core::array::from_fn(|lane| {
            let words = rng.state.map(|word| word[lane].to_le());
            Xoshiro256PlusPlus::from_seed(bytemuck::cast(words))
        });
        for index in 0..1000 {
            assert_eq!(rng.next_u64(), twins[index % LANES].next_u64());
        }
    }
}
