//! Typed views of the upstream ops that most passes meet.

use crate::{AttributeExt, Block, Op, TypeExt, Use, Value};
use melior::ir::{Attribute, Type};
use std::ops::Deref;

macro_rules! view {
    ($name:ident, $op:literal) => {
        #[doc = concat!("A `", $op, "`.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name<'c>(pub(crate) Op<'c>);

        impl<'c> $name<'c> {
            pub fn of(op: Op<'c>) -> Option<Self> {
                op.is($op).then_some(Self(op))
            }

            pub fn op(self) -> Op<'c> {
                self.0
            }
        }

        impl<'c> Deref for $name<'c> {
            type Target = Op<'c>;

            fn deref(&self) -> &Op<'c> {
                &self.0
            }
        }
    };
}

view!(For, "scf.for");
view!(While, "scf.while");
view!(If, "scf.if");
view!(Function, "func.func");

impl<'c> For<'c> {
    /// The loop whose induction variable `value` is.
    pub fn of_induction(value: Value<'c>) -> Option<Self> {
        let is_first_argument = value.definer().is_none() && value.number() == 0;
        Self::of(value.block().parent().filter(|_| is_first_argument)?)
    }

    /// The loop, and the number of the carried value, that a use starts or continues.
    pub fn fed_by(found: Use<'c>) -> Option<(Self, usize)> {
        match found.user.is("scf.yield") {
            true => Some((Self::of(found.user.parent()?)?, found.index)),
            false => Self::of(found.user).zip(found.index.checked_sub(3)),
        }
    }

    pub fn lower(self) -> Value<'c> {
        self.operand(0)
    }

    pub fn upper(self) -> Value<'c> {
        self.operand(1)
    }

    pub fn step(self) -> Value<'c> {
        self.operand(2)
    }

    pub fn is_unsigned(self) -> bool {
        self.has_attr("unsignedCmp")
    }

    /// Whether it counts a signed `index` in steps of one.
    pub fn has_unit_step(self) -> bool {
        self.step().constant_int() == Some(1) && self.step().ty().is_index() && !self.is_unsigned()
    }

    pub fn induction(self) -> Value<'c> {
        self.body().argument(0)
    }

    /// The carried values before the first iteration.
    pub fn initial(self) -> Vec<Value<'c>> {
        self.operands().split_off(3)
    }

    /// The carried values in the body.
    pub fn carried(self) -> Vec<Value<'c>> {
        self.body().arguments().split_off(1)
    }

    /// The carried values for the next iteration.
    pub fn yielded(self) -> Vec<Value<'c>> {
        self.body().yielded()
    }

    /// The number of iterations, if the bounds are constant and compare as signed numbers.
    pub fn trip_count(self) -> Option<u64> {
        let (lower, upper) = (self.lower().constant_int()?, self.upper().constant_int()?);
        let step = self.step().constant_int().filter(|&step| step > 0)?;
        let span = if lower < upper { upper.abs_diff(lower) } else { 0 };
        (!self.is_unsigned() || lower.min(upper) >= 0).then(|| span.div_ceil(step as u64))
    }
}

impl<'c> While<'c> {
    /// The block that ends in `scf.condition`.
    pub fn before(self) -> Block<'c> {
        self.body()
    }

    pub fn after(self) -> Block<'c> {
        self.region(1).entry()
    }
}

impl<'c> If<'c> {
    pub fn condition(self) -> Value<'c> {
        self.operand(0)
    }

    pub fn then_block(self) -> Block<'c> {
        self.body()
    }

    pub fn else_block(self) -> Option<Block<'c>> {
        self.region(1).first()
    }
}

impl<'c> Function<'c> {
    pub fn symbol(self) -> &'c str {
        self.str_attr("sym_name").unwrap_or("")
    }

    pub fn is_public(self) -> bool {
        matches!(self.str_attr("sym_visibility"), None | Some("public"))
    }

    pub fn is_declaration(self) -> bool {
        self.region(0).first().is_none()
    }

    /// The types of the arguments and of the results.
    pub fn signature(self) -> (Vec<Type<'c>>, Vec<Type<'c>>) {
        self.attr("function_type").and_then(|attr| attr.as_type()?.signature()).unwrap_or_default()
    }

    pub fn argument_attr(self, index: usize, name: &str) -> Option<Attribute<'c>> {
        self.attr("arg_attrs")?.as_list()?.get(index)?.entry(name)
    }
}

/// A `memref.load`, `memref.store`, `vector.load` or `vector.store`.
#[derive(Clone, Debug)]
pub struct Access<'c> {
    pub op: Op<'c>,
    pub memref: Value<'c>,
    pub indices: Vec<Value<'c>>,
    /// What is loaded or stored.
    pub value: Value<'c>,
    pub is_store: bool,
}

impl<'c> Access<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let is_store = match op.name() {
            "memref.load" | "vector.load" => false,
            "memref.store" | "vector.store" => true,
            _ => return None,
        };
        let first = usize::from(is_store);
        let value = if is_store { op.operand(0) } else { op.result(0) };
        Some(Self {
            op,
            memref: op.operand(first),
            indices: op.operands().split_off(first + 1),
            value,
            is_store,
        })
    }
}

impl<'c> Op<'c> {
    /// Whether it is a `memref.alloc` or a `memref.alloca`.
    pub fn is_allocation(self) -> bool {
        matches!(self.name(), "memref.alloc" | "memref.alloca")
    }

    /// Whether it is a loop of `scf` or `affine`, sequential or parallel.
    pub fn is_loop(self) -> bool {
        matches!(
            self.name().split_once('.'),
            Some(("scf", "for" | "while" | "parallel" | "forall") | ("affine", "for" | "parallel"))
        )
    }
}
