//! Trees of HVX permute instructions: what each does to its bytes, and what it costs.

use std::rc::Rc;

use polyhex_target::{Cost, Units};

use super::network::Network;

/// One register of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    Low,
    High,
}

/// An instruction that reads a low and a high register, and needs no control vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merge {
    /// `valign`: the window that starts at this byte.
    Align(usize),
    /// Half of `vshuff`. Each bit of the control, from the lowest, exchanges the blocks of that size
    /// that are odd in the low register with those that are even in the high one.
    Shuffle(usize, Half),
    /// Half of `vdeal`: the same exchanges, from the highest bit.
    Deal(usize, Half),
}

impl Merge {
    /// Which byte of the two registers lands at `position`.
    pub fn origin(self, position: usize, width: usize) -> usize {
        let (control, half, undo_order) = match self {
            Self::Align(start) => return position + start,
            Self::Shuffle(control, half) => (control, half, Network::Delta),
            Self::Deal(control, half) => (control, half, Network::ReverseDelta),
        };
        let end = position + if half == Half::High { width } else { 0 };
        undo_order.distances(width).fold(end, |at, bit| {
            let exchanged = control & bit != 0 && (at & bit == 0) != (at & width == 0);
            if exchanged { at ^ bit ^ width } else { at }
        })
    }

    pub fn cost(self) -> Cost {
        match self {
            // `vshuffe` and `vshuffo`.
            Self::Shuffle(1 | 2, _) => ALU_OP,
            _ => PERMUTE,
        }
    }
}

/// An instruction that reads one register, and needs no control vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reorder {
    /// `vror`: this byte comes first.
    Rotate(usize),
    /// `vshuff` of one register: interleaves its halves, in elements of this many bytes.
    Interleave(usize),
    /// `vdeal` of one register: the even elements of this many bytes, then the odd ones.
    Deinterleave(usize),
}

impl Reorder {
    /// Which byte lands at `position`.
    pub fn origin(self, position: usize, width: usize) -> usize {
        match self {
            Self::Rotate(start) => (position + start) % width,
            Self::Interleave(size) => {
                let element = position / size;
                element % 2 * (width / 2) + element / 2 * size + position % size
            }
            Self::Deinterleave(size) => {
                let element = position % (width / 2) / size;
                (2 * element + position / (width / 2)) * size + position % size
            }
        }
    }
}

pub const PERMUTE: Cost = Units::PERMUTER.cost();
const ALU_OP: Cost = Units::ALU.cost();
/// A constant is loaded outside the loop, but occupies a register in it. That is taken to cost a
/// little less than one more permute.
const CONSTANT: Cost = Cost::cycles(0.575);

/// One `vlut32` serves the indices that agree in all but their low five bits.
pub const LOOKUP_SEGMENT: usize = 32;

/// How to compute one register.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Permutation {
    Source(usize),
    Reorder(Reorder, Rc<Permutation>),
    Merge(Merge, [Rc<Permutation>; 2]),
    /// `vmux`: the second operand where the mask is set.
    Blend(Vec<bool>, [Rc<Permutation>; 2]),
    Route(Network, Vec<u8>, Rc<Permutation>),
    /// A chain of `vlut32`, one for each segment that the indices use. See [`lookup_index`].
    Lookup(Vec<u8>, Vec<Rc<Permutation>>),
}

/// The index at which `vlut32` finds byte `position` of its `table`th register: it reads the even
/// bytes of a register first, then the odd ones.
pub fn lookup_index(table: usize, position: usize, width: usize) -> usize {
    table * width + position % 2 * (width / 2) + position / 2
}

/// The segments that `indices` use, in order.
pub fn lookup_segments(indices: &[u8]) -> impl Iterator<Item = usize> {
    let segment = |index: &u8| usize::from(*index) / LOOKUP_SEGMENT;
    let used = indices.iter().fold(0_u8, |used, index| used | 1 << segment(index));
    (0..8).filter(move |segment| used >> segment & 1 != 0)
}

impl Permutation {
    /// The cost of the whole tree.
    pub fn cost(&self) -> Cost {
        match self {
            Self::Source(_) => Cost::ZERO,
            Self::Reorder(_, input) => PERMUTE + input.cost(),
            Self::Merge(merge, [low, high]) if Rc::ptr_eq(low, high) => merge.cost() + low.cost(),
            Self::Merge(merge, [low, high]) => merge.cost() + low.cost() + high.cost(),
            Self::Blend(_, [off, on]) => ALU_OP + CONSTANT + off.cost() + on.cost(),
            Self::Route(_, _, input) => PERMUTE + CONSTANT + input.cost(),
            Self::Lookup(indices, tables) => {
                let lookups = lookup_segments(indices).count() as f64;
                PERMUTE * lookups + CONSTANT + tables.iter().map(|table| table.cost()).sum::<Cost>()
            }
        }
    }
}
