//! Brings a copy of a function from clang's literal translation to the form that raising reads.
//!
//! Afterwards variables are SSA values, small helpers are inlined, and each loop has a preheader,
//! one latch, and phis for the values that leave it. Loops are not rotated, and no pass that
//! vectorizes, unrolls or changes a float runs.

use crate::{
    flow::{Flow, LoopId},
    lengths,
    llvm::{Function, Opcode, Type, Unit, Value},
    region::{admit, is_hint},
};
use itertools::Itertools;
use polyhex_analysis::{Architecture, Target};
use std::collections::{HashMap, hash_map::Entry};

/// In instructions of clang's literal translation, of which about a third remain.
const LARGEST_INLINED: usize = 600;
const MOST_INLINED: usize = 20_000;
/// Helpers may call helpers.
const INLINING_ROUNDS: usize = 4;
/// In bytes.
const LARGEST_SPLIT_COPY: u64 = 32;

/// For each static function, the integer that all its callers pass for each argument.
pub struct ConstantArguments(HashMap<String, Vec<Option<i64>>>);

impl ConstantArguments {
    /// It works on a copy of the unit, since other functions must stay as they are.
    pub fn of(unit: &Unit) -> Self {
        let Some(copy) = Unit::parse(&unit.bitcode()) else { return Self(HashMap::new()) };
        copy.run(c"function(sroa),ipsccp<no-func-spec>");
        let constants = |function: Function| {
            let (calls, count) = (function.0.users(), function.arguments().len());
            let is_direct = |call: &Value| {
                let operands = call.operands();
                operands.len() == count && !operands.contains(&function.0)
            };
            calls.iter().all(|it| it.callee() == Some(function) && is_direct(it)).then_some(())?;
            let passed =
                |at| calls.iter().map(|it| it.operand(at).as_int()).all_equal_value().ok()?;
            Some((function.name(), (0..count).map(passed).collect()))
        };
        Self(
            copy.definitions()
                .into_iter()
                .filter(|it| it.is_internal())
                .filter_map(constants)
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> &[Option<i64>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

pub fn set_arguments(function: Function, constants: &[Option<i64>]) {
    for (argument, &constant) in function.arguments().into_iter().zip(constants) {
        if let (Type::Int(_), Some(number)) = (argument.ty(), constant) {
            argument.replace_all_uses(argument.int_like(number));
        }
    }
}

/// Inlines the calls of small functions for which `is_wanted` holds.
pub fn inline_helpers(
    function: Function,
    mut is_wanted: impl FnMut(&Flow, Value, Function) -> bool,
) {
    let mut budget = MOST_INLINED;
    for _ in 0..INLINING_ROUNDS {
        let Some(flow) = Flow::of(function) else { return };
        let calls = function.instructions().into_iter().filter_map(|it| Some((it, it.callee()?)));
        let mut has_changed = false;
        for (call, callee) in
            calls.filter(|&(call, callee)| is_wanted(&flow, call, callee)).collect_vec()
        {
            let size = callee.instructions().len();
            if size <= LARGEST_INLINED.min(budget) && call.inline() {
                (budget, has_changed) = (budget - size, true);
            }
        }
        if !has_changed {
            return;
        }
    }
}

pub fn canonicalize(function: Function, fused_widths: &[u32]) {
    let mut judged = Judged::default();
    inline_helpers(function, |flow, call, callee| {
        // Elsewhere, a short helper may compute the bounds of loops.
        let is_short =
            callee.is_internal() && call.ty() != Type::Void && callee.blocks().len() <= 4;
        let looped = flow.block_of(call).and_then(|block| flow.nodes[block].inner_loop);
        is_short || looped.is_some_and(|it| judged.may_take(flow, it))
    });
    lengths::mark(function);
    split_small_copies(function);
    unfuse(function, fused_widths);
    function.run(c"lower-expect,sroa,early-cse<memssa>,simplifycfg,sroa");
    simplify(function);
    read_constants_in_place(function);
}

/// Clang writes `memcpy` for the copy of a struct, and `memset` for `= {0}`.
fn split_small_copies(function: Function) {
    for flow in Flow::of(function).iter() {
        let in_loops = flow.nodes.iter().filter(|it| it.inner_loop.is_some());
        in_loops
            .flat_map(|it| it.block.instructions())
            .for_each(|it| it.split_into_fields(LARGEST_SPLIT_COPY));
    }
}

/// The widths of the floats for which clang's code generator fuses `llvm.fmuladd`.
pub fn fused_widths(function: Function, target: &Target) -> &'static [u32] {
    let features = function.attribute("target-features").unwrap_or_default();
    let has_fma = features.split(',').any(|it| it == "+fma" || it == "+fma4");
    match target.architecture {
        Architecture::Hexagon => &[32],
        Architecture::X86 if !has_fma => &[],
        _ => &[32, 64],
    }
}

/// LLVM folds `llvm.fmuladd` as fused, even where its code generator would round the product.
fn unfuse(function: Function, fused_widths: &[u32]) {
    let is_rounded = |it: &Value| {
        matches!(it.ty(), Type::Float(bits) if !fused_widths.contains(&bits))
            && it.intrinsic().as_deref() == Some("fmuladd")
    };
    function.instructions().into_iter().filter(is_rounded).for_each(Value::unfuse);
}

pub fn has_loops(function: Function) -> bool {
    Flow::of(function).is_some_and(|it| it.loops().next().is_some())
}

/// For each helper that has been looked at, whether a kernel can have all of its calls.
#[derive(Default)]
struct Judged(HashMap<Value, bool>);

impl Judged {
    fn may_take(&mut self, flow: &Flow, looped: LoopId) -> bool {
        let blocks = (looped..flow.nodes.len()).filter(|&it| flow.holds(looped, it));
        blocks.flat_map(|it| flow.nodes[it].block.instructions()).all(|it| self.allows(it))
    }

    fn allows(&mut self, instruction: Value) -> bool {
        // A copy of a struct may still dissolve, and a root may prove safe.
        let may_vanish =
            || instruction.intrinsic().or_else(|| instruction.library_callee()).is_some();
        if !instruction.is(Opcode::LLVMCall) || may_vanish() || admit(instruction).is_ok() {
            return true;
        }
        let Some(callee) = instruction.callee() else { return false };
        if let Entry::Vacant(entry) = self.0.entry(callee.0) {
            entry.insert(false);
            let body = callee.instructions();
            let is_small = (1..=LARGEST_INLINED).contains(&body.len());
            let allowed = is_small && body.into_iter().all(|it| self.allows(it));
            self.0.insert(callee.0, allowed);
        }
        self.0[&callee.0]
    }
}

pub fn simplify(function: Function) {
    function
        .run(c"instsimplify,early-cse<memssa>,simplifycfg,instsimplify,adce,loop-simplify,lcssa");
}

/// For `const int taps[] = {1, 2, 1}` in a function, clang copies a constant to the stack. If only
/// loads use that copy, they read the constant instead, so that the kernel knows its values.
fn read_constants_in_place(function: Function) {
    let copies = function
        .instructions()
        .into_iter()
        .filter(|it| it.intrinsic().as_deref() == Some("memcpy"));
    for copy in copies.collect_vec() {
        let [local, constant, length] = [0, 1, 2].map(|at| copy.operand(at));
        let bytes = length.as_int().map(|it| it as u64);
        let is_whole = local.is(Opcode::LLVMAlloca)
            && constant.load_constant(0, 1).is_some()
            && bytes.is_some()
            && [local, constant].iter().all(|it| it.variable_bytes() == bytes)
            && copy.known_alignment(constant) >= copy.known_alignment(local);
        if !is_whole {
            continue;
        }
        let readers = local.users().into_iter().filter(|&it| it != copy && !is_hint(it));
        let readers = readers.collect_vec();
        if readers.iter().copied().all(only_reads) {
            readers.into_iter().for_each(|reader| reader.replace_operand(local, constant));
        }
    }
}

fn only_reads(user: Value) -> bool {
    user.is(Opcode::LLVMLoad) && user.is_plain_access()
        || user.is(Opcode::LLVMGetElementPtr) && user.users().into_iter().all(only_reads)
}
