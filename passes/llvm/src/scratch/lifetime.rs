//! When a heap buffer holds data: from its first access to its last, on each path through the
//! branches. That is often far less than from its allocation to its release.

use super::{call_graph::callee, flow};
use indexmap::IndexSet;
use polyhex_analysis::memory::view_source;
use polyhex_ir::{Failed, Use, deeper, prelude::*};
use std::{collections::HashMap, ops::Range};

/// Stretches of a function's ops, counted in source order.
pub type Lifetime = Vec<Range<usize>>;

pub fn overlap(first: &Lifetime, second: &Lifetime) -> bool {
    first.iter().any(|a| second.iter().any(|b| a.start < b.end && b.start < a.end))
}

/// What becomes of an allocation in its function.
pub struct Fate<'c> {
    pub lifetime: Lifetime,
    /// Each `memref.dealloc` that it may reach.
    pub frees: Vec<Op<'c>>,
    /// The loop-carried values that may hold what an earlier iteration allocated here.
    pub carriers: Vec<Value<'c>>,
    /// Whether code that is not seen here gets its address.
    pub is_exposed: bool,
}

/// A use that keeps a buffer on the heap.
pub struct Obstacle<'c> {
    pub user: Op<'c>,
    problem: &'static str,
}

impl<'c> Obstacle<'c> {
    pub fn report(&self, alloc: Op<'c>) -> Failed {
        let message = format!("this buffer cannot lie in scratch memory: {}", self.problem);
        alloc.location().error_with_notes(message, &[(self.user.location(), "here".into())])
    }
}

/// Every value that may be `buffer` or a view of it, in callees too, if all can be found.
pub fn aliases<'c>(buffer: Value<'c>, function: Op<'c>) -> Option<IndexSet<Value<'c>>> {
    Uses::of(buffer, function).ok().filter(|uses| !uses.is_exposed).map(|uses| uses.aliases)
}

/// The stretch of each op of a function, with the ops in it.
pub struct Timeline<'c> {
    function: Op<'c>,
    stretches: HashMap<Op<'c>, Range<usize>>,
}

impl<'c> Timeline<'c> {
    pub fn of(function: Op<'c>) -> Self {
        let mut stretches = HashMap::<Op, Range<usize>>::new();
        for (start, op) in function.subtree().into_iter().enumerate().rev() {
            let end = op.children().next_back().map_or(start + 1, |last| stretches[&last].end);
            stretches.insert(op, start..end);
        }
        Self { function, stretches }
    }

    pub fn stretch(&self, op: Op<'c>) -> Range<usize> {
        self.stretches[&op].clone()
    }

    pub fn fate(&self, alloc: Op<'c>) -> Result<Fate<'c>, Obstacle<'c>> {
        let Uses { aliases, mut accesses, frees, is_exposed, is_identified, .. } =
            Uses::of(alloc.result(0), self.function)?;
        let blocks = || alloc.ancestors().take_while(|&op| op != self.function).map(Op::block);
        if is_exposed || is_identified {
            // Others may use its address until it is freed, or its allocation runs again.
            accesses.extend(if frees.is_empty() { alloc.block().last() } else { None });
            accesses.extend(frees.iter().copied().chain([alloc]));
        }
        let mut lifetime = Vec::new();
        let holds_all = |&block: &Block<'c>| accesses.iter().all(|&op| beside(op, block).is_some());
        match blocks().find(holds_all) {
            Some(home) => self.cover(home, &accesses, (false, false), &mut lifetime),
            None => lifetime.push(self.stretch(self.function)),
        }
        let carriers = blocks().flat_map(Block::arguments).filter(|it| aliases.contains(it));
        Ok(Fate { lifetime, frees, carriers: carriers.collect(), is_exposed })
    }

    /// Adds the part of `block` in which the buffer is live, given whether it is on the way in and out.
    fn cover(
        &self,
        block: Block<'c>,
        accesses: &[Op<'c>],
        (live_in, live_out): (bool, bool),
        lifetime: &mut Lifetime,
    ) {
        let inside = || accesses.iter().filter_map(|&op| beside(op, block));
        let start = |op: &Op<'c>| self.stretches[op].start;
        let first = if live_in { block.first() } else { inside().min_by_key(start) };
        let last = if live_out { block.last() } else { inside().max_by_key(start) };
        let (Some(first), Some(last)) = (first, last) else { return };
        if first != last {
            lifetime.push(self.stretches[&first].end..start(&last));
        }
        for op in IndexSet::from([first, last]) {
            let live = (live_in || op != first, live_out || op != last);
            if flow::is_branch(op) && live != (true, true) && !accesses.contains(&op) {
                for branch in op.regions().flat_map(Region::blocks) {
                    deeper(|| self.cover(branch, accesses, live, lifetime));
                }
            } else {
                lifetime.push(self.stretch(op));
            }
        }
    }
}

/// The op of `block` that is or holds `op`.
fn beside<'c>(op: Op<'c>, block: Block<'c>) -> Option<Op<'c>> {
    op.ancestors().take_while(|op| op.parent().is_some()).find(|op| op.block() == block)
}

#[derive(Default)]
struct Uses<'c> {
    /// Every value that may be the buffer or a view of it, in callees too.
    aliases: IndexSet<Value<'c>>,
    /// The ops of its own function during which it must keep its data.
    accesses: Vec<Op<'c>>,
    frees: Vec<Op<'c>>,
    is_exposed: bool,
    /// Whether its address serves to tell it from another buffer.
    is_identified: bool,
    /// The calls that get it, each with its callee.
    calls: Vec<(Op<'c>, Op<'c>)>,
    /// The callees that may return it, each with the number of that result.
    returned: Vec<(Op<'c>, usize)>,
}

impl<'c> Uses<'c> {
    fn of(buffer: Value<'c>, function: Op<'c>) -> Result<Self, Obstacle<'c>> {
        let alloc = flow::owner(buffer);
        let mut uses = Self { aliases: IndexSet::from([buffer]), ..Self::default() };
        let mut next = 0;
        while let Some(&alias) = uses.aliases.get_index(next) {
            next += 1;
            for found in alias.uses() {
                let (user, is_own) = (found.user, function.contains(found.user));
                if let Some(problem) = problem(alloc, found, is_own) {
                    return Err(Obstacle { user, problem });
                }
                uses.follow(found);
                uses.is_identified |= is_own && tests_identity(user);
                match user.name() {
                    _ if !is_own => {}
                    "memref.dealloc" => uses.frees.push(user),
                    _ => uses.accesses.extend(access(user, alias)),
                }
            }
        }
        Ok(uses)
    }

    fn follow(&mut self, found: Use<'c>) {
        let user = found.user;
        let is_memref = |value: &Value| value.ty().is_memref() || value.ty().is_unranked_memref();
        self.aliases.extend(flow::receivers(found));
        if let Some(function) = callee(user) {
            self.aliases.insert(function.body().argument(found.index));
            let returned = self.returned.iter().filter(|&&(from, _)| from == function.op());
            self.aliases.extend(returned.map(|&(_, number)| user.result(number)));
            self.calls.push((user, function.op()));
            return;
        }
        if let Some(function) = user.parent().filter(|_| user.is("func.return")) {
            let calls = self.calls.iter().filter(|&&(_, callee)| callee == function);
            self.aliases.extend(calls.map(|(call, _)| call.result(found.index)));
            self.returned.push((function, found.index));
        }
        if user.region_count() == 0 {
            self.aliases.extend(user.results().into_iter().filter(is_memref));
        }
        self.is_exposed |= match user.name() {
            "memref.extract_aligned_pointer_as_index" => may_leave(user.result(0)),
            "builtin.unrealized_conversion_cast" => !user.results().iter().all(is_memref),
            name => name.starts_with("func.call"),
        };
    }
}

/// Whether `op` takes a buffer's address to ask if it equals another.
fn tests_identity(op: Op) -> bool {
    let is_test = |user: Op| {
        matches!(Predicate::of(user), Some(Predicate::Eq | Predicate::Ne))
            && user.operands().into_iter().all(|it| it.constant().is_none())
    };
    op.is("memref.extract_aligned_pointer_as_index")
        && op.result(0).users().into_iter().any(is_test)
}

/// Whether anything could reach memory through an address. Most only show how a buffer is aligned, or
/// whether it overlaps another.
fn may_leave(address: Value) -> bool {
    let (mut derived, mut next) = (IndexSet::from([address]), 0);
    while let Some(&value) = derived.get_index(next) {
        next += 1;
        for found in value.uses() {
            let user = found.user;
            let is_small =
                |it: &Value| it.constant_int().is_some_and(|it| (0..=4096).contains(&it));
            let is_subscript = Access::of(user).is_some_and(|it| it.indices.contains(&value));
            match user.name() {
                "arith.cmpi" => {}
                "arith.andi" | "arith.remui" if is_small(&user.operand(1)) => {}
                "memref.store" if found.index == 0 => return true,
                "llvm.inttoptr" | "func.return" => return true,
                _ if is_subscript => {}
                _ if user.is_terminator() || user.region_count() > 0 => {
                    derived.extend(flow::receivers(found))
                }
                _ if !user.is_effect_free() => return true,
                // An instruction that takes an address to give a vector, as `valign` does, reads its low bits.
                _ if user.dialect() == "hvx" => {}
                _ => derived.extend(user.results()),
            }
        }
    }
    false
}

/// The op throughout which a use keeps the buffer live.
fn access<'c>(user: Op<'c>, alias: Value<'c>) -> Option<Op<'c>> {
    let is_view = user.results().first().is_some_and(|&made| view_source(made) == Some(alias));
    match user.parent() {
        _ if is_view || user.is("memref.dim") => None,
        _ if user.is("memref.extract_aligned_pointer_as_index") => None,
        Some(holder) if user.is_terminator() && !flow::is_branch(holder) => Some(holder),
        _ => Some(user),
    }
}

fn problem(alloc: Op, found: Use, is_own: bool) -> Option<&'static str> {
    let may_repeat =
        |region: Region| region.blocks().skip(1).any(|block| beside(alloc, block).is_some());
    match found.user.name() {
        "func.return" if is_own => Some("it is returned. Let the caller pass it in"),
        "memref.dealloc" if !is_own => Some("another function frees it. Free it where it is made"),
        "memref.store" if found.index == 0 => Some("it is itself stored in memory"),
        _ if !found.user.successors().is_empty() && may_repeat(found.user.block().region()) => {
            Some("it is passed from block to block. Use the loops and branches of scf")
        }
        _ => None,
    }
}
