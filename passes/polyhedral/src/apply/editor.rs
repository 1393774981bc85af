//! A tree in the form that is easy to rewrite: one loop in each band.
//!
//! Whatever belongs to a loop, or depends on the loops round it, is kept in notes under the loop's
//! name. So marks and isolated parts follow their loop through every rewrite, and
//! [`Editor::assemble`] puts them back in terms of the loops that are there by then.

use super::hyperplane::Hyperplane;
use super::storage::Storage;
use crate::dependences::Dependences;
use crate::model::Scop;
use crate::tree::{Band, Member, Node, Tree};
use itertools::Itertools;
use polyhex_isl::{self as isl, Aff, Dim, Set, UnionSet};
use std::{cell::OnceCell, collections::BTreeMap, rc::Rc};

/// Why a command cannot be carried out.
pub use isl::Error::Invalid as Refusal;

pub type Edit<T = ()> = isl::Result<T>;

/// The positions of the children on the way from the root.
pub type Path = Vec<usize>;

#[derive(Clone, Default)]
pub struct Notes {
    /// The marks directly above the loop, outermost first.
    pub marks: Vec<String>,
    /// The loop is in one band with the loop round it.
    pub joined: bool,
    /// The instances in this loop's isolated iterations.
    pub isolated: Option<UnionSet>,
    /// The sizes by which the loop was tiled.
    pub tile_sizes: Vec<i64>,
    /// A command that relies on this loop staying as it is.
    pub frozen_by: Option<&'static str>,
}

/// It holds no IR, so a copy can try commands out.
#[derive(Clone)]
pub struct Editor {
    pub tree: Tree,
    pub domain: UnionSet,
    pub notes: BTreeMap<String, Notes>,
    pub storage: Storage,
    /// The commands so far.
    pub script: Vec<String>,
    /// The name and the domain of each of the scop's statements.
    statements: Rc<[(String, Set)]>,
    /// Computed on demand, for each way to treat reductions.
    pub(super) dependences: Rc<[OnceCell<Dependences>; 2]>,
}

pub fn loop_of(tree: &Tree) -> Option<&Member> {
    if let Node::Band(band) = &tree.node { band.members.first() } else { None }
}

pub fn in_loop(member: Member, body: Tree) -> Tree {
    body.under(Node::Band(Band::new(vec![member])))
}

impl Editor {
    pub fn new(scop: &Scop) -> Edit<Self> {
        let mut tree = scop.tree.without_groups()?;
        tree.name_loops();
        let statements = scop.statements.iter().map(|own| (own.name.clone(), own.domain.clone()));
        let mut editor = Self {
            tree: Tree::leaf(),
            domain: scop.source_instances()?,
            notes: BTreeMap::new(),
            storage: Storage::default(),
            script: Vec::new(),
            statements: statements.collect(),
            dependences: Rc::default(),
        };
        editor.tree = editor.take_apart(&tree, &[], Vec::new())?;
        Ok(editor)
    }

    pub fn notes(&self, name: &str) -> Notes {
        self.notes.get(name).cloned().unwrap_or_default()
    }

    pub fn notes_at(&mut self, path: &[usize]) -> &mut Notes {
        let name = self.member(path).name.clone();
        self.notes.entry(name).or_default()
    }

    /// The paths of all nodes below `start`, parents first.
    pub fn paths(&self, start: Path) -> Vec<Path> {
        let (mut found, mut pending) = (Vec::new(), vec![start]);
        while let Some(path) = pending.pop() {
            pending.extend(
                (0..self.tree.at(&path).children.len())
                    .rev()
                    .map(|child| [&path[..], &[child]].concat()),
            );
            found.push(path);
        }
        found
    }

    pub fn loop_names(&self) -> Vec<String> {
        self.paths(Vec::new())
            .iter()
            .filter_map(|path| Some(loop_of(self.tree.at(path))?.name.clone()))
            .collect()
    }

    /// The loop with this name, or else the first that has this mark.
    pub fn find(&self, name: &str) -> Edit<Path> {
        let loops = self
            .paths(Vec::new())
            .into_iter()
            .filter_map(|path| Some((loop_of(self.tree.at(&path))?, path)))
            .collect_vec();
        let named = loops.iter().find(|(member, _)| member.name == name);
        let found = named.or_else(|| {
            loops
                .iter()
                .find(|(member, _)| self.notes(&member.name).marks.iter().any(|mark| mark == name))
        });
        let missing = || {
            Refusal(format!(
                "this scop has no loop '{name}'; it has {}",
                self.loop_names().join(", ")
            ))
        };
        found.map(|(_, path)| path.clone()).ok_or_else(missing)
    }

    /// The loop at a path that [`Editor::find`] gave.
    pub fn member(&self, path: &[usize]) -> &Member {
        loop_of(self.tree.at(path)).expect("the path leads to a loop")
    }

    pub fn member_mut(&mut self, path: &[usize]) -> &mut Member {
        match &mut self.tree.at_mut(path).node {
            Node::Band(band) => &mut band.members[0],
            _ => unreachable!("the path leads to a loop"),
        }
    }

    /// The paths of distinct loops that have nothing but loops between them.
    pub fn perfect_nest(&self, names: &[&str]) -> Edit<Vec<Path>> {
        let paths = names.iter().map(|name| self.find(name)).collect::<Edit<Vec<_>>>()?;
        if !paths.iter().all_unique() {
            return Err(Refusal("a loop is named twice".into()));
        }
        for (outer, inner) in paths.iter().sorted_by_key(|path| path.len()).tuple_windows() {
            let only_loops = (outer.len()..inner.len())
                .all(|length| loop_of(self.tree.at(&inner[..length])).is_some());
            if !inner.starts_with(outer) || !only_loops {
                let (outer, inner) = (&self.member(outer).name, &self.member(inner).name);
                return Err(Refusal(format!(
                    "'{inner}' is not alone inside '{outer}'; 'fission' can make it so"
                )));
            }
        }
        Ok(paths)
    }

    /// Like [`Editor::perfect_nest`], for loops that are each directly inside the one before.
    pub fn adjacent_loops(&self, names: &[&str]) -> Edit<Vec<Path>> {
        let paths = self.perfect_nest(names)?;
        match paths
            .iter()
            .zip(names)
            .tuple_windows()
            .find(|((outer, _), (inner, _))| outer.len() + 1 != inner.len())
        {
            Some(((_, outer), (_, inner))) => {
                Err(Refusal(format!("'{inner}' is not directly inside '{outer}'")))
            }
            None => Ok(paths),
        }
    }

    /// `wanted`, with a number if a loop has had that name.
    pub fn unused_name(&self, wanted: &str) -> String {
        let mut names = std::iter::once(wanted.to_owned())
            .chain((1..).map(|number| format!("{wanted}.{number}")));
        names.find(|name| !self.notes.contains_key(name)).unwrap_or_default()
    }

    /// Takes an unused name for a new loop.
    pub fn new_name(&mut self, wanted: &str, notes: Notes) -> String {
        let name = self.unused_name(wanted);
        self.notes.insert(name.clone(), notes);
        name
    }

    /// The loops round `path`, outermost first.
    pub fn enclosing(&self, path: &[usize]) -> Vec<Path> {
        let above = (0..path.len()).map(|length| path[..length].to_vec());
        above.filter(|outer| loop_of(self.tree.at(outer)).is_some()).collect()
    }

    /// The path of a loop's body, or of the whole tree.
    pub fn body(&self, name: Option<&str>) -> Edit<Path> {
        name.map_or(Ok(Vec::new()), |name| Ok([self.find(name)?, vec![0]].concat()))
    }

    /// What runs in turn at `path`: the branches of a sequence, or else the one subtree.
    pub fn branches(&self, path: &[usize]) -> Vec<Path> {
        match self.tree.at(path) {
            Tree { node: Node::Sequence | Node::Set, children } => {
                (0..children.len()).map(|child| [path, &[child, 0]].concat()).collect()
            }
            _ => vec![path.to_vec()],
        }
    }

    pub fn statement(&self, name: &str) -> Edit<usize> {
        let found = self.statements.iter().position(|(own, _)| own == name);
        found.ok_or_else(|| Refusal(format!("this scop has no statement '{name}'")))
    }

    pub fn domain_of(&self, statement: usize) -> &Set {
        &self.statements[statement].1
    }

    /// A filter that lets all instances of `statements` pass.
    pub fn filter(&self, statements: &[usize]) -> Edit<UnionSet> {
        statements.iter().try_fold(UnionSet::empty_ctx(self.domain.ctx())?, |all, &statement| {
            all.add_set(&Set::universe(&self.domain_of(statement).get_space()?)?)
        })
    }

    fn filters_above(&self, path: &[usize]) -> impl Iterator<Item = &UnionSet> {
        (0..path.len()).filter_map(|length| match &self.tree.at(&path[..length]).node {
            Node::Filter(filter) => Some(filter),
            _ => None,
        })
    }

    /// The statements that reach `path`.
    pub fn statements_at(&self, path: &[usize]) -> Edit<Vec<usize>> {
        let mut reaching = (0..self.statements.len()).collect_vec();
        for filter in self.filters_above(path) {
            let names: Vec<_> =
                filter.get_set_list()?.iter().map(Set::get_tuple_name).try_collect()?;
            reaching.retain(|&own| names.iter().flatten().contains(&self.statements[own].0));
        }
        Ok(reaching)
    }

    /// Refuses unless `statements` are those that reach the loop at `path`.
    pub fn require_all(&self, path: &[usize], statements: &[usize]) -> Edit {
        let all = self.statements_at(path)?;
        if statements.iter().sorted().eq(&all) {
            return Ok(());
        }
        let (name, all) = (&self.member(path).name, all.iter().map(|&own| &self.statements[own].0));
        Err(Refusal(format!("name each statement of '{name}' once: {}", all.format(", "))))
    }

    /// The instances of `statement` that reach `path`.
    pub fn instances(&self, path: &[usize], statement: usize) -> Edit<Set> {
        let mut instances = self.domain_of(statement).clone();
        for filter in self.filters_above(path) {
            instances = instances.intersect(&filter.extract_set(&instances.get_space()?)?)?;
        }
        instances.coalesce()
    }

    /// The value that `statement` gives the loop at `path`.
    pub fn value(&self, path: &[usize], statement: usize) -> Edit<Aff> {
        let (member, space) = (self.member(path), self.domain_of(statement).get_space()?);
        let own = member.schedule.extract_pw_aff(&space.from_domain()?.add_dims(Dim::Out, 1)?)?;
        match &own.pieces()?[..] {
            [(_, value)] => value.align_params(&space),
            _ => Err(Refusal(format!(
                "'{}' has no single expression for {}",
                member.name, self.statements[statement].0
            ))),
        }
    }

    /// The values that `statement` gives the loops round `path`.
    pub fn outer_values(&self, path: &[usize], statement: usize) -> Edit<Vec<Aff>> {
        self.enclosing(path).iter().map(|outer| self.value(outer, statement)).collect()
    }

    pub fn hyperplane(&self, path: &[usize], statements: &[usize]) -> Edit<Hyperplane> {
        let values = statements.iter().map(|&own| Ok((own, self.value(path, own)?)));
        values.collect::<Edit<_>>().map(Hyperplane)
    }
}
