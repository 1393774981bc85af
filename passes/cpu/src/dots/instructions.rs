//! The instructions that add the products of a word's bytes, or of its halves, to that word's lane.

use super::WORD_BITS;
use crate::registers::{intrinsic, per_register};
use polyhex_analysis::{Architecture, Int, Target};
use polyhex_ir::prelude::*;

pub const HALF: Int = Int::signed(16);

/// A vector of `i32`, each of which holds several numbers of type `int`.
#[derive(Clone, Copy)]
pub struct Words<'c> {
    pub value: Value<'c>,
    pub int: Int,
}

#[derive(Clone, Copy)]
pub struct Instructions<'a, 'c> {
    pub b: Builder<'c>,
    pub target: &'a Target,
}

impl<'c> Instructions<'_, 'c> {
    /// Roughly the instructions that a register of such factors takes, if it can be done.
    pub fn cost(self, [a, b]: [Int; 2]) -> Option<u32> {
        let dots = self.target.dot_products;
        match a.bits {
            8 if dots.of_bytes(a.signed, b.signed) => Some(1),
            8 => dots.pairs.then_some(6),
            _ => (dots.pairs && [a, b] == [HALF; 2]).then_some(1),
        }
    }

    /// `total` plus the dot products. The factors must have a [cost](Self::cost).
    pub fn dot(self, total: Value<'c>, [x, y]: [Words<'c>; 2]) -> Value<'c> {
        let dots = self.target.dot_products;
        if x.int.bits == 8 && !dots.of_bytes(x.int.signed, y.int.signed) {
            let halves = |odd| [x, y].map(|bytes| self.every_other_byte(bytes, odd));
            return self.dot(self.dot(total, halves(false)), halves(true));
        }
        // Where only one factor is unsigned, it comes first.
        let (b, [x, y]) = (self.b, if x.int.signed { [y, x] } else { [x, y] });
        let lanes = total.ty().lanes().unwrap_or(1);
        let each = self.target.lanes(WORD_BITS).min(1 << lanes.trailing_zeros());
        let bits = each as u32 * WORD_BITS;
        per_register(b, lanes / each, [total, x.value, y.value], |[total, first, second]| {
            let fields = b.ctx().int_type(x.int.bits).with_lanes((bits / x.int.bits) as usize);
            let operands = [total, b.bitcast(first, fields), b.bitcast(second, fields)];
            let call =
                |name: &str, operands| intrinsic(b, &format!("llvm.{name}"), operands, total.ty());
            match (self.target.architecture, x.int.signed, y.int.signed) {
                (Architecture::X86, ..) if dots.mixed_bytes => {
                    let name = if x.int == HALF { "vpdpwssd" } else { "vpdpbusd" };
                    call(&format!("x86.avx512.{name}.{bits}"), &operands)
                }
                (Architecture::X86, ..) => {
                    let names =
                        ["x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd", "x86.avx512.pmaddw.d.512"];
                    b.addi(total, call(names[(bits / 128).ilog2() as usize], &operands[1..]))
                }
                (_, true, _) => call("aarch64.neon.sdot", &operands),
                (_, false, false) => call("aarch64.neon.udot", &operands),
                (_, false, true) => call("aarch64.neon.usdot", &operands),
            }
        })
    }

    /// The even or the odd bytes, each extended to its half of the word.
    fn every_other_byte(self, bytes: Words<'c>, odd: bool) -> Words<'c> {
        let (b, of) = (self.b, bytes.value.ty());
        let halves =
            b.bitcast(bytes.value, b.ctx().int_type(16).with_lanes(2 * of.lanes().unwrap_or(1)));
        let eight = b.int(halves.ty(), 8);
        let high = if odd { halves } else { b.shli(halves, eight) };
        let extended = if bytes.int.signed { b.shrsi(high, eight) } else { b.shrui(high, eight) };
        Words { value: b.bitcast(extended, of), int: HALF }
    }
}
