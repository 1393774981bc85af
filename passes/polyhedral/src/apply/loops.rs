//! The commands that rewrite the loops of one nest.

use super::editor::{Edit, Editor, Notes, Path, Refusal, in_loop};
use super::hyperplane::Hyperplane;
use super::script::Sized;
use crate::tree::{LoopMark, MAX_COPIES, Member, Node};
use itertools::Itertools;
use polyhex_isl::{AstLoopType, Dim, Map, Set, UnionMap, UnionPwAff, Val};

pub fn names(loops: &[Sized]) -> Vec<&str> {
    loops.iter().map(|(name, _)| name.as_str()).collect()
}

impl Editor {
    fn number(&self, value: i64) -> Edit<Val> {
        Val::int_from_si(self.domain.ctx(), value)
    }

    /// Puts a band of tile loops round the loops, and returns the new paths of these.
    pub fn tile(&mut self, loops: &[Sized]) -> Edit<Vec<Path>> {
        let paths = self.adjacent_loops(&names(loops))?;
        let mut tiles = Vec::new();
        for (position, (path, &(_, size))) in paths.iter().zip(loops).enumerate() {
            // Lanes belong to the points. Threads and labels go with the tiles.
            let notes = self.notes_at(path);
            let is_vector = |mark: &String| {
                matches!(
                    LoopMark::parse(mark),
                    Some(LoopMark::Vectorize(_) | LoopMark::Interleave(_))
                )
            };
            let (kept, marks) = std::mem::take(&mut notes.marks).into_iter().partition(is_vector);
            (notes.marks, notes.joined) = (kept, position > 0);
            notes.tile_sizes.push(size);
            let notes = Notes { marks, joined: position > 0, ..Notes::default() };
            tiles.push(self.tile_loop(&self.member(path).clone(), size, notes)?);
        }
        self.enclose(&paths[0], tiles);
        Ok(paths.into_iter().map(|path| [path, vec![0; loops.len()]].concat()).collect())
    }

    /// The loop over the tiles of `point`.
    pub(super) fn tile_loop(&mut self, point: &Member, size: i64, notes: Notes) -> Edit<Member> {
        let name = self.new_name(&format!("{}.tile", point.name), notes);
        Ok(Member::new(name, point.schedule.scale_down_val(&self.number(size)?)?.floor()?))
    }

    /// Puts `loops`, outermost first, round the subtree at `path`.
    pub(super) fn enclose(&mut self, path: &[usize], loops: Vec<Member>) {
        let nest = self.tree.at_mut(path);
        *nest = loops.into_iter().rev().fold(std::mem::take(nest), |body, new| in_loop(new, body));
    }

    /// The least of `sizes` such that a loop round `path` counts the tiles of `values` of that size.
    pub(super) fn tile_size(
        &self,
        values: &Hyperplane,
        sizes: &[i64],
        path: &[usize],
    ) -> Edit<Option<i64>> {
        for &size in sizes.iter().sorted() {
            let tiles = values.tile(size)?;
            for outer in self.enclosing(path).iter().rev() {
                if self.hyperplane(outer, &values.statements())?.is_equal(&tiles)? {
                    return Ok(Some(size));
                }
            }
        }
        Ok(None)
    }

    /// The size of the smallest tile that holds the loop at `path`.
    pub(super) fn strip_length(&self, path: &[usize]) -> Edit<i64> {
        let (name, values) =
            (&self.member(path).name, self.hyperplane(path, &self.statements_at(path)?)?);
        self.tile_size(&values, &self.notes(name).tile_sizes, path)?.ok_or_else(|| {
            Refusal(format!("'{name}' is not inside a loop over its tiles; 'strip-mine' makes one"))
        })
    }

    /// Makes the loop count from the start of its tile.
    pub fn rebase(&mut self, name: &str) -> Edit {
        let path = self.find(name)?;
        let size = self.number(self.strip_length(&path)?)?;
        let member = self.member_mut(&path);
        member.schedule = member.schedule.mod_val(&size)?;
        Ok(())
    }

    /// Tiles, and unrolls the points. Full tiles get code without tests.
    pub fn register_tile(&mut self, loops: &[Sized]) -> Edit<Vec<Path>> {
        let points = self.tile(loops)?;
        self.isolate_full(&points)?;
        points.iter().try_for_each(|point| self.unroll(point))?;
        Ok(points)
    }

    pub fn unroll_and_jam(&mut self, jammed: &Sized) -> Edit {
        let point = self.register_tile(std::slice::from_ref(jammed))?.remove(0);
        let member = self.member(&point).clone();
        let nest = self.tree.at_mut(&point);
        *nest = nest.take_child();
        let leaves = self
            .paths(point)
            .into_iter()
            .filter(|path| matches!(self.tree.at(path).node, Node::Leaf));
        for (number, leaf) in leaves.collect_vec().into_iter().enumerate() {
            let mut copy = member.clone();
            if number > 0 {
                copy.name = self.new_name(&member.name, self.notes(&member.name));
            }
            self.enclose(&leaf, vec![copy]);
        }
        Ok(())
    }

    pub fn unroll(&mut self, path: &[usize]) -> Edit {
        let values = self.values_by_iteration(path, &[path.to_vec()])?;
        let length = match values {
            Some(values) => fixed_range(&values)?.map(|(_, length)| length),
            None => Some(0),
        };
        if length.is_none_or(|length| length > MAX_COPIES as i64) {
            let name = &self.member(path).name;
            return Err(Refusal(format!(
                "'{name}' may run more than {MAX_COPIES} times; give a factor, as in 'unroll {name}=4'"
            )));
        }
        self.member_mut(path).ast = AstLoopType::Unroll;
        Ok(())
    }

    pub fn isolate(&mut self, loops: &[&str]) -> Edit {
        let mut points = self.perfect_nest(loops)?;
        points.sort_by_key(Vec::len);
        self.isolate_full(&points)
    }

    /// Isolates the iterations of the enclosing loop in which `points` all run their full length.
    fn isolate_full(&mut self, points: &[Path]) -> Edit {
        let first = &points[0];
        let outer = &self.enclosing(first).pop().ok_or_else(|| {
            Refusal(format!("'{}' is not inside a tile loop", self.member(first).name))
        })?;
        let Some(values) = self.values_by_iteration(first, points)? else { return Ok(()) };

        let mut whole = Map::from_domain(&values.domain()?)?;
        for (position, point) in points.iter().enumerate() {
            let own = values
                .project_out(Dim::Out, position + 1, points.len() - position - 1)?
                .project_out(Dim::Out, 0, position)?;
            let no_tile = || {
                Refusal(format!(
                    "'{}' has no constant greatest length; tile it first",
                    self.member(point).name
                ))
            };
            whole = whole.flat_range_product(&fixed_range(&own)?.ok_or_else(no_tile)?.0)?;
        }
        let full = values.domain()?.subtract(&whole.subtract(&values)?.domain()?)?;
        let prefix = self.times(&[outer, &[0][..]].concat())?.prefix;
        self.notes_at(outer).isolated =
            Some(prefix.intersect_range(&full.to_union_set()?)?.domain()?);
        Ok(())
    }

    /// From the values of the loops above `path` to those of `loops`. `None` if nothing runs there.
    fn values_by_iteration(&self, path: &[usize], loops: &[Path]) -> Edit<Option<Map>> {
        let prefix = self.times(path)?.prefix;
        let mut values = UnionMap::from_domain(&prefix.domain()?)?;
        for inner in loops {
            values = values
                .flat_range_product(&UnionMap::from_union_pw_aff(&self.member(inner).schedule)?)?;
        }
        Ok(prefix.reverse()?.apply_range(&values)?.coalesce()?.get_map_list()?.pop())
    }

    /// The loops take each other's places, so that they nest in the given order.
    pub fn interchange(&mut self, loops: &[&str]) -> Edit {
        let paths = self.perfect_nest(loops)?;
        let members = paths.iter().map(|path| self.member(path).clone()).collect_vec();
        let places = paths.into_iter().sorted_by_key(Vec::len).collect_vec();
        let joined = places.iter().map(|place| self.notes_at(place).joined).collect_vec();
        for ((place, member), joined) in places.iter().zip(members).zip(joined) {
            *self.member_mut(place) = member;
            self.notes_at(place).joined = joined;
        }
        Ok(())
    }

    pub fn skew(&mut self, name: &str, others: &[Sized]) -> Edit {
        let path = self.find(name)?;
        for (other, factor) in others {
            let by = self.find(other)?;
            if by == path || (!path.starts_with(&by) && self.perfect_nest(&[name, other]).is_err())
            {
                return Err(Refusal(format!(
                    "'{other}' must be another loop that holds all of '{name}'"
                )));
            }
            let term = self.member(&by).schedule.scale_val(&self.number(*factor)?)?;
            let member = self.member_mut(&path);
            member.schedule = member.schedule.add(&term)?;
        }
        Ok(())
    }

    /// Shifts the named statement, or all of them.
    pub fn shift(&mut self, name: &str, statement: Option<&str>, offset: i64) -> Edit {
        let (path, offset) = (self.find(name)?, self.number(offset)?);
        let mut shifted = self.statements_at(&path)?;
        if let Some(statement) = statement {
            let missing = || Refusal(format!("'{name}' holds no statement '{statement}'"));
            let own = self.statement(statement).ok().filter(|own| shifted.contains(own));
            shifted = vec![own.ok_or_else(missing)?];
        }
        let shifted = self.filter(&shifted)?;
        let member = self.member_mut(&path);
        member.schedule =
            member.schedule.union_add(&UnionPwAff::val_on_domain(&shifted, &offset)?)?;
        Ok(())
    }

    pub fn reverse(&mut self, name: &str) -> Edit {
        let path = self.find(name)?;
        let member = self.member_mut(&path);
        member.schedule = member.schedule.neg()?;
        Ok(())
    }

    pub fn collapse(&mut self, loops: &[&str]) -> Edit {
        for path in &self.adjacent_loops(loops)?[1..] {
            self.notes_at(path).joined = true;
        }
        Ok(())
    }

    pub fn set_option(&mut self, name: &str, option: AstLoopType) -> Edit {
        self.member_mut(&self.find(name)?).ast = option;
        Ok(())
    }

    pub(super) fn loop_mark(&self, path: &[usize]) -> Option<LoopMark> {
        self.notes(&self.member(path).name).marks.iter().find_map(|mark| LoopMark::parse(mark))
    }

    /// Whether threads share the loop at `path`, or one round it.
    pub fn is_in_threads(&self, path: &[usize]) -> bool {
        let loops = self.enclosing(&[path, &[0]].concat());
        loops.iter().any(|outer| self.loop_mark(outer) == Some(LoopMark::Threads))
    }

    /// A loop has one of the marks that code generation acts on, and any number of others.
    pub fn mark(&mut self, name: &str, label: String) -> Edit {
        let path = self.find(name)?;
        let marks = &mut self.notes_at(&path).marks;
        if LoopMark::parse(&label).is_some() {
            marks.retain(|mark| LoopMark::parse(mark).is_none());
        }
        marks.push(label);
        Ok(())
    }
}

/// For each input, a range of constant length that holds its outputs; and that length.
fn fixed_range(values: &Map) -> Edit<Option<(Map, i64)>> {
    let hull = values.get_range_simple_fixed_box_hull()?;
    if !hull.is_valid()? {
        return Ok(None);
    }
    let length = hull.get_size()?.get_at(0)?;
    let steps = Set::universe(&values.get_space()?.range()?)?.lower_bound_si(Dim::Set, 0, 0)?;
    let steps = steps.upper_bound_val(Dim::Set, 0, &length.sub_ui(1)?)?;
    let range = hull
        .get_offset()?
        .as_map()?
        .sum(&Map::from_domain_and_range(&values.domain()?, &steps)?)?;
    Ok(length.to_i64().map(|length| (range, length)))
}
