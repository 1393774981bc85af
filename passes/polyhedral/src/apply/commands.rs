//! Runs one command on an editor, and checks what the commands have made.

use super::editor::{Edit, Editor, Refusal, loop_of};
use super::script::{Command, Line};
use crate::dependences::{Dependences, Reductions};
use crate::legality::{self, Violation};
use crate::model::Scop;
use crate::tree::{LoopMark, Tree};
use polyhex_dialect_poly::MAX_TREE_DEPTH;
use polyhex_isl::{AstLoopType, UnionMap, UnionSet};

fn strs(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

impl Editor {
    /// After a refusal the editor may be half changed.
    pub fn run(&mut self, scop: &Scop, line: &Line) -> Edit {
        if scop.tree.has_extension() {
            return Err(Refusal(
                "the tree has extension nodes; start with 'hoist-extensions'".into(),
            ));
        }
        self.require_unfrozen(line)?;
        self.dispatch(scop, &line.command)?;
        self.flatten_sequences()?;
        if self.depth(&self.tree) > MAX_TREE_DEPTH {
            return Err(Refusal(format!(
                "the tree would be more than {MAX_TREE_DEPTH} nodes deep"
            )));
        }
        self.script.push(line.text.clone());
        Ok(())
    }

    /// In nodes, once each loop has its marks above it again.
    fn depth(&self, tree: &Tree) -> usize {
        let notes = loop_of(tree).and_then(|member| self.notes.get(&member.name));
        let below = tree.children.iter().map(|child| self.depth(child)).max();
        1 + notes.map_or(0, |notes| notes.marks.len()) + below.unwrap_or(0)
    }

    fn dispatch(&mut self, scop: &Scop, command: &Command) -> Edit {
        use Command::*;
        match command {
            Scop(_) | HoistExtensions => Ok(()),
            Tile(loops) => self.tile(loops).map(drop),
            TileAlong(loops, values) => self.tile_along(loops, values),
            RegisterTile(loops) => self.register_tile(loops).map(drop),
            Interchange(loops) => self.interchange(&strs(loops)),
            Skew(name, others) => self.skew(name, others),
            Shift((name, offset)) => self.shift(name, None, *offset),
            ShiftStatements(name, offsets) => {
                offsets.iter().try_for_each(|(own, offset)| self.shift(name, Some(own), *offset))
            }
            Reverse(name) => self.reverse(name),
            Rebase(name) => self.rebase(name),
            Remap(name, values) => self.remap(name, values),
            Embed(loops, values) => self.embed(&strs(loops), values),
            Fuse(loops) => self.fuse(&strs(loops)),
            Fission(name, statements) => self.fission(name, &strs(statements)),
            FissionInto(name, groups) => self.fission_into(name, groups),
            FuseGreedily(name) | FissionMaximally(name) => {
                let start =
                    name.as_ref().map(|name| self.find(name)).transpose()?.unwrap_or_default();
                let is_legal =
                    |editor: &Editor| Ok(editor.check(scop, &mut editor.assemble()?)?.is_none());
                match command {
                    FuseGreedily(_) => self.fuse_greedily(start, &is_legal),
                    _ => self.fission_maximally(start, &is_legal),
                }
            }
            Reorder(statements, inside) => self.reorder(&strs(statements), inside.as_deref()),
            Split(name) => self.find(name).map(|path| self.notes_at(&path).joined = false),
            Collapse(loops) => self.collapse(&strs(loops)),
            Unroll(name) => self.unroll(&self.find(name)?),
            UnrollBy(unrolled) => self.register_tile(std::slice::from_ref(unrolled)).map(drop),
            UnrollAndJam(jammed) => self.unroll_and_jam(jammed),
            Jam(jammed) => self.jam(jammed),
            Isolate(loops) => self.isolate(&strs(loops)),
            Pivot(name, load) => self.pivot(scop, name, load),
            Version(name, statement, least) => self.version(name, statement, least),
            Microkernel(loops) => self.microkernel(scop, &strs(loops)),
            Pack(name, load) => self.pack(scop, name, load),
            PackFactor(name, load, columns, fields) => {
                self.pack_factor(scop, (name, load), columns, *fields)
            }
            Window(access, along) => self.window(scop, access, along.as_ref()),
            Overlap(tiled) => self.overlap(scop, tiled),
            Vectorize((name, lanes)) => self.mark(name, LoopMark::Vectorize(*lanes as u32).text()),
            Interleave((name, copies)) => {
                self.mark(name, LoopMark::Interleave(*copies as u32).text())
            }
            Parallel(name) => self.mark(name, LoopMark::Threads.text()),
            Mark(name, label) => self.mark(name, label.clone()),
            Separate(loops) => {
                loops.iter().try_for_each(|own| self.set_option(own, AstLoopType::Separate))
            }
            Atomic(loops) => {
                loops.iter().try_for_each(|own| self.set_option(own, AstLoopType::Atomic))
            }
        }
    }

    /// A command changes nothing outside the loops that it names, and a loop that is not frozen
    /// holds none that is.
    fn require_unfrozen(&self, line: &Line) -> Edit {
        use Command::*;
        let changed = match &line.command {
            Overlap(_) if !self.storage.factors.is_empty() => {
                return Err(Refusal("'overlap' and 'pack-factor' exclude each other".into()));
            }
            Reorder(..) | Pack(..) | PackFactor(..) | Window(..) | Overlap(_) => Vec::new(),
            Fuse(loops) | Separate(loops) | Atomic(loops) => loops.clone(),
            FuseGreedily(None) | FissionMaximally(None) => self.loop_names(),
            _ => line.first_loop.iter().cloned().collect(),
        };
        for name in changed {
            if let Some(by) = self.notes(&self.member(&self.find(&name)?).name).frozen_by {
                return Err(Refusal(format!(
                    "this must come before the '{by}' that relies on '{name}'"
                )));
            }
        }
        Ok(())
    }

    pub fn dependences(&self, scop: &Scop, reductions: Reductions) -> Edit<&Dependences> {
        let known = &self.dependences[usize::from(reductions != Reductions::InOrder)];
        match known.get() {
            Some(dependences) => Ok(dependences),
            None => Dependences::of(scop, reductions).map(|found| known.get_or_init(|| found)),
        }
    }

    /// Checks a tree for the whole scop, and sets its flags. Reductions may change their order.
    pub fn check(&self, scop: &Scop, tree: &mut Tree) -> Edit<Option<Violation>> {
        // Most trees keep even that order, and its dependences are the simpler ones.
        let violation =
            legality::check(tree, &self.domain, self.dependences(scop, Reductions::InOrder)?)?;
        let may_reorder =
            scop.statements.iter().any(|own| own.reduction.is_some_and(|it| it.reorderable));
        if violation.is_none() || !may_reorder {
            return Ok(violation);
        }
        legality::check(tree, &self.domain, self.dependences(scop, Reductions::ReorderExact)?)
    }

    /// The instances in the loop at `path` keep all dependences among them, those of reductions too.
    pub fn keeps_order(&self, scop: &Scop, path: &[usize]) -> Edit<bool> {
        let mut instances = UnionSet::empty_ctx(&scop.ctx)?;
        for statement in self.statements_at(path)? {
            instances = instances.add_set(&self.instances(path, statement)?)?;
        }
        let mut tree = self.subtree(path)?;
        for outer in self.enclosing(path).iter().rev() {
            tree = tree.under(self.tree.at(outer).node.clone());
        }
        let all = self.dependences(scop, Reductions::InOrder)?.all_in_pieces()?;
        let among = all.intersect_domain(&instances)?.intersect_range(&instances)?;
        respects(tree, &instances, among.coalesce()?)
    }
}

/// `tree` runs the second instance of each of `pairs` after the first.
pub fn respects(mut tree: Tree, instances: &UnionSet, pairs: UnionMap) -> Edit<bool> {
    let none = UnionMap::empty_ctx(instances.ctx())?;
    let (anti, output, reduction) = (none.clone(), none.clone(), none);
    let dependences = Dependences { flow: pairs, anti, output, reduction };
    Ok(legality::check(&mut tree, instances, &dependences)?.is_none())
}
