//! Whether a tree runs each instance once, and each dependence forwards.
//!
//! The walk goes down from the root with the dependences that no outer loop or sequence has
//! ordered yet. On the way it learns which loops carry none, and sets the flags from that: flags in
//! the input are never believed.

mod coverage;
mod violation;

pub use violation::{Fault, Violation};

use crate::budget;
use crate::dependences::Dependences;
use crate::model::{Origin, Scop, Spelling};
use crate::tree::{Band, LoopMark, MAX_COPIES, Member, Node, Tree};
use polyhex_ir::LocationExt;
use polyhex_isl::{Result, UnionMap, UnionSet};

/// What ends a walk.
enum Halt {
    Illegal(Box<Violation>),
    Isl(polyhex_isl::Error),
}

impl From<polyhex_isl::Error> for Halt {
    fn from(error: polyhex_isl::Error) -> Self {
        Self::Isl(error)
    }
}

type Walk<T = ()> = Result<T, Halt>;

/// Checks `tree` for the source's `instances`, and sets its flags. Expansion nodes are dissolved.
pub fn check(
    tree: &mut Tree,
    instances: &UnionSet,
    dependences: &Dependences,
) -> Result<Option<Violation>> {
    *tree = tree.without_groups()?;
    let unordered =
        Unordered { strict: dependences.all_in_pieces()?, relaxed: dependences.reduction.clone() };
    let walk = coverage::check(tree, instances).and_then(|()| order(tree, unordered, None));
    match walk {
        Ok(()) => Ok(None),
        Err(Halt::Isl(error)) => Err(error),
        Err(Halt::Illegal(violation)) => violation.classified(dependences).map(Some),
    }
}

/// The dependences whose ends have the same place in all nodes so far.
#[derive(Clone)]
struct Unordered {
    strict: UnionMap,
    relaxed: UnionMap,
}

impl Unordered {
    fn map(&self, change: impl Fn(&UnionMap) -> Result<UnionMap>) -> Result<Self> {
        Ok(Self { strict: change(&self.strict)?, relaxed: change(&self.relaxed)? })
    }
}

fn require_none(pairs: &UnionMap, fault: impl FnOnce() -> Fault) -> Walk {
    match pairs.is_empty()? {
        true => Ok(()),
        false => Err(Halt::Illegal(Box::new(Violation::of_pairs(fault(), pairs)?))),
    }
}

/// `mark` is what the first loop of the next band was marked as.
fn order(tree: &mut Tree, mut unordered: Unordered, mut mark: Option<LoopMark>) -> Walk {
    match &mut tree.node {
        Node::Leaf => return require_none(&unordered.strict, || Fault::Unordered),
        Node::Sequence | Node::Set => return order_branches(tree, &unordered),
        Node::Band(band) => unordered = order_band(band, unordered, mark.take())?,
        Node::Mark(label) => mark = LoopMark::parse(label).or(mark),
        _ => {}
    }
    tree.children.iter_mut().try_for_each(|child| order(child, unordered.clone(), mark))
}

fn order_branches(tree: &mut Tree, unordered: &Unordered) -> Walk {
    let is_set = matches!(tree.node, Node::Set);
    let mut earlier = UnionSet::empty_ctx(unordered.strict.ctx())?;
    for child in &mut tree.children {
        let Node::Filter(filter) = &child.node else { continue };
        let leaving = unordered.map(|pairs| pairs.intersect_domain(filter))?;
        if is_set {
            require_none(&leaving.strict.subtract_range(filter)?, || Fault::Unordered)?;
        } else {
            require_none(&leaving.strict.intersect_range(&earlier)?, || Fault::Reversed {
                by: None,
            })?;
            earlier = earlier.union(filter)?;
        }
        let within = leaving.map(|pairs| pairs.intersect_range(filter))?;
        order(child, within, None)?;
    }
    Ok(())
}

fn order_band(
    band: &mut Band,
    mut unordered: Unordered,
    mut mark: Option<LoopMark>,
) -> Walk<Unordered> {
    let at_entry = unordered.strict.clone();
    let mut permutable = true;
    for (position, member) in band.members.iter_mut().enumerate() {
        let values = member.as_multi()?;
        let backwards = unordered.strict.lex_gt_at_multi_union_pw_aff(&values)?;
        require_none(&backwards, || Fault::Reversed { by: Some(member.name.clone()) })?;
        permutable = permutable
            && (position == 0 || at_entry.lex_gt_at_multi_union_pw_aff(&values)?.is_empty()?);

        let carried = carried_by(member, &unordered)?;
        member.coincident = carried.is_empty()?;
        // One lane keeps a loop scalar, which any loop allows.
        if let Some(mark) = mark.take().filter(|&mark| mark != LoopMark::Vectorize(1)) {
            require_none(&carried, || Fault::Carried { by: member.name.clone(), mark })?;
        }
        if !member.coincident {
            unordered = unordered.map(|pairs| pairs.eq_at_multi_union_pw_aff(&values))?;
        }
    }
    band.permutable = permutable && (band.permutable || band.members.len() > 1);
    Ok(unordered)
}

/// The pairs in different iterations of `member`, given that no strict one runs backwards.
fn carried_by(member: &Member, unordered: &Unordered) -> Result<UnionMap> {
    let values = member.as_multi()?;
    let forwards =
        unordered.strict.union(&unordered.relaxed)?.lex_lt_at_multi_union_pw_aff(&values)?;
    forwards.union(&unordered.relaxed.lex_gt_at_multi_union_pw_aff(&values)?)
}

/// The source says nothing of when the statements of extension nodes run, so an edited tree can be
/// checked only if they write nothing that the source uses.
pub fn check_extensions(scop: &Scop) -> polyhex_ir::Result<()> {
    let (source, added): (Vec<_>, Vec<_>) =
        scop.statements.iter().partition(|statement| statement.order.is_some());
    let is_used = |array| {
        source.iter().flat_map(|statement| &statement.accesses).any(|access| access.array == array)
    };
    match added.iter().find(|statement| statement.accesses.iter().any(|access| access.is_write() && is_used(access.array))) {
        Some(statement) => Err(statement.op.error(format!(
            "{} has no source order but writes what other statements use, so this tree cannot be checked",
            statement.name
        ))),
        None => Ok(()),
    }
}

/// Refuses a tree that unrolls too far, before isl spends its budget on the copies.
pub fn check_unrolling(scop: &Scop, tree: &Tree) -> polyhex_ir::Result<()> {
    let search = || {
        let mut tree = tree.without_groups()?;
        tree.name_loops();
        tree.overly_unrolled(&scop.domain()?)
    };
    // What isl cannot count, it cannot generate either, and that has its own message.
    match scop.ctx.with_budget(budget::FLAGS, search) {
        Ok(Some(name)) => Err(scop.op.location().error(format!(
            "unrolling '{name}' would make more than the limit of {MAX_COPIES} copies of a statement"
        ))),
        _ => Ok(()),
    }
}

impl Scop<'_> {
    /// Checks `tree`, sets its flags, and writes it. An illegal tree leaves the IR as it was.
    pub fn commit(
        &mut self,
        mut tree: Tree,
        dependences: &Dependences,
    ) -> Result<Option<Violation>> {
        let violation = check(&mut tree, &self.source_instances()?, dependences)?;
        if violation.is_none() {
            self.write_tree(tree, Origin::Checked, Spelling::Short);
        }
        Ok(violation)
    }
}
