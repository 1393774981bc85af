//! Finds a cheap [`Permutation`] for any arrangement of bytes from any number of registers.
//!
//! Three strategies compete, and the cheapest plan wins:
//!
//! - *merge, then permute*: one instruction on each two sources keeps all their wanted bytes, which
//!   halves the sources, until one is left to put in order. This finds windows, interleaves,
//!   strides and transposes;
//! - *permute, then blend*: each source's bytes are brought to their places, and `vmux` joins them;
//! - *look up*: the sources are a table for `vlut32`.
//!
//! The search is the same for each register of a wider result, so their plans share instructions.

use std::collections::HashMap;
use std::rc::Rc;

use polyhex_target::Cost;

use super::network::{Network, route_permutation};
use super::tree::{Half, Merge, PERMUTE, Permutation, Reorder, lookup_index};

/// A byte of a source register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Byte {
    pub source: usize,
    pub position: usize,
}

/// What each position of the result must hold; `None` where anything will do.
pub type Wanted = [Option<Byte>];

/// What is wanted, and the registers that it is wanted from.
type Problem = (Vec<Option<Byte>>, Vec<Rc<Permutation>>);

/// How many ways to merge the sources are followed to their end for one register.
const MERGE_BUDGET: u32 = 24;

/// A merge, and where in its result each byte of its two operands lands.
struct MergeTable {
    merge: Merge,
    landing: Vec<Option<usize>>,
}

impl MergeTable {
    fn new(merge: Merge, width: usize) -> Self {
        let mut landing = vec![None; 2 * width];
        for position in 0..width {
            landing[merge.origin(position, width)] = Some(position);
        }
        Self { merge, landing }
    }
}

/// Plans for registers of one width, and remembers its answers.
pub struct Planner {
    width: usize,
    /// The exchanges, interleaves and deinterleaves of each element size.
    merges: Vec<MergeTable>,
    known: HashMap<Vec<Option<Byte>>, Rc<Permutation>>,
}

impl Planner {
    pub fn new(width: usize) -> Self {
        let sizes = || Network::ReverseDelta.distances(width);
        let halves = |size| [(size, Half::Low), (size, Half::High)];
        let exchanges = sizes().flat_map(halves).map(|(size, half)| Merge::Shuffle(size, half));
        let below_half = || sizes().filter(|size| 2 * size < width).flat_map(halves);
        let interleaves = below_half().map(|(size, half)| Merge::Shuffle(width - size, half));
        let deals = below_half().map(|(size, half)| Merge::Deal(width - size, half));
        let merges = exchanges.chain(interleaves).chain(deals);
        let merges = merges.map(|merge| MergeTable::new(merge, width)).collect();
        Self { width, merges, known: HashMap::new() }
    }

    /// The plan for `wanted`, whose sources are numbered from 0 in the order of their first use.
    pub fn plan(&mut self, wanted: &Wanted) -> Rc<Permutation> {
        if let Some(plan) = self.known.get(wanted) {
            return plan.clone();
        }
        let count = wanted.iter().flatten().map(|byte| byte.source + 1).max().unwrap_or(1);
        let sources: Vec<_> =
            (0..count).map(|source| Rc::new(Permutation::Source(source))).collect();
        let plan = self.search(wanted, &sources, &mut { MERGE_BUDGET });
        self.known.insert(wanted.to_vec(), plan.clone());
        plan
    }

    fn search(
        &self,
        wanted: &Wanted,
        sources: &[Rc<Permutation>],
        budget: &mut u32,
    ) -> Rc<Permutation> {
        if let [source] = sources {
            *budget = budget.saturating_sub(1);
            return self.permute(&positions(wanted, |_| true), source);
        }
        let inputs: Cost = sources.iter().map(|source| source.cost()).sum();
        let one_instruction_each = inputs + PERMUTE * (sources.len() - 1) as f64;
        let mut best = Cheapest::default();
        if let Some(blend) = blend_in_place(wanted, sources) {
            best.offer(self.permute(&positions(wanted, |_| true), &blend));
        }
        for (wanted, sources) in self.merge_pairs(wanted, sources) {
            best.offer(self.search(&wanted, &sources, budget));
            if *budget == 0 || best.cost() <= one_instruction_each {
                break;
            }
        }
        if best.cost() > one_instruction_each {
            *budget = budget.saturating_sub(1);
            if let Some(plan) = self.look_up(wanted, sources) {
                best.offer(plan);
            }
        }
        let (blend, shared) = match best.take_if_within(one_instruction_each) {
            Some(plan) => return plan,
            None => self.permute_then_blend(wanted, sources),
        };
        best.take_if_within(blend.cost() - shared).unwrap_or(blend)
    }

    /// Each way to halve the sources by one kind of instruction, the most promising first.
    fn merge_pairs(&self, wanted: &Wanted, sources: &[Rc<Permutation>]) -> Vec<Problem> {
        let mut ways = Vec::new();
        for swap in [0, 1] {
            let is_high = |byte: &Byte| byte.source % 2 != swap;
            let paired = |byte: &&Byte| (byte.source | 1) < sources.len();
            let low_bytes = wanted.iter().flatten().filter(paired).filter(|byte| !is_high(byte));
            let window =
                self.window_start(wanted, swap).or(low_bytes.map(|byte| byte.position).min());
            let window = window.map(|start| MergeTable::new(Merge::Align(start), self.width));
            for table in window.iter().chain(&self.merges) {
                let land = |byte: &Byte| {
                    let position = match paired(&byte) {
                        true => {
                            table.landing[byte.position + usize::from(is_high(byte)) * self.width]?
                        }
                        false => byte.position,
                    };
                    Some(Byte { source: byte.source / 2, position })
                };
                if !wanted.iter().flatten().all(|byte| land(byte).is_some()) {
                    continue;
                }
                let merged = sources.chunks(2).map(|pair| match pair {
                    [_, _] => Rc::new(Permutation::Merge(
                        table.merge,
                        [pair[swap].clone(), pair[1 - swap].clone()],
                    )),
                    _ => pair[0].clone(),
                });
                let landed: Vec<_> =
                    wanted.iter().map(|byte| byte.as_ref().and_then(land)).collect();
                ways.push((landed, merged.collect()));
            }
        }
        ways.sort_by_cached_key(|(landed, _)| disorder(landed));
        ways
    }

    /// The start of the window over two sources that puts every byte in its place, if there is one.
    fn window_start(&self, wanted: &Wanted, low: usize) -> Option<usize> {
        let mut starts = wanted.iter().enumerate().filter_map(|(to, byte)| {
            byte.map(|byte| {
                (byte.position + usize::from(byte.source != low) * self.width).checked_sub(to)
            })
        });
        let start = starts.next()??;
        (start < self.width && starts.all(|other| other == Some(start))).then_some(start)
    }

    /// Also returns the part of the cost that the other registers of an interleave will share.
    fn permute_then_blend(
        &self,
        wanted: &Wanted,
        sources: &[Rc<Permutation>],
    ) -> (Rc<Permutation>, Cost) {
        let mut shared = Cost::ZERO;
        let mut place = |source: usize| {
            let own = positions(wanted, |byte| byte.source == source);
            let placed = self.permute(&own, &sources[source]);
            if matches!(*placed, Permutation::Route(..)) && complete_stride(&own).is_some() {
                let unused = own.iter().filter(|from| from.is_none()).count();
                shared +=
                    (placed.cost() - sources[source].cost()) * (unused as f64 / self.width as f64);
            }
            placed
        };
        let first = place(0);
        let blend = (1..sources.len()).fold(first, |so_far, source| {
            let mask = wanted.iter().map(|byte| byte.is_some_and(|byte| byte.source == source));
            Rc::new(Permutation::Blend(mask.collect(), [so_far, place(source)]))
        });
        (blend, shared)
    }

    fn look_up(&self, wanted: &Wanted, tables: &[Rc<Permutation>]) -> Option<Rc<Permutation>> {
        let index =
            |byte: &Byte| u8::try_from(lookup_index(byte.source, byte.position, self.width)).ok();
        let any = wanted.iter().flatten().next()?;
        let indices = wanted.iter().map(|byte| index(byte.as_ref().unwrap_or(any)));
        Some(Rc::new(Permutation::Lookup(indices.collect::<Option<_>>()?, tables.to_vec())))
    }

    /// The plan for bytes of one register.
    fn permute(&self, wanted: &[Option<usize>], input: &Rc<Permutation>) -> Rc<Permutation> {
        let width = self.width;
        let pairs = || wanted.iter().enumerate().filter_map(|(to, from)| Some((to, (*from)?)));
        let Some((to, from)) = pairs().find(|(to, from)| to != from) else {
            return input.clone();
        };
        let rotate = Reorder::Rotate((from + width - to) % width);
        let halves = [1, 2]
            .into_iter()
            .flat_map(|size| [Reorder::Interleave(size), Reorder::Deinterleave(size)]);
        for reorder in [rotate].into_iter().chain(halves) {
            if pairs().all(|(to, from)| reorder.origin(to, width) == from) {
                return Rc::new(Permutation::Reorder(reorder, input.clone()));
            }
        }
        for &MergeTable { merge, ref landing } in &self.merges {
            if pairs()
                .all(|(to, from)| landing[from] == Some(to) || landing[from + width] == Some(to))
            {
                return Rc::new(Permutation::Merge(merge, [input.clone(), input.clone()]));
            }
        }
        let route = |network, control, input| Rc::new(Permutation::Route(network, control, input));
        for wanted in complete_stride(wanted).as_deref().into_iter().chain([wanted]) {
            for network in [Network::Delta, Network::ReverseDelta] {
                if let Some(control) = network.route(wanted) {
                    return route(network, control, input.clone());
                }
            }
        }
        let index =
            |position: &Option<usize>| lookup_index(0, position.unwrap_or(from), width) as u8;
        let lookup =
            Rc::new(Permutation::Lookup(wanted.iter().map(index).collect(), vec![input.clone()]));
        route_permutation(wanted)
            .map(|[first, second]| {
                route(Network::Delta, second, route(Network::ReverseDelta, first, input.clone()))
            })
            .filter(|networks| networks.cost() < lookup.cost())
            .unwrap_or(lookup)
    }
}

/// The first of the cheapest plans offered.
#[derive(Default)]
struct Cheapest(Option<(Cost, Rc<Permutation>)>);

impl Cheapest {
    fn cost(&self) -> Cost {
        self.0.as_ref().map_or(Cost::MAX, |(cost, _)| *cost)
    }

    fn offer(&mut self, plan: Rc<Permutation>) {
        let cost = plan.cost();
        if cost < self.cost() {
            self.0 = Some((cost, plan));
        }
    }

    fn take_if_within(&mut self, limit: Cost) -> Option<Rc<Permutation>> {
        self.0.take_if(|(cost, _)| *cost <= limit).map(|(_, plan)| plan)
    }
}

fn positions(wanted: &Wanted, keep: impl Fn(&Byte) -> bool) -> Vec<Option<usize>> {
    wanted.iter().map(|byte| byte.filter(&keep).map(|byte| byte.position)).collect()
}

/// One register with every wanted byte where its source has it, unless two claim a position.
fn blend_in_place(wanted: &Wanted, sources: &[Rc<Permutation>]) -> Option<Rc<Permutation>> {
    let mut owners = vec![None; wanted.len()];
    for byte in wanted.iter().flatten() {
        if *owners[byte.position].get_or_insert(byte.source) != byte.source {
            return None;
        }
    }
    Some((1..sources.len()).fold(sources[0].clone(), |so_far, source| {
        let mask = owners.iter().map(|&owner| owner == Some(source)).collect();
        Rc::new(Permutation::Blend(mask, [so_far, sources[source].clone()]))
    }))
}

/// How far each source is from holding its bytes at the distances that they have in the result.
fn disorder(wanted: &Wanted) -> usize {
    let mut shifts = vec![None; wanted.len()];
    let bytes = wanted.iter().enumerate().filter_map(|(to, byte)| Some((to, (*byte)?)));
    bytes
        .filter_map(|(to, byte)| {
            let shift = to + wanted.len() - byte.position;
            shifts[byte.source].replace(shift).map(|previous| shift.abs_diff(previous))
        })
        .sum()
}

/// Extends `wanted` to the permutation that takes elements at an odd stride round the register.
///
/// Each register of a three-way interleave wants another third of a source, and all three thirds
/// extend to one permutation, which is then computed once.
fn complete_stride(wanted: &[Option<usize>]) -> Option<Vec<Option<usize>>> {
    let width = wanted.len();
    let pairs = || wanted.iter().enumerate().filter_map(|(to, from)| Some((to, (*from)?)));
    let (first_to, first_from) = pairs().next()?;
    [4, 2, 1].into_iter().find_map(|size| {
        let count = width / size;
        (1..count).step_by(2).find_map(|stride| {
            let element = |to: usize| {
                (first_from / size + (to / size + count - first_to / size) * stride) % count
            };
            let origin = |to: usize| element(to) * size + to % size;
            pairs()
                .all(|(to, from)| origin(to) == from)
                .then(|| (0..width).map(|to| Some(origin(to))).collect())
        })
    })
}
