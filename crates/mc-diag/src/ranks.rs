//! Order statistics and normal scores.

use crate::split::halves;

/// A finite draw and its position among the pooled draws.
#[derive(Clone, Copy, Debug)]
struct Ranked {
    value: f64,
    position: usize,
}

/// An integer that sorts as the value does.
fn key(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

fn value_of(key: u64) -> f64 {
    f64::from_bits(key ^ ((!key.cast_signed() >> 63).cast_unsigned() | 1 << 63))
}

/// The value at a `place` between those of two neighbouring draws.
fn interpolate(below: f64, above: f64, place: f64) -> f64 {
    let share = place - place.floor();
    match above - below {
        gap if gap.is_finite() => below + share * gap,
        _ => (1.0 - share) * below + share * above,
    }
}

/// [`Sorted::quantile`] without sorting.
pub(crate) fn selected_quantile(values: &[f64], probability: f64) -> f64 {
    let place = (values.len() - 1) as f64 * probability;
    let mut keys: Vec<u64> = values.iter().map(|&value| key(value)).collect();
    let (_, &mut below, later) = keys.select_nth_unstable(place as usize);
    let above = later.iter().copied().min().unwrap_or(below);
    interpolate(value_of(below), value_of(above), place)
}

/// At least one finite draw, in increasing order.
#[derive(Clone, Debug)]
pub(crate) struct Sorted(Vec<Ranked>);

impl Sorted {
    pub fn new(values: &[f64]) -> Self {
        // Integers sort much faster than pairs, so each key is a value's leading bits followed by
        // its position. Values that share their leading bits are put in order afterwards.
        let position_mask = values.len().next_power_of_two() as u64 - 1;
        let leading = |value: f64| key(value) & !position_mask;
        let mut keys: Vec<u64> = (0..)
            .zip(values)
            .map(|(at, &value)| leading(value) | at)
            .collect();
        keys.sort_unstable();
        let positions = keys.iter().map(|key| (key & position_mask) as usize);
        let mut draws: Vec<Ranked> = positions
            .map(|position| Ranked {
                value: values[position],
                position,
            })
            .collect();
        if !draws.is_sorted_by(|a, b| a.value <= b.value) {
            for run in draws.chunk_by_mut(|a, b| leading(a.value) == leading(b.value)) {
                run.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
            }
        }
        Self(draws)
    }

    /// The draw at a whole-numbered place, clamped to the ends.
    pub fn at(&self, place: f64) -> f64 {
        self.0[(place as usize).min(self.0.len() - 1)].value
    }

    pub fn quantile(&self, probability: f64) -> f64 {
        let place = (self.0.len() - 1) as f64 * probability;
        interpolate(self.at(place.floor()), self.at(place.ceil()), place)
    }

    /// The first narrowest pair of draws ⌊probability·S⌋ places apart.
    pub fn narrowest(&self, probability: f64) -> (f64, f64) {
        let apart = ((probability * self.0.len() as f64) as usize).min(self.0.len() - 1);
        let pairs = self
            .0
            .iter()
            .zip(&self.0[apart..])
            .map(|(low, high)| (low.value, high.value));
        let width = |(low, high): (f64, f64)| 0.5 * high - 0.5 * low;
        let first = (self.0[0].value, self.0[apart].value);
        pairs.fold(first, |best, pair| {
            if width(pair) < width(best) {
                pair
            } else {
                best
            }
        })
    }

    /// The normal scores of the draws in half chains, at their pooled positions.
    pub fn scores(&self, lengths: &[usize]) -> Vec<f64> {
        normal_scores(&self.in_halves(lengths), self.0.len())
    }

    /// The same for the draws' distances from their median.
    pub fn folded_scores(&self, lengths: &[usize]) -> Vec<f64> {
        let draws = self.in_halves(lengths);
        let middle = draws.len() / 2;
        let median = draws[middle - 1].value.midpoint(draws[middle].value);
        let fold = |draw: &Ranked| Ranked {
            value: (draw.value - median).abs(),
            ..*draw
        };
        let distances: Vec<Ranked> = draws.iter().map(fold).collect();
        // Distances fall and then rise, so the farthest draw left is always at one end. They order
        // as their bits do, and integers keep this chain of comparisons short.
        let (mut low, mut high) = (0, draws.len());
        let mut folded = distances.clone();
        for slot in folded.iter_mut().rev() {
            let take_low = distances[low].value.to_bits() > distances[high - 1].value.to_bits();
            *slot = distances[std::hint::select_unpredictable(take_low, low, high - 1)];
            low += usize::from(take_low);
            high -= usize::from(!take_low);
        }
        normal_scores(&folded, self.0.len())
    }

    fn in_halves(&self, lengths: &[usize]) -> std::borrow::Cow<'_, [Ranked]> {
        let halves = halves(lengths);
        if halves.iter().map(|half| half.len()).sum::<usize>() == self.0.len() {
            return (&self.0).into();
        }
        let mut kept = vec![false; self.0.len()];
        for half in halves {
            kept[half].fill(true);
        }
        self.0
            .iter()
            .filter(|draw| kept[draw.position])
            .copied()
            .collect()
    }
}

/// Φ⁻¹((rank − 3/8)/(S + 1/4)) at each sorted draw's position, with tied ranks averaged.
fn normal_scores(sorted: &[Ranked], positions: usize) -> Vec<f64> {
    let per_rank = 1.0 / (sorted.len() as f64 + 0.25);
    let probability =
        |start: usize, end: usize| (0.5 * (start + end + 1) as f64 - 0.375) * per_rank;
    let (mut by_rank, mut start) = (vec![0.0; sorted.len()], 0);
    for end in 1..=sorted.len() {
        if sorted
            .get(end)
            .is_none_or(|next| next.value != sorted[start].value)
        {
            match &mut by_rank[start..end] {
                [alone] => *alone = probability(start, end),
                tied => tied.fill(probability(start, end)),
            }
            start = end;
        }
    }
    mc_simd::slice::normal_quantile(&mut by_rank);
    let mut scores = vec![0.0; positions];
    for (draw, score) in sorted.iter().zip(by_rank) {
        scores[draw.position] = score;
    }
    scores
}
