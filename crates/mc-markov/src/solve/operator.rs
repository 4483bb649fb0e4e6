//! A closure as one of faer's linear operators.

use faer::dyn_stack::{MemStack, StackReq};
use faer::matrix_free::LinOp;
use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef, Par};

/// `apply` replaces a vector of `size` entries by its image.
#[derive(Clone, Copy)]
pub(crate) struct Operator<'a> {
    pub size: usize,
    pub apply: &'a (dyn Fn(&mut Vec<f64>) + Sync),
}

impl LinOp<f64> for Operator<'_> {
    fn apply_scratch(&self, _: usize, _: Par) -> StackReq {
        StackReq::EMPTY
    }

    fn nrows(&self) -> usize {
        self.size
    }

    fn ncols(&self) -> usize {
        self.size
    }

    fn apply(&self, mut out: MatMut<'_, f64>, vectors: MatRef<'_, f64>, _: Par, _: &mut MemStack) {
        for column in 0..vectors.ncols() {
            let mut vector = vectors.col(column).iter().copied().collect();
            (self.apply)(&mut vector);
            out.rb_mut()
                .col_mut(column)
                .copy_from(faer::ColRef::from_slice(&vector));
        }
    }

    fn conj_apply(
        &self,
        out: MatMut<'_, f64>,
        vectors: MatRef<'_, f64>,
        par: Par,
        stack: &mut MemStack,
    ) {
        LinOp::apply(self, out, vectors, par, stack);
    }
}

impl std::fmt::Debug for Operator<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Operator")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}
