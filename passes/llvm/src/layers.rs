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
use polyhex_analysis::attributes::{LAYER, PROFILED};
use polyhex_ir::{SourcePosition, deeper, prelude::*};
use std::collections::{BTreeSet, HashMap, HashSet};

/// `void (int32_t layer)`. Layers count from 1, and 0 is the code between them.
pub const ENTER_LAYER: &str = "polyhex_harness_enter";

const ALLOCATORS: [&str; 3] = ["malloc", "aligned_alloc", "free"];

/// What a function does, from one layer to the next.
pub enum Step<'c> {
    /// Neighbours in a block: a loop nest with what was peeled off it, a copy, or a call that counts as a whole.
    Layer(Vec<Op<'c>>),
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
        let mut steps = Vec::new();
        if !self.inside_layers.contains(function.symbol()) {
            let outermost = HashSet::from_iter(self.outermost(function));
            let holders = outermost.iter().flat_map(|op| op.ancestors().skip(1)).collect();
            self.collect(function.op(), &outermost, &holders, &mut steps);
        }
        steps
    }

    fn collect(
        &self,
        around: Op<'c>,
        outermost: &HashSet<Op<'c>>,
        holders: &HashSet<Op<'c>>,
        steps: &mut Vec<Step<'c>>,
    ) {
        for block in around.regions().flat_map(Region::blocks) {
            let mut run = Run::default();
            for op in block.ops() {
                let callee = self.callee(op).filter(|it| !self.inside_layers.contains(it.symbol()));
                if let Some(callee) = callee {
                    steps.extend(run.end().into_iter().chain([Step::Call(op, callee)]));
                } else if holders.contains(&op) {
                    steps.extend(run.end());
                    deeper(|| self.collect(op, outermost, holders, steps));
                } else if outermost.contains(&op) || op.subtree().into_iter().any(is_vector_access)
                {
                    steps.extend(run.add(op, outermost.contains(&op)));
                } else if op.is_allocation()
                    || op.is_terminator()
                    || matches!(op.name(), "func.call" | "memref.dealloc")
                {
                    steps.extend(run.end());
                } else {
                    run.pending.push(op);
                }
            }
            steps.extend(run.end());
        }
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

/// The ops of the layer that is being gathered.
#[derive(Default)]
struct Run<'c> {
    ops: Vec<Op<'c>>,
    /// Those after them, which go with the next op that does a layer's work.
    pending: Vec<Op<'c>>,
    places: BTreeSet<Option<SourcePosition>>,
    has_loop: bool,
}

impl<'c> Run<'c> {
    /// Returns the layer before `op`, if `op` starts another.
    fn add(&mut self, op: Op<'c>, is_loop: bool) -> Option<Step<'c>> {
        let places = BTreeSet::from_iter(accesses(op).map(LocationExt::position));
        let joins = match (self.has_loop, is_loop) {
            // Unrolled code may be interleaved.
            (false, false) => true,
            (true, true) => places.is_subset(&self.places),
            _ => !places.is_disjoint(&self.places),
        };
        let mut ops = std::mem::take(&mut self.pending);
        let before = if joins { None } else { self.end() };
        ops.push(op);
        self.ops.extend(ops);
        self.places.extend(places);
        self.has_loop |= is_loop;
        before
    }

    fn end(&mut self) -> Option<Step<'c>> {
        Some(std::mem::take(self).ops).filter(|ops| !ops.is_empty()).map(Step::Layer)
    }
}

fn is_access(op: Op) -> bool {
    op.region_count() == 0
        && op.operands().into_iter().any(|it| it.ty().is_memref())
        && !op.is_pure()
}

fn is_vector_access(op: Op) -> bool {
    matches!(op.dialect(), "vector" | "hvx") && is_access(op)
}

/// Those of its calls, if it has no access: a call of the thread runtime may be placed at another nest.
fn accesses<'c>(op: Op<'c>) -> impl Iterator<Item = Location<'c>> {
    let mut ops = op.subtree();
    let has_access = ops.iter().copied().any(is_access);
    ops.retain(|&op| if has_access { is_access(op) } else { op.is("func.call") });
    ops.into_iter().map(Op::location)
}

/// Fused from those of its accesses. A loop that the scheduler made may have another nest's.
pub fn location_of<'c>(layer: &[Op<'c>]) -> Location<'c> {
    let (places, last) =
        (Vec::from_iter(layer.iter().copied().flat_map(accesses)), layer[layer.len() - 1]);
    if places.is_empty() { last.location() } else { last.ctx().fused_location(&places) }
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
        let layers =
            all.filter_map(|step| if let Step::Layer(ops) = step { Some(ops) } else { None });
        let layers = Vec::from_iter(layers);
        let starts: HashSet<_> = layers.iter().map(|ops| ops[0]).collect();
        let word = ctx.int_type(32);
        symbols::declare(module, ENTER_LAYER, &[word], &[])?;
        for (number, ops) in (1..).zip(&layers) {
            let last = ops[ops.len() - 1];
            if !last.next().is_some_and(|next| starts.contains(&next)) {
                let b = Builder::after(last);
                b.call(ENTER_LAYER, &[b.int(word, 0)], &[]);
            }
            let b = Builder::before(ops[0]).at(location_of(ops));
            b.call(ENTER_LAYER, &[b.int(word, number)], &[]);
        }
        Ok(())
    }
}
