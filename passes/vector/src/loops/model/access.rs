//! Memories, and the places in them that statements touch.

use std::collections::HashSet;

use super::{Combiner, Facts, Graph, Id, Linear, Node, Opcode, Scalar, Source, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(pub usize);

#[derive(Clone, Debug)]
pub struct Memory {
    /// The memref, as a position in the lifter's table of values.
    pub memref: usize,
    pub element: Scalar,
    pub sizes: Vec<Id>,
    /// In elements.
    pub strides: Vec<Id>,
    /// Whether the layout is the identity.
    pub dense: bool,
    /// If it is a strided view of a whole flat memref, as of a C pointer: that memref, and its size.
    pub flat: Option<(usize, Id)>,
    /// Whether subscripts may leave their dimension, because loops over it were collapsed.
    pub collapsed: bool,
    /// In bytes.
    pub alignment: i64,
    /// Whether it is a local allocation that no other thread sees.
    pub local: bool,
    /// Whether it has surely not been freed.
    pub live: bool,
    /// Whether nothing but the lifted nests reads it.
    pub scratch: bool,
    /// What is known of each element.
    pub contents: Facts,
    pub padding: Option<Padding>,
    /// The other memrefs that may share a byte with it.
    pub aliases: HashSet<usize>,
}

/// In this dimension, the elements from `width` on are not the source's, and may hold anything.
#[derive(Clone, Copy, Debug)]
pub struct Padding {
    pub axis: usize,
    pub width: Id,
}

/// The lanes of a vector access that count: the others are not stored, and are undefined when
/// loaded. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Live {
    pub start: Id,
    pub end: Id,
}

/// How a vector access spreads from its subscripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub lanes: u32,
    pub live: Live,
    /// A further condition on each lane.
    pub mask: Option<Id>,
    /// Each lane's distance in elements, for a gather or scatter.
    pub offsets: Option<Id>,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub memory: MemoryId,
    pub subscripts: Vec<Id>,
    pub spread: Option<Spread>,
    /// In the marked loop round it, only accesses like this one touch its element.
    pub accumulator: bool,
    /// Its element exists in every iteration, also where a branch skips it.
    pub inside: bool,
    pub source: Source,
}

/// An access in a form that can be compared: dimensions of constant size are merged into the one
/// before them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub memory: MemoryId,
    pub coordinates: Vec<Linear>,
    pub spread: Option<Spread>,
}

impl Memory {
    /// Whether it can be addressed as one row, in which a vector may cross from a row to the next.
    pub fn is_flat(&self) -> bool {
        self.dense || self.flat.is_some()
    }
}

impl Live {
    pub fn constant(graph: &mut Graph, start: i64, end: i64) -> Live {
        Live { start: graph.index(start), end: graph.index(end) }
    }

    pub fn as_constant(self, graph: &Graph) -> Option<(i64, i64)> {
        graph.as_int(self.start).zip(graph.as_int(self.end))
    }

    /// The live lanes as a mask, unless they are all.
    pub fn mask(self, graph: &mut Graph, lanes: u32) -> Option<Id> {
        let ty = Ty::BOOL.with_lanes(lanes);
        if let Some((start, end)) = self.as_constant(graph) {
            let bits = (0..i64::from(lanes)).map(|lane| -i64::from((start..end).contains(&lane)));
            return (start > 0 || end < lanes.into()).then(|| graph.ints(bits, ty.scalar));
        }
        let before_start = graph.op(Opcode::Prefix, &[self.start], ty);
        let from_start = graph.not(before_start);
        let before_end = graph.op(Opcode::Prefix, &[self.end], ty);
        Some(graph.binary(Opcode::Combine(Combiner::And), from_start, before_end))
    }
}

impl Spread {
    pub fn whole(graph: &mut Graph, lanes: u32) -> Spread {
        let live = Live::constant(graph, 0, lanes.into());
        Spread { lanes, live, mask: None, offsets: None }
    }

    pub fn is_whole(self, graph: &Graph) -> bool {
        self.mask.is_none() && self.live.as_constant(graph) == Some((0, self.lanes.into()))
    }

    /// The lanes that touch memory, unless they are all.
    pub fn active(self, graph: &mut Graph) -> Option<Id> {
        let live = self.live.mask(graph, self.lanes);
        self.mask.map(|mask| graph.both(live, mask)).or(live)
    }
}

impl Access {
    pub fn operands(&self) -> Vec<Id> {
        let mut operands = self.subscripts.clone();
        if let Some(spread) = self.spread {
            operands.extend([spread.live.start, spread.live.end]);
            operands.extend(spread.mask.into_iter().chain(spread.offsets));
        }
        operands
    }

    pub fn lanes(&self) -> u32 {
        self.spread.map_or(0, |spread| spread.lanes)
    }

    /// The access that starts `by` elements further on.
    pub fn moved(&self, graph: &mut Graph, by: Id) -> Access {
        let mut moved = self.clone();
        if let Some(last) = moved.subscripts.last_mut() {
            *last = graph.add_scaled(*last, by, 1);
        }
        moved
    }
}

impl Graph {
    pub fn memory(&self, id: MemoryId) -> &Memory {
        &self.memories[id.0]
    }

    pub fn element_bytes(&self, id: MemoryId) -> i64 {
        self.bits(Ty::of(self.memory(id).element)).div_ceil(8).into()
    }

    /// How many elements of a memory can be reached with `offsets` from one place.
    pub fn reachable_elements(&mut self, id: MemoryId, offsets: Id) -> i64 {
        let Facts { min, max, .. } = self.facts(offsets);
        let size = self.element_count(id).and_then(|size| self.as_int(size));
        max.saturating_sub(min).saturating_add(1).min(size.unwrap_or(i64::MAX))
    }

    /// The size of a memory as one row.
    pub fn element_count(&mut self, id: MemoryId) -> Option<Id> {
        let memory = self.memory(id);
        if let Some((_, size)) = memory.flat {
            return Some(size);
        }
        let (&rows, &pitch) = memory.sizes.first().zip(memory.strides.first())?;
        memory.dense.then(|| self.binary(Opcode::MUL, rows, pitch))
    }

    pub fn accessed_type(&self, access: &Access) -> Ty {
        Ty { scalar: self.memory(access.memory).element, lanes: access.lanes() }
    }

    pub fn may_alias(&self, a: MemoryId, b: MemoryId) -> bool {
        let (a, b) = (self.memory(a), self.memory(b));
        a.memref == b.memref || a.aliases.contains(&b.memref)
    }

    /// The distance of an access from the start of its memory, in elements.
    pub fn flat_offset(&mut self, access: &Access) -> Linear {
        let mut sum = Linear::default();
        for (axis, &subscript) in access.subscripts.iter().enumerate() {
            let stride = self.linear(self.memory(access.memory).strides[axis]);
            let subscript = self.linear(subscript);
            // Multiplying out keeps neighbouring rows a recognisable distance apart.
            sum = sum.plus(&subscript, stride.constant);
            for (size, scale) in stride.terms {
                sum = sum.plus(&Linear::term(size), scale.wrapping_mul(subscript.constant));
                for &(term, factor) in &subscript.terms {
                    let product = self.binary(Opcode::MUL, term, size);
                    sum = sum.plus(&Linear::term(product), scale.wrapping_mul(factor));
                }
            }
        }
        sum
    }

    pub fn place(&mut self, access: &Access) -> Place {
        let memory = self.memory(access.memory);
        let mut coordinates: Vec<Linear> = Vec::new();
        if memory.collapsed {
            coordinates.push(self.flat_offset(access));
        } else {
            for (&subscript, &size) in access.subscripts.iter().zip(&memory.sizes) {
                let subscript = self.linear(subscript);
                match (coordinates.last_mut(), self.as_int(size)) {
                    (Some(outer), Some(size)) if memory.dense => {
                        *outer = subscript.plus(outer, size)
                    }
                    _ => coordinates.push(subscript),
                }
            }
        }
        Place { memory: access.memory, coordinates, spread: access.spread }
    }

    /// The elements that a place may touch, counted from its last coordinate.
    fn reach(&self, place: &Place) -> Option<(i64, i64)> {
        match place.spread {
            None => Some((0, 1)),
            Some(Spread { offsets: Some(_), .. }) => None,
            Some(spread) => spread.live.as_constant(self).or(Some((0, spread.lanes.into()))),
        }
    }

    /// Whether two places, taken at the same values of all variables, may share a byte.
    pub fn may_overlap(&self, a: &Place, b: &Place) -> bool {
        if a.memory != b.memory {
            return self.may_alias(a.memory, b.memory);
        }
        let (Some(a_reach), Some(b_reach)) = (self.reach(a), self.reach(b)) else { return true };
        let last = a.coordinates.len().saturating_sub(1);
        a.coordinates.iter().zip(&b.coordinates).enumerate().all(|(axis, (a, b))| {
            match b.offset_from(a).map(|offset| self.wrap(offset)) {
                Some(offset) if axis < last => offset == 0,
                Some(offset) => {
                    a_reach.0 < offset.saturating_add(b_reach.1)
                        && offset.saturating_add(b_reach.0) < a_reach.1
                }
                None => true,
            }
        })
    }

    /// The address of an access in elements. Only its low bits are meaningful.
    pub fn address(&mut self, access: &Access) -> Option<Linear> {
        let (memref, is_flat) =
            (self.memory(access.memory).memref, self.memory(access.memory).is_flat());
        let base = is_flat.then(|| self.intern(Node::Base { memref }, Ty::INDEX))?;
        Some(self.flat_offset(access).plus(&Linear::term(base), 1))
    }

    /// The address of an access modulo `power` bytes, if that is known.
    pub fn misalignment(&mut self, access: &Access, power: i64) -> Option<i64> {
        let elements = match self.memory(access.memory).alignment >= power {
            true => self.flat_offset(access),
            false => self.address(access)?,
        };
        let bytes = Linear::default().plus(&elements, self.element_bytes(access.memory));
        self.linear_facts(&bytes)
            .modulo(power)
            .filter(|_| power > self.element_bytes(access.memory))
    }

    /// Whether the `count` elements from an access's subscripts may be read even where the source does not.
    pub fn in_bounds(&mut self, access: &Access, count: i64) -> bool {
        let memory = self.memory(access.memory).clone();
        let sizes: Option<Vec<i64>> = memory.sizes.iter().map(|&size| self.as_int(size)).collect();
        let spans = match sizes {
            Some(sizes) if memory.dense => {
                let total = sizes.into_iter().fold(1, i64::saturating_mul);
                vec![(self.flat_offset(access), Linear::constant(total))]
            }
            _ => (access.subscripts.iter().zip(&memory.sizes))
                .map(|(&subscript, &size)| (self.linear(subscript), self.linear(size)))
                .collect(),
        };
        let last = spans.len().saturating_sub(1);
        memory.live
            && spans.into_iter().enumerate().all(|(axis, (subscript, size))| {
                let count = if axis == last { count } else { 1 };
                self.has_sure_bounds(&subscript)
                    && self.extreme(subscript.clone(), false).is_some_and(|least| least >= 0)
                    && self
                        .extreme(subscript.plus(&size, -1), true)
                        .is_some_and(|most| most <= -count)
            })
    }
}
