//! A `poly.scop` as isl objects: its statements, what they access, and its tree.
//!
//! Distinct arrays of a scop are taken not to overlap. [`crate::guard`] makes that true before any
//! order but the source's can run.

mod accesses;
mod derive;
mod edit;
mod hoist;
mod instances;
mod place;
mod read;
mod reduction;
mod seal;
mod tree_ops;

pub use derive::NewStatement;
pub use edit::{replace_access, retarget};
pub use place::{element_bytes, is_measurable, known_effects, locate};
pub use seal::Origin;
pub use tree_ops::Spelling;

pub use crate::index::Parameter;
use crate::index::{Assumption, Widths};
use crate::tree::{SourceOrder, Tree};
use polyhex_ir::prelude::{Op, Type, TypeExt, Value};
use polyhex_isl::{Ctx, Map, PwAff, Result, Schedule, Set, UnionMap, UnionSet};

/// Every `poly.scop` in `root`.
pub fn scops(root: Op) -> Vec<Op> {
    root.descendants().into_iter().filter(|op| op.is("poly.scop")).collect()
}

/// The scops that claim to be as they were raised. [`Scop::origin`] tells if they are.
pub fn raised_scops(root: Op) -> Vec<Op> {
    let mut all = scops(root);
    all.retain(|op| op.str_attr("seal").is_some_and(|seal| seal.starts_with("raised")));
    all
}

pub struct Scop<'c> {
    pub op: Op<'c>,
    pub ctx: Ctx,
    pub parameters: Vec<Parameter<'c>>,
    pub arrays: Vec<Array<'c>>,
    pub statements: Vec<Statement<'c>>,
    pub tree: Tree,
    pub origin: Origin,
    pub widths: Widths,
    /// What the subscripts assume of the parameters. [`crate::guard`] tests it.
    pub(crate) assumption: Assumption,
    /// Whether the dependences rest on that assumption.
    pub(crate) may_wrap: bool,
    /// Whether the statements have changed since they were read.
    edited: bool,
}

#[derive(Clone, Debug)]
pub struct Array<'c> {
    /// The name of its tuple in access relations.
    pub name: String,
    /// Subviews of it are folded into the subscripts.
    pub memref: Value<'c>,
    pub element: Type<'c>,
    pub shape: Vec<Option<i64>>,
    /// A `poly.temporary`, which gets its storage in `--poly-to-scf`.
    pub temporary: bool,
}

#[derive(Clone, Debug)]
pub struct Statement<'c> {
    pub op: Op<'c>,
    pub name: String,
    pub domain: Set,
    /// `None` for a statement that only an extension node runs.
    pub order: Option<Map>,
    /// In the order of the body.
    pub accesses: Vec<Access<'c>>,
    pub reduction: Option<Reduction>,
    /// It has unknown effects, so it keeps its order with every other access.
    pub opaque: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    /// Always writes the one element that its relation gives.
    Write,
    MayWrite,
}

#[derive(Clone, Debug)]
pub struct Access<'c> {
    pub op: Op<'c>,
    /// A position in [`Scop::arrays`].
    pub array: usize,
    pub kind: AccessKind,
    /// From instances to the elements that they may touch. Not limited to the domain.
    pub relation: Map,
    /// `None` where a subscript is not affine.
    pub subscripts: Vec<Option<PwAff>>,
    /// It may not run, so its elements need not exist.
    pub conditional: bool,
    /// A read of what the same instance has written before.
    pub local: bool,
}

impl Access<'_> {
    pub fn is_write(&self) -> bool {
        self.kind != AccessKind::Read
    }

    pub fn is_affine(&self) -> bool {
        self.subscripts.iter().all(Option::is_some)
    }
}

/// A statement of the form `x = x op f(...)`, where `op` lets the updates commute.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// Positions in [`Statement::accesses`].
    pub load: usize,
    pub store: usize,
    /// Another order gives the same bits, or the ops allow reassociation.
    pub reorderable: bool,
}

impl Array<'_> {
    /// The bytes of a lane in which its elements are computed. For a 16-bit float that is an `f32`.
    pub fn lane_bytes(&self) -> i64 {
        let least = if self.element.is_float() { 4 } else { 1 };
        self.element.bits().map_or(8, |bits| bits.div_ceil(8).max(least).into())
    }
}

impl Statement<'_> {
    /// The instances that the source runs.
    pub fn source_instances(&self) -> Result<Option<Set>> {
        self.order.as_ref().map(|order| self.domain.intersect(&order.domain()?)).transpose()
    }
}

impl<'c> Scop<'c> {
    fn source_statements(&self) -> impl Iterator<Item = &Statement<'c>> {
        self.statements.iter().filter(|statement| statement.order.is_some())
    }

    /// The domains of the source's statements, to which the tree applies.
    pub fn domain(&self) -> Result<UnionSet> {
        let empty = UnionSet::empty_ctx(&self.ctx)?;
        self.source_statements().try_fold(empty, |all, statement| all.add_set(&statement.domain))
    }

    /// What the source runs: all of [`Scop::domain`], unless an imported tree left instances out.
    pub fn source_instances(&self) -> Result<UnionSet> {
        let mut all = UnionSet::empty_ctx(&self.ctx)?;
        for statement in &self.statements {
            if let Some(instances) = statement.source_instances()? {
                all = all.add_set(&instances)?;
            }
        }
        Ok(all)
    }

    pub fn source_tree(&self) -> Result<Tree> {
        let orders = self.statements.iter().filter_map(|statement| {
            let order = statement.order.as_ref()?;
            Some(statement.domain.get_space().and_then(|space| SourceOrder::new(space, order)))
        });
        Tree::from_source_order(&orders.collect::<Result<Vec<_>>>()?)
    }

    pub fn source_schedule(&self) -> Result<Schedule> {
        self.source_tree()?.to_isl(&self.source_instances()?)
    }

    /// The chosen accesses of the source's statements, within their domains.
    pub fn accesses(&self, keep: impl Fn(&Statement, &Access) -> bool) -> Result<UnionMap> {
        let mut all = UnionMap::empty_ctx(&self.ctx)?;
        for statement in self.source_statements() {
            for access in statement.accesses.iter().filter(|access| keep(statement, access)) {
                all = all.add_map(&access.relation.intersect_domain(&statement.domain)?)?;
            }
        }
        Ok(all)
    }

    /// The statement whose instances lie in the space of `instances`.
    pub fn statement_of(&self, instances: &Set) -> Option<usize> {
        let space = instances.get_space().ok()?;
        let name = instances.get_tuple_name().ok()??;
        self.statements.iter().position(|statement| {
            statement.name == name
                && statement.domain.get_space().and_then(|own| own.has_equal_tuples(&space))
                    == Ok(true)
        })
    }
}
