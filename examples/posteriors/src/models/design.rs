//! Predictors and responses, laid out so that loops over them vectorise.

/// Enough rows to hide the latency of an addition, and few enough to stay in registers.
pub(super) const ROWS: usize = 16;

pub(super) type Block = [f64; ROWS];

/// Blocks of rows. Each has the responses and then each predictor; the last is padded with zeros.
#[derive(Clone, Debug)]
pub(super) struct Design {
    blocks: Vec<Block>,
    pub predictors: usize,
    pub rows: usize,
}

impl Design {
    pub fn new(responses: &[f64], predictors: &[Vec<f64>]) -> Self {
        let mut blocks = Vec::new();
        for start in (0..responses.len()).step_by(ROWS) {
            for column in [responses]
                .into_iter()
                .chain(predictors.iter().map(Vec::as_slice))
            {
                blocks.push(std::array::from_fn(|row| {
                    column.get(start + row).copied().unwrap_or(0.0)
                }));
            }
        }
        Self {
            blocks,
            predictors: predictors.len(),
            rows: responses.len(),
        }
    }

    /// Sets `gradient` to Xᵀr, where `residuals` gives a block of r from those of y and Xβ.
    #[inline]
    pub fn pull_back(
        &self,
        beta: &[f64],
        gradient: &mut [f64],
        mut residuals: impl FnMut(&Block, &Block) -> Block,
    ) {
        assert!(beta.len() == self.predictors && gradient.len() == self.predictors);
        gradient.fill(0.0);
        for block in self.blocks.chunks_exact(self.predictors + 1) {
            let (responses, predictors) = (&block[0], &block[1..]);
            let mut linear = [0.0; ROWS];
            for (predictor, beta) in predictors.iter().zip(beta) {
                for row in 0..ROWS {
                    linear[row] += beta * predictor[row];
                }
            }
            let residuals = residuals(responses, &linear);
            for (predictor, slope) in predictors.iter().zip(&mut *gradient) {
                *slope += dot(predictor, &residuals);
            }
        }
    }
}

#[inline]
pub(super) fn dot(a: &Block, b: &Block) -> f64 {
    let mut sums = [0.0; 4];
    for (lane, sum) in sums.iter_mut().enumerate() {
        let product = |quarter: usize| a[4 * quarter + lane] * b[4 * quarter + lane];
        *sum = (product(0) + product(1)) + (product(2) + product(3));
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
