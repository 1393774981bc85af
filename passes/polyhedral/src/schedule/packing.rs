//! Copies a contraction's operands into small buffers, in the order in which register tiles read them.
//!
//! A buffer is filled when its block or strip starts. If the nest itself writes the operand, as a
//! factorization does, each register tile afterwards copies again what it wrote. Packed reads never
//! see a write of their own tile, so the buffer always holds what memory would have given them.

use super::hyperplane::{Hyperplane, Style, loops, range, tuple};
use super::operands::{Operand, is_accumulator};
use super::tile_sums;
use crate::model::Scop;
use crate::tree::{Node, Reach, Tree};
use polyhex_common::attributes::ACCUMULATOR;
use polyhex_isl::{Aff, Dim, Error, Map, MultiAff, Result, Set, UnionMap, UnionSet, Val};

/// The start of an iteration of one of the loops round a register tile.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Block,
    Strip,
    Tile,
}

impl Place {
    const PREFIX: &str = "packing ";

    /// The mark that stands at this place in the tree of the contraction `key`, until it is packed.
    pub fn mark(self, key: usize) -> String {
        format!("{}{key} {}", Self::PREFIX, self as u8)
    }
}

/// The instances of one statement that run in register tiles.
#[derive(Clone)]
pub struct Packing {
    pub statement: usize,
    pub instances: Set,
    pub key: usize,
    pub packs: Vec<Pack>,
}

#[derive(Clone)]
pub struct Pack {
    pub operand: Operand,
    pub place: Place,
    /// The buffer's subscripts, and the loops of the copy, on the statement's iterators.
    pub layout: Vec<Aff>,
    pub order: Vec<(Aff, Style)>,
}

/// What the statements need once the tree has been extended.
pub struct Edits<'p> {
    packing: &'p Packing,
    /// The tiled instances under a name of their own, unless they are all there are.
    moved: Option<Set>,
    /// One for each pack.
    buffers: Vec<Buffer>,
}

struct Buffer {
    /// The domains of the statements that fill it.
    copies: Vec<Set>,
    layout: MultiAff,
    shape: Vec<i64>,
    /// The number of loops round the place where it is filled.
    depth: usize,
}

/// Adds the copies to `tree`. The scop changes only in [`Edits::apply`].
pub fn extend_tree<'p>(
    scop: &Scop,
    packings: &'p [Packing],
    tree: &mut Tree,
) -> Result<Vec<Edits<'p>>> {
    let mut all = Vec::new();
    for packing in packings {
        let statement = &scop.statements[packing.statement];
        let mut buffers = Vec::new();
        for (number, pack) in packing.packs.iter().enumerate() {
            buffers.push(add_copies(
                scop,
                packing,
                pack,
                &format!("{}_pack{number}", statement.name),
                tree,
            )?);
        }
        let is_whole = statement.domain.is_subset(&packing.instances)?;
        let name = format!("{}_tiled", statement.name);
        let moved = (!is_whole).then(|| packing.instances.set_tuple_name(&name)).transpose()?;
        all.push(Edits { packing, moved, buffers });
    }
    for edits in &all {
        if let Some(moved) = &edits.moved {
            let rest = scop.statements[edits.packing.statement]
                .domain
                .subtract(&edits.packing.instances)?;
            split_in_tree(tree, &rest, moved)?;
        }
    }
    remove_marks(tree);
    let moved = all.iter().filter_map(|edits| edits.moved.as_ref());
    tree.prune(
        &moved.into_iter().try_fold(scop.domain()?, |all, set| all.add_set(set))?.universe()?,
    )?;
    Ok(all)
}

pub fn remove_marks(tree: &mut Tree) {
    while matches!(&tree.node, Node::Mark(mark) if mark.starts_with(Place::PREFIX)) {
        *tree = tree.take_child();
    }
    tree.children.iter_mut().for_each(remove_marks);
}

fn add_copies(
    scop: &Scop,
    packing: &Packing,
    pack: &Pack,
    name: &str,
    tree: &mut Tree,
) -> Result<Buffer> {
    let statement = &scop.statements[packing.statement];
    let space = statement.domain.get_space()?;
    // A copy has the statement's iterators, with zero for those that the operand ignores.
    let mut to_copy = MultiAff::identity_on_domain_space(&space)?;
    for ignored in (0..space.dim(Dim::Set)?).filter(|&iterator| !pack.operand.varies(iterator)) {
        to_copy = to_copy.set_at(ignored, &space.zero_aff_on_domain()?)?;
    }
    let (path, reach) = find_place(scop, tree, &pack.place.mark(packing.key))?;
    let readers = reach.prefix.intersect_domain(&packing.instances.to_union_set()?)?.as_map()?;
    let fill = readers.reverse()?.apply_range(&Map::from_multi_aff(&to_copy)?)?.coalesce()?;
    let mut copies = vec![insert_copy(tree.at_mut(&path), &reach, &fill, pack, name, true)?];

    let (path, tile) = find_place(scop, tree, &Place::Tile.mark(packing.key))?;
    let mut stale = UnionMap::empty_ctx(&scop.ctx)?;
    for load in pack.operand.loads.iter().map(|&load| &statement.accesses[load]) {
        let writes = scop.accesses(|_, access| access.is_write() && access.array == load.array)?;
        let written = tile.prefix.reverse()?.apply_range(&writes)?;
        stale = stale.union(&written.apply_range(&load.relation.reverse()?.to_union_map()?)?)?;
    }
    let stale =
        stale.intersect(&fill.add_dims(Dim::In, tile.depth - reach.depth)?.to_union_map()?)?;
    if !stale.is_empty()? {
        let (stale, name) = (stale.as_map()?.coalesce()?, format!("{name}_again"));
        copies.push(insert_copy(tree.at_mut(&path), &tile, &stale, pack, &name, false)?);
    }

    let mut layout = tuple(&statement.domain, &pack.layout)?;
    let (places, mut shape) =
        (packing.instances.apply(&Map::from_multi_aff(&layout)?)?, Vec::new());
    for (position, value) in pack.layout.iter().enumerate() {
        let (Some(low), Some(high)) = range(&places, position)? else {
            return Err(Error::Invalid("a packed operand has no bounded size".into()));
        };
        layout = layout.set_at(
            position,
            &value.add_constant_val(&Val::int_from_si(&scop.ctx, low)?.neg()?)?,
        )?;
        shape.push(high - low + 1);
    }
    Ok(Buffer { copies, layout, shape, depth: reach.depth })
}

/// The path to the child of a mark, and the instances there.
fn find_place(scop: &Scop, tree: &Tree, mark: &str) -> Result<(Vec<usize>, Reach)> {
    let mut pending = vec![Vec::new()];
    while let Some(mut path) = pending.pop() {
        let subtree = tree.at(&path);
        if matches!(&subtree.node, Node::Mark(own) if own == mark) {
            path.push(0);
            let reach = tree.reach(&scop.domain()?, &path)?;
            return Ok((path, reach));
        }
        pending.extend((0..subtree.children.len()).map(|child| [&path[..], &[child]].concat()));
    }
    Err(Error::Invalid(format!("the tree has no mark '{mark}'")))
}

/// Runs `copies`, a map from the outer loops, before or after `subtree`. Returns their domain.
fn insert_copy(
    subtree: &mut Tree,
    reach: &Reach,
    copies: &Map,
    pack: &Pack,
    name: &str,
    first: bool,
) -> Result<Set> {
    let copies = copies.set_tuple_name(Dim::Out, name)?;
    let domain = copies.range()?.coalesce()?;
    let level = |(value, style): &(Aff, Style)| {
        Ok((Hyperplane::single(0, value.set_tuple_id(Dim::In, &domain.get_tuple_id()?)?), *style))
    };
    let nest = loops(&pack.order.iter().map(level).collect::<Result<Vec<_>>>()?, Tree::leaf())?;
    let own = UnionSet::from_set(&Set::universe(&domain.get_space()?)?)?;
    let mut branches = vec![(own, nest), (reach.instances()?.universe()?, std::mem::take(subtree))];
    if !first {
        branches.reverse();
    }
    *subtree = Tree::sequence(branches).under(Node::Extension(copies.to_union_map()?));
    Ok(domain)
}

/// Schedules `moved`, a statement with a new name, as the statement of `rest` was scheduled.
fn split_in_tree(tree: &mut Tree, rest: &Set, moved: &Set) -> Result<()> {
    let (space, id) = (rest.get_space()?, moved.get_tuple_id()?);
    let all = Set::universe(&space)?.to_union_set()?;
    let filter = |whole: &UnionSet, own: Set| {
        let kept = if own.is_disjoint(rest)? { whole.subtract(&all)? } else { whole.clone() };
        let renamed = own.set_tuple_id(&id)?;
        if renamed.is_disjoint(moved)? { Ok(kept) } else { kept.add_set(&renamed) }
    };
    tree.restate(&space, &|whole, own| whole.add_pw_aff(&own.set_tuple_id(Dim::In, &id)?), &filter)
}

impl Edits<'_> {
    pub fn apply(&self, scop: &mut Scop) -> Result<()> {
        let Packing { mut statement, ref packs, .. } = *self.packing;
        if let Some(moved) = &self.moved {
            statement = scop.split_statement(statement, moved)?;
        }
        let tiled = scop.statements[statement].clone();
        for (index, access) in tiled.accesses.iter().enumerate() {
            if is_accumulator(&tiled, index) {
                access.op.set_flag(ACCUMULATOR);
            }
        }
        let ops: Vec<_> = tiled.op.body().ops().collect();
        let mut loads = Vec::new();
        for (pack, buffer) in packs.iter().zip(&self.buffers) {
            let value = ops[pack.operand.position].result(0);
            let array = scop.add_buffer(value.ty(), &buffer.shape, buffer.depth);
            let layout_for =
                |domain: &Set| buffer.layout.set_tuple_id(Dim::In, &domain.get_tuple_id()?);
            for domain in &buffer.copies {
                scop.add_precomputation(statement, value, domain, (array, &layout_for(domain)?))?;
            }
            loads.push((value, array, layout_for(&tiled.domain)?));
        }
        // Only now, because one operand may be part of another.
        for (value, array, read_at) in loads {
            scop.load_instead(statement, value, (array, &read_at))?;
        }
        scop.drop_unused_ops(statement);
        tile_sums::settle(tiled.op.body());
        Ok(())
    }
}
