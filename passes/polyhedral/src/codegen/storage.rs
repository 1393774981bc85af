//! Chooses the storage of each temporary for a given tree.
//!
//! While all uses of any one element lie in one iteration of a loop, its iterations can share
//! storage. The search goes down the tree as long as that holds, and the storage is a box round the
//! elements that one iteration of the last such loop uses. Dimensions of size one vanish, so an
//! expanded scalar whose statements stayed together is a scalar again.

use crate::expression::{Expr, Names};
use crate::model::{Access, Origin, Scop};
use crate::tree::{LoopMark, Node, Reach, Tree};
use itertools::Itertools;
use polyhex_analysis::attributes::ROW_MULTIPLE;
use polyhex_ir::prelude::TypeExt;
use polyhex_isl::{
    AstBuild, AstExpr, AstLoopType, Dim, Error, Map, PwAff, Result, Set, Space, UnionMap, UnionSet,
    Val,
};

/// The most elements that are kept in SSA values.
pub const MAX_REGISTERS: i128 = 256;

/// A buffer of fewer rows keeps their constant number.
const MANY_ROWS: i128 = 64;

pub struct Storage {
    pub array: usize,
    /// Each iteration of the loops above this depth uses it afresh.
    pub depth: usize,
    /// The same for the loops as they are generated, which may be less.
    pub home_depth: usize,
    pub dimensions: Vec<Dimension>,
    /// From the instances that use it to the values of those loops. Empty if it is declared.
    pub prefix: UnionMap,
}

pub struct Dimension {
    /// Which of the temporary's dimensions this is.
    position: usize,
    pub size: Expr,
    /// The first element, by the values of the outer loops. `None` keeps the subscripts as they are.
    offset: Option<PwAff>,
}

pub enum Subscript<E> {
    Computed(E),
    /// The access's own subscript in this dimension.
    AsWritten(usize),
}

/// One step on the way from the root to a leaf.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Loop { vectorized: bool, unrolled: bool },
    Branch(usize),
}

/// The accesses of one statement to one temporary at one leaf.
struct Use {
    way: Vec<Turn>,
    /// From instances to the values of all loops above the leaf.
    prefix: Map,
    /// From elements to the same.
    times: Map,
}

pub fn plan(scop: &Scop, tree: &Tree, domain: &UnionSet, names: &Names) -> Result<Vec<Storage>> {
    let mut storages = Vec::new();
    let mut to_search = Vec::new();
    for array in (0..scop.arrays.len()).filter(|&array| scop.arrays[array].temporary) {
        match Storage::declared(scop, array)? {
            Some(storage) => storages.push(storage),
            None => to_search.push(array),
        }
    }
    if to_search.is_empty() {
        return Ok(storages);
    }
    let mut leaves = Vec::new();
    find_leaves(tree, &Reach::root(domain)?, Vec::new(), false, &mut leaves)?;
    for array in to_search {
        let mut uses = Vec::new();
        for (way, prefix) in &leaves {
            let Some(statement) =
                scop.statement_of(&Set::universe(&prefix.get_space()?.domain()?)?)
            else {
                continue;
            };
            let mut accesses =
                scop.statements[statement].accesses.iter().filter(|access| access.array == array);
            let Some(first) = accesses.next() else { continue };
            let elements = accesses.try_fold(first.relation.clone(), |all, access| {
                all.union(&access.relation)?.coalesce()
            })?;
            if !prefix.is_empty()? {
                uses.push(Use {
                    way: way.clone(),
                    prefix: prefix.clone(),
                    times: elements.reverse()?.apply_range(prefix)?,
                });
            }
        }
        if !uses.is_empty() {
            Search { scop, array, names, storages: &mut storages }.descend(
                &uses.iter().collect_vec(),
                0,
                0,
                None,
            )?;
        }
    }
    Ok(storages)
}

fn find_leaves(
    tree: &Tree,
    reach: &Reach,
    mut way: Vec<Turn>,
    mut vectorized: bool,
    leaves: &mut Vec<(Vec<Turn>, Map)>,
) -> Result<()> {
    match &tree.node {
        Node::Leaf => leaves
            .extend(reach.prefix.get_map_list()?.into_iter().map(|prefix| (way.clone(), prefix))),
        Node::Mark(label) => {
            vectorized |= matches!(
                LoopMark::parse(label),
                Some(LoopMark::Vectorize(_) | LoopMark::Interleave(_))
            )
        }
        Node::Band(band) => way.extend(band.members.iter().map(|member| Turn::Loop {
            vectorized: std::mem::take(&mut vectorized),
            unrolled: [member.ast, member.isolated_ast].contains(&AstLoopType::Unroll),
        })),
        _ => {}
    }
    let below = reach.below(&tree.node)?;
    for (position, child) in tree.children.iter().enumerate() {
        let branch = (tree.children.len() > 1).then_some(Turn::Branch(position));
        find_leaves(
            child,
            &below,
            way.iter().copied().chain(branch).collect(),
            vectorized,
            leaves,
        )?;
    }
    Ok(())
}

/// The union of `maps`, with only `count` outputs from `first` on.
fn outputs<'a>(
    maps: impl Iterator<Item = &'a Map>,
    first: usize,
    count: usize,
) -> Result<UnionMap> {
    let mut all: Option<UnionMap> = None;
    for map in maps {
        let map = map
            .project_out(Dim::Out, first + count, map.dim(Dim::Out)? - first - count)?
            .project_out(Dim::Out, 0, first)?;
        all = Some(all.map_or_else(|| map.to_union_map(), |all| all.add_map(&map))?);
    }
    all.ok_or_else(|| Error::Invalid("a temporary has no use".into()))
}

struct Search<'a, 'c> {
    scop: &'a Scop<'c>,
    array: usize,
    names: &'a Names,
    storages: &'a mut Vec<Storage>,
}

impl Search<'_, '_> {
    /// `uses` share their first `turn` turns, of which `depth` are loops. `vector_depth` is that of
    /// a loop among them that is to be vectorized or interleaved.
    fn descend(
        &mut self,
        uses: &[&Use],
        turn: usize,
        depth: usize,
        vector_depth: Option<usize>,
    ) -> Result<()> {
        let times = || uses.iter().map(|found| &found.times);
        match uses[0].way.get(turn) {
            Some(&Turn::Loop { vectorized, .. })
                if outputs(times(), depth, 1)?.is_single_valued()? =>
            {
                return self.descend(
                    uses,
                    turn + 1,
                    depth + 1,
                    vector_depth.or(vectorized.then_some(depth)),
                );
            }
            Some(Turn::Branch(_)) => {
                let branches =
                    uses.chunk_by(|left, right| left.way[turn] == right.way[turn]).collect_vec();
                if branches.len() == 1 || share_no_element(&branches)? {
                    return branches.into_iter().try_for_each(|branch| {
                        self.descend(branch, turn + 1, depth, vector_depth)
                    });
                }
            }
            _ => {}
        }
        // The lanes of a vector can each have their own values, but not their own buffer.
        let mut storage = self.storage(uses, depth)?;
        let is_unrolled = |found: &&Use| {
            found.way[turn..].iter().any(|turn| matches!(turn, Turn::Loop { unrolled: true, .. }))
        };
        let fits_values = storage.length().is_some_and(|length| {
            length == 1 || (length <= MAX_REGISTERS && uses.iter().all(is_unrolled))
        });
        if let Some(depth) = vector_depth.filter(|_| !fits_values) {
            storage = self.storage(uses, depth)?;
        }
        self.storages.push(storage);
        Ok(())
    }

    fn storage(&self, uses: &[&Use], depth: usize) -> Result<Storage> {
        let footprint = outputs(uses.iter().map(|found| &found.times), 0, depth)?
            .reverse()?
            .coalesce()?
            .as_map()?;
        let accesses = || {
            self.scop
                .statements
                .iter()
                .flat_map(|s| &s.accesses)
                .filter(|access| access.array == self.array)
        };
        let mut dimensions = Vec::new();
        for (position, &size) in self.scop.arrays[self.array].shape.iter().enumerate() {
            if accesses().any(|access| access.subscripts[position].is_none()) {
                let size = size.ok_or_else(|| {
                    Error::Invalid("a temporary's dynamic dimension needs affine subscripts".into())
                })?;
                dimensions.push(Dimension { position, size: Expr::int(size.into()), offset: None });
                continue;
            }
            let values = outputs([&footprint].into_iter(), position, 1)?
                .as_map()?
                .reset_tuple_id(Dim::Out)?;
            if !values.is_single_valued()? {
                let (offset, size) = self.bounding_range(&values, size)?;
                // The vectorizer knows a clamp by its minimum and maximum, which isl makes selects.
                let has_pieces = |access: &Access| {
                    access.subscripts[position].iter().any(|form| form.n_piece() != Ok(1))
                };
                let is_zero = offset.is_cst()? && offset.non_zero_set()?.is_empty()?;
                let offset = (!is_zero || !accesses().any(has_pieces)).then_some(offset);
                dimensions.push(Dimension { position, size, offset });
            }
        }
        // A block of long rows needs no more of them than there turn out to be.
        if let [rows, rest @ ..] = &mut dimensions[..]
            && let (Some(MANY_ROWS..), Some(offset)) = (rows.size.as_int(), &rows.offset)
            && rest.iter().any(|it| it.size.as_int().is_none())
        {
            let values = outputs([&footprint].into_iter(), rows.position, 1)?
                .as_map()?
                .reset_tuple_id(Dim::Out)?;
            let used = values.sum(&Map::from_pw_aff(&offset.neg()?)?)?.range()?;
            rows.size = self.count_up_to(&used.dim_max(0)?)?;
        }
        let declaration = self.scop.arrays[self.array].memref.definer();
        if let Some(multiple @ 1..) = declaration.and_then(|op| op.int_attr(ROW_MULTIPLE))
            && let Some(row) = dimensions.last_mut()
        {
            row.size = row.size.clone().rounded_up(multiple.into());
        }
        Ok(Storage {
            array: self.array,
            depth,
            home_depth: depth,
            dimensions,
            prefix: outputs(uses.iter().map(|found| &found.prefix), 0, depth)?,
        })
    }

    /// The offset and size of a range that holds the `values` of any one iteration.
    fn bounding_range(&self, values: &Map, declared: Option<i64>) -> Result<(PwAff, Expr)> {
        let (all, iterations) = (values.range()?, Set::universe(&values.get_space()?.domain()?)?);
        let (low, high) = (all.dim_min_val(0)?, all.dim_max_val(0)?);
        let whole = low
            .to_i64()
            .zip(high.to_i64())
            .map(|(low, high)| i128::from(high) - i128::from(low) + 1);
        let moving = values.get_range_simple_fixed_box_hull()?;
        let moving_size = if moving.is_valid()? {
            moving.get_size()?.get_at(0)?.to_i64().map(i128::from)
        } else {
            None
        };
        if let Some(size) = moving_size.filter(|&size| whole.is_none_or(|whole| size < whole)) {
            return Ok((PwAff::from_aff(&moving.get_offset()?.get_at(0)?)?, Expr::int(size)));
        } else if let Some(size) = whole {
            return Ok((PwAff::val_on_domain(&iterations, &low)?, Expr::int(size)));
        } else if let Some(size) = declared {
            return Ok((
                PwAff::val_on_domain(&iterations, &Val::zero(all.ctx())?)?,
                Expr::int(size.into()),
            ));
        }

        let parameters = Set::universe(&all.get_space()?.params()?)?;
        let first =
            if low.is_int()? { PwAff::val_on_domain(&parameters, &low)? } else { all.dim_min(0)? };
        let size = self.count_up_to(&all.dim_max(0)?.sub(&first)?)?;
        Ok((first.insert_domain(&iterations.get_space()?)?, size))
    }

    /// `last + 1` in terms of the parameters, and 1 where there is no last element.
    fn count_up_to(&self, last: &PwAff) -> Result<Expr> {
        let parameters = Set::universe(&last.get_space()?.params()?)?;
        let one = PwAff::val_on_domain(&parameters, &Val::one(last.ctx())?)?;
        let size = last.add(&one)?.union_max(&one)?.coalesce()?;
        Expr::read(&AstBuild::from_context(&parameters)?.expr_from_pw_aff(&size)?, self.names)
    }
}

fn share_no_element(branches: &[&[&Use]]) -> Result<bool> {
    let mut seen = UnionSet::empty_ctx(branches[0][0].times.ctx())?;
    for branch in branches {
        let elements = outputs(branch.iter().map(|found| &found.times), 0, 0)?.domain()?;
        if !seen.is_disjoint(&elements)? {
            return Ok(false);
        }
        seen = seen.union(&elements)?;
    }
    Ok(true)
}

impl Storage {
    /// The storage of a temporary that states its own depth and shape. Only a final tree is known
    /// to be the one that the depth refers to.
    fn declared(scop: &Scop, array: usize) -> Result<Option<Self>> {
        let memref = scop.arrays[array].memref;
        let depth = memref.definer().and_then(|op| usize::try_from(op.int_attr("depth")?).ok());
        let (Some(depth), Some(shape), Origin::Final) =
            (depth, memref.ty().static_shape(), scop.origin)
        else {
            return Ok(None);
        };
        let iterations = Set::universe(&Space::set_alloc(&scop.ctx, 0, 0)?)?;
        let zero = PwAff::val_on_domain(&iterations, &Val::zero(&scop.ctx)?)?;
        let dimension = |(position, size): (usize, i64)| Dimension {
            position,
            size: Expr::int(size.into()),
            offset: Some(zero.clone()),
        };
        let dimensions = shape.into_iter().enumerate().map(dimension).collect();
        let prefix = UnionMap::empty_ctx(&scop.ctx)?;
        Ok(Some(Self { array, depth, home_depth: depth, dimensions, prefix }))
    }
    /// The number of elements, if it is constant.
    pub fn length(&self) -> Option<i128> {
        self.dimensions.iter().try_fold(1_i128, |length, dimension| {
            Some(length.saturating_mul(dimension.size.as_int()?))
        })
    }

    fn subscripts(&self, access: &Access, build: &AstBuild) -> Result<Vec<Subscript<AstExpr>>> {
        if self.dimensions.is_empty() {
            return Ok(Vec::new());
        }
        let instance = build.get_schedule()?.reverse()?;
        let is_declared = self.prefix.n_map()? == 0;
        let iteration = || instance.apply_range(&self.prefix)?.as_map()?.as_pw_multi_aff();
        let iteration = (!is_declared).then(iteration).transpose()?;
        let instance = instance.as_map()?.as_pw_multi_aff()?;
        let subscript = |dimension: &Dimension| match (
            &dimension.offset,
            &access.subscripts[dimension.position],
        ) {
            (Some(offset), Some(written)) => {
                let mut value = written.pullback_pw_multi_aff(&instance)?;
                if let Some(iteration) = &iteration {
                    value = value.sub(&offset.pullback_pw_multi_aff(iteration)?)?;
                }
                build.expr_from_pw_aff(&value).map(Subscript::Computed)
            }
            _ => Ok(Subscript::AsWritten(dimension.position)),
        };
        self.dimensions.iter().map(subscript).collect()
    }
}

/// Where the accesses of `statement` to temporaries go, at the leaf that `build` is generating.
pub fn places(
    scop: &Scop,
    statement: usize,
    storages: &[Storage],
    build: &AstBuild,
) -> Result<Vec<Place<AstExpr>>> {
    let accesses = scop.statements[statement].accesses.iter().enumerate();
    let place = |(number, access): (usize, &Access)| {
        let mut candidates =
            storages.iter().positions(|storage| storage.array == access.array).collect_vec();
        if candidates.len() > 1 {
            let instances = build.get_schedule()?.domain()?;
            candidates.retain(|&at| {
                storages[at].prefix.intersect_domain(&instances).and_then(|used| used.is_empty())
                    == Ok(false)
            });
        }
        let &storage = candidates
            .first()
            .ok_or_else(|| Error::Invalid("a temporary has no storage".into()))?;
        Ok(Place {
            access: number,
            storage,
            subscripts: storages[storage].subscripts(access, build)?,
        })
    };
    accesses.filter(|(_, access)| scop.arrays[access.array].temporary).map(place).collect()
}

/// Where one access to a temporary goes.
pub struct Place<E> {
    pub access: usize,
    pub storage: usize,
    pub subscripts: Vec<Subscript<E>>,
}
