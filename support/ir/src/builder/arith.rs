//! Constants and `arith` ops, on scalars and vectors alike.

use crate::{Builder, DYNAMIC, Op, TypeExt, Value};
use melior::ir::{Attribute, Type};
use std::cmp::Ordering;

/// The test of an `arith.cmpi`, in MLIR's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

use Predicate::*;

impl Predicate {
    /// `None` unless `op` is an `arith.cmpi`.
    pub fn of(op: Op) -> Option<Self> {
        let number = op.int_attr("predicate").filter(|_| op.is("arith.cmpi"))?;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge].get(number as usize).copied()
    }

    /// The test that holds where this one does not.
    pub fn negated(self) -> Self {
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> Self {
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }
}

/// Tests of `arith.cmpf`, by MLIR's numbers. Only the last two hold for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatTest {
    Equal = 1,
    Greater = 2,
    Less = 4,
    AtMost = 5,
    Unequal = 6,
    EqualOrUnordered = 8,
    Unordered = 14,
}

macro_rules! binary_ops {
    ($($name:ident)*) => {$(
        #[doc = concat!("`arith.", stringify!($name), "`")]
        pub fn $name(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
            self.binary(concat!("arith.", stringify!($name)), left, right)
        }
    )*};
}

impl<'c> Builder<'c> {
    pub fn constant(self, of: Type<'c>, value: Attribute<'c>) -> Value<'c> {
        self.op("arith.constant").attr("value", value).value(of)
    }

    /// An integer or index constant, or a splat of one.
    pub fn int(self, of: Type<'c>, value: i64) -> Value<'c> {
        self.constant(of, of.int_attr(value))
    }

    /// A constant vector of integers.
    pub fn ints(self, of: Type<'c>, values: &[i64]) -> Value<'c> {
        self.constant(of, of.ints_attr(values))
    }

    pub fn float(self, of: Type<'c>, value: f64) -> Value<'c> {
        self.constant(of, of.float_attr(value))
    }

    pub fn index(self, value: i64) -> Value<'c> {
        self.int(self.ctx().index_type(), value)
    }

    /// The entries of a list in which [`DYNAMIC`] stands for the next of `operands`.
    pub fn mixed_indices(self, list: &[i64], operands: &[Value<'c>]) -> Vec<Value<'c>> {
        let mut operands = operands.iter().copied();
        let value =
            |&entry| if entry == DYNAMIC { operands.next() } else { Some(self.index(entry)) };
        list.iter().filter_map(value).collect()
    }

    pub fn bool(self, value: bool) -> Value<'c> {
        self.int(self.ctx().int_type(1), value.into())
    }

    /// Zero of any integer, index or float type, or of a vector of them.
    pub fn zero(self, of: Type<'c>) -> Value<'c> {
        if of.element().is_float() { self.float(of, 0.0) } else { self.int(of, 0) }
    }

    pub fn poison(self, of: Type<'c>) -> Value<'c> {
        self.op("ub.poison").attr("value", self.ctx().parse_attr("#ub.poison")).value(of)
    }

    /// Any op whose two operands and result have one type.
    pub fn binary(self, name: &str, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.op(name).operands(&[left, right]).value(left.ty())
    }

    /// Any op with one operand and one result.
    pub fn cast(self, name: &str, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.op(name).operands(&[value]).value(to)
    }

    binary_ops!(addi subi muli divsi divui remsi remui andi ori xori shli shrsi shrui);
    binary_ops!(minsi minui maxsi maxui addf subf mulf divf);

    pub fn not(self, value: Value<'c>) -> Value<'c> {
        self.xori(value, self.int(value.ty(), -1))
    }

    pub fn cmpi(self, predicate: Predicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.op("arith.cmpi")
            .operands(&[left, right])
            .attr("predicate", self.ctx().i64_attr(predicate as i64))
            .value(left.ty().with_bits(1))
    }

    pub fn cmpf(self, test: FloatTest, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let compare = self.op("arith.cmpf").attr("predicate", self.ctx().i64_attr(test as i64));
        compare.operands(&[left, right]).value(left.ty().with_bits(1))
    }

    /// The bits of a float, as an integer of its width.
    pub fn float_bits(self, float: Value<'c>) -> Value<'c> {
        self.cast("arith.bitcast", float, float.ty().with_bits(float.ty().bits().unwrap_or(64)))
    }

    pub fn select(self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        self.op("arith.select").operands(&[condition, then, otherwise]).value(then.ty())
    }

    /// Extends, truncates or index-casts `value` to the integer or index type `to`.
    pub fn resize(self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        let name = match (value.ty().bits(), to.bits()) {
            (None, None) => return value,
            (Some(from), Some(to)) => match from.cmp(&to) {
                Ordering::Equal => return value,
                Ordering::Greater => "arith.trunci",
                Ordering::Less if signed => "arith.extsi",
                Ordering::Less => "arith.extui",
            },
            _ if signed => "arith.index_cast",
            _ => "arith.index_castui",
        };
        self.cast(name, value, to)
    }
}
