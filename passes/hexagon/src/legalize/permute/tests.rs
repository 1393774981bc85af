//! Runs plans on a model of the instructions, written from their definitions.

use std::collections::HashSet;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::network::Network;
use super::search::{Byte, Planner};
use super::tree::{Half, Merge, Permutation, lookup_segments};

const WIDTH: usize = 128;

fn exchange(pair: &mut [Vec<Option<Byte>>; 2], control: usize, order: Network) {
    let [low, high] = pair;
    for distance in order.distances(low.len()).filter(|distance| control & distance != 0) {
        for k in (0..low.len()).filter(|k| k & distance == 0) {
            std::mem::swap(&mut high[k], &mut low[k + distance]);
        }
    }
}

fn run(plan: &Permutation, width: usize) -> Vec<Option<Byte>> {
    let each = |byte: &dyn Fn(usize) -> Option<Byte>| (0..width).map(byte).collect::<Vec<_>>();
    match plan {
        &Permutation::Source(source) => each(&|position| Some(Byte { source, position })),
        Permutation::Reorder(reorder, input) => {
            let input = run(input, width);
            each(&|k| input[reorder.origin(k, width)])
        }
        Permutation::Merge(merge, [low, high]) => {
            let mut pair = [run(low, width), run(high, width)];
            let (control, half, order) = match *merge {
                Merge::Align(start) => return pair.concat()[start..start + width].to_vec(),
                Merge::Shuffle(control, half) => (control, half, Network::ReverseDelta),
                Merge::Deal(control, half) => (control, half, Network::Delta),
            };
            exchange(&mut pair, control, order);
            pair[usize::from(half == Half::High)].clone()
        }
        Permutation::Blend(mask, [off, on]) => {
            let (off, on) = (run(off, width), run(on, width));
            each(&|k| if mask[k] { on[k] } else { off[k] })
        }
        Permutation::Route(network, control, input) => {
            network.distances(width).fold(run(input, width), |bytes, distance| {
                each(&|k| bytes[k ^ (usize::from(control[k]) & distance)])
            })
        }
        Permutation::Lookup(indices, tables) => {
            let tables: Vec<_> = tables.iter().map(|table| run(table, width)).collect();
            each(&|k| {
                let index = usize::from(indices[k]);
                tables[index / width][index % (width / 2) * 2 + index % width / (width / 2)]
            })
        }
    }
}

/// Plans one register of `lanes`, checks the plan, and adds its instructions to `seen`.
fn check(planner: &mut Planner, lanes: &[Option<usize>], seen: &mut HashSet<String>) {
    let width = lanes.len();
    let mut registers = indexmap::IndexSet::new();
    let mut number = |lane: usize| Byte {
        source: registers.insert_full(lane / width).0,
        position: lane % width,
    };
    let wanted: Vec<_> = lanes.iter().map(|lane| lane.map(&mut number)).collect();
    let plan = planner.plan(&wanted);
    for (wanted, got) in wanted.iter().zip(run(&plan, width)) {
        assert!(wanted.is_none() || *wanted == got, "{plan:?} is wrong for {lanes:?}");
    }
    name(&plan, &registers.into_iter().collect::<Vec<_>>(), seen);
}

/// A name that is equal for equal values. Both halves of a pair are one instruction.
fn name(plan: &Permutation, registers: &[usize], seen: &mut HashSet<String>) -> String {
    let mut names = |inputs: &[Rc<Permutation>]| {
        inputs.iter().map(|input| name(input, registers, seen)).collect::<String>()
    };
    let (instruction, half) = match plan {
        Permutation::Source(source) => return format!("r{}", registers[*source]),
        Permutation::Reorder(reorder, input) => {
            (format!("{reorder:?}({})", names(std::slice::from_ref(input))), None)
        }
        Permutation::Merge(Merge::Align(start), inputs) => {
            (format!("align{start}({})", names(inputs)), None)
        }
        Permutation::Merge(Merge::Shuffle(control, half), inputs) => {
            (format!("shuff{control}({})", names(inputs)), Some(half))
        }
        Permutation::Merge(Merge::Deal(control, half), inputs) => {
            (format!("deal{control}({})", names(inputs)), Some(half))
        }
        Permutation::Blend(mask, inputs) => (format!("{mask:?}({})", names(inputs)), None),
        Permutation::Route(network, control, input) => {
            (format!("{network:?}{control:?}({})", names(std::slice::from_ref(input))), None)
        }
        Permutation::Lookup(indices, tables) => {
            let lookup = format!("{indices:?}({})", names(tables));
            seen.extend(
                lookup_segments(indices).skip(1).map(|segment| format!("{lookup}{segment}")),
            );
            (lookup, None)
        }
    };
    seen.insert(instruction.clone());
    format!("{instruction}{half:?}")
}

/// How many instructions make `registers` registers, whose element `i` of `size` bytes is `origin(i)`.
fn instructions(registers: usize, size: usize, origin: impl Fn(usize) -> usize) -> usize {
    let lanes: Vec<_> =
        (0..registers * WIDTH).map(|k| Some(origin(k / size) * size + k % size)).collect();
    let (mut planner, mut seen) = (Planner::new(WIDTH), HashSet::new());
    lanes.chunks(WIDTH).for_each(|register| check(&mut planner, register, &mut seen));
    seen.len()
}

#[test]
fn windows_reversals_and_splats_take_one_instruction() {
    for size in [1, 2, 4] {
        let lanes = WIDTH / size;
        assert_eq!(instructions(1, size, |i| i), 0);
        for start in 1..lanes {
            assert_eq!(instructions(1, size, |i| i + start), 1);
            assert_eq!(instructions(1, size, |i| (i + start) % lanes), 1);
            assert_eq!(instructions(1, size, |_| start), 1);
        }
        assert_eq!(instructions(1, size, |i| lanes - 1 - i), 1);
        assert_eq!(instructions(2, size, |i| i / 2), 1);
    }
}

#[test]
fn the_registers_of_an_interleave_share_instructions() {
    for size in [1, 2, 4] {
        let lanes = WIDTH / size;
        for (ways, expected) in [(2, 1), (3, 9), (4, 4), (8, 12)] {
            let interleave = instructions(ways, size, |i| i % ways * lanes + i / ways);
            let deinterleave = instructions(ways, size, |i| i % lanes * ways + i / lanes);
            assert_eq!(
                (interleave, deinterleave),
                (expected, expected),
                "{ways} ways of {size} bytes"
            );
        }
    }
}

#[test]
fn a_transpose_is_a_butterfly() {
    assert_eq!(instructions(32, 4, |i| i % 32 * 32 + i / 32), 5 * 16);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_permutation_takes_two_instructions(order in Just((0..WIDTH).collect::<Vec<_>>()).prop_shuffle()) {
        prop_assert!(instructions(1, 1, |i| order[i]) <= 2);
    }

    #[test]
    fn any_bytes_of_two_registers_take_eight(lanes in prop::collection::vec(0..2 * WIDTH, WIDTH)) {
        prop_assert!(instructions(1, 1, |i| lanes[i]) <= 8);
    }

    #[test]
    fn near_strides_are_right(
        width in prop::sample::select(vec![64_usize, 128]),
        size in prop::sample::select(vec![1_usize, 2, 4]),
        (start, stride, ways, registers) in (0..300_usize, 0..9_usize, 1..5_usize, 1..7_usize),
        changes in prop::collection::vec((0..64_usize, prop::option::of(0..512_usize)), 0..3),
        length in 1..200_usize,
    ) {
        let element = |i: usize| start + i / ways * stride + i % ways * (width / size);
        let lane = |k: usize| (k < length).then(|| (element(k / size) * size + k % size) % (registers * width));
        let mut lanes: Vec<_> = (0..width).map(lane).collect();
        for (position, lane) in changes {
            lanes[position] = lane;
        }
        check(&mut Planner::new(width), &lanes, &mut HashSet::new());
    }
}
