//! HVX's execution units. A packet has four: two multipliers, a shifter and a permuter. Each of
//! them also serves as an ALU.

use crate::Cost;
use std::ops::AddAssign;

/// How many times some instructions occupy each kind of unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units {
    /// Any unit will do for these.
    pub alu: u32,
    pub multiply: u32,
    pub shift: u32,
    pub permute: u32,
}

impl Units {
    pub const NONE: Self = Self { alu: 0, multiply: 0, shift: 0, permute: 0 };
    pub const ALU: Self = Self { alu: 1, ..Self::NONE };
    pub const TWO_ALUS: Self = Self { alu: 2, ..Self::NONE };
    pub const MULTIPLIER: Self = Self { multiply: 1, ..Self::NONE };
    pub const TWO_MULTIPLIERS: Self = Self { multiply: 2, ..Self::NONE };
    pub const SHIFTER: Self = Self { shift: 1, ..Self::NONE };
    pub const PERMUTER: Self = Self { permute: 1, ..Self::NONE };
    pub const SHIFTER_AND_PERMUTER: Self = Self { shift: 1, permute: 1, ..Self::NONE };

    /// The packets that the instructions would take if any unit could run any of them.
    const fn even_share(self) -> f64 {
        (self.alu + self.multiply + self.shift + self.permute) as f64 / 4.0
    }

    /// The fewest packets that hold the instructions: the busiest kind of unit decides.
    pub const fn packets(self) -> f64 {
        let multiplies = self.multiply as f64 / 2.0;
        self.even_share().max(multiplies).max(self.shift as f64).max(self.permute as f64)
    }

    /// Halfway between [`Units::packets`] and an even share, since other instructions of the loop
    /// fill some of the idle units.
    pub const fn cost(self) -> Cost {
        Cost::cycles((self.packets() + self.even_share()) / 2.0)
    }
}

impl AddAssign for Units {
    fn add_assign(&mut self, other: Self) {
        self.alu += other.alu;
        self.multiply += other.multiply;
        self.shift += other.shift;
        self.permute += other.permute;
    }
}
