//! Finds the accesses of each statement, and sorts the memrefs that they touch into arrays.

use super::place::{is_measurable, known_effects, locate};
use super::{Access, AccessKind, Array, Statement};
use crate::index::{Indices, Parameters, iterator};
use indexmap::IndexMap;
use polyhex_analysis::ElementAccess;
use polyhex_analysis::memory::{self, Origin};
use polyhex_ir::{EffectKind, prelude::*};
use polyhex_isl::{self as isl, Dim, Map, MultiAff, PwAff, Set, Space, Val};
use std::collections::{HashMap, HashSet};

/// An access whose array is not yet settled.
struct Touch<'c> {
    statement: usize,
    op: Op<'c>,
    memref: Value<'c>,
    subscripts: Vec<Option<PwAff>>,
    writes: bool,
    /// It touches exactly one element whenever it runs.
    single: bool,
    /// Its subscripts rest on the assumption that they do not wrap.
    assumes: bool,
}

/// What tells buffers apart. Two `memref.get_global` ops may name one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Buffer<'c> {
    Global(&'c str),
    Value(Value<'c>),
}

fn buffer(memref: Value) -> Buffer {
    match memory::origin(memref) {
        Origin::Global(name) => Buffer::Global(name),
        _ => Buffer::Value(memref),
    }
}

/// Fills in the accesses of `statements`, and returns the arrays, and whether the subscripts of a
/// written one are only assumed not to wrap.
pub(super) fn collect<'c>(
    scop: Op<'c>,
    statements: &mut [Statement<'c>],
    parameters: &mut Parameters<'c>,
) -> isl::Result<(Vec<Array<'c>>, bool)> {
    let mut touches = Vec::new();
    for (number, statement) in statements.iter_mut().enumerate() {
        find_touches(scop, number, statement, parameters, &mut touches)?;
    }
    merge_views(&mut touches);
    let written = touches.iter().filter(|touch| touch.writes).map(|touch| buffer(touch.memref));
    let written: HashSet<_> = written.collect();
    let may_wrap =
        touches.iter().any(|touch| touch.assumes && written.contains(&buffer(touch.memref)));

    let (mut arrays, mut stores) = (IndexMap::new(), HashMap::<_, Vec<Map>>::new());
    for touch in touches {
        let statement = &mut statements[touch.statement];
        if !is_measurable(touch.memref, parameters.widths) && !is_temporary(touch.memref) {
            statement.opaque = true;
            continue;
        }
        let entry = arrays.entry(buffer(touch.memref));
        let number = entry.index();
        let array = entry.or_insert_with(|| Array::new(number, touch.memref));
        let conditional = touch.op.parent() != Some(statement.op);
        let mut access = Access::new(
            touch.op,
            &statement.domain,
            (number, array),
            touch.subscripts,
            touch.writes,
            conditional,
        )?;
        if access.kind == AccessKind::Write && !touch.single {
            access.kind = AccessKind::MayWrite;
        }
        let stores = stores.entry((touch.statement, number)).or_default();
        if access.kind == AccessKind::Write {
            stores.push(access.relation.clone());
        } else if !touch.writes && touch.single {
            access.local =
                stores.iter().rev().any(|store| store.plain_is_equal(&access.relation) == Ok(true));
        }
        statement.accesses.push(access);
    }
    Ok((arrays.into_values().collect(), may_wrap))
}

fn find_touches<'c>(
    scop: Op<'c>,
    number: usize,
    statement: &mut Statement<'c>,
    parameters: &mut Parameters<'c>,
    touches: &mut Vec<Touch<'c>>,
) -> isl::Result<()> {
    let arguments = statement.op.body().arguments().into_iter().enumerate();
    let iterators =
        arguments.map(|(position, value)| Ok((value, iterator(&statement.domain, position)?)));
    let iterators = iterators.collect::<isl::Result<Vec<_>>>()?;
    let is_inside = |value: Value<'c>| value.is_defined_in(scop);
    let mut indices = Indices::new(&statement.domain, &iterators, parameters, &is_inside)?;

    for op in statement.op.descendants() {
        let mut found = Vec::new();
        if let Some(access) = ElementAccess::of(op) {
            found.push((access.memref, true, access.stored.is_some()));
        } else if let Some(effects) = known_effects(op) {
            let effects = effects.into_iter().filter(|effect| effect.kind != EffectKind::Allocate);
            found.extend(
                effects.filter_map(|effect| {
                    Some((effect.on?, false, effect.kind != EffectKind::Read))
                }),
            );
        } else {
            statement.opaque = true;
        }
        for (memref, single, writes) in found {
            let always = op.parent() == Some(statement.op);
            let (place, assumes) = indices.watching(|indices| locate(op, memref, always, indices));
            let (memref, subscripts) = place?;
            if memref.is_defined_in(statement.op) {
                // What an instance allocates is its own. Any other memref could be anything.
                statement.opaque |= memory::origin(memref) != Origin::Allocation;
                continue;
            }
            let simplified = subscripts
                .into_iter()
                .map(|form| form.map(|form| indices.simplified(form)).transpose());
            let subscripts = simplified.collect::<isl::Result<_>>()?;
            touches.push(Touch {
                statement: number,
                op,
                memref,
                subscripts,
                writes,
                single,
                assumes,
            });
        }
    }
    Ok(())
}

/// Where a buffer is written and is reached through differently shaped views, any access to it
/// may touch any element.
fn merge_views(touches: &mut [Touch]) {
    let mut by_root = IndexMap::<Buffer, Vec<&mut Touch>>::new();
    for touch in touches {
        by_root.entry(buffer(memory::root(touch.memref))).or_default().push(touch);
    }
    for group in by_root.into_values() {
        let first = group[0].memref;
        if group.iter().any(|touch| touch.writes)
            && group.iter().any(|touch| buffer(touch.memref) != buffer(first))
        {
            let root = memory::root(first);
            for touch in group {
                (touch.memref, touch.subscripts, touch.single) =
                    (root, vec![None; root.ty().rank()], false);
            }
        }
    }
}

fn is_temporary(memref: Value) -> bool {
    memref.defined_by("poly.temporary").is_some()
}

impl<'c> Array<'c> {
    pub(crate) fn new(number: usize, memref: Value<'c>) -> Self {
        let of = memref.ty();
        Self {
            name: format!("A{number}"),
            memref,
            element: of.element(),
            shape: of.shape(),
            temporary: is_temporary(memref),
        }
    }
}

impl<'c> Access<'c> {
    pub(super) fn new(
        op: Op<'c>,
        domain: &Set,
        (number, array): (usize, &Array),
        subscripts: Vec<Option<PwAff>>,
        writes: bool,
        conditional: bool,
    ) -> isl::Result<Self> {
        let ctx = domain.ctx();
        let instances = Set::universe(&domain.get_space()?)?;
        let mut relation = Map::from_domain(&instances)?;
        for (subscript, size) in subscripts.iter().zip(&array.shape) {
            let values = match subscript {
                Some(subscript) => Map::from_pw_aff(subscript)?,
                None => {
                    let mut any = Set::universe(&Space::set_alloc(ctx, 0, 1)?)?;
                    // A cast reaches elements even of an array that has none.
                    if let Some(size @ 1..) = size {
                        any = any.lower_bound_si(Dim::Set, 0, 0)?;
                        any =
                            any.upper_bound_val(Dim::Set, 0, &Val::int_from_si(ctx, size - 1)?)?;
                    }
                    Map::from_domain_and_range(
                        &instances,
                        &any.align_params(&instances.get_space()?)?,
                    )?
                }
            };
            relation = relation.flat_range_product(&values)?;
        }
        let kind = match writes {
            false => AccessKind::Read,
            true if conditional || subscripts.iter().any(Option::is_none) => AccessKind::MayWrite,
            true => AccessKind::Write,
        };
        let relation = relation.set_tuple_name(Dim::Out, &array.name)?;
        Ok(Self { op, array: number, kind, relation, subscripts, conditional, local: false })
    }

    /// An error unless each subscript is one affine expression.
    pub fn affine_subscripts(&self) -> isl::Result<MultiAff> {
        let mut all = MultiAff::zero(&self.relation.get_space()?.domain()?.from_domain()?)?;
        for subscript in &self.subscripts {
            let pieces =
                subscript.as_ref().map(|form| form.pieces()).transpose()?.unwrap_or_default();
            let [(_, form)] = &pieces[..] else {
                return Err(isl::Error::Invalid("a subscript is not affine".into()));
            };
            all = all.flat_range_product(&MultiAff::from_aff(form)?)?;
        }
        Ok(all)
    }
}
