//! The ways in which a reduction combines two numbers: their ops, kinds and neutral values.

use polyhex_ir::prelude::*;

/// The associative and commutative operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Add,
    Mul,
    And,
    Or,
    Xor,
    MinS,
    MaxS,
    MinU,
    MaxU,
    AddF,
    MulF,
    MinimumF,
    MaximumF,
    MinNumF,
    MaxNumF,
}

use Combiner::*;

/// Each combiner's `arith` op and `vector.reduction` kind.
const NAMES: [(Combiner, &str, &str); 15] = [
    (Add, "arith.addi", "add"),
    (Mul, "arith.muli", "mul"),
    (And, "arith.andi", "and"),
    (Or, "arith.ori", "or"),
    (Xor, "arith.xori", "xor"),
    (MinS, "arith.minsi", "minsi"),
    (MaxS, "arith.maxsi", "maxsi"),
    (MinU, "arith.minui", "minui"),
    (MaxU, "arith.maxui", "maxui"),
    (AddF, "arith.addf", "add"),
    (MulF, "arith.mulf", "mul"),
    (MinimumF, "arith.minimumf", "minimumf"),
    (MaximumF, "arith.maximumf", "maximumf"),
    (MinNumF, "arith.minnumf", "minnumf"),
    (MaxNumF, "arith.maxnumf", "maxnumf"),
];

impl Combiner {
    /// The one that `op` computes.
    pub fn of(op: Op) -> Option<Self> {
        let name = op.name();
        NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// The `kind` of a reduction, contraction or scan, if it is one for numbers of type `element`.
    pub fn of_kind(op: Op, element: Type) -> Option<Self> {
        let kind = op.attr("kind")?.to_string();
        let kind = kind.strip_prefix("#vector.kind<")?.strip_suffix('>')?;
        let is_named =
            |row: &&(Self, _, &str)| row.2 == kind && row.0.is_float() == element.is_float();
        NAMES.iter().find(is_named).map(|row| row.0)
    }

    /// For a number of `arith`'s `AtomicRMWKind`. `None` is `assign`.
    pub fn of_atomic_kind(kind: i64) -> Option<Self> {
        let first = [Some(AddF), Some(Add), Some(And), None];
        let rest =
            [MaximumF, MaxNumF, MaxS, MaxU, MinimumF, MinNumF, MinS, MinU, MulF, Mul, Or, Xor];
        first.into_iter().chain(rest.map(Some)).nth(kind as usize)?
    }

    fn names(self) -> (&'static str, &'static str) {
        let (_, name, kind) = NAMES.into_iter().find(|row| row.0 == self).expect("each has a row");
        (name, kind)
    }

    /// The name of its `arith` op.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// Its `kind` attribute in the `vector` dialect.
    pub fn kind(self, ctx: Ctx) -> Attribute {
        ctx.parse_attr(&format!("#vector.kind<{}>", self.names().1))
    }

    pub fn is_float(self) -> bool {
        matches!(self, AddF | MulF | MinimumF | MaximumF | MinNumF | MaxNumF)
    }

    /// Whether it is a minimum or a maximum.
    pub fn is_extreme(self) -> bool {
        matches!(self, MinS | MaxS | MinU | MaxU | MinimumF | MaximumF | MinNumF | MaxNumF)
    }

    /// Whether every order of the terms gives the same bits.
    pub fn is_exact(self) -> bool {
        !matches!(self, AddF | MulF | MinNumF | MaxNumF)
    }

    /// The integer of up to 64 bits that changes no result, sign-extended.
    pub fn neutral_integer(self, bits: u32) -> i64 {
        let lowest = i64::MIN >> (64 - bits);
        match self {
            Mul => 1,
            And | MinU => -1,
            MinS => !lowest,
            MaxS => lowest,
            _ => 0,
        }
    }

    /// The float that changes no result.
    pub fn neutral_float(self) -> f64 {
        match self {
            AddF => -0.0,
            MulF => 1.0,
            MinimumF => f64::INFINITY,
            MaximumF => f64::NEG_INFINITY,
            _ => f64::NAN,
        }
    }

    /// Builds the scalar or vector that changes no result.
    pub fn neutral<'c>(self, b: Builder<'c>, of: Type<'c>) -> Value<'c> {
        if of.element().is_float() {
            return b.float(of, self.neutral_float());
        }
        if let Some(bits @ ..=64) = of.bits() {
            return b.int(of, self.neutral_integer(bits));
        }
        // For `index` and wide integers, whose ends no `i64` spells.
        let ones = || b.subi(b.int(of, 0), b.int(of, 1));
        let greatest = || b.shrui(ones(), b.int(of, 1));
        match self {
            And | MinU => ones(),
            MinS => greatest(),
            MaxS => b.xori(greatest(), ones()),
            _ => b.int(of, self.neutral_integer(64)),
        }
    }
}
