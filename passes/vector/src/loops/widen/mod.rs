//! Turns the iterations of one loop into lanes.

mod affine_scan;
mod argmin;
mod blocks;
mod body;
mod carried;
mod clamps;
mod edges;
mod inside;
mod memory;
mod numbering;
mod overrun;
mod panel;
mod scan;
mod strip;
mod transposes;
mod windows;

pub use carried::only_reduces;

use std::fmt;

use polyhex_target::{Masking, Target};

use super::model::{Access, Block, Graph, Id, Loop, Marks, Opcode, Predicate, Rewriter, Stmt, Ty};
use blocks::BlockSum;
use carried::Role;
use clamps::Clamps;
pub use memory::lane_stride;
use strip::widen_with;
pub use transposes::segment_trips;
use windows::Windows;

/// Why a loop cannot be vectorized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Dependence,
    Aliasing,
    Recurrence,
    FloatOrder,
    RaggedInnerLoop,
    Operation,
    Layout,
    Step,
    Unprofitable,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Refusal::Dependence => "an iteration may use memory that a nearby one writes",
            Refusal::Aliasing => {
                "two memrefs may overlap; mark arguments that do not as llvm.noalias"
            }
            Refusal::Recurrence => "a carried value is not a reduction",
            Refusal::FloatOrder => {
                "that would reorder a floating-point reduction; --fast-math allows it"
            }
            Refusal::RaggedInnerLoop => "the bounds of an inner loop differ between its iterations",
            Refusal::Operation => "an operation or type has no vector form",
            Refusal::Layout => "the last dimension of a memref is not contiguous",
            Refusal::Step => "the step is too large",
            Refusal::Unprofitable => "scalar code is estimated to be faster",
        })
    }
}

/// The accesses that move with the induction variable by a constant stride.
fn streams<'a>(graph: &mut Graph, nest: &'a Loop) -> Vec<(&'a Access, bool, i64)> {
    let accesses = nest.body.accesses().into_iter();
    let strided = accesses
        .filter_map(|(access, stores)| Some((access, stores, lane_stride(graph, nest, access)?)));
    strided.filter(|&(_, _, stride)| stride != 0).collect()
}

/// The lanes that fill one register with the narrowest element in memory, and with the widest value.
pub fn natural_lanes(graph: &mut Graph, target: &Target, nest: &Loop) -> (u32, u32) {
    let mut moving: Vec<&Access> = streams(graph, nest).into_iter().map(|it| it.0).collect();
    let clamps = Clamps::of(graph, target, nest);
    let windows = Windows::of(graph, target, nest, &clamps);
    moving.extend(
        nest.body
            .all()
            .into_iter()
            .filter(|it| clamps.has(it) || windows.has(it))
            .filter_map(|it| Some(it.access()?.0)),
    );
    // Rows that share a vector have gathers alone, which will be shuffles.
    if moving.is_empty() && !target.has_lane_moves {
        moving.extend(nest.body.accesses().into_iter().filter(|it| it.1).map(|it| it.0));
    }
    // A sum over blocks has a lane for each of their elements, which is many already.
    if sums_blocks(graph, nest) {
        moving.clear();
    }
    let narrowest = moving.iter().map(|access| graph.element_bytes(access.memory) as u32).min();
    let values = graph.postorder(&nest.body.roots(), |_| false).into_iter().map(|id| graph.ty(id));
    let widest = values.filter(|&ty| ty != Ty::INDEX).map(|ty| graph.bits(ty).div_ceil(8)).max();
    let lanes = |bytes: u32| (target.vector_bytes as u32 / bytes.next_power_of_two()).max(2);
    (lanes(narrowest.or(widest).unwrap_or(4)), lanes(widest.unwrap_or(4)))
}

/// Whether the loop does best with a lane for each byte of a register: the indices of a lookup are
/// bytes, and the steps of a scan are shared by all its lanes.
pub fn wants_byte_lanes(graph: &mut Graph, nest: &Loop) -> bool {
    let loaded = nest
        .body
        .stmts
        .iter()
        .filter(|stmt| stmt.access().is_some())
        .flat_map(Stmt::results)
        .copied()
        .collect();
    let looks_up = nest
        .body
        .accesses()
        .into_iter()
        .any(|(access, stores)| !stores && graph.depends(&access.subscripts, &loaded));
    looks_up || has_scan(graph, nest)
}

pub fn has_scan(graph: &mut Graph, nest: &Loop) -> bool {
    !nest.inits.is_empty()
        && carried::roles(graph, nest).is_ok_and(|roles| roles.iter().any(Role::is_scan))
}

/// Whether the loop has gathers that each vector must measure first.
pub fn has_windows(graph: &mut Graph, target: &Target, nest: &Loop) -> bool {
    let clamps = Clamps::of(graph, target, nest);
    !Windows::of(graph, target, nest, &clamps).is_empty()
}

fn sums_blocks(graph: &mut Graph, nest: &Loop) -> bool {
    nest.body.loops().into_iter().any(|inner| BlockSum::of(graph, nest, inner).is_some())
}

/// Whether every store and load that moves with the induction variable can be masked.
pub fn has_masks(graph: &Graph, target: &Target, nest: &Loop) -> bool {
    let bits = |access: &Access| graph.bits(graph.accessed_type(access));
    target.masking == Masking::Lines
        || nest.body.accesses().iter().all(|(access, _)| target.has_masked_access(bits(access)))
}

/// The caller has shown that `lanes` iterations may run in lockstep.
pub fn widen(
    graph: &mut Graph,
    target: &Target,
    nest: &Loop,
    lanes: u32,
) -> Result<Block, Refusal> {
    let with_lanes = |graph: &mut Graph, nest: &Loop, lanes| {
        numbering::with_numbers(graph, nest, |graph, nest| {
            widen_guarded(graph, target, nest, lanes)
        })
    };
    let vectors = with_lanes(graph, nest, lanes)?;
    // A row of unknown length may be so short that all but one of several registers would be idle.
    let few = natural_lanes(graph, target, nest).1;
    let is_unknown = nest.most_trips(graph).is_none_or(|most| most > 4 * i64::from(lanes))
        && nest.constant_trips(graph).is_none();
    if !(is_unknown
        && nest.marks.is_nested
        && target.has_short_vectors
        && lanes > 2 * few
        && has_masks(graph, target, nest))
    {
        return Ok(vectors);
    }
    let marks = Marks { usual_trips: Some(0), ..nest.marks.of_remainder(few + 1) };
    let short = with_lanes(graph, &Loop { marks, ..nest.clone() }, few)?;
    let (short, trips, most) =
        (Rewriter::default().block(graph, &short), nest.trips(graph), graph.index(few.into()));
    let (mut either, is_short) = (Block::default(), graph.compare(Predicate::Sle, trips, most));
    either.yields = either.branch(graph, is_short, short, vectors);
    Ok(either)
}

/// Clamped loads and masked accesses make assumptions. Where those fail, the scalar loop runs.
fn widen_guarded(
    graph: &mut Graph,
    target: &Target,
    nest: &Loop,
    lanes: u32,
) -> Result<Block, Refusal> {
    let (clamps, mut assumed) = (Clamps::of(graph, target, nest), nest.clone());
    let mut tests = clamps.assume_near(graph, &mut assumed);
    if target.masking == Masking::Lines {
        tests.extend(inside::assume_inside(graph, &mut assumed));
    }
    let vectors = widen_with(graph, target, &assumed, lanes, &clamps)?;
    let Some(is_same) = graph.all(&tests) else { return Ok(vectors) };
    let (mut either, scalar) = (Block::default(), nest.as_fallback(graph));
    either.yields = either.branch(graph, is_same, vectors, scalar);
    Ok(either)
}

/// `first + stride * lane` in each lane.
fn ramp(graph: &mut Graph, first: Id, stride: i64, lanes: u32) -> Id {
    let first = graph.broadcast(first, lanes);
    let steps = (0..i64::from(lanes)).map(|lane| lane.wrapping_mul(stride));
    let steps = graph.ints(steps, graph.ty(first).scalar);
    graph.binary(Opcode::ADD, steps, first)
}
