//! Lowering the graph to `arith` and `math` ops in the narrowest lanes.

use std::collections::HashMap;

use polyhex_ir::prelude::*;

use super::Int;
use super::graph::{Direction, Extreme, Id, Logic, Node, Sum};
use super::import::Import;

/// Builds nodes in one block. Later places must come after earlier ones, since values are reused.
/// A node that differs between lanes becomes a vector, and any other a scalar.
pub struct Portable<'c> {
    lanes: usize,
    built: HashMap<(Id, u32), Value<'c>>,
    /// The lane bits of the vector ops built so far, as a measure of their cost.
    pub work: u32,
}

impl<'c> Portable<'c> {
    pub fn new(lanes: usize) -> Self {
        Self { lanes, built: HashMap::new(), work: 0 }
    }

    /// A vector with the low `bits` bits of the node.
    pub fn vector(
        &mut self,
        import: &mut Import<'c>,
        builder: Builder<'c>,
        id: Id,
        bits: u32,
    ) -> Value<'c> {
        Lowering { state: self, import, builder }.operand(id, bits, false)
    }

    /// A scalar with the low `bits` bits of a uniform node.
    pub fn scalar(
        &mut self,
        import: &mut Import<'c>,
        builder: Builder<'c>,
        id: Id,
        bits: u32,
    ) -> Value<'c> {
        Lowering { state: self, import, builder }.operand(id, bits, true)
    }
}

struct Lowering<'a, 'c> {
    state: &'a mut Portable<'c>,
    import: &'a mut Import<'c>,
    builder: Builder<'c>,
}

impl<'c> Lowering<'_, 'c> {
    /// The node as an operand of a scalar op, if `scalar`, or else of a vector op.
    fn operand(&mut self, id: Id, bits: u32, scalar: bool) -> Value<'c> {
        let value = match self.state.built.get(&(id, bits)) {
            Some(&value) => value,
            None => polyhex_ir::deeper(|| self.build(id, bits)),
        };
        self.state.built.insert((id, bits), value);
        if scalar || value.ty().is_vector() {
            return value;
        }
        match value.constant_int() {
            Some(constant) => self.builder.int(value.ty().with_lanes(self.state.lanes), constant),
            None => self.builder.broadcast(value, self.state.lanes),
        }
    }

    fn count(&mut self, value: Value<'c>, bits: u32) -> Value<'c> {
        self.state.work += if value.ty().is_vector() { bits } else { 0 };
        value
    }

    fn binary(&mut self, name: &str, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        self.count(self.builder.binary(name, a, b), a.ty().bits().unwrap_or(0))
    }

    fn with_constant(&mut self, name: &str, a: Value<'c>, constant: i128) -> Value<'c> {
        self.binary(name, a, self.builder.int(a.ty(), constant as i64))
    }

    fn resize(&mut self, value: Value<'c>, bits: u32, signed: bool) -> Value<'c> {
        match value.ty().bits() {
            Some(from) if from != bits => self.count(
                self.builder.resize(value, value.ty().with_bits(bits), signed),
                from.max(bits),
            ),
            _ => value,
        }
    }

    /// The narrowest type of at least `least` bits that holds all of `ids`.
    fn holder(&self, ids: &[Id], least: u32) -> Int {
        let range = self.import.graph.hull(ids);
        Int { bits: range.lane_bits().max(least).min(64), signed: range.low < 0 }
    }

    fn build(&mut self, id: Id, bits: u32) -> Value<'c> {
        let scalar = self.import.graph.is_uniform(id);
        let own = self.holder(&[id], 8);
        // Scalars gain nothing from narrow types, and CPUs do not multiply bytes.
        let least = if scalar { 32 } else { 8 };
        let ring = bits.min(own.bits).max(least);
        let (value, signed) = match self.import.graph[id].clone() {
            Node::Constant(value) => {
                return self
                    .builder
                    .int(self.builder.ctx().int_type(bits), Int::signed(bits).wrap(value) as i64);
            }
            Node::Input(source, int) => (self.import.origin(source).value, int.signed),
            Node::Window(_) => {
                unreachable!("windows are imported only for lowerings that have them")
            }
            Node::Wrap(a, int) => (self.wrap(a, int, bits, scalar), int.signed),
            // `1 - x` of a truth value.
            Node::Sum(Sum { terms, constant: 1 })
                if bits == 1
                    && let [(a, -1)] = terms[..] =>
            {
                let a = self.operand(a, 1, scalar);
                (self.with_constant("arith.xori", a, -1), false)
            }
            Node::Sum(sum) => (self.sum(&sum, ring, scalar), own.signed),
            Node::Product(a, b) => {
                (self.ring("arith.muli", a, b, ring.max(16), scalar), own.signed)
            }
            Node::Logic(logic, a, b) => {
                let graph = &self.import.graph;
                let bits = if graph.is_boolean(a) && graph.is_boolean(b) { 1 } else { ring };
                let name = match logic {
                    Logic::And => "arith.andi",
                    Logic::Or => "arith.ori",
                    Logic::Xor => "arith.xori",
                };
                (self.ring(name, a, b, bits, scalar), own.signed)
            }
            Node::Select(condition, then, otherwise) => {
                let (condition, ring) =
                    (self.operand(condition, 1, scalar), if bits == 1 { 1 } else { ring });
                let (then, otherwise) =
                    (self.operand(then, ring, scalar), self.operand(otherwise, ring, scalar));
                (self.count(self.builder.select(condition, then, otherwise), ring), own.signed)
            }
            Node::Shr(a, amount) => {
                let holder = self.holder(&[a], least.max((amount + 1).next_power_of_two()));
                let needed = (bits + amount).next_power_of_two().max(least);
                let a = self.operand(a, holder.bits.min(needed), scalar);
                (self.with_constant(shift_right(holder), a, amount.into()), holder.signed)
            }
            Node::Shift { direction, value, amount, limit } => {
                let least = least.max((limit + 1).next_power_of_two());
                let holder = self.holder(&[value], least);
                match direction {
                    Direction::Left => (
                        self.ring("arith.shli", value, amount, ring.max(least), scalar),
                        own.signed,
                    ),
                    Direction::Right => (
                        self.ring(shift_right(holder), value, amount, holder.bits, scalar),
                        holder.signed,
                    ),
                }
            }
            Node::Quotient(a, divisor) => {
                let divisor = self.import.graph.constant(divisor);
                let holder = self.holder(&[a, divisor], least);
                let name = if holder.signed { "arith.divsi" } else { "arith.divui" };
                (self.ring(name, a, divisor, holder.bits, scalar), holder.signed)
            }
            Node::Extreme(extreme, operands) => self.extreme(extreme, &operands, least, scalar),
            Node::Abs(a) => {
                (self.unary("math.absi", a, self.holder(&[a], least).bits, scalar), false)
            }
            Node::Popcount(a) => {
                (self.unary("math.ctpop", a, self.holder(&[a], least).bits, scalar), false)
            }
            Node::Leading { value, bits, signs } => {
                (self.leading(value, bits, signs, scalar), false)
            }
            Node::Divide(a, b) => {
                (self.ring("arith.divui", a, b, self.holder(&[a, b], least).bits, scalar), false)
            }
            Node::Greater(a, b) => {
                (self.compare([Predicate::Ugt, Predicate::Sgt], a, b, least, scalar), false)
            }
            Node::Equal(a, b) => (self.compare([Predicate::Eq; 2], a, b, least, scalar), false),
        };
        self.resize(value, bits, signed)
    }

    fn ring(&mut self, name: &str, a: Id, b: Id, bits: u32, scalar: bool) -> Value<'c> {
        let (a, b) = (self.operand(a, bits, scalar), self.operand(b, bits, scalar));
        self.binary(name, a, b)
    }

    fn unary(&mut self, name: &str, a: Id, bits: u32, scalar: bool) -> Value<'c> {
        let a = self.operand(a, bits, scalar);
        self.count(self.builder.cast(name, a, a.ty()), bits)
    }

    fn leading(&mut self, id: Id, bits: u32, signs: bool, scalar: bool) -> Value<'c> {
        if !signs {
            return self.unary("math.ctlz", id, bits, scalar);
        }
        let value = self.operand(id, bits, scalar);
        let sign = self.with_constant("arith.shrsi", value, (bits - 1).into());
        let folded = self.binary("arith.xori", value, sign);
        let zeros = self.count(self.builder.cast("math.ctlz", folded, folded.ty()), bits);
        self.with_constant("arith.subi", zeros, 1)
    }

    fn compare(
        &mut self,
        predicates: [Predicate; 2],
        a: Id,
        b: Id,
        least: u32,
        scalar: bool,
    ) -> Value<'c> {
        let holder = self.holder(&[a, b], least);
        let (a, b) = (self.operand(a, holder.bits, scalar), self.operand(b, holder.bits, scalar));
        self.count(self.builder.cmpi(predicates[usize::from(holder.signed)], a, b), holder.bits)
    }

    fn wrap(&mut self, a: Id, int: Int, bits: u32, scalar: bool) -> Value<'c> {
        if int.bits >= bits || int.bits == 1 || int.bits >= 8 && int.bits.is_power_of_two() {
            return self.operand(a, bits.min(int.bits), scalar);
        }
        let a = self.operand(a, int.bits.next_power_of_two().max(8), scalar);
        let low = self.with_constant("arith.andi", a, (1 << int.bits) - 1);
        if !int.signed {
            return low;
        }
        let flipped = self.with_constant("arith.xori", low, 1 << (int.bits - 1));
        self.with_constant("arith.subi", flipped, 1 << (int.bits - 1))
    }

    fn extreme(
        &mut self,
        extreme: Extreme,
        operands: &[Id],
        least: u32,
        scalar: bool,
    ) -> (Value<'c>, bool) {
        let holder = self.holder(operands, least);
        let name = match (extreme, holder.signed) {
            (Extreme::Min, true) => "arith.minsi",
            (Extreme::Min, false) => "arith.minui",
            (Extreme::Max, true) => "arith.maxsi",
            (Extreme::Max, false) => "arith.maxui",
        };
        let mut result = self.operand(operands[0], holder.bits, scalar);
        for &id in &operands[1..] {
            let operand = self.operand(id, holder.bits, scalar);
            result = self.binary(name, result, operand);
        }
        (result, holder.signed)
    }

    fn sum(&mut self, sum: &Sum, bits: u32, scalar: bool) -> Value<'c> {
        let groups = sum.by_magnitude(bits);
        if bits == 8 && groups.keys().any(|magnitude| magnitude.count_ones() > 1) {
            return self.sum(sum, 16, scalar);
        }
        let mut parts = Vec::new();
        for (magnitude, terms) in groups {
            let terms = terms
                .into_iter()
                .map(|(id, sign)| (self.operand(id, bits, scalar), sign))
                .collect();
            let (total, sign) = self.signed_total(terms);
            parts.push((
                if magnitude == 1 {
                    total
                } else {
                    self.with_constant("arith.muli", total, magnitude)
                },
                sign,
            ));
        }
        if Int::signed(bits).wrap(sum.constant) != 0 || parts.iter().all(|&(_, sign)| sign < 0) {
            let constant = self.import.graph.constant(sum.constant);
            parts.push((self.operand(constant, bits, scalar), 1));
        }
        self.signed_total(parts).0
    }

    /// The sum of one or more signed terms, with a sign that is negative only if all of theirs are.
    fn signed_total(&mut self, terms: Vec<(Value<'c>, i128)>) -> (Value<'c>, i128) {
        let combine = |(a, a_sign), (b, b_sign)| match (a_sign, b_sign) {
            (1, -1) => (self.binary("arith.subi", a, b), 1),
            (-1, 1) => (self.binary("arith.subi", b, a), 1),
            _ => (self.binary("arith.addi", a, b), a_sign),
        };
        terms.into_iter().reduce(combine).expect("there is a term")
    }
}

fn shift_right(holder: Int) -> &'static str {
    if holder.signed { "arith.shrsi" } else { "arith.shrui" }
}
