//! Whether a function takes its bytes and halfwords for signed or for unsigned numbers.
//!
//! The types do not say, and the ops do. The search follows a value wherever it goes or comes from
//! unchanged: through views, loads and stores, copies, selects, regions and calls.

use indexmap::IndexSet;
use itertools::Itertools;
use polyhex_analysis::{Int, Ranges};
use polyhex_ir::{ShapedExt, prelude::*};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

const READ_SIGNED: &str = "extsi sitofp index_cast casts divsi remsi ceildivsi floordivsi shrsi minsi maxsi mulsi_extended absi";
const READ_UNSIGNED: &str =
    "extui uitofp index_castui castu divui remui ceildivui shrui minui maxui mului_extended";
/// All other ops of TOSA take their integers for signed.
const TOSA_MOVES: &str =
    "concat const gather identity pad reshape reverse scatter slice tile transpose";

pub struct Signs<'c> {
    ranges: Ranges<'c>,
    /// The functions that have a body.
    functions: HashMap<&'c str, Function<'c>>,
}

impl<'c> Signs<'c> {
    pub fn new(module: Op<'c>) -> Result<Self> {
        let defined = module.children().filter_map(Function::of).filter(|it| !it.is_declaration());
        let functions = defined.map(|function| (function.symbol(), function)).collect();
        Ok(Self { ranges: Ranges::new(module, &PassOptions::default())?, functions })
    }

    /// The sign of `i8` or `i16` values, or of buffers of them, if all that tells one agrees.
    pub fn of(&self, values: Vec<Value<'c>>) -> Option<Sign> {
        let of = element(*values.first()?);
        if of.storage() != of {
            return Some(if of.storage().is_unsigned() { Sign::Unsigned } else { Sign::Signed });
        }
        let bits = [8, 16].into_iter().find(|&bits| of == values[0].ctx().int_type(bits))?;
        let (mut values, mut next) = (IndexSet::<Value>::from_iter(values), 0);
        let (mut read, mut written) = (Vec::new(), Vec::new());
        while let Some(&value) = values.get_index(next) {
            next += 1;
            read.extend(value.users().into_iter().filter_map(sign_of_operands));
            written.extend(value.definer().and_then(|op| self.sign_of_result(op, bits)));
            let owner = value.definer().or_else(|| value.block().parent());
            let ops = value.users().into_iter().chain(owner);
            let same = ops.flat_map(|op| self.classes(op)).filter(|class| class.contains(&value));
            // One constant may serve buffers of both signs.
            values
                .extend(same.flatten().filter(|&it| element(it) == of && it.constant().is_none()));
        }
        read.into_iter().chain(written).all_equal_value().ok()
    }

    /// The groups of an op's values that hold the same numbers, where their elements have one type.
    fn classes(&self, op: Op<'c>) -> Vec<Vec<Value<'c>>> {
        let callee = op.str_attr("callee").and_then(|name| self.functions.get(name));
        if let Some(callee) = callee {
            let passed = from_the_end(vec![op.operands(), callee.body().arguments()]);
            let returned = returns(*callee).map(Op::operands).chain([op.results()]);
            return [passed, from_the_end(returned.collect())].concat();
        }
        match op.parent() {
            _ if op.is("func.func") || op.is("func.return") || op.is("func.call") => vec![],
            _ if !op.successors().is_empty() => {
                let targets = op.successors().into_iter().map(Block::arguments);
                from_the_end(targets.chain([op.operands()]).collect())
            }
            Some(holder) if op.is_terminator() => self.classes(holder),
            // In `scf`, `affine` and `linalg`, the lists of carried values all end alike.
            _ if op.region_count() > 0 => {
                let blocks = op.regions().flat_map(Region::blocks);
                let inner = blocks.flat_map(|block| [block.arguments(), block.yielded()]);
                from_the_end(inner.chain([op.operands(), op.results()]).collect())
            }
            _ if op.is_elementwise() && !op.is("arith.select") => vec![],
            _ if matches!(
                op.name(),
                "vector.contract" | "vector.outerproduct" | "tosa.rescale"
            ) =>
            {
                vec![]
            }
            _ => vec![[op.operands(), op.results()].concat()],
        }
    }

    fn sign_of_result(&self, op: Op<'c>, bits: u32) -> Option<Sign> {
        match op.name() {
            "arith.fptosi" => Some(Sign::Signed),
            "arith.fptoui" => Some(Sign::Unsigned),
            "tosa.rescale" => Some(declared_sign(op, "output_unsigned")),
            // What has been clamped to one of the two ranges.
            "arith.trunci" => {
                let wide = op.operand(0);
                let is_capped = wide.defined_by("arith.minui").is_some_and(|min| {
                    min.operands().iter().any(|it| it.constant_int() == Some((1 << bits) - 1))
                });
                let range = self.ranges.of(wide);
                match (range.fits(Int::signed(bits)), is_capped || range.fits(Int::unsigned(bits)))
                {
                    (true, false) => Some(Sign::Signed),
                    (false, true) => Some(Sign::Unsigned),
                    _ => None,
                }
            }
            // An unsigned byte that is extended stays unsigned, but so small a number fits both.
            "arith.extui" | "arith.index_cast" | "arith.index_castui" => None,
            _ => sign_of_operands(op),
        }
    }
}

pub fn returns(function: Function<'_>) -> impl Iterator<Item = Op<'_>> {
    function.children().filter(|op| op.is("func.return"))
}

fn element(value: Value<'_>) -> Type<'_> {
    value.ty().element().element()
}

/// The last values of the lists, then those before them, and so on.
fn from_the_end(lists: Vec<Vec<Value<'_>>>) -> Vec<Vec<Value<'_>>> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    let class =
        |back| lists.iter().filter_map(|list| list.iter().nth_back(back).copied()).collect();
    (0..longest).map(class).collect()
}

fn declared_sign(rescale: Op, flag: &str) -> Sign {
    let is_unsigned = rescale.attr(flag).and_then(AttributeExt::as_bool) == Some(true);
    if is_unsigned { Sign::Unsigned } else { Sign::Signed }
}

fn sign_of_operands(op: Op) -> Option<Sign> {
    use Predicate::*;
    let is_among = |list: &str| list.split(' ').any(|it| op.name().rsplit('.').next() == Some(it));
    match Predicate::of(op) {
        Some(Slt | Sle | Sgt | Sge) => Some(Sign::Signed),
        Some(Ult | Ule | Ugt | Uge) => Some(Sign::Unsigned),
        _ if op.is("tosa.rescale") => Some(declared_sign(op, "input_unsigned")),
        _ if op.dialect() == "tosa" => (!is_among(TOSA_MOVES)).then_some(Sign::Signed),
        _ if is_among(READ_SIGNED) => Some(Sign::Signed),
        _ => is_among(READ_UNSIGNED).then_some(Sign::Unsigned),
    }
}
