//! Finds the uses after which a tensor is dead. An op there takes the tensor out of its slot, so
//! that an update in a loop copies nothing.

use polyhex_ir::{Block, Use, Value, deeper};
use std::iter;

/// Ops that run at most one of their regions, once.
const BRANCHES: &[&str] =
    &["scf.if", "scf.index_switch", "affine.if", "ctl.if", "ctl.switch", "vector.mask"];

pub fn last_uses(value: Value) -> Vec<Use> {
    last_in(value.block(), value.uses())
}

fn last_in<'c>(block: Block<'c>, uses: Vec<Use<'c>>) -> Vec<Use<'c>> {
    let holder = |used: &Use<'c>| {
        iter::successors(Some(used.user), |op| op.parent())
            .find(|op| op.parent().is_some() && op.block() == block)
    };
    // A use in another block of the region may come at any time.
    let Some(holders) = uses.iter().map(holder).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let Some(last) =
        holders.iter().copied().reduce(|a, b| if a != b && a.is_before(b) { b } else { a })
    else {
        return Vec::new();
    };
    let inside: Vec<_> =
        iter::zip(uses, holders).filter(|(_, op)| *op == last).map(|(used, _)| used).collect();
    if inside.iter().any(|used| used.user == last) {
        return if inside.len() == 1 { inside } else { Vec::new() };
    }
    let arms = last.regions().filter(|_| BRANCHES.contains(&last.name()));
    arms.filter_map(|arm| arm.only_block())
        .flat_map(|arm| {
            let is_in_arm = |used: &Use<'c>| {
                iter::successors(Some(used.user), |op| op.parent())
                    .take_while(|&op| op != last)
                    .any(|op| op.block() == arm)
            };
            deeper(|| last_in(arm, inside.iter().copied().filter(is_in_arm).collect()))
        })
        .collect()
}
