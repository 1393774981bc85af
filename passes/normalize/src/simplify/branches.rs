//! Regions of several blocks: known branches, unreachable blocks, and blocks that are one.

use polyhex_ir::prelude::*;
use std::collections::{HashMap, hash_map::Entry};

/// Upstream's conversions skip an unreachable block, and in one an op may use its own result.
pub struct EraseUnreachableBlocks;

impl Pass for EraseUnreachableBlocks {
    const NAME: &str = "erase-unreachable-blocks";
    const SUMMARY: &str = "Erase the blocks that no branch leads to";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for region in branching_regions(root) {
            erase_unreachable(region, &count_entries(region));
        }
        Ok(())
    }
}

/// Whether anything changed.
pub fn simplify(root: Op) -> bool {
    let mut changed = false;
    for region in branching_regions(root) {
        changed |= region.blocks().filter_map(Block::last).filter(|&end| decide(end)).count() > 0;
        let entries = count_entries(region);
        changed |= erase_unreachable(region, &entries);
        changed |= merge_blocks(region, &entries);
    }
    changed
}

fn branching_regions(root: Op<'_>) -> impl Iterator<Item = Region<'_>> {
    let regions = root.descendants_inside_out().into_iter().chain([root]).flat_map(Op::regions);
    regions.filter(|region| region.blocks().len() > 1)
}

fn erase_unreachable(region: Region, entries: &HashMap<Block, usize>) -> bool {
    region.blocks().filter(|block| !entries.contains_key(block)).map(Block::erase).count() > 0
}

/// A `cf.cond_br` on a constant is a `cf.br`.
fn decide(branch: Op) -> bool {
    let known = branch.is("cf.cond_br").then(|| branch.operand(0).constant_int()).flatten();
    let Some(side) = known.map(|condition| usize::from(condition == 0)) else { return false };
    Builder::before(branch).br(branch.successors()[side], &branch.operand_groups()[side + 1]);
    branch.erase();
    true
}

/// How many edges lead to each reachable block.
fn count_entries(region: Region<'_>) -> HashMap<Block<'_>, usize> {
    let (mut entries, mut pending) = (HashMap::new(), vec![region.entry()]);
    while let Some(block) = pending.pop() {
        match entries.entry(block) {
            Entry::Occupied(count) => *count.into_mut() += 1,
            Entry::Vacant(count) => {
                count.insert(1);
                pending.extend(block.last().map(Op::successors).unwrap_or_default());
            }
        }
    }
    entries
}

/// Appends to a block the one that only its `cf.br` leads to.
fn merge_blocks(region: Region, entries: &HashMap<Block, usize>) -> bool {
    let mut changed = false;
    for block in region.blocks() {
        while let Some(branch) = block.last().filter(|last| last.is("cf.br"))
            && let [next] = branch.successors()[..]
            && entries.get(&next) == Some(&1)
        {
            let arguments = std::iter::zip(next.arguments(), branch.operands());
            arguments.for_each(|(argument, value)| argument.replace_uses(value));
            branch.erase();
            next.ops().for_each(|op| op.move_to_end(block));
            next.erase();
            changed = true;
        }
    }
    changed
}
