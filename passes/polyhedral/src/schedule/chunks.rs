//! Threads for stages that share rolling buffers: each takes a chunk of rows, with buffers of its
//! own, and starts its producers a few rows early to fill them.
//!
//! ```text
//!            chunk 0   chunk 1
//! producer   0 1 2 3   2 3 4 5 6 7     rows 2 and 3 are computed twice, from the same inputs
//! consumer   . . 0 1   . . 2 3 4 5
//! ```

use super::hyperplane::{Hyperplane, Style, iterator, range};
use super::nest::Nest;
use super::plan::{Loop, Planner};
use crate::model::Scop;
use crate::tree::{Node, Tree};
use polyhex_isl::{Dim, MultiAff, Result, Set, Space, Val};
use std::collections::BTreeMap;

const MOST_ROWS: i64 = 64;
/// A chunk is at least this many times as long as the rows that it repeats.
const ROWS_PER_REPEAT: i64 = 8;

#[derive(Clone)]
pub struct Chunks {
    /// Stands above the loop over rows until the loop over chunks takes its place.
    mark: String,
    level: Hyperplane,
    rows: i64,
    /// How many iterations early each statement starts.
    leads: BTreeMap<usize, i64>,
}

impl Planner<'_, '_> {
    /// `rolled` are the positions of the rollings that `outer` has made.
    pub fn share_in_chunks(
        &mut self,
        nest: &Nest,
        outer: &Loop,
        inside: &Nest,
        rolled: std::ops::Range<usize>,
    ) -> Result<Option<Tree>> {
        if !self.wants_threads(nest) {
            return Ok(None);
        }
        let Some(leads) = leads(nest, &outer.level)? else { return Ok(None) };
        let private: Vec<_> =
            self.effects.rollings[rolled.clone()].iter().map(|rolling| rolling.array).collect();
        let accesses = |statement: &usize| &self.scop.statements[*statement].accesses;
        let is_written = |array: usize| {
            leads.keys().flat_map(accesses).any(|access| access.array == array && access.is_write())
        };
        let repeated = leads.iter().filter(|(_, lead)| **lead > 0).map(|(statement, _)| statement);
        if repeated.flat_map(accesses).any(|a| !private.contains(&a.array) && is_written(a.array)) {
            return Ok(None);
        }

        let trips = self.trips(&outer.axis);
        let least = leads.values().max().unwrap_or(&0).saturating_mul(ROWS_PER_REPEAT).max(1);
        let rows = (trips / (4 * self.machine.threads)).min(MOST_ROWS).max(least);
        if trips / 2 < rows {
            return Ok(None);
        }
        let packings = self.effects.packings.len();
        let body = self.plan(&Nest { threaded: true, ..inside.clone() })?;
        // Packing counts the loops round it before this one is there.
        if self.effects.packings.len() != packings {
            return Ok(None);
        }
        let text = format!("runs on several threads, in chunks of {rows} rows that overlap");
        self.remark_on_loop(nest, &outer.level, &text)?;
        self.effects.rollings[rolled].iter_mut().for_each(|rolling| rolling.per_chunk = true);
        let mark = format!("chunks {}", self.effects.chunks.len());
        let tree = outer.level.around(Style::Plain, body)?.under(Node::Mark(mark.clone()));
        self.effects.chunks.push(Chunks { mark, level: outer.level.clone(), rows, leads });
        Ok(Some(tree))
    }
}

/// The least leads with which a chunk holds all that its instances depend on. `None` if a
/// statement depends on its own earlier rows.
fn leads(nest: &Nest, level: &Hyperplane) -> Result<Option<BTreeMap<usize, i64>>> {
    let mut reaches = Vec::new();
    for edge in &nest.edges {
        let Some(distance) = range(&edge.distances(level)?, 0)?.1 else { return Ok(None) };
        reaches.push((edge.from, edge.to, distance));
    }
    let mut leads: BTreeMap<_, _> = nest.statements().into_iter().map(|s| (s, 0i64)).collect();
    for _ in 0..=nest.parts.len() {
        let before = leads.clone();
        for &(from, to, distance) in &reaches {
            leads.insert(from, leads[&from].max(leads[&to].saturating_add(distance)));
        }
        if leads == before {
            return Ok(Some(leads));
        }
    }
    Ok(None)
}

impl Chunks {
    /// Gives each statement the chunk as its last iterator, and `tree` a loop over it.
    pub fn apply(&self, scop: &mut Scop, tree: &mut Tree) -> Result<()> {
        let mut chunks = Hyperplane::default();
        for (&statement, &lead) in &self.leads {
            let old = scop.statements[statement].domain.clone();
            let position = old.dim(Dim::Set)?;
            let wider = old.add_dims(Dim::Set, 1)?.set_tuple_id(&old.get_tuple_id()?)?;
            let (from, to) = (wider.get_space()?, old.get_space()?);
            let mut forget = MultiAff::zero(&from.map_from_domain_and_range(&to)?)?;
            for kept in 0..position {
                forget = forget.set_at(kept, &iterator(&wider, kept)?)?;
            }

            let number = |value| Val::int_from_si(&scop.ctx, value);
            let chunk = iterator(&wider, position)?;
            let start = chunk.scale_val(&number(self.rows)?)?;
            let row = self.level.of(statement)?.pullback_multi_aff(&forget)?;
            let domain = wider
                .intersect(&row.ge_set(&start.add_constant_val(&number(-lead)?)?)?)?
                .intersect(&row.lt_set(&start.add_constant_val(&number(self.rows)?)?)?)?;
            scop.add_iterator(statement, &domain, &forget)?;
            widen_in_tree(tree, &to, &forget)?;
            chunks.0.insert(statement, chunk);
        }
        self.replace_mark(tree, &chunks)
    }

    fn replace_mark(&self, tree: &mut Tree, chunks: &Hyperplane) -> Result<()> {
        if matches!(&tree.node, Node::Mark(mark) if *mark == self.mark) {
            *tree = chunks.around(Style::Threads, tree.take_child())?;
            return Ok(());
        }
        tree.children.iter_mut().try_for_each(|child| self.replace_mark(child, chunks))
    }
}

/// Schedules each instance as the one of `old` that `forget` maps it to.
fn widen_in_tree(tree: &mut Tree, old: &Space, forget: &MultiAff) -> Result<()> {
    let all = Set::universe(old)?.to_union_set()?;
    tree.restate(
        old,
        &|whole, own| {
            whole.subtract_domain_union_set(&all)?.add_pw_aff(&own.pullback_multi_aff(forget)?)
        },
        &|whole, own| whole.subtract(&all)?.add_set(&own.preimage_multi_aff(forget)?),
    )
}
