//! Sums of products in which a factor is used more than once: matrix products and convolutions.

use super::{
    expr::{Id, Reduce},
    model::{Graph, Nest, bytes_of},
};
use polyhex_ir::TypeExt;

/// So many rows repay a copy of the other factor.
pub const FEWEST_ROWS_TO_PACK: f64 = 16.0;

pub struct Product {
    pub id: Id,
    pub reduce: Reduce,
    /// Those of the last term of the step. A constant one comes second.
    pub factors: [Id; 2],
    pub has_weights: bool,
    /// Whether the step adds just that term to the accumulator.
    pub is_plain: bool,
}

impl<'c> Graph<'c> {
    pub fn product(&self, id: Id) -> Option<Product> {
        let reduce = self.as_reduce(id)?.clone();
        let either = |id, names: [&str; 2]| names.into_iter().find_map(|it| self.as_op(id, it));
        let [mut rest, mut term] = either(reduce.step, ["arith.addi", "arith.addf"])?;
        if self.uses(term, reduce.accumulator) {
            (rest, term) = (term, rest);
        }
        let narrow = ["arith.extsi", "arith.extui", "arith.extf"].map(|it| self.as_op(term, it));
        let narrow = narrow.into_iter().flatten().next().map(|[it]| it);
        let mut factors: [Id; 2] = either(narrow.unwrap_or(term), ["arith.muli", "arith.mulf"])?;
        let [first, second] = factors.map(|it| self.used(it, self.free(id)));
        let are_summed = factors.iter().all(|&it| self.uses_any(it, &reduce.loops));
        if first == second || !are_summed || self.uses(term, reduce.accumulator) {
            return None;
        }
        if self.is_constant(factors[0]) {
            factors.reverse();
        }
        let is_plain = rest == reduce.accumulator && narrow.is_none();
        Some(Product { id, reduce, factors, has_weights: self.is_constant(factors[1]), is_plain })
    }

    pub fn product_in(&self, nest: &Nest) -> Option<Product> {
        self.reductions(&nest.roots()).into_iter().find_map(|it| self.product(it))
    }

    /// Whether the factor in the lanes is a layer's result that is worth packing as weights are,
    /// such as the keys and values of attention.
    pub fn packs_at_run_time(&self, nest: &Nest, product: &Product) -> bool {
        let Some(&column) = nest.loops.last() else { return false };
        let in_lanes: Vec<_> =
            product.factors.into_iter().filter(|&it| self.uses(it, column)).collect();
        let [vector] = in_lanes[..] else { return false };
        let Some((tensor, _)) = self.as_load(vector) else { return false };
        let (rows, target) = (
            self.iterations(&nest.loops) / self.iterations(&self.used(vector, &nest.loops)),
            &self.options.target,
        );
        let panel = self.iterations(&product.reduce.loops) * 2.0 * target.vector_bytes as f64;
        self[tensor].given.is_none()
            && self.ty(vector).is_float()
            && self.free(vector).iter().all(|&it| self.extent(it).extent().is_some())
            && target.packed_operand_bytes == 0
            && rows >= FEWEST_ROWS_TO_PACK
            && panel <= self.second_cache() / 4.0
    }

    /// Whether the sums are best kept in the result, so that the scheduler is free to block the
    /// reduction or to stream a factor in the order of its memory. Such a product has no epilogue.
    pub fn sums_in_memory(&self, nest: &Nest) -> bool {
        let Some(product) = self.product(nest.value()).filter(|it| !it.has_weights) else {
            return false;
        };
        let Some(&column) = nest.loops.last() else { return false };
        let panel = self.iterations(&product.reduce.loops) * self.iterations(&[column]);
        let is_depthwise = product.factors.iter().all(|&it| self.uses(it, column));
        !is_depthwise
            && !self.packs_at_run_time(nest, &product)
            && panel * bytes_of(self.ty(product.id)) > self.second_cache() / 8.0
    }
}
