//! Schedule trees as plain data: isl's node kinds, plus a name for each loop.
//!
//! The root domain is not part of a tree. It is the union of the statements' domains, and the
//! functions that need it take it as an argument. Nothing here knows about the IR.

mod convert;
mod extensions;
mod groups;
mod order;
mod source;
mod unrolling;

pub use order::Reach;
pub use source::SourceOrder;
pub use unrolling::MAX_COPIES;

use polyhex_isl::{AstLoopType, Dim, MultiUnionPwAff, Result, Set, UnionMap, UnionPwAff};
use polyhex_isl::{PwAff, Space, UnionPwMultiAff, UnionSet};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub node: Node,
    /// None for a leaf, any number of filters for a sequence or set, and otherwise one.
    pub children: Vec<Tree>,
}

#[derive(Clone, Debug, Default)]
pub enum Node {
    #[default]
    Leaf,
    Band(Band),
    Sequence,
    Set,
    Filter(UnionSet),
    Mark(String),
    /// A context may bring in parameters of its own. `assumed` says that they exist.
    Context {
        given: Set,
        assumed: Set,
    },
    Guard(Set),
    Expansion {
        contraction: UnionPwMultiAff,
        expansion: UnionMap,
    },
    /// From the values of all outer band members to the instances that are added there.
    Extension(UnionMap),
}

impl Node {
    pub fn context(set: Set) -> Self {
        Self::Context { given: set.clone(), assumed: set }
    }

    /// A context in which all parameters but the `known` ones are its own.
    pub fn context_over(given: Set, known: &[String]) -> Result<Self> {
        let mut assumed = given.clone();
        for position in (0..given.dim(Dim::Param)?).rev() {
            if !known.contains(&given.get_dim_name(Dim::Param, position)?.unwrap_or_default()) {
                assumed = assumed.project_out(Dim::Param, position, 1)?;
            }
        }
        Ok(Self::Context { given, assumed })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Band {
    /// Outermost first.
    pub members: Vec<Member>,
    pub permutable: bool,
    /// `{ isolate[[outer members] -> [these members]] : ... }`: iterations generated apart.
    pub isolate: Option<Set>,
    /// The name of the band's own tuple, which isl allows and `isolate` must repeat.
    pub tuple: Option<String>,
}

/// One loop.
#[derive(Clone, Debug)]
pub struct Member {
    /// What scripts call it. An empty name is filled in when the tree is written.
    pub name: String,
    pub schedule: UnionPwAff,
    /// The loop carries no dependence, within one iteration of all loops outside it.
    pub coincident: bool,
    pub ast: AstLoopType,
    /// Like `ast`, for the isolated iterations.
    pub isolated_ast: AstLoopType,
}

impl Member {
    pub fn new(name: impl Into<String>, schedule: UnionPwAff) -> Self {
        let (ast, isolated_ast) = (AstLoopType::Default, AstLoopType::Default);
        Self { name: name.into(), schedule, coincident: false, ast, isolated_ast }
    }

    pub fn as_multi(&self) -> Result<MultiUnionPwAff> {
        MultiUnionPwAff::from_union_pw_aff(&self.schedule)
    }
}

impl Band {
    pub fn new(members: Vec<Member>) -> Self {
        Self { members, ..Self::default() }
    }
}

/// A mark that code generation acts on. It applies to the first member of the band below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopMark {
    /// `vectorize` or `vectorize N`. Zero lanes leave the choice to the vectorizer.
    Vectorize(u32),
    /// `interleave N`: the vectorizer runs so many iterations together.
    Interleave(u32),
    /// `threads`
    Threads,
}

impl LoopMark {
    pub fn parse(mark: &str) -> Option<Self> {
        match mark {
            "threads" => Some(Self::Threads),
            "vectorize" => Some(Self::Vectorize(0)),
            _ => match mark.split_once(' ')? {
                ("vectorize", lanes) => lanes.parse().ok().map(Self::Vectorize),
                ("interleave", copies) => copies.parse().ok().map(Self::Interleave),
                _ => None,
            },
        }
    }

    pub fn text(self) -> String {
        match self {
            Self::Threads => "threads".to_owned(),
            Self::Interleave(copies) => format!("interleave {copies}"),
            Self::Vectorize(0) => "vectorize".to_owned(),
            Self::Vectorize(lanes) => format!("vectorize {lanes}"),
        }
    }
}

impl Tree {
    pub fn leaf() -> Self {
        Self::default()
    }

    /// This tree below a new root.
    pub fn under(self, node: Node) -> Self {
        Self { node, children: vec![self] }
    }

    /// The branches one after the other. A single branch stands for itself.
    pub fn sequence(mut branches: Vec<(UnionSet, Tree)>) -> Self {
        if branches.len() <= 1 {
            return branches.pop().map_or_else(Self::leaf, |(_, tree)| tree);
        }
        let filtered = branches.into_iter().map(|(filter, tree)| tree.under(Node::Filter(filter)));
        Self { node: Node::Sequence, children: filtered.collect() }
    }

    /// Removes and returns the only child.
    pub fn take_child(&mut self) -> Tree {
        self.children.first_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The subtree that a list of child positions leads to.
    pub fn at(&self, path: &[usize]) -> &Tree {
        path.iter().fold(self, |tree, &child| &tree.children[child])
    }

    pub fn at_mut(&mut self, path: &[usize]) -> &mut Tree {
        path.iter().fold(self, |tree, &child| &mut tree.children[child])
    }

    /// All nodes, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let tree = pending.pop()?;
            pending.extend(tree.children.iter().rev());
            Some(&tree.node)
        })
    }

    pub fn for_each_band(&mut self, visit: &mut impl FnMut(&mut Band)) {
        if let Node::Band(band) = &mut self.node {
            visit(band);
        }
        self.children.iter_mut().for_each(|child| child.for_each_band(visit));
    }

    /// Replaces the schedule of each loop, and each filter, for a statement whose instances change.
    /// The functions get the whole, and its part on `statement`.
    pub fn restate(
        &mut self,
        statement: &Space,
        schedule: &impl Fn(&UnionPwAff, PwAff) -> Result<UnionPwAff>,
        filter: &impl Fn(&UnionSet, Set) -> Result<UnionSet>,
    ) -> Result<()> {
        match &mut self.node {
            Node::Band(band) => {
                let space = statement.from_domain()?.add_dims(Dim::Out, 1)?;
                for Member { schedule: whole, .. } in &mut band.members {
                    *whole = schedule(whole, whole.extract_pw_aff(&space)?)?;
                }
            }
            Node::Filter(whole) => *whole = filter(whole, whole.extract_set(statement)?)?,
            _ => {}
        }
        self.children.iter_mut().try_for_each(|child| child.restate(statement, schedule, filter))
    }

    pub fn has_extension(&self) -> bool {
        self.nodes().any(|node| matches!(node, Node::Extension(_)))
    }

    /// Gives every loop a name of its own. The first holder of a name keeps it.
    pub fn name_loops(&mut self) {
        let mut written = BTreeSet::new();
        self.for_each_band(&mut |band| written.extend(band.members.iter().map(|m| m.name.clone())));
        let mut taken = BTreeSet::new();
        self.for_each_band(&mut |band| {
            for member in &mut band.members {
                if member.name.is_empty() || taken.contains(&member.name) {
                    let numbered = |number: usize| match member.name.as_str() {
                        "" => format!("c{number}"),
                        name => format!("{name}.{}", number + 1),
                    };
                    let mut candidates = (0..).map(numbered);
                    member.name =
                        candidates.find(|name| !written.contains(name)).unwrap_or_default();
                    written.insert(member.name.clone());
                }
                taken.insert(member.name.clone());
            }
        });
    }
}
