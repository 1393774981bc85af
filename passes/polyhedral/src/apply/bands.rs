//! Between a scop's tree and the editor's, in which each loop is a band of its own.

use super::editor::{Edit, Editor, Notes, in_loop, loop_of};
use crate::tree::{Band, Node, Reach, Tree};
use polyhex_isl::{self as isl, Dim, Set, UnionSet};

impl Editor {
    /// The subtree of `whole` at `path`, with its marks and isolated parts moved into notes.
    pub(super) fn take_apart(
        &mut self,
        whole: &Tree,
        path: &[usize],
        mut marks: Vec<String>,
    ) -> Edit<Tree> {
        let (tree, child) = (whole.at(path), |position| [path, &[position]].concat());
        match &tree.node {
            Node::Mark(label) => {
                marks.push(label.clone());
                self.take_apart(whole, &child(0), marks)
            }
            Node::Band(band) if band.members.is_empty() => self.take_apart(whole, &child(0), marks),
            Node::Band(band) => {
                let mut nest = self.take_apart(whole, &child(0), Vec::new())?;
                let chosen = |isolate: &Set| {
                    let iterations = isolate.reset_tuple_id()?.flatten()?.to_union_set()?;
                    whole
                        .reach(&self.domain, &child(0))?
                        .prefix
                        .intersect_range(&iterations)?
                        .domain()
                };
                let mut isolated = band.isolate.as_ref().map(chosen).transpose()?;
                for (position, member) in band.members.iter().enumerate().rev() {
                    let marks = if position == 0 { marks.clone() } else { Vec::new() };
                    let (joined, isolated) = (position > 0, isolated.take());
                    let notes = Notes { marks, joined, isolated, ..Notes::default() };
                    self.notes.insert(member.name.clone(), notes);
                    nest = in_loop(member.clone(), nest);
                }
                Ok(nest)
            }
            node => {
                let children = (0..tree.children.len())
                    .map(|position| self.take_apart(whole, &child(position), Vec::new()));
                let inner = Tree { node: node.clone(), children: children.collect::<Edit<_>>()? };
                Ok(marked(inner, marks))
            }
        }
    }

    /// The tree with its bands, marks and isolated parts.
    pub fn assemble(&self) -> Edit<Tree> {
        let mut tree = self.subtree(&[])?;
        tree.prune(&self.domain.universe()?)?;
        Ok(tree)
    }

    /// The same for the part of the tree at `path`.
    pub fn subtree(&self, path: &[usize]) -> Edit<Tree> {
        let (tree, depth) = (self.tree.at(path), self.enclosing(path).len());
        let Some(first) = loop_of(tree) else {
            // What a context or guard says of the outer loops may no longer hold. The rest does.
            let loosened = |set: &Set| Set::from_params(&set.params()?)?.add_dims(Dim::Set, depth);
            let node = match &tree.node {
                Node::Context { assumed, .. } => Node::context(loosened(assumed)?),
                Node::Guard(set) => Node::Guard(loosened(set)?),
                other => other.clone(),
            };
            let children = (0..tree.children.len()).map(|at| self.subtree(&[path, &[at]].concat()));
            return Ok(Tree { node, children: children.collect::<Edit<_>>()? });
        };
        let (mut band, mut below) = (Band::default(), path.to_vec());
        while let Some(member) = loop_of(self.tree.at(&below)) {
            let notes = self.notes(&member.name);
            if !band.members.is_empty()
                && (!notes.joined || !notes.marks.is_empty() || band.isolate.is_some())
            {
                break;
            }
            below.push(0);
            band.members.push(member.clone());
            if let Some(instances) = &notes.isolated {
                band.isolate = isolate_option(instances, &self.times(&below)?, depth)?;
            }
        }
        Ok(marked(self.subtree(&below)?.under(Node::Band(band)), self.notes(&first.name).marks))
    }

    /// What reaches `path`, without heed to contexts and guards, which speak of the old loops.
    pub(super) fn times(&self, path: &[usize]) -> Edit<Reach> {
        let above = (0..path.len()).map(|length| &self.tree.at(&path[..length]).node);
        let mut nodes = above.filter(|node| !matches!(node, Node::Context { .. } | Node::Guard(_)));
        nodes.try_fold(Reach::root(&self.domain)?, |reach, node| reach.below(node))
    }
}

fn marked(tree: Tree, marks: Vec<String>) -> Tree {
    marks.into_iter().rev().fold(tree, |tree, label| tree.under(Node::Mark(label)))
}

/// The iterations of the loops down to `below` that run none but the `isolated` instances.
fn isolate_option(
    isolated: &UnionSet,
    below: &Reach,
    outer_loops: usize,
) -> isl::Result<Option<Set>> {
    let others = below.prefix.subtract_domain(isolated)?.range()?;
    let iterations =
        below.prefix.intersect_domain(isolated)?.range()?.subtract(&others)?.coalesce()?;
    let option = |set: &Set| {
        let pairs = isl::Map::from_range(set)?.move_dims(Dim::In, 0, Dim::Out, 0, outer_loops)?;
        pairs.wrap()?.set_tuple_name("isolate")
    };
    iterations.get_set_list()?.first().map(option).transpose()
}
