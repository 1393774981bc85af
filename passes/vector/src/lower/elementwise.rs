//! The ops that treat each lane on its own.

use super::pieces::{Lanes, Pieces, lanes_of};
use super::values::{Lowered, Lowering, Site, is_shaped};
use polyhex_ir::prelude::*;

/// An operand's type and lanes.
pub type Operand<'c> = (Type<'c>, Lanes<'c>);

/// The type of `length` lanes as one piece.
pub fn piece_type(of: Type, length: usize) -> Type {
    if length == 1 { of.element() } else { of.with_lanes(length) }
}

/// Calls `build` with the first `length` lanes of each operand, then with the next, and so on.
pub fn by_pieces<'c, T>(
    b: Builder<'c>,
    operands: &[Operand<'c>],
    length: usize,
    mut build: impl FnMut(&[Value<'c>]) -> T,
) -> Vec<T> {
    let mut pieces: Vec<_> = operands.iter().map(|&(of, _)| Pieces::new(b, of)).collect();
    let each = (0..operands[0].1.len()).step_by(length).map(|start| {
        let piece = |(pieces, (_, lanes)): (&mut Pieces<'c>, &Operand<'c>)| {
            pieces.piece(&lanes[start..start + length])
        };
        build(&Vec::from_iter(pieces.iter_mut().zip(operands).map(piece)))
    });
    each.collect()
}

impl<'c> Lowering<'c, '_> {
    pub(super) fn operand(&mut self, value: Value<'c>) -> Operand<'c> {
        (value.ty(), self.lanes(value))
    }

    /// The length of the pieces for an op on these operands. Longer pieces that exist are not cut.
    pub(super) fn common_length(&self, operands: &[Operand<'c>]) -> usize {
        let numbers = operands.iter().map(|&(of, _)| of).find(|of| of.bits() != Some(1));
        let usual = self.piece_length(numbers.unwrap_or(operands[0].0));
        let existing = operands.iter().filter_map(|(_, lanes)| {
            let first = lanes[0]?.vector;
            let length = first.ty().lanes().filter(|_| first.constant().is_none())?;
            (lanes.len() % length == 0 && lanes.starts_with(&lanes_of(&[first]))).then_some(length)
        });
        existing.fold(usual, usize::max)
    }

    pub(super) fn lower_elementwise(&mut self, Site { op, b, .. }: Site<'c>) -> Lowered<'c> {
        let is_known = matches!(op.dialect(), "arith" | "math") || op.is("vector.fma");
        (is_known && op.is_elementwise() && is_shaped(op.result(0).ty())).then_some(())?;
        // Only the condition of a select may be a scalar, and it comes first.
        let (vectors, scalars): (Vec<_>, Vec<_>) =
            op.operands().into_iter().partition(|operand| operand.ty().is_vector());
        let operands: Vec<_> = vectors.into_iter().map(|vector| self.operand(vector)).collect();
        let length = self.common_length(&operands);
        let types: Vec<_> =
            op.result_types().into_iter().map(|of| piece_type(of, length)).collect();
        let name = if op.is("vector.fma") && length == 1 { "math.fma" } else { op.name() };
        let built = by_pieces(b, &operands, length, |pieces| {
            b.op(name)
                .attrs(&op.attrs())
                .operands(&scalars)
                .operands(pieces)
                .results(&types)
                .build()
        });
        let result = |number| lanes_of(&Vec::from_iter(built.iter().map(|op| op.result(number))));
        Some((0..op.result_count()).map(result).collect())
    }
}
