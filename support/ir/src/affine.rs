//! Affine maps and integer sets as plain Rust data.

use crate::deeper;
use mlir_sys::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    /// An operand by position: the dimensions come first, then the symbols.
    Operand(usize),
    Constant(i64),
    Binary(AffineOperator, Box<AffineExpr>, Box<AffineExpr>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntegerSet {
    pub dims: usize,
    pub symbols: usize,
    /// Expressions that equal zero.
    pub equalities: Vec<AffineExpr>,
    /// Expressions that are at least zero.
    pub inequalities: Vec<AffineExpr>,
}

impl AffineExpr {
    pub(crate) fn divides_by_variable(&self) -> bool {
        let Self::Binary(operator, left, right) = self else { return false };
        let divides = !matches!(operator, AffineOperator::Add | AffineOperator::Mul);
        divides && !matches!(**right, Self::Constant(1..))
            || deeper(|| left.divides_by_variable() || right.divides_by_variable())
    }

    fn read(raw: MlirAffineExpr, dims: usize) -> Self {
        unsafe {
            if mlirAffineExprIsADim(raw) {
                return Self::Operand(mlirAffineDimExprGetPosition(raw) as usize);
            } else if mlirAffineExprIsASymbol(raw) {
                return Self::Operand(dims + mlirAffineSymbolExprGetPosition(raw) as usize);
            } else if mlirAffineExprIsAConstant(raw) {
                return Self::Constant(mlirAffineConstantExprGetValue(raw));
            }
            let operator = if mlirAffineExprIsAAdd(raw) {
                AffineOperator::Add
            } else if mlirAffineExprIsAMul(raw) {
                AffineOperator::Mul
            } else if mlirAffineExprIsAMod(raw) {
                AffineOperator::Mod
            } else if mlirAffineExprIsAFloorDiv(raw) {
                AffineOperator::FloorDiv
            } else {
                AffineOperator::CeilDiv
            };
            let side = |raw| Box::new(deeper(|| Self::read(raw, dims)));
            Self::Binary(
                operator,
                side(mlirAffineBinaryOpExprGetLHS(raw)),
                side(mlirAffineBinaryOpExprGetRHS(raw)),
            )
        }
    }
}

impl AffineMap {
    pub(crate) fn read(raw: MlirAffineMap) -> Self {
        unsafe {
            let dims = mlirAffineMapGetNumDims(raw) as usize;
            let result = |at| AffineExpr::read(mlirAffineMapGetResult(raw, at), dims);
            Self {
                dims,
                symbols: mlirAffineMapGetNumSymbols(raw) as usize,
                results: (0..mlirAffineMapGetNumResults(raw)).map(result).collect(),
            }
        }
    }

    pub fn operand_count(&self) -> usize {
        self.dims + self.symbols
    }
}

impl IntegerSet {
    pub(crate) fn read(raw: MlirIntegerSet) -> Self {
        unsafe {
            let dims = mlirIntegerSetGetNumDims(raw) as usize;
            let constraints = |equality| {
                (0..mlirIntegerSetGetNumConstraints(raw))
                    .filter(|&at| mlirIntegerSetIsConstraintEq(raw, at) == equality)
                    .map(|at| AffineExpr::read(mlirIntegerSetGetConstraint(raw, at), dims))
                    .collect()
            };
            Self {
                dims,
                symbols: mlirIntegerSetGetNumSymbols(raw) as usize,
                equalities: constraints(true),
                inequalities: constraints(false),
            }
        }
    }
}
