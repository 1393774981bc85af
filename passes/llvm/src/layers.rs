//! `--mark-layers`: tells the harness of `polyhex bench --profile` which layer is running.
//!
//! ```text
//! scf.for ... {}          call @polyhex_harness_enter(1);  scf.for ... {}
//! call @layer(...)   =>   call @polyhex_harness_enter(2);  call @layer(...)
//!                         call @polyhex_harness_enter(0)
//! ```
//!
//! It runs after every optimization of ours, and puts nothing inside a layer. Each mark has the
//! location of its layer.

use crate::symbols::{self, function_uses};
use indexmap::IndexSet;
use polyhex_analysis::attributes::{LAYER, PROFILED};
use polyhex_ir::prelude::*;
use std::collections::{HashMap, HashSet};

/// `void (int32_t layer)`. Layers count from 1, and 0 is the code between them.
pub const ENTER_LAYER: &str = "polyhex_harness_enter";

const ALLOCATORS: [&str; 3] = ["malloc", "aligned_alloc", "free"];

/// What a function does, from one layer to the next.
#[derive(Clone, Copy)]
pub enum Step<'c> {
    /// A loop nest, a copy, or a call that counts as a whole.
    Layer(Op<'c>),
    /// A call of a function that has steps of its own.
    Call(Op<'c>, Function<'c>),
}

/// The steps of each function that no layer runs.
pub struct Steps<'c> {
    functions: HashMap<&'c str, Function<'c>>,
    inside_layers: HashSet<&'c str>,
}

impl<'c> Steps<'c> {
    pub fn new(module: Op<'c>) -> Self {
        let defined = module.children().filter_map(Function::of).filter(|it| !it.is_declaration());
        let functions = defined.map(|function| (function.symbol(), function)).collect();
        let mut steps = Self { functions, inside_layers: HashSet::new() };
        let outermost: HashSet<_> =
            steps.functions.values().flat_map(|&it| steps.outermost(it)).collect();
        let (mut used_by, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (name, users) in function_uses(module) {
            if steps.is_outlined(name) || !users.iter().all(|user| outermost.contains(user)) {
                pending.push(name);
            }
            for user in users.into_iter().filter_map(|it| it.ancestors().find_map(Function::of)) {
                used_by.entry(user.symbol()).or_default().push(name);
            }
        }
        while let Some(name) = pending.pop() {
            steps.inside_layers.insert(name);
            pending.extend(used_by.remove(name).unwrap_or_default());
        }
        steps
    }

    pub fn of(&self, function: Function<'c>) -> Vec<Step<'c>> {
        if self.inside_layers.contains(function.symbol()) {
            return Vec::new();
        }
        let step = |op| match self.callee(op) {
            Some(callee) if !self.inside_layers.contains(callee.symbol()) => Step::Call(op, callee),
            _ => Step::Layer(op),
        };
        self.outermost(function).into_iter().map(step).collect()
    }

    /// The function that `op` calls, if the module defines it.
    pub fn callee(&self, op: Op<'c>) -> Option<Function<'c>> {
        self.functions.get(op.str_attr("callee")?).copied()
    }

    fn is_outlined(&self, name: &str) -> bool {
        self.functions.get(name).is_some_and(|function| function.has_attr(LAYER))
    }

    /// The loops, copies and calls that are in no loop, other than one that only repeats layers.
    fn outermost(&self, function: Function<'c>) -> Vec<Op<'c>> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(function.children().rev()));
        while let Some(op) = pending.pop() {
            let is_layer = match op.name() {
                "func.call" => op.str_attr("callee").is_some_and(|it| !ALLOCATORS.contains(&it)),
                "memref.copy" => true,
                _ => (op.is_loop() || op.dialect() == "omp") && !self.repeats_layers(op),
            };
            if is_layer { found.push(op) } else { pending.extend(op.children().rev()) }
        }
        found
    }

    /// Whether it is a loop like a decoder's, or like a solver's that runs nests until they converge.
    fn repeats_layers(&self, looped: Op<'c>) -> bool {
        let is_nest = |op: Op| op.is_loop() && op.descendants().into_iter().any(Op::is_loop);
        let calls_layer = |op: Op| op.str_attr("callee").is_some_and(|it| self.is_outlined(it));
        let inside = looped.descendants();
        match looped.name() {
            "scf.while" => inside.into_iter().any(|op| calls_layer(op) || is_nest(op)),
            "scf.for" => inside.into_iter().any(calls_layer),
            _ => false,
        }
    }
}

/// Fused from those of its accesses and calls. A loop that the scheduler made may have another nest's.
pub fn location_of(layer: Op) -> Location {
    let is_access = |op: &Op| {
        let has_memory = || op.operands().into_iter().any(|it| it.ty().is_memref());
        op.is("func.call") || op.region_count() == 0 && has_memory() && !op.is_pure()
    };
    let places = Vec::from_iter(layer.subtree().into_iter().filter(is_access).map(Op::location));
    if places.is_empty() { layer.location() } else { layer.ctx().fused_location(&places) }
}

pub struct MarkLayers;

impl Pass for MarkLayers {
    const NAME: &str = "mark-layers";
    const SUMMARY: &str = "For polyhex bench --profile, tell the harness where each layer starts";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        if !module.has_attr(PROFILED) {
            return Ok(());
        }
        let (ctx, steps) = (module.ctx(), Steps::new(module));
        let all = module.children().filter_map(Function::of).flat_map(|it| steps.of(it));
        let layers: IndexSet<_> = all
            .filter_map(|step| if let Step::Layer(op) = step { Some(op) } else { None })
            .collect();
        let word = ctx.int_type(32);
        symbols::declare(module, ENTER_LAYER, &[word], &[])?;
        for (number, &layer) in (1..).zip(&layers) {
            if !layer.next().is_some_and(|next| layers.contains(&next)) {
                let b = Builder::after(layer);
                b.call(ENTER_LAYER, &[b.int(word, 0)], &[]);
            }
            let b = Builder::before(layer).at(location_of(layer));
            b.call(ENTER_LAYER, &[b.int(word, number)], &[]);
        }
        Ok(())
    }
}
