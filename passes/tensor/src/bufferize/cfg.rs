//! Regions of several blocks.

use polyhex_ir::prelude::*;
use std::collections::HashSet;

/// The blocks that can be reached, each after those that dominate it.
pub fn reverse_postorder(region: Region) -> Vec<Block> {
    let successors = |block| Block::last(block).map(Op::successors).unwrap_or_default();
    let mut seen: HashSet<_> = region.first().into_iter().collect();
    let mut path: Vec<_> =
        region.first().map(|entry| (entry, successors(entry))).into_iter().collect();
    let mut order = Vec::new();
    while let Some((block, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Erases the blocks that cannot be reached, and gives each edge of a branch with several a block
/// of its own, where copies and frees can go.
pub fn prepare(function: Op) {
    let regions = function.subtree().into_iter().flat_map(Op::regions);
    for region in regions.filter(|region| region.only_block().is_none()).collect::<Vec<_>>() {
        let order = reverse_postorder(region);
        let reached: HashSet<_> = order.iter().copied().collect();
        region.blocks().filter(|block| !reached.contains(block)).for_each(Block::erase);
        let branches = order.into_iter().filter_map(Block::last);
        branches
            .filter(|branch| branch.successors().len() > 1 || branch.is("cf.switch"))
            .for_each(split_edges);
    }
}

fn split_edges(branch: Op) {
    let (b, operands) = (Builder::before(branch), branch.operands());
    // Only these pass tensors, after their one own operand.
    let is_cf = branch.dialect() == "cf";
    let mut passed = operands.iter().copied().skip(1);
    let mut edges = Vec::new();
    for target in branch.successors() {
        let types = target.arguments().into_iter().map(Value::ty).filter(|_| !is_cf);
        let edge = branch.block().add_block_after(&types.collect::<Vec<_>>());
        let arguments = match is_cf {
            true => passed.by_ref().take(target.argument_count()).collect(),
            false => edge.arguments(),
        };
        Builder::at_end(edge, branch.location()).br(target, &arguments);
        edges.push(edge);
    }
    let mut new = b.op_like(branch).successors(&edges);
    if branch.is("cf.switch") {
        new = new.attr("case_operand_segments", b.ctx().dense_i32_attr(&vec![0; edges.len() - 1]));
    }
    match is_cf {
        true => new.operand_groups(&[&operands[..1], &[], &[]]).build(),
        false => new.operands(&operands).build(),
    };
    branch.erase();
}

/// The ops by which control leaves `region`.
pub fn exits(region: Region) -> impl Iterator<Item = Op> {
    region.blocks().filter_map(Block::last).filter(|end| end.successors().is_empty())
}
