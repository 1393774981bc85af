//! The commands that move loops across sequences: fusion, fission and reordering.

use super::editor::{Edit, Editor, Path, Refusal, in_loop, loop_of};
use crate::tree::{Member, Node, Tree};
use itertools::Itertools;
use polyhex_isl::{self as isl, AstLoopType, UnionSet};
use std::collections::BTreeSet;

/// Whether a tree keeps the dependences.
pub type IsLegal<'a> = &'a dyn Fn(&Editor) -> isl::Result<bool>;

type Branch = (UnionSet, Tree);

fn is_sequence(tree: &Tree) -> bool {
    matches!(tree.node, Node::Sequence | Node::Set)
}

fn branches(sequence: &Tree) -> Vec<Branch> {
    let branch = |child: &Tree| match &child.node {
        Node::Filter(filter) => Some((filter.clone(), child.children[0].clone())),
        _ => None,
    };
    sequence.children.iter().filter_map(branch).collect()
}

/// A sequence of `given`, with the branches of any sequence among them in its place.
fn flat_sequence(given: Vec<Branch>) -> isl::Result<Tree> {
    let mut flat = Vec::new();
    for (filter, tree) in given {
        if is_sequence(&tree) {
            for (inner, tree) in branches(&tree) {
                flat.push((inner.intersect(&filter)?, tree));
            }
        } else {
            flat.push((filter, tree));
        }
    }
    Ok(Tree::sequence(flat))
}

fn union(branches: &[Branch]) -> isl::Result<UnionSet> {
    branches[1..].iter().try_fold(branches[0].0.clone(), |all, (filter, _)| all.union(filter))
}

impl Editor {
    /// Fuses each loop into the first, which keeps its name.
    pub fn fuse(&mut self, loops: &[&str]) -> Edit {
        for next in &loops[1..] {
            let (first, second) = (self.find(loops[0])?, self.find(next)?);
            match (&first[..], &second[..]) {
                ([sequence @ .., left, 0], [same @ .., right, 0])
                    if sequence == same && left + 1 == *right =>
                {
                    self.fuse_branches(sequence, *left)?;
                }
                _ => {
                    return Err(Refusal(format!(
                        "'{next}' does not directly follow '{}'",
                        loops[0]
                    )));
                }
            }
        }
        Ok(())
    }

    /// Branch `position` of the sequence and the next are loops.
    fn fuse_branches(&mut self, sequence: &[usize], position: usize) -> Edit {
        let mut all = branches(self.tree.at(sequence));
        let mut pair = all.drain(position..position + 2).collect_vec();
        let [first, second] =
            [0, 1].map(|side| self.member(&[sequence, &[position + side, 0]].concat()).clone());
        let schedule = first
            .schedule
            .intersect_domain(&pair[0].0)?
            .union_add(&second.schedule.intersect_domain(&pair[1].0)?)?;
        let ast = if first.ast == AstLoopType::Default { second.ast } else { first.ast };

        let (gone, notes) =
            (self.notes(&second.name), self.notes.entry(first.name.clone()).or_default());
        notes.marks = notes.marks.drain(..).chain(gone.marks).unique().collect();
        notes.isolated = match (notes.isolated.take(), gone.isolated) {
            (None, None) => None,
            (left, right) => Some(
                left.as_ref().unwrap_or(&pair[0].0).union(right.as_ref().unwrap_or(&pair[1].0))?,
            ),
        };

        let filter = union(&pair)?;
        pair.iter_mut().for_each(|(_, tree)| *tree = tree.take_child());
        all.insert(
            position,
            (filter, in_loop(Member { schedule, ast, ..first }, flat_sequence(pair)?)),
        );
        *self.tree.at_mut(sequence) = Tree::sequence(all);
        Ok(())
    }

    /// Fuses neighbouring loops wherever that is legal, outermost first.
    pub fn fuse_greedily(&mut self, path: Path, is_legal: IsLegal) -> Edit {
        let mut position = 0;
        while is_sequence(self.tree.at(&path)) && position + 1 < self.tree.at(&path).children.len()
        {
            let neighbours = &self.tree.at(&path).children[position..position + 2];
            if neighbours.iter().all(|filter| loop_of(&filter.children[0]).is_some()) {
                let mut fused = self.clone();
                fused.fuse_branches(&path, position)?;
                if is_legal(&fused)? {
                    *self = fused;
                    continue;
                }
            }
            position += 1;
        }
        (0..self.tree.at(&path).children.len())
            .try_for_each(|child| self.fuse_greedily([&path[..], &[child]].concat(), is_legal))
    }

    /// Cuts before the branches that hold `statements`, or between all branches.
    pub fn fission(&mut self, name: &str, statements: &[&str]) -> Edit {
        let path = self.find(name)?;
        let body = self.below_loops(&path);
        if !is_sequence(self.tree.at(&body)) {
            return Err(Refusal(format!("'{name}' holds no sequence to cut")));
        }
        let held: Vec<_> =
            self.branches(&body).iter().map(|at| self.statements_at(at)).try_collect()?;
        let mut cuts = if statements.is_empty() { (1..held.len()).collect() } else { Vec::new() };
        for statement in statements {
            let own = self.statement(statement).ok();
            let cut = own.and_then(|own| held.iter().position(|all| all.contains(&own)));
            let misplaced = || {
                Refusal(format!("'{statement}' is not in the second or a later part of '{name}'"))
            };
            cuts.push(cut.filter(|&cut| cut > 0).ok_or_else(misplaced)?);
        }
        self.distribute(&path, &cuts.into_iter().sorted().dedup().collect_vec())
    }

    /// The first node at or below `path` that is no loop.
    pub(super) fn below_loops(&self, path: &[usize]) -> Path {
        let mut path = path.to_vec();
        while loop_of(self.tree.at(&path)).is_some() {
            path.push(0);
        }
        path
    }

    /// Copies the loops from `path` down to the first sequence for each stretch between `cuts`.
    fn distribute(&mut self, path: &[usize], cuts: &[usize]) -> Edit {
        let all = branches(self.tree.at(&self.below_loops(path)));
        let stretches = [0].iter().chain(cuts).copied().chain([all.len()]).tuple_windows();
        let parts = stretches.map(|(start, end)| Ok((union(&all[start..end])?, None)));
        self.replicate(path, parts.collect::<Edit<_>>()?)
    }

    /// Copies the loop, and all inside it, for each group of statements.
    pub fn fission_into(&mut self, name: &str, groups: &[Vec<String>]) -> Edit {
        let numbers = |group: &Vec<String>| group.iter().map(|own| self.statement(own)).collect();
        let (path, groups): (_, Vec<Vec<usize>>) =
            (self.find(name)?, groups.iter().map(numbers).collect::<Edit<_>>()?);
        self.require_all(&path, &groups.concat())?;
        let parts = groups.iter().map(|group| Ok((self.filter(group)?, None)));
        self.replicate(&path, parts.collect::<Edit<_>>()?)
    }

    /// Replaces the subtree at `path` by one copy for each filter that is not empty. A copy's loops
    /// get its suffix; without one, the first copy of a loop keeps its name.
    pub(super) fn replicate(
        &mut self,
        path: &[usize],
        parts: Vec<(UnionSet, Option<&str>)>,
    ) -> Edit {
        let (whole, mut kept, mut copies) =
            (self.tree.at(path).clone(), BTreeSet::new(), Vec::new());
        for (filter, suffix) in parts.into_iter().filter(|(filter, _)| filter.n_set() != Ok(0)) {
            let mut copy = whole.clone();
            copy.prune(&filter.universe()?)?;
            copy.for_each_band(&mut |band| {
                let name = &mut band.members[0].name;
                if suffix.is_some() || !kept.insert(name.clone()) {
                    let wanted = suffix.map_or(name.clone(), |suffix| format!("{name}.{suffix}"));
                    *name = self.new_name(&wanted, self.notes(name));
                }
            });
            copies.push((filter, copy));
        }
        *self.tree.at_mut(path) = Tree::sequence(copies);
        Ok(())
    }

    /// The branches that hold `statements` take each other's places, so that they run in that order.
    pub fn reorder(&mut self, statements: &[&str], inside: Option<&str>) -> Edit {
        let path = self.body(inside)?;
        let held: Vec<_> =
            self.branches(&path).iter().map(|at| self.statements_at(at)).try_collect()?;
        let mut moved = Vec::new();
        for name in statements {
            let own = self.statement(name)?;
            if !is_sequence(self.tree.at(&path)) || !held.concat().contains(&own) {
                return Err(Refusal(format!("'{name}' is not in a sequence there")));
            }
            moved.extend(held.iter().positions(|all| all.contains(&own)));
        }
        let sequence = self.tree.at_mut(&path);
        let old = sequence.children.clone();
        for (&place, &branch) in moved.iter().unique().sorted().zip(moved.iter().unique()) {
            sequence.children[place] = old[branch].clone();
        }
        Ok(())
    }

    /// Makes every legal cut, innermost first. Statements keep their order.
    pub fn fission_maximally(&mut self, path: Path, is_legal: IsLegal) -> Edit {
        for child in 0..self.tree.at(&path).children.len() {
            self.fission_maximally([&path[..], &[child]].concat(), is_legal)?;
        }
        let tree = self.tree.at(&path);
        if is_sequence(tree) {
            *self.tree.at_mut(&path) = flat_sequence(branches(tree))?;
        } else if loop_of(tree).is_some() && is_sequence(&tree.children[0]) {
            let mut cuts = Vec::new();
            for cut in 1..tree.children[0].children.len() {
                let mut trial = self.clone();
                trial.distribute(&path, &[cut])?;
                cuts.extend(is_legal(&trial)?.then_some(cut));
            }
            self.distribute(&path, &cuts)?;
        }
        Ok(())
    }

    /// Merges sequences that fission has left directly inside each other.
    pub fn flatten_sequences(&mut self) -> Edit {
        for path in self.paths(Vec::new()).into_iter().rev() {
            let tree = self.tree.at(&path);
            if is_sequence(tree)
                && tree.children.iter().any(|filter| is_sequence(&filter.children[0]))
            {
                *self.tree.at_mut(&path) = flat_sequence(branches(tree))?;
            }
        }
        Ok(())
    }
}
