//! `overlap LOOP=ROWS`: overlapped tiling. Each thread takes a tile of rows, with windows of its own,
//! and starts its producers a few rows early to fill them.
//!
//! ```text
//!            tile 0    tile 1
//! producer   0 1 2 3   2 3 4 5 6 7     rows 2 and 3 are computed twice, from the same inputs
//! consumer   . . 0 1   . . 2 3 4 5
//! ```

use super::editor::{Edit, Editor, Refusal};
use super::hyperplane::{Hyperplane, iterator, range};
use super::script::Sized;
use super::storage::find_band;
use crate::dependences::Reductions;
use crate::model::Scop;
use crate::tree::{Band, LoopMark, Member, Node, Tree};
use itertools::Itertools;
use polyhex_isl::{AstLoopType, Dim, MultiAff, Result, Set, Space, Val};
use std::collections::BTreeMap;

/// By statement, how many iterations early it starts.
pub type Leads = BTreeMap<usize, i64>;

#[derive(Clone)]
pub struct OverlappedTiles {
    /// The loop over rows.
    pub name: String,
    level: Hyperplane,
    rows: i64,
    leads: Leads,
}

impl Editor {
    pub fn overlap(&mut self, scop: &Scop, &(ref name, rows): &Sized) -> Edit {
        let path = self.find(name)?;
        let (name, statements) = (self.member(&path).name.clone(), self.statements_at(&path)?);
        let storage = &self.storage;
        let is_taken = |own: &usize| {
            storage.microkernels.iter().any(|kernel| kernel.statement == *own)
                || storage.overlaps.iter().any(|tiles| tiles.leads.contains_key(own))
        };
        // These speak of the loops round them by position, and one more loop is to come.
        let counts_loops = |node: &Node| match node {
            Node::Band(band) => self.notes(&band.members[0].name).isolated.is_some(),
            _ => matches!(node, Node::Context { .. } | Node::Guard(_)),
        };
        let is_vectorized =
            |outer: &Vec<usize>| matches!(self.loop_mark(outer), Some(LoopMark::Vectorize(_)));
        if statements.iter().any(is_taken)
            || self.tree.at(&path).nodes().any(counts_loops)
            || self.loop_mark(&path).is_some()
            || self.enclosing(&path).iter().any(is_vectorized)
        {
            return Err(Refusal(format!(
                "'{name}' must be a plain loop, in no vector loop, without a microkernel, overlapped tiles or an isolated part"
            )));
        }
        statements.iter().try_for_each(|&own| self.require_whole(scop, &path, own))?;
        if !self.keeps_order(scop, &path)? {
            return Err(Refusal(format!("'{name}' breaks a dependence, or reorders a reduction")));
        }
        let private = storage.windows.iter().filter(|own| own.name == name).map(|own| own.array);
        let leads = self.leads(scop, &path, &private.collect_vec())?;
        let level = self.hyperplane(&path, &statements)?;
        self.storage.overlaps.push(OverlappedTiles { name, level, rows, leads });
        self.notes_at(&path).joined = false;
        self.freeze(&path, "overlap");
        Ok(())
    }

    /// The least leads with which a tile of the loop at `path` holds all that its instances depend
    /// on. Each tile has its own copy of the `private` arrays.
    pub fn leads(&self, scop: &Scop, path: &[usize], private: &[usize]) -> Edit<Leads> {
        let statements = self.statements_at(path)?;
        let (level, outer) = (self.hyperplane(path, &statements)?, self.times(path)?.prefix);
        let all = self.dependences(scop, Reductions::InOrder)?.all_in_pieces()?;
        let endless = || Refusal("a statement depends on all its earlier rows".into());
        let mut reaches = Vec::new();
        for pairs in all.intersect(&outer.apply_range(&outer.reverse()?)?)?.get_map_list()? {
            if !pairs.is_empty()? {
                let end = |side| self.statement(&pairs.get_tuple_name(side)?.unwrap_or_default());
                let (from, to) = (end(Dim::In)?, end(Dim::Out)?);
                reaches.push((
                    from,
                    to,
                    range(&level.distances(from, to, &pairs)?, 0)?.1.ok_or_else(endless)?,
                ));
            }
        }
        let mut leads: Leads = statements.iter().map(|&own| (own, 0)).collect();
        let settles = (0..=statements.len()).any(|_| {
            let before = leads.clone();
            for &(from, to, distance) in &reaches {
                leads.insert(from, leads[&from].max(leads[&to].saturating_add(distance)));
            }
            leads == before
        });
        if !settles {
            return Err(endless());
        }

        let accesses = statements.iter().flat_map(|&own| &scop.statements[own].accesses);
        let mut shared = accesses.filter(|own| own.is_write()).map(|own| own.array).collect_vec();
        shared.retain(|array| !private.contains(array));
        let repeated =
            leads.iter().filter(|(_, lead)| **lead > 0).map(|(&own, _)| &scop.statements[own]);
        for statement in repeated {
            if statement.opaque || statement.accesses.iter().any(|own| shared.contains(&own.array))
            {
                return Err(Refusal(format!(
                    "{} would run twice, so each array that it uses and the loop writes needs a 'window' on this loop",
                    statement.name
                )));
            }
        }
        Ok(leads)
    }
}

impl OverlappedTiles {
    /// Gives each statement the tile as its last iterator, and `tree` a loop over it.
    pub fn apply(&self, scop: &mut Scop, tree: &mut Tree) -> Result<()> {
        let mut tiles = Hyperplane::default();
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
            let tile = iterator(&wider, position)?;
            let start = tile.scale_val(&number(self.rows)?)?;
            let row = self.level.of(statement)?.pullback_multi_aff(&forget)?;
            let domain = wider
                .intersect(&row.ge_set(&start.add_constant_val(&number(-lead)?)?)?)?
                .intersect(&row.lt_set(&start.add_constant_val(&number(self.rows)?)?)?)?;
            scop.add_iterator(statement, &domain, &forget)?;
            widen_in_tree(tree, &to, &forget)?;
            tiles.0.insert(statement, tile);
        }
        let mut member = Member::new(format!("{}.tile", self.name), tiles.schedule(&scop.ctx)?);
        (member.coincident, member.ast) = (true, AstLoopType::Atomic);
        let rows = tree.at_mut(&find_band(tree, &self.name)?);
        let tiled = std::mem::take(rows).under(Node::Band(Band::new(vec![member])));
        *rows = tiled.under(Node::Mark(LoopMark::Threads.text()));
        Ok(())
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
