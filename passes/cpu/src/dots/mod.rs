//! `--cpu-select-dots`: sums of narrow products become VNNI's instructions, `pmaddwd` or `sdot`.
//!
//! ```text
//! s + x0 * byte(w, 0) + ... + x3 * byte(w, 3)    =>    dot(s, w, broadcast(x0 x1 x2 x3))
//! s + v[0::4] + ... + v[3::4]                    =>    dot(s, v, broadcast(1 1 1 1))
//! s + a * b, of which only the total is used     =>    s + (dot(0, a, b), 0, 0, 0)
//! ```
//!
//! The first form is what `pack-factor` leaves of a product of matrices, and the second what the
//! vectorizer leaves of a sum over blocks. In the third the lanes run along the sum, and it does not matter
//! which lane a term is added to. All sums wrap, so all three are exact.

mod instructions;

use crate::registers::join;
use indexmap::IndexMap;
use instructions::{HALF, Instructions, Words};
use polyhex_analysis::{Combiner, Int, Range, TARGET_OPTIONS, Target, options_of};
use polyhex_ir::prelude::*;
use polyhex_vector::integer::{Import, functions_with_integer_vectors};
use std::collections::HashSet;

const WORD_BITS: u32 = 32;
/// The words in the shortest register.
const FEWEST_WORDS: usize = 4;

pub struct SelectDots;

impl Pass for SelectDots {
    const NAME: &str = "cpu-select-dots";
    const SUMMARY: &str = "Compute sums of 8-bit and 16-bit products with dot-product instructions";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let target = options_of(root, given)?.target;
        for function in functions_with_integer_vectors(root) {
            let mut sums = function.descendants();
            let is_narrow =
                |term: Value| product(term).is_some() || as_lane_of_words(term).is_some();
            sums.retain(|&op| is_sum(op) && terms(op).into_iter().any(is_narrow));
            if !sums.is_empty() {
                let mut selector =
                    Selector { target: &target, import: Import::new(function, None) };
                let selected =
                    Vec::from_iter(sums.into_iter().map(|sum| (sum, selector.select(sum))));
                selected.into_iter().for_each(|(sum, new)| sum.replace(&[new]));
                function.erase_dead_ops();
            }
        }
        Ok(())
    }
}

/// Whether `value` is an addition that only another one in its block uses.
fn is_partial(value: Value) -> bool {
    let is_part = |user: Op| user.is("arith.addi") && user.block() == value.block();
    value.defined_by("arith.addi").is_some() && value.has_one_use() && is_part(value.users()[0])
}

fn is_sum(op: Op) -> bool {
    op.is("arith.addi")
        && op.result(0).ty().bits() == Some(WORD_BITS)
        && op.result(0).ty().lanes().is_some_and(|lanes| lanes % FEWEST_WORDS == 0)
        && !is_partial(op.result(0))
}

fn terms(sum: Op) -> Vec<Value> {
    let (mut pending, mut terms) = (vec![sum.operand(1), sum.operand(0)], Vec::new());
    while let Some(value) = pending.pop() {
        match value.definer().filter(|_| is_partial(value)) {
            Some(inner) => pending.extend([inner.operand(1), inner.operand(0)]),
            None => terms.push(value),
        }
    }
    terms
}

/// What `value` extends, and how it reads it; or else the value itself.
fn unextended(value: Value) -> (Value, Int) {
    let extension = value.defined_by("arith.extsi").or(value.defined_by("arith.extui"));
    let narrow = extension.map_or(value, |op| op.operand(0));
    let signed = extension.is_none_or(|op| op.is("arith.extsi"));
    (narrow, Int { bits: narrow.ty().bits().unwrap_or(WORD_BITS), signed })
}

/// The factors of a term, and the type in which they are multiplied.
fn product(term: Value) -> Option<([Value; 2], Int)> {
    let (narrow, int) = unextended(term);
    narrow.defined_by("arith.muli").map(|op| ([op.operand(0), op.operand(1)], int))
}

/// The words of which `value` is a field, the field's type, and its number.
fn as_field(value: Value) -> Option<(Value, Int, u32)> {
    let (narrow, int) = unextended(value);
    let shifted = narrow.defined_by("arith.trunci")?.operand(0);
    let shift = shifted.defined_by("arith.shrui").or(shifted.defined_by("arith.shrsi"));
    let (words, amount) = match shift {
        Some(shift) => (shift.operand(0), u32::try_from(shift.operand(1).constant_int()?).ok()?),
        None => (shifted, 0),
    };
    let is_field = matches!(int.bits, 8 | 16) && amount % int.bits == 0 && amount < WORD_BITS;
    (is_field && words.ty() == value.ty()).then_some((words, int, amount / int.bits))
}

/// Likewise for an extended number, which is the low half of its own word.
fn as_low_half(value: Value) -> Option<(Value, Int, u32)> {
    let int = unextended(value).1;
    (int.bits == 8 || int == HALF).then_some((value, HALF, 0))
}

/// Likewise for a shuffle that takes one lane of each word. The words are the vector that it reads.
fn as_lane_of_words(value: Value) -> Option<(Value, Int, u32)> {
    let (narrow, int) = unextended(value);
    let shuffle = narrow.defined_by("vector.shuffle").filter(|_| matches!(int.bits, 8 | 16))?;
    let (source, mask, fields) =
        (shuffle.operand(0), shuffle.ints_attr("mask")?, WORD_BITS / int.bits);
    let field = u32::try_from(mask[0]).ok().filter(|&field| field < fields)?;
    let lanes = (field..source.ty().lanes()? as u32).step_by(fields as usize).map(i64::from);
    (source.ty().lanes() == Some(mask.len() * fields as usize) && lanes.eq(mask))
        .then_some((source, int, field))
}

/// Whether the lanes of `value` end up in nothing but their total.
fn only_total_matters(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        for found in value.uses().into_iter().filter(|_| !seen.contains(&value)) {
            let (user, parent) = (found.user, found.user.parent());
            if let Some((nest, at)) = For::fed_by(found) {
                pending.extend([nest.carried()[at], nest.result(at)]);
            } else if let Some(branch) = parent.filter(|op| op.is("scf.if") && user.is_terminator())
            {
                pending.push(branch.result(found.index));
            } else if user.is("arith.addi") {
                pending.push(user.result(0));
            } else if !user.is("vector.reduction")
                || Combiner::of_kind(user, value.ty().element()) != Some(Combiner::Add)
            {
                return false;
            }
        }
        seen.insert(value);
    }
    true
}

struct Selector<'a, 'c> {
    target: &'a Target,
    import: Import<'c>,
}

/// The terms that multiply the fields of one vector of words: each with its scalar factor, if any, by field.
type Fields<'c> = IndexMap<u32, (Value<'c>, Option<Value<'c>>)>;

impl<'c> Selector<'_, 'c> {
    fn range(&mut self, value: Value<'c>) -> Range {
        let node = self.import.node(value);
        let read =
            self.import.graph.wrap(node, Int::signed(value.ty().bits().unwrap_or(WORD_BITS)));
        self.import.graph.range(read)
    }

    /// Builds the sum again, before its op.
    fn select(&mut self, sum: Op<'c>) -> Value<'c> {
        let (b, of) = (Builder::before(sum), sum.result(0).ty());
        let instructions = Instructions { b, target: self.target };
        let (mut rest, mut dots) = (Vec::new(), Vec::new());
        let mut by_word = IndexMap::<(Value<'c>, Int), Fields<'c>>::new();
        for term in terms(sum) {
            let weighted =
                product(term).filter(|(_, int)| int.bits == WORD_BITS).and_then(|([x, y], _)| {
                    let read = |field, weight: Value<'c>| {
                        Some((
                            as_field(field).or(as_low_half(field))?,
                            weight.defined_by("vector.broadcast")?,
                        ))
                    };
                    read(x, y).or(read(y, x)).filter(|(_, weight)| weight.operand(0).ty().is_int())
                });
            let weighted = weighted.map(|(field, weight)| (field, Some(weight.operand(0))));
            match weighted.or_else(|| Some((as_lane_of_words(term)?, None))) {
                Some(((words, int, field), weight)) => {
                    let same_field =
                        by_word.entry((words, int)).or_default().insert(field, (term, weight));
                    rest.extend(same_field.map(|(earlier, _)| earlier));
                }
                None => rest.push(term),
            }
        }
        for ((words, int), fields) in by_word {
            let is_whole = fields.len() as u32 * int.bits == WORD_BITS;
            let pays = is_whole || words.ty() == of;
            match pays.then(|| self.weights(instructions, of, int, &fields)).flatten() {
                Some(weights) => dots.push([Words { value: b.bitcast(words, of), int }, weights]),
                None => rest.extend(fields.values().map(|(term, _)| term)),
            }
        }
        if only_total_matters(sum.result(0)) {
            rest.iter_mut()
                .for_each(|term| *term = self.across_lanes(instructions, *term).unwrap_or(*term));
        }
        let start = rest.into_iter().reduce(|total, term| b.addi(total, term));
        dots.into_iter()
            .fold(start.unwrap_or_else(|| b.zero(of)), |total, pair| instructions.dot(total, pair))
    }

    /// The scalar factors of `fields` as one word in each lane, if an instruction takes them so.
    fn weights(
        &mut self,
        instructions: Instructions<'_, 'c>,
        of: Type<'c>,
        others: Int,
        fields: &Fields<'c>,
    ) -> Option<Words<'c>> {
        let (b, bits) = (instructions.b, others.bits);
        let ranges =
            fields.values().map(|(_, weight)| weight.map_or(Range::point(1), |it| self.range(it)));
        let range = ranges.reduce(Range::union)?;
        let fitting = Int::both(bits).into_iter().filter(|&int| range.fits(int));
        let int = fitting.filter_map(|int| Some((instructions.cost([others, int])?, int))).min()?.1;
        let placed = fields.iter().map(|(&field, (_, weight))| {
            let weight = weight.unwrap_or_else(|| b.int(of.element(), 1));
            let low =
                b.resize(b.resize(weight, weight.ty().with_bits(bits), false), weight.ty(), false);
            b.shli(low, b.int(low.ty(), (field * bits).into()))
        });
        let word = placed.reduce(|word, field| b.ori(word, field))?;
        Some(Words { value: b.broadcast(word, of.lanes()?), int })
    }

    /// A vector with the same total as `term`, in which neighbouring products share a lane.
    fn across_lanes(
        &mut self,
        instructions: Instructions<'_, 'c>,
        term: Value<'c>,
    ) -> Option<Value<'c>> {
        let (b, lanes, (factors, multiplied_as)) =
            (instructions.b, term.ty().lanes()?, product(term)?);
        let ranges = factors.map(|factor| self.range(factor));
        (ranges[0] * ranges[1]).fits(multiplied_as).then_some(())?;
        let pairs = [8, 16]
            .into_iter()
            .flat_map(|bits| itertools::iproduct!(Int::both(bits), Int::both(bits)));
        let is_possible = |ints: &[Int; 2]| {
            (lanes * ints[0].bits as usize).is_multiple_of(FEWEST_WORDS * WORD_BITS as usize)
                && ranges[0].fits(ints[0])
                && ranges[1].fits(ints[1])
        };
        let priced = |ints: [Int; 2]| Some((instructions.cost(ints)? * ints[0].bits, ints));
        let (_, ints) = pairs.map(<[Int; 2]>::from).filter(is_possible).filter_map(priced).min()?;
        let parts = (WORD_BITS / ints[0].bits) as usize;
        let zero = b.zero(term.ty().with_lanes(lanes / parts));
        let words = [0, 1].map(|side| {
            let narrow = b.resize(factors[side], term.ty().with_bits(ints[side].bits), true);
            Words { value: b.bitcast(narrow, zero.ty()), int: ints[side] }
        });
        // From zero, so that the chain through the accumulator is one addition long.
        let dot = instructions.dot(zero, words);
        Some(join(b, &[vec![dot], vec![zero; parts - 1]].concat()))
    }
}
