//! Asks isl's scheduler for loops that can be tiled together.

use super::nest::Nest;
use crate::apply::hyperplane::Hyperplane;
use crate::tree::{Node, Tree};
use itertools::Itertools;
use polyhex_isl::{BasicMap, Dim, Map, Result, ScheduleConstraints, UnionMap, UnionSet};

/// Constants above this are sizes, which slow the scheduler down and never shape a good schedule.
const LARGEST_OFFSET: i64 = 8;

/// Loops that no dependence runs backwards in, so that any order and any tiling of them is legal.
pub struct PermutableBand {
    pub levels: Vec<Hyperplane>,
    /// The order of statements whose instances all levels give the same value.
    pub statements: Vec<usize>,
}

/// The outermost band with the smallest coefficients. Outer loops that are fixed are in no level.
pub fn permutable_band(nest: &Nest) -> Result<Option<PermutableBand>> {
    let ctx = &nest.ctx;
    ctx.set_schedule_max_coefficient(4)?;
    ctx.set_schedule_max_constant_term(32)?;
    ctx.set_schedule_whole_component(1)?;
    ctx.set_schedule_treat_coalescing(0)?;

    // The scheduler sees only the open iterators.
    let mut domain = UnionSet::empty_ctx(ctx)?;
    let mut to_open = UnionMap::empty_ctx(ctx)?;
    for part in &nest.parts {
        let mut projection = Map::identity(&part.domain.get_space()?.map_from_set()?)?;
        for closed in (0..part.domain.dim(Dim::Set)?).rev().filter(|i| !part.open.contains(i)) {
            projection = projection.project_out(Dim::Out, closed, 1)?;
        }
        let projection = projection.set_tuple_id(Dim::Out, &part.domain.get_tuple_id()?)?;
        domain = domain.add_set(&projection.range()?)?;
        to_open = to_open.add_map(&projection)?;
    }
    let mut validity = UnionMap::empty_ctx(ctx)?;
    for relation in
        nest.dependences()?.apply_domain(&to_open)?.apply_range(&to_open)?.get_map_list()?
    {
        for piece in relation.remove_divs()?.get_basic_map_list()? {
            validity = validity.add_map(&Map::from_basic_map(&without_sizes(&piece)?)?)?;
        }
    }
    let schedule = match ScheduleConstraints::on_domain(&domain)?
        .set_validity(&validity)?
        .compute_schedule()
    {
        // Without their sizes, the dependences can have a cycle.
        Err(polyhex_isl::Error::Invalid(_)) => return Ok(None),
        other => other?,
    };
    let schedule = schedule.pullback_union_pw_multi_aff(&to_open.as_union_pw_multi_aff()?)?;

    let mut tree = Tree::from_isl(&schedule)?;
    let ties = tree.take_child();
    let mut statements = nest.parts.iter().collect::<Vec<_>>();
    let filters = || {
        ties.nodes().filter_map(|node| if let Node::Filter(own) = node { Some(own) } else { None })
    };
    statements.sort_by_cached_key(|part| {
        let holds = |filter: &UnionSet| {
            part.domain.get_space().and_then(|own| filter.contains(&own)) == Ok(true)
        };
        filters().positions(holds).collect_vec()
    });
    let statements = statements.into_iter().map(|part| part.statement).collect();
    let Node::Band(band) = tree.node else { return Ok(None) };
    let mut levels = Vec::new();
    for member in &band.members {
        let mut level = Hyperplane::default();
        for part in &nest.parts {
            let space = part.domain.get_space()?.from_domain()?.add_dims(Dim::Out, 1)?;
            let [(_, value)] = &member.schedule.extract_pw_aff(&space)?.pieces()?[..] else {
                return Ok(None);
            };
            level.0.insert(part.statement, value.clone());
        }
        levels.push(level);
    }
    Ok(band.permutable.then_some(PermutableBand { levels, statements }))
}

/// A superset of `relation`, without the inequalities that have large constants.
fn without_sizes(relation: &BasicMap) -> Result<BasicMap> {
    let mut kept = BasicMap::universe(&relation.get_space()?)?;
    for constraint in relation.get_constraint_list()? {
        let constant = constraint.get_constant_val()?.to_i64();
        let is_small = constant.is_some_and(|c| (-LARGEST_OFFSET..=LARGEST_OFFSET).contains(&c));
        if is_small || constraint.is_equality()? {
            kept = kept.add_constraint(&constraint)?;
        }
    }
    Ok(kept)
}
