//! Finds the loops to whose iterations an array can be private.

use crate::model::{AccessKind, Scop, Statement};
use itertools::Itertools;
use polyhex_analysis::{ElementAccess, lifetime, memory};
use polyhex_ir::prelude::{Op, TypeExt, Value};
use polyhex_isl::{Dim, Map, Result, Set, UnionAccessInfo, UnionMap, UnionSet};

/// An array of at most this many elements is as cheap to expand as a scalar.
const SMALL_ARRAY: i64 = 64;

/// The dimensions that an array of so many elements may have once it is expanded: as many as one of
/// the source has, unless it is small. With more, it is *oversized*.
pub fn affordable_dimensions(scop: &Scop, elements: Option<i64>) -> usize {
    if elements.is_some_and(|elements| elements <= SMALL_ARRAY) {
        return usize::MAX;
    }
    let of_source = scop.arrays.iter().filter(|array| !array.temporary);
    of_source.map(|array| array.shape.len()).max().unwrap_or(0)
}

/// An array's accesses in one loop, which each iteration can have to itself.
pub struct Private {
    pub array: usize,
    /// The position of the loop, and of each loop round it, among its siblings.
    pub positions: Vec<i32>,
    pub statements: Vec<usize>,
    /// The iterators, then the subscripts, of each value that is wanted after the loop.
    pub survivors: Set,
    /// The last statement in the loop, and its position in the loop's body.
    pub last_statement: usize,
    pub last_position: i32,
    /// Expanded, the array would have more than its [`affordable_dimensions`].
    pub is_oversized: bool,
}

impl Private {
    /// Whether iterations of the outermost loop would then write nothing in common, given all that
    /// is to be `private`. Only that is worth an oversized array.
    pub fn frees_its_loop(&self, scop: &Scop, private: &[Private]) -> Result<bool> {
        let mut writes = UnionMap::empty_ctx(&scop.ctx)?;
        for (number, statement) in scop.statements.iter().enumerate() {
            if positions(statement)?.first() != self.positions.first() {
                continue;
            }
            let is_private = |array: usize| {
                scop.arrays[array].temporary
                    || private.iter().any(|it| it.array == array && it.statements.contains(&number))
            };
            for access in
                statement.accesses.iter().filter(|it| it.is_write() && !is_private(it.array))
            {
                let inner = access.relation.dim(Dim::In)? - 1;
                let by_iteration = access
                    .relation
                    .intersect_domain(&statement.domain)?
                    .project_out(Dim::In, 1, inner)?;
                writes = writes.add_map(&by_iteration.reset_tuple_id(Dim::In)?)?;
            }
        }
        writes.is_injective()
    }
}

/// A quick test: some memref is both loaded and stored, and is stored with fewer subscripts that
/// vary than there are loops.
pub fn might_apply(scop: Op) -> bool {
    let is_reused = |op: Op| {
        let Some(access) = ElementAccess::of(op).filter(|access| access.stored.is_some()) else {
            return false;
        };
        let statement = op.ancestors().find(|op| op.is("poly.statement"));
        let varying = access.memref.ty().shape().iter().filter(|&&size| size != Some(1)).count();
        let is_fixed = |operand: &Value| operand.constant_int().is_some();
        let varying = varying
            .min(access.subscripts.operands.iter().filter(|operand| !is_fixed(operand)).count());
        access.memref.defined_by("poly.temporary").is_none()
            && statement.is_some_and(|statement| varying < statement.body().argument_count())
    };
    scop.descendants().into_iter().any(is_reused)
}

/// `for_threads` allows an [oversized](Private::is_oversized) array.
pub fn search(scop: &Scop, array: usize, for_threads: bool) -> Result<Vec<Private>> {
    let (memref, shape) = (scop.arrays[array].memref, &scop.arrays[array].shape);
    let accesses = || {
        scop.statements
            .iter()
            .flat_map(|statement| &statement.accesses)
            .filter(|access| access.array == array)
    };
    let is_simple = accesses().all(|access| {
        let is_direct = ElementAccess::of(access.op).is_some_and(|access| access.memref == memref);
        is_direct
            && access.kind != AccessKind::MayWrite
            && (access.is_affine() || shape.iter().all(Option::is_some))
    });
    let is_scratch =
        accesses().any(|access| access.is_write()) && accesses().any(|access| !access.is_write());
    let elements = shape.iter().try_fold(1_i64, |length, &size| length.checked_mul(size?));
    let affordable = affordable_dimensions(scop, elements).saturating_sub(shape.len());
    let max_depth = affordable
        .max(usize::from(for_threads && memory::origin(memref) == memory::Origin::Allocation));
    if scop.arrays[array].temporary
        || !is_simple
        || !is_scratch
        || max_depth == 0
        || scop.statements.iter().any(|s| s.opaque)
    {
        return Ok(Vec::new());
    }

    let source = scop.source_schedule()?;
    let reads =
        scop.accesses(|_, access| access.array == array && !access.is_write() && !access.local)?;
    let writes = scop.accesses(|_, access| access.array == array && access.is_write())?;
    let last_writes = |sinks| {
        UnionAccessInfo::from_sink(sinks)?
            .set_must_source(&writes)?
            .set_schedule(&source)?
            .compute_flow()
    };
    let flow = last_writes(&reads)?;
    let unwritten = flow.get_may_no_source()?.domain()?;
    let mut outliving = UnionMap::empty_ctx(&scop.ctx)?;
    if is_read_later(scop, memref, !unwritten.is_empty()?) {
        outliving = writes
            .subtract(&last_writes(&writes)?.get_full_must_dependence()?.range_factor_range()?)?;
    }
    let positions = scop.statements.iter().map(positions).collect::<Result<_>>()?;
    let flow = flow.get_full_may_dependence()?;
    let mut search = Search {
        scop,
        array,
        affordable,
        max_depth,
        positions,
        writes,
        flow,
        unwritten,
        outliving,
        found: Vec::new(),
    };
    let users = scop
        .statements
        .iter()
        .positions(|statement| statement.accesses.iter().any(|access| access.array == array));
    search.in_loop(&users.collect_vec(), 0)?;
    Ok(search.found)
}

/// Whether anything may read the array after the scop. `reads_old_values` says that the scop would
/// itself, if it ran again.
fn is_read_later<'c>(scop: &Scop<'c>, memref: Value<'c>, reads_old_values: bool) -> bool {
    let runs_once = memref.block() == scop.op.block();
    let is_harmless = |user: Op<'c>| match ElementAccess::of(user) {
        _ if scop.op.contains(user) => runs_once || !reads_old_values,
        Some(access) if access.stored.is_some() => true,
        Some(_) => {
            runs_once
                && user
                    .ancestors()
                    .any(|outer| outer.parent().is_some() && outer.is_before(scop.op))
        }
        None => user.is("memref.dealloc"),
    };
    memory::origin(memref) != memory::Origin::Allocation
        || lifetime::escapes(memref)
        || !memref.users().into_iter().all(is_harmless)
}

/// The constant entries of a raised statement's order.
fn positions(statement: &Statement) -> Result<Vec<i32>> {
    let Some(order) = &statement.order else { return Ok(Vec::new()) };
    let position =
        |entry| Ok(order.plain_get_val_if_fixed(Dim::Out, entry)?.to_i64().unwrap_or(0) as i32);
    (0..order.dim(Dim::Out)?).step_by(2).map(position).collect()
}

struct Search<'a, 'c> {
    scop: &'a Scop<'c>,
    array: usize,
    /// The depth to which an expanded array is no larger than the data that the scop has anyway.
    affordable: usize,
    max_depth: usize,
    positions: Vec<Vec<i32>>,
    writes: UnionMap,
    /// From each write to the reads of its value, each paired with the element.
    flow: UnionMap,
    /// The instances that may read what the array held before the scop.
    unwritten: UnionSet,
    /// The writes whose values are wanted after the scop.
    outliving: UnionMap,
    found: Vec<Private>,
}

impl Search<'_, '_> {
    /// `users` share `depth` loops. Inner loops come first, since they give more freedom. Returns
    /// the statements that still use the array itself.
    fn in_loop(&mut self, users: &[usize], depth: usize) -> Result<Vec<usize>> {
        let groups = users.iter().copied().into_group_map_by(|&user| self.positions[user][depth]);
        let mut shared = Vec::new();
        for (_, group) in groups.into_iter().sorted() {
            let is_loop = self.positions[group[0]].len() > depth + 1 && depth < self.max_depth;
            shared.extend(if is_loop { self.in_loop(&group, depth + 1)? } else { group });
        }
        if depth > 0
            && !shared.is_empty()
            && let Some(private) = self.try_private(&shared, depth)?
        {
            self.found.push(private);
            shared.clear();
        }
        Ok(shared)
    }

    /// From the instances of `statements` to their first `depth` iterators.
    fn iterations(
        &self,
        statements: impl Iterator<Item = usize>,
        depth: usize,
    ) -> Result<UnionMap> {
        let mut all = UnionMap::empty_ctx(&self.scop.ctx)?;
        for statement in statements {
            let identity = Map::identity(
                &self.scop.statements[statement].domain.get_space()?.map_from_set()?,
            )?;
            let inner = identity.dim(Dim::Out)? - depth;
            all = all.add_map(
                &identity.project_out(Dim::Out, depth, inner)?.reset_tuple_id(Dim::Out)?,
            )?;
        }
        Ok(all)
    }

    fn try_private(&self, users: &[usize], depth: usize) -> Result<Option<Private>> {
        let positions = self.positions[users[0]][..depth].to_vec();
        let within = |length| {
            self.positions
                .iter()
                .positions(|other| other.len() > length && other[..length] == positions[..length])
                .collect_vec()
        };
        let iteration = self.iterations(users.iter().copied(), depth)?;
        let instances = iteration.domain()?;
        let accesses = users.iter().flat_map(|&user| &self.scop.statements[user].accesses);
        let has_read =
            accesses.into_iter().any(|access| access.array == self.array && !access.is_write());
        if !has_read
            || !self.unwritten.is_disjoint(&instances)?
            || self.writes.reverse()?.apply_range(&iteration)?.is_single_valued()?
        {
            return Ok(None);
        }

        // Within the nest, values must flow between these statements only, and within one iteration.
        let pairs = self.flow.range_factor_domain()?;
        let nest = self.iterations(within(1).into_iter(), 0)?.domain()?;
        let involved = pairs
            .intersect_range(&instances)?
            .union(&pairs.intersect_domain(&instances)?.intersect_range(&nest)?)?;
        if !involved.is_subset(&iteration.apply_range(&iteration.reverse()?)?)? {
            return Ok(None);
        }

        let read_after_nest = self.flow.subtract(&self.flow.intersect_range_factor_domain(
            &UnionMap::from_domain_and_range(&instances, &nest)?,
        )?)?;
        let survivors = self
            .outliving
            .union(&read_after_nest.range_factor_range()?)?
            .apply_domain(&iteration)?
            .coalesce()?;
        let survivors = match survivors.get_map_list()?.first() {
            Some(survivors) => survivors.wrap()?.flatten()?,
            None => Set::empty(&self.scop.statements[users[0]].domain.get_space()?)?,
        };
        let last_statement = within(depth).into_iter().max().unwrap_or(users[0]);
        let last_position = self.positions[last_statement][depth];
        Ok(Some(Private {
            array: self.array,
            positions,
            statements: users.to_vec(),
            survivors,
            last_statement,
            last_position,
            is_oversized: depth > self.affordable,
        }))
    }
}
