//! Floats that are ordered by comparing and selecting, which unlike a maximum has its own way with NaN.

use polyhex_ir::prelude::FloatTest;

use super::{Combiner, Graph, Id, Opcode, Ty};

/// What an `arith.cmpf` that orders its operands tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatOrder {
    /// Whether it holds if the first operand is the lesser.
    pub is_less: bool,
    pub is_strict: bool,
    pub holds_for_nan: bool,
    pub ignores_sign_of_zero: bool,
}

impl Graph {
    pub fn compare_floats(&mut self, test: FloatTest, a: Id, b: Id) -> Id {
        self.op(Opcode::CmpF(test), &[a, b], Ty::BOOL.with_lanes(self.ty(a).lanes))
    }

    /// The lesser and the greater side of a comparison of floats, if it holds.
    pub fn float_order(&self, test: Id) -> Option<([Id; 2], FloatOrder)> {
        let (Opcode::Foreign(op), &[a, b]) = self.as_op(test)? else { return None };
        op.order.map(|order| (if order.is_less { [a, b] } else { [b, a] }, order))
    }

    /// The operands of a float minimum or maximum, however it is written, and whether it is a maximum.
    pub fn float_extreme(&self, id: Id) -> Option<([Id; 2], bool)> {
        match self.as_op(id)? {
            (Opcode::Select, &[test, then, otherwise]) => {
                let ([less, more], _) = self.float_order(test)?;
                let arms = [then, otherwise];
                (arms == [less, more] || arms == [more, less]).then_some((arms, then == more))
            }
            (Opcode::Foreign(op), &[a, b]) => {
                let combiner = op.combiner.filter(|it| it.is_float() && it.is_extreme())?;
                Some(([a, b], matches!(combiner, Combiner::MaximumF | Combiner::MaxNumF)))
            }
            _ => None,
        }
    }

    /// The greater or the lesser. It is one instruction, since it need not mind NaNs or zeros.
    pub fn pick_float(&mut self, is_maximum: bool, a: Id, b: Id) -> Id {
        let test = if is_maximum { FloatTest::Greater } else { FloatTest::Less };
        let wins = self.compare_floats(test, a, b);
        self.select(wins, a, b)
    }

    /// The same among all lanes.
    pub fn pick_lane(&mut self, is_maximum: bool, mut vector: Id) -> Id {
        while let all @ 2.. = i64::from(self.ty(vector).lanes) {
            let half = (all + 1) / 2;
            let [low, high] =
                [0..half, all - half..all].map(|run| self.shuffle(vector, vector, run));
            vector = self.pick_float(is_maximum, low, high);
        }
        self.lane(vector, 0)
    }

    pub fn lane(&mut self, vector: Id, lane: i64) -> Id {
        let lane = self.index(lane);
        self.op(Opcode::Extract, &[vector, lane], self.ty(vector).with_lanes(0))
    }
}
