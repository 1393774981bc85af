//! The ways in which reductions, contractions and scans combine two numbers.

use polyhex_ir::prelude::*;

#[derive(Clone, Copy)]
pub struct Kind {
    /// The `arith` op.
    pub name: &'static str,
}

impl Kind {
    /// The `kind` of `op`, if it is one for numbers of type `element`.
    pub fn of(op: Op, element: Type) -> Option<Self> {
        let kind = op.attr("kind")?.to_string();
        let name =
            match (kind.strip_prefix("#vector.kind<")?.strip_suffix('>')?, element.is_float()) {
                ("add", true) => "arith.addf",
                ("mul", true) => "arith.mulf",
                ("minimumf", true) => "arith.minimumf",
                ("maximumf", true) => "arith.maximumf",
                ("minnumf", true) => "arith.minnumf",
                ("maxnumf", true) => "arith.maxnumf",
                ("add", false) => "arith.addi",
                ("mul", false) => "arith.muli",
                ("and", false) => "arith.andi",
                ("or", false) => "arith.ori",
                ("xor", false) => "arith.xori",
                ("minui", false) => "arith.minui",
                ("maxui", false) => "arith.maxui",
                ("minsi", false) => "arith.minsi",
                ("maxsi", false) => "arith.maxsi",
                _ => return None,
            };
        Some(Self { name })
    }

    /// The integer of up to 64 bits that changes no result, sign-extended.
    pub fn neutral_integer(self, bits: u32) -> i64 {
        let lowest = i64::MIN >> (64 - bits);
        match self.name {
            "arith.muli" => 1,
            "arith.andi" | "arith.minui" => -1,
            "arith.minsi" => !lowest,
            "arith.maxsi" => lowest,
            _ => 0,
        }
    }

    /// The float that changes no result.
    pub fn neutral_float(self) -> f64 {
        match self.name {
            "arith.addf" => -0.0,
            "arith.mulf" => 1.0,
            "arith.minimumf" => f64::INFINITY,
            "arith.maximumf" => f64::NEG_INFINITY,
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
        match self.name {
            "arith.andi" | "arith.minui" => ones(),
            "arith.minsi" => greatest(),
            "arith.maxsi" => b.xori(greatest(), ones()),
            _ => b.int(of, self.neutral_integer(64)),
        }
    }
}
