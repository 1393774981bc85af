//! `--structure-branches`: `cf` branches that spell a loop or an if become `scf` ops.
//!
//! ```text
//!   br ^head(0)                                    scf.while (i = 0) {
//! ^head(i): cond_br i < n, ^body, ^exit     =>       scf.condition(i < n) i
//! ^body: ...; br ^head(i + 1)                      } do { ...; scf.yield i + 1 }
//! ```
//!
//! This is structural analysis: three rules each turn a few blocks into one. Any other control
//! flow, such as a loop with two exits, keeps its branches, so no flag or copy is ever added.

use crate::open_ops;
use indexmap::IndexSet;
use polyhex_control::affine_to_scf::lower_all;
use polyhex_ir::prelude::*;
use std::collections::HashMap;
use std::iter::zip;

pub struct StructureBranches;

impl Pass for StructureBranches {
    const NAME: &str = "structure-branches";
    const SUMMARY: &str = "Turn cf loops with one exit, and the branches in them, into scf ops";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let holders = open_ops(root)
            .into_iter()
            .filter(|op| op.is("func.func") || op.is("scf.execute_region"));
        for region in holders.map(|op| op.region(0)) {
            if let Some(mut graph) = Graph::with_loop(region) {
                // A value of a function's own blocks is an affine symbol, and one in a loop is not.
                let ops = region.blocks().flat_map(Block::ops);
                lower_all(&ops.flat_map(Op::subtree).collect::<Vec<_>>());
                for block in std::mem::take(&mut graph.postorder) {
                    while graph
                        .merge(block)
                        .or_else(|| graph.close_loop(block))
                        .or_else(|| graph.close_if(block))
                        .is_some()
                    {}
                }
            }
        }
        Ok(())
    }
}

/// Where a branch goes, and the values for that block's arguments.
type Edge<'c> = (Block<'c>, Vec<Value<'c>>);

fn edges(block: Block<'_>) -> Vec<Edge<'_>> {
    match block.last().map(|end| (end, end.name())) {
        Some((end, "cf.br")) => vec![(end.successors()[0], end.operands())],
        Some((end, "cf.cond_br")) => {
            zip(end.successors(), end.operand_groups().split_off(1)).collect()
        }
        _ => Vec::new(),
    }
}

struct Graph<'c> {
    /// How many edges lead to each block.
    entries: HashMap<Block<'c>, usize>,
    /// Inner loops and branches come before the blocks that hold them.
    postorder: Vec<Block<'c>>,
}

impl<'c> Graph<'c> {
    /// `None` if the region has no loop, or has a block that is never reached.
    fn with_loop(region: Region<'c>) -> Option<Self> {
        let successors = |block: Block<'c>| block.last().map(Op::successors).unwrap_or_default();
        let entry = region.first()?;
        let (mut entries, mut postorder) = (HashMap::from([(entry, 1)]), IndexSet::new());
        let (mut path, mut has_loop) = (vec![(entry, successors(entry))], false);
        while let Some((block, pending)) = path.last_mut() {
            let Some(next) = pending.pop() else {
                postorder.insert(*block);
                path.pop();
                continue;
            };
            let count = entries.entry(next).or_default();
            *count += 1;
            match count {
                1 => path.push((next, successors(next))),
                _ => has_loop |= !postorder.contains(&next),
            }
        }
        let is_whole = postorder.len() == region.blocks().len();
        (has_loop && is_whole).then(|| Self { entries, postorder: postorder.into_iter().collect() })
    }

    /// Where a block with one way in goes next, if it has one way out.
    fn passage(&self, block: Block<'c>) -> Option<Block<'c>> {
        let [(next, _)] = edges(block)[..] else { return None };
        (self.entries[&block] == 1).then_some(next)
    }

    /// Moves the ops of the block that `edge` leads to, with its branch, to `b`.
    fn take(&mut self, b: Builder<'c>, (block, values): &Edge<'c>) {
        zip(block.arguments(), values).for_each(|(argument, &value)| argument.replace_uses(value));
        block.ops().for_each(|op| b.adopt(op));
        block.erase();
    }

    /// Fills `arm` with the way along `edge` to `join`, and yields what that passes to `join`.
    fn fill(&mut self, arm: Block<'c>, edge: &Edge<'c>, join: Block<'c>, location: Location<'c>) {
        let (b, mut values) = (Builder::at_end(arm, location), edge.1.clone());
        if edge.0 != join {
            self.take(b, edge);
            values = arm.last().map(Op::operands).unwrap_or_default();
            arm.last().into_iter().for_each(Op::erase);
        }
        b.scf_yield(&values);
    }

    /// A block takes in the one that only it leads to.
    fn merge(&mut self, block: Block<'c>) -> Option<()> {
        let [edge] = &edges(block)[..] else { return None };
        let end = block.last().filter(|_| self.entries[&edge.0] == 1)?;
        self.take(Builder::before(end), edge);
        end.erase();
        Some(())
    }

    /// A block that branches two ways, which meet again, ends in an `scf.if`.
    fn close_if(&mut self, block: Block<'c>) -> Option<()> {
        let (end, sides) = (block.last()?, <[Edge; 2]>::try_from(edges(block)).ok()?);
        let [then, otherwise] = sides.each_ref().map(|(to, _)| self.passage(*to).unwrap_or(*to));
        let (b, join) = (Builder::before(end), (then == otherwise).then_some(then)?);
        let types: Vec<_> = join.arguments().into_iter().map(Value::ty).collect();
        let branch = b.op("scf.if").operands(&[end.operand(0)]).results(&types).regions(2).build();
        for (region, edge) in zip(branch.regions(), &sides) {
            self.fill(region.add_block(&[]), edge, join, end.location());
        }
        self.entries.entry(join).and_modify(|count| *count -= 1);
        b.br(join, &branch.results());
        end.erase();
        Some(())
    }

    /// A block that branches two ways, of which one comes back, becomes an `scf.while`.
    fn close_loop(&mut self, head: Block<'c>) -> Option<()> {
        let (end, sides) = (head.last()?, <[Edge; 2]>::try_from(edges(head)).ok()?);
        let comes_back = |(to, _): &Edge<'c>| *to == head || self.passage(*to) == Some(head);
        let back =
            sides.iter().position(comes_back).filter(|&back| !comes_back(&sides[1 - back]))?;

        // The head's values reach the body and the code after the loop through `scf.condition`.
        let (ops, arguments) = (head.body_ops().collect::<Vec<_>>(), head.arguments());
        let is_outside = |user: Op<'c>| {
            user == end || !user.ancestors().any(|op| op.parent().is_some() && op.block() == head)
        };
        let defined = arguments.iter().copied().chain(ops.iter().flat_map(|op| op.results()));
        let passed: Vec<_> =
            defined.filter(|value| value.users().into_iter().any(is_outside)).collect();
        let types = |values: &[Value<'c>]| Vec::from_iter(values.iter().map(|value| value.ty()));
        let b = Builder::before(end);
        let whole = b.op("scf.while").results(&types(&passed)).regions(2).build();
        let before = whole.region(0).add_block(&types(&arguments));
        let after = whole.region(1).add_block(&types(&passed));
        ops.into_iter().for_each(|op| op.move_to_end(before));
        let inside = Builder::at_end(before, end.location());
        let test = if back == 0 { end.operand(0) } else { inside.not(end.operand(0)) };
        inside.op("scf.condition").operands(&[test]).operands(&passed).build();
        self.fill(after, &sides[back], head, end.location());
        b.br(sides[1 - back].0, &sides[1 - back].1);
        end.erase();

        let is_in = |block: Block<'c>, user: Op<'c>| {
            user.ancestors().any(|op| op.parent().is_some() && op.block() == block)
        };
        for (at, value) in passed.into_iter().enumerate() {
            value.replace_uses_if(after.argument(at), |found| is_in(after, found.user));
            value.replace_uses_if(whole.result(at), |found| !is_in(before, found.user));
        }
        zip(&arguments, before.arguments()).for_each(|(old, new)| old.replace_uses(new));
        whole.set_operands(&arguments);
        self.entries.entry(head).and_modify(|count| *count -= 1);
        Some(())
    }
}
