//! Finds a memref for each array that a region touches.
//!
//! A kernel may read any element of a memref, also where the source does not, and takes different
//! memrefs not to overlap. A C pointer has no size, so its memref is the smallest box round the
//! subscripts. The guard tests that the boxes are apart, and that each can be read: its first and
//! last byte must lie in pages that the source certainly touches. All between those is one object.

use super::{
    Atom, Polynomial, Scans, Test, Uses,
    sets::{Sets, Side},
    shape::{self, Stride},
};
use crate::{
    Refusal, Result,
    flow::BlockId,
    llvm::{Opcode::*, Type, Value},
    region::{Region, is_hint},
};
use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, izip};
use polyhex_analysis::Range;
use std::collections::HashMap;

/// No target protects memory in smaller pieces.
const PAGE_BYTES: i128 = 4096;
/// A box that starts at most so many bytes into its rows is widened to their start, which is more
/// likely aligned.
const WIDEST_MARGIN: i128 = 64;
const LARGEST_COPIED_CONSTANT: u64 = 1 << 16;

pub struct Buffer {
    pub element: Type,
    pub sizes: Vec<Polynomial>,
    /// In elements. `None` if it is dense.
    pub strides: Option<Vec<Polynomial>>,
    pub storage: Storage,
    pub is_written: bool,
}

impl Buffer {
    /// Also of a dense one.
    pub fn strides(&self) -> Vec<Polynomial> {
        let dense = |at: usize| {
            self.sizes[at + 1..].iter().fold(Polynomial::from(1), |all, it| all * it.clone())
        };
        self.strides.clone().unwrap_or_else(|| (0..self.sizes.len()).map(dense).collect())
    }
}

pub enum Storage {
    /// The caller's memory, from this address on.
    Shared { start: Polynomial, alignment: u64 },
    /// A local array that nothing but the region uses, so the kernel may have its own.
    Private,
    /// The bits of each element.
    Constant(Vec<i64>),
}

/// The accesses to one array.
struct Group {
    base: Value,
    element: Type,
    /// The address from which the offsets count.
    origin: Polynomial,
    /// Each with its offset in bytes.
    accesses: Vec<(Value, Polynomial)>,
    /// Whether nothing else is accessed through its base.
    is_alone: bool,
}

/// The bytes that may be touched: the first, and the one after the last.
pub struct Span {
    base: Value,
    ends: [Polynomial; 2],
    is_written: bool,
}

/// The subscripts of a group, and the box round them.
struct Bounds {
    strides: Vec<Stride>,
    /// Each different tuple, with the blocks that use it.
    tuples: IndexMap<Vec<Polynomial>, Vec<BlockId>>,
    first: Vec<Polynomial>,
    last: Vec<Polynomial>,
    /// The dimensions from this one on are those of a declared type, and so exist as a whole.
    declared_from: usize,
}

type Subscripts = HashMap<Value, (usize, Vec<Polynomial>)>;

#[derive(Default)]
pub struct Arrays {
    pub buffers: Vec<Buffer>,
    pub accesses: Subscripts,
    pub spans: Vec<Span>,
}

pub fn find(sets: &mut Sets, uses: &Uses) -> Result<Arrays> {
    let (mut arrays, mut scanned) = (Arrays::default(), Vec::new());
    let mut scans = Scans::of(sets.forms, uses);
    for group in groups(sets, uses)? {
        let Err(why) = arrays.add(sets, &group) else { continue };
        let has_tables = group.accesses.iter().any(|it| it.1.has_data())
            && group.accesses.iter().all(|it| scans.bound(sets.forms, &it.1));
        // A store that may change a size must be ruled out before a table of that size is read.
        if !has_tables || group.is_written() && !uses.loads.is_empty() {
            return Err(why);
        }
        scanned.push((group, why));
    }
    for (load, plan) in &uses.loads {
        let base = sets.forms.base(&plan.address).expect("an invariant load has a base");
        let bytes = load.ty().bytes().unwrap_or(sets.forms.index_bits / 8);
        let ends = [plan.address.clone(), plan.address.clone() + i128::from(bytes)];
        arrays.spans.push(Span { base, ends, is_written: false });
    }
    if !scanned.is_empty() {
        require_apart(sets, &arrays.spans)?;
        scans.tests.extend(sets.all_tests()?);
        sets.scans = scans;
    }
    for (group, why) in scanned {
        arrays.add(sets, &group).map_err(|_| why)?;
    }
    Ok(arrays)
}

impl Arrays {
    fn add(&mut self, sets: &mut Sets, group: &Group) -> Result<()> {
        let mut read = |keeps_rows| sets.attempt(|sets| group.read(sets, keeps_rows));
        let (buffer, ends, own) = read(true).or_else(|_| read(false))?;
        let number = self.buffers.len();
        self.accesses.extend(izip!(&group.accesses, own).map(|(it, own)| (it.0, (number, own))));
        if matches!(buffer.storage, Storage::Shared { .. }) || !group.is_alone {
            self.spans.push(Span { base: group.base, ends, is_written: buffer.is_written });
        }
        self.buffers.push(buffer);
        Ok(())
    }
}

/// Returns whether that takes a test.
pub fn require_apart(sets: &mut Sets, spans: &[Span]) -> Result<bool> {
    let mut is_tested = false;
    for (a, b) in spans.iter().tuple_combinations().filter(|(a, b)| a.is_written || b.is_written) {
        if !are_distinct(sets.forms.region, a.base, b.base) {
            let apart = [(a, b), (b, a)].map(|(a, b)| Test::at_most(&a.ends[1], &b.ends[0]));
            let mixed =
                || Refusal::new("it writes memory that it also uses as another type, or as a size");
            let test = Test::Any(apart.into());
            is_tested |= test.outcome().is_none();
            sets.require(test, mixed)?;
        }
    }
    Ok(is_tested)
}

fn groups(sets: &mut Sets, uses: &Uses) -> Result<Vec<Group>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (&access, address) in &uses.accesses {
        let changes = || Refusal::at(access, "uses a pointer that is loaded or chosen in the loop");
        let (base, element) =
            (sets.forms.base(address).ok_or_else(changes)?, access.accessed_type());
        if element == Type::Int(1) || Some(access.alignment()) < element.bytes() {
            return Err(Refusal::at(access, "has a misaligned access"));
        }
        let start = address.filter(|monomial, _| {
            monomial.contains(&Atom::Start) && monomial.iter().all(Atom::is_invariant)
        });
        let origin = sets.forms.address(base) + start;
        let unmarked = |atom: &Atom| (*atom == Atom::Start).then(|| 1.into());
        let offset = (address.clone() - origin.clone()).substitute(&unmarked);
        groups.entry((base, element, origin.plain())).or_default().push((access, offset));
    }
    let loaded = uses.loads.values().filter_map(|it| sets.forms.base(&it.address));
    let counts = groups.keys().map(|it| it.0).chain(loaded).counts();
    let group = |((base, element, origin), accesses)| Group {
        base,
        element,
        origin,
        accesses,
        is_alone: counts[&base] == 1,
    };
    Ok(groups.into_iter().map(group).collect())
}

impl Group {
    fn bytes(&self) -> i128 {
        self.element.bytes().expect("it is a number").into()
    }

    fn is_written(&self) -> bool {
        self.accesses.iter().any(|it| it.0.is(LLVMStore))
    }

    fn refuse(&self, why: &str) -> Refusal {
        Refusal::at(self.accesses[0].0, why)
    }

    /// The buffer, the bytes in use, and each access's subscripts. Without `keeps_rows`, only factors
    /// that are not constants make dimensions.
    fn read(
        &self,
        sets: &mut Sets,
        keeps_rows: bool,
    ) -> Result<(Buffer, [Polynomial; 2], Vec<Vec<Polynomial>>)> {
        let region = sets.forms.region;
        let offsets = self.offsets_in_elements(sets, keeps_rows)?;
        let strides = shape::strides(&offsets, keeps_rows);
        let all = offsets.iter().map(|it| shape::subscripts(it, &strides)).collect_vec();
        let mut tuples = IndexMap::<_, Vec<_>>::new();
        for ((access, _), tuple) in izip!(&self.accesses, &all) {
            tuples.entry(tuple.clone()).or_default().extend(region.block_of(*access));
        }
        let is_written = self.is_written();
        let is_private = self.is_alone && is_private(region, self.base);

        let variable = self.variable_sizes(sets, &strides);
        let mut bounds = self.bounds(sets, strides, tuples, variable.as_deref(), is_written)?;
        let ends = [
            self.address(&bounds, &bounds.first),
            self.address(&bounds, &bounds.last) + self.bytes(),
        ];
        let column = bounds.first.last_mut().expect("the last stride is 1");
        if column.as_constant().is_some_and(|it| (1..=WIDEST_MARGIN / self.bytes()).contains(&it)) {
            let (margin, last) = (std::mem::take(column), bounds.first.len() - 1);
            if is_written && self.require_rows_apart(sets, &bounds, true).is_err() {
                bounds.first[last] = margin;
            }
        }
        if variable.is_none() && !is_private {
            self.require_readable(sets, &bounds)?;
        }

        let sizes = izip!(&bounds.first, &bounds.last)
            .map(|(first, last)| last.clone() - first.clone() + 1)
            .collect_vec();
        let largest = Range::new(1, 1 << (sets.forms.index_bits - 2).min(40));
        let length = self.address(&bounds, &bounds.last) - self.address(&bounds, &bounds.first) + 1;
        let fits = sizes.iter().chain([&length]).map(|it| Test::within(it, largest)).collect();
        sets.require(Test::All(fits), || self.unbounded())?;
        if is_private && variable.is_none() && self.has_loose_bounds(&bounds) {
            // Data with a wide range would make the kernel's own array huge.
            sets.require(Test::within(&length, Range::new(1, 1 << 28)), || self.unbounded())?;
        }
        let strides = bounds.strides.iter().map(Stride::value).collect_vec();
        let is_dense =
            (1..sizes.len()).all(|at| strides[at - 1] == strides[at].clone() * sizes[at].clone());
        let storage = match self.constant_elements(variable.as_deref()) {
            _ if is_private => Storage::Private,
            Some(elements) if !is_written => Storage::Constant(elements),
            _ => self.shared(region, self.address(&bounds, &bounds.first)),
        };
        let strides = (!is_dense && !is_private).then_some(strides);
        let shifted = |tuple: Vec<Polynomial>| {
            izip!(tuple, &bounds.first).map(|(it, first)| it - first.clone()).collect()
        };
        let buffer = Buffer { element: self.element, sizes, strides, storage, is_written };
        Ok((buffer, ends, all.into_iter().map(shifted).collect()))
    }

    fn offsets_in_elements(&self, sets: &mut Sets, keeps_rows: bool) -> Result<Vec<Polynomial>> {
        let (bytes, odd) =
            (self.bytes(), || self.refuse("counts its way in bytes, not in elements"));
        let offsets =
            self.accesses.iter().map(|it| if keeps_rows { it.1.clone() } else { it.1.plain() });
        // A pitch in bytes is taken for a whole number of elements.
        let terms = self.accesses.iter().map(|it| it.1.plain()).collect_vec();
        let terms = terms.iter().flat_map(Polynomial::terms).filter(|it| it.1 % bytes != 0);
        let pitches: IndexSet<_> =
            terms.filter_map(|it| it.0.iter().rfind(|it| it.is_invariant())).collect();
        for &pitch in &pitches {
            sets.require(
                Test::NonNegative(-Polynomial::from(pitch.clone()).remainder(bytes)),
                odd,
            )?;
        }
        let whole = |it: &Atom| {
            pitches.contains(it).then(|| Polynomial::from(it.clone()).floor(bytes) * bytes)
        };
        offsets
            .map(|it| shape::in_elements(&it.substitute(&whole), bytes).ok_or_else(odd))
            .collect()
    }

    fn unbounded(&self) -> Refusal {
        self.refuse(
            "has a subscript that depends on data or is not affine, in an array of unknown size",
        )
        .with_advice("declare it as in `const uint8_t (*table)[256]`, and read it as `table[0][i]`")
    }

    /// If the group is all of a variable whose size is known, that in the given strides.
    fn variable_sizes(&self, sets: &mut Sets, strides: &[Stride]) -> Option<Vec<i128>> {
        let bytes = self.base.variable_bytes().filter(|_| self.is_alone)?;
        let mut outer =
            (self.origin == sets.forms.address(self.base)).then_some(i128::from(bytes))?;
        let size = |stride: &Stride| {
            let step = stride.value().as_constant()? * self.bytes();
            (outer % step == 0).then(|| std::mem::replace(&mut outer, step) / step)
        };
        strides.iter().map(size).collect()
    }

    fn bounds(
        &self,
        sets: &mut Sets,
        strides: Vec<Stride>,
        tuples: IndexMap<Vec<Polynomial>, Vec<BlockId>>,
        variable: Option<&[i128]>,
        is_written: bool,
    ) -> Result<Bounds> {
        let row = |at: usize| {
            let (outer, own) =
                (strides[at - 1].value().as_constant()?, strides[at].value().as_constant()?);
            (strides[at - 1].is_declared() && outer % own == 0).then_some(outer / own)
        };
        let rank = strides.len();
        let rows = (1..rank).rev().map_while(row).collect_vec().into_iter().rev().collect_vec();
        let table =
            self.table_length(sets, &strides).filter(|it| rank == 1 || rows.last() == Some(it));
        let declared =
            variable.map(Vec::from).unwrap_or(if rank == 1 { Vec::from_iter(table) } else { rows });
        // A subscript outside a variable or a table is undefined, so those need no bounds.
        let (from, declared_from) = (usize::from(variable.is_some()), rank - declared.len());
        let to =
            (rank - usize::from(table.is_some() && table.as_ref() == declared.last())).max(from);
        let places = tuples
            .iter()
            .flat_map(|(tuple, blocks)| blocks.iter().unique().map(|&it| (it, &tuple[from..to])));
        let places = places.collect_vec();
        let [mut first, mut last] = [(); 2].map(|()| vec![Polynomial::default(); rank]);
        if from < to {
            first.splice(from..to, sets.extremes(&places, Side::Least)?);
            last.splice(from..to, sets.extremes(&places, Side::Greatest)?);
        }
        for (at, size) in (declared_from..).zip(declared) {
            let end = Polynomial::from(size - 1);
            let inside = Test::All(vec![
                Test::NonNegative(first[at].clone()),
                Test::at_most(&last[at], &end),
            ]);
            sets.require(inside, || self.refuse("has a subscript beyond its row"))?;
            (first[at], last[at]) = (0.into(), end);
        }
        let bounds = Bounds { strides, tuples, first, last, declared_from };
        for stride in bounds.strides.iter().map(Stride::value) {
            sets.require(Test::NonNegative(stride - 1), || self.refuse("has a negative stride"))?;
        }
        let tests = sets.tests.len();
        self.require_rows_apart(sets, &bounds, is_written)?;
        if !is_written && !is_private(sets.forms.region, self.base) {
            // Rows that are only read may overlap.
            sets.tests.truncate(tests);
        }
        Ok(bounds)
    }

    /// The declared length of the array that each access subscripts last, if one does so with data.
    fn table_length(&self, sets: &mut Sets, strides: &[Stride]) -> Option<i128> {
        self.accesses.iter().any(|it| it.1.has_data()).then_some(())?;
        let length = |(access, offset): &(Value, Polynomial)| {
            let (index, length) = sets.forms.declared_subscript(*access)?;
            let column =
                shape::subscripts(&shape::in_elements(offset, self.bytes())?, strides).pop()?;
            (column == index).then_some(length.into())
        };
        self.accesses.iter().map(length).all_equal_value().ok()?
    }

    /// Different subscripts must be different elements.
    fn require_rows_apart(&self, sets: &mut Sets, bounds: &Bounds, is_written: bool) -> Result<()> {
        let (mut reach, mut tests) = (Polynomial::default(), Vec::new());
        for at in (1..bounds.strides.len()).rev() {
            reach = reach
                + bounds.strides[at].value() * (bounds.last[at].clone() - bounds.first[at].clone());
            tests.push(Test::less(&reach, &bounds.strides[at - 1].value()));
        }
        // Data seldom uses the whole range of its type, so the test would fail on any real stride.
        let has_data =
            |tuple: &Vec<Polynomial>| tuple[1..].iter().any(|it| !sets.scans.bound(sets.forms, it));
        let test = Test::All(tests);
        if is_written && test.outcome().is_none() && bounds.tuples.keys().any(has_data) {
            return Err(self.unbounded());
        }
        sets.require(test, || match self.has_loose_bounds(bounds) {
            true => self.unbounded(),
            false => self.refuse("has rows that overlap"),
        })
    }

    fn address(&self, bounds: &Bounds, subscripts: &[Polynomial]) -> Polynomial {
        let terms =
            izip!(subscripts, &bounds.strides).map(|(it, stride)| it.clone() * stride.value());
        self.origin.clone() + terms.sum::<Polynomial>() * self.bytes()
    }

    fn has_loose_bounds(&self, bounds: &Bounds) -> bool {
        bounds
            .tuples
            .keys()
            .any(|tuple| tuple[..bounds.declared_from].iter().any(Polynomial::has_data))
    }

    fn require_readable(&self, sets: &mut Sets, bounds: &Bounds) -> Result<()> {
        let (mut places, mut is_loose) = (Vec::new(), self.has_loose_bounds(bounds));
        for (tuple, blocks) in &bounds.tuples {
            let certain = sets.certain_before(blocks);
            is_loose |= certain.is_empty();
            places.extend(certain.into_iter().map(|it| (it, &tuple[..bounds.declared_from])));
        }
        let base = sets.forms.address(self.base);
        let [from, to] =
            [&bounds.first, &bounds.last].map(|it| self.address(bounds, it) - base.clone());
        let declared = i128::from(self.base.dereferenceable_bytes());
        let fits = vec![
            Test::NonNegative(from),
            Test::at_most(&(to.clone() + self.bytes()), &declared.into()),
        ];
        let mut ways = Vec::from_iter((declared > 0).then_some(Test::All(fits)));
        if !places.is_empty() && ways.first().and_then(Test::outcome) != Some(true) {
            let ends = [Side::Least, Side::Greatest]
                .map(|side| self.is_touched(sets, bounds, &places, side, is_loose));
            ways.push(Test::All(ends.into_iter().try_collect()?));
        }
        let unknown = || match places.is_empty() {
            true => self.refuse("touches an array of unknown size only under a condition on data"),
            false => self.unbounded(),
        };
        sets.require(Test::Any(ways), unknown)
    }

    /// The test that the box ends, on one side, in a page that one of the certain `places` touches.
    fn is_touched(
        &self,
        sets: &mut Sets,
        bounds: &Bounds,
        places: &[(BlockId, &[Polynomial])],
        side: Side,
        is_loose: bool,
    ) -> Result<Test> {
        let corner = if side == Side::Least { &bounds.first } else { &bounds.last };
        let mut witnesses = vec![(sets.witness(places, side)?, is_loose)];
        for (block, tuple) in places.iter().filter(|it| it.1.iter().any(Polynomial::has_data)) {
            if let Some(tuple) =
                tuple.iter().map(|it| sets.forms.without_data(it)).collect::<Option<Vec<_>>>()
            {
                witnesses.push((sets.at_end(*block, &tuple, side)?, false));
            }
            for tuple in sets.scans.attained(sets.forms, *block, tuple).unwrap_or_default() {
                witnesses.push((sets.witness(&[(*block, &tuple)], side)?, false));
            }
        }
        let same_page = |(subscripts, is_loose): (Vec<_>, bool)| {
            let touched =
                self.address(bounds, &[&subscripts, &corner[bounds.declared_from..]].concat());
            let mut ends = [self.address(bounds, corner), touched];
            ends.rotate_left((side == Side::Greatest).into());
            let gap = (ends[1].clone() - ends[0].clone()).range();
            let is_hopeless = gap.low >= PAGE_BYTES || is_loose && gap.high >= PAGE_BYTES;
            (!is_hopeless).then(|| match gap.high <= 0 {
                true => Test::All(Vec::new()),
                false => Test::at_most(&ends[1].floor(PAGE_BYTES), &ends[0].floor(PAGE_BYTES)),
            })
        };
        Ok(Test::Any(witnesses.into_iter().filter_map(same_page).collect()))
    }

    fn constant_elements(&self, variable: Option<&[i128]>) -> Option<Vec<i64>> {
        let total =
            variable.and(self.base.variable_bytes()).filter(|&it| it <= LARGEST_COPIED_CONSTANT)?;
        let offsets = (0..total).step_by(self.bytes() as usize);
        offsets.map(|offset| self.base.load_constant(offset, self.bytes() as u32)).collect()
    }

    fn shared(&self, region: &Region, start: Polynomial) -> Storage {
        let known = region.flow.terminator(region.preheader).known_alignment(self.base);
        let offset = start.filter(|monomial, _| !matches!(monomial[..], [Atom::Address(_)]));
        let alignment = 1 << (offset.divisor() | i128::from(known) | PAGE_BYTES).trailing_zeros();
        Storage::Shared { start, alignment }
    }
}

/// The block of memory that a pointer starts, if the function itself allocates it.
fn is_allocation(base: Value) -> bool {
    base.is(LLVMAlloca)
        || matches!(base.library_callee().as_deref(), Some("malloc" | "aligned_alloc"))
}

/// Whether C's rules keep accesses through two pointers from meeting, if one writes.
fn are_distinct(region: &Region, a: Value, b: Value) -> bool {
    let is_restricted = |it: Value| region.flow.function.argument_flag(it, "noalias").is_some();
    let is_exclusive = |it: Value| is_allocation(it) || is_restricted(it);
    let is_root = |it: Value| is_allocation(it) || it.is_argument() || it.is_global();
    // The linker may give a variable that is only declared a second name.
    let are_variables = a.variable_bytes().is_some() && b.variable_bytes().is_some();
    a != b && is_root(a) && is_root(b) && (is_exclusive(a) || is_exclusive(b) || are_variables)
}

/// Whether an allocation holds nothing before the region, and nothing reads it afterwards.
fn is_private(region: &Region, base: Value) -> bool {
    if !is_allocation(base) {
        return false;
    }
    let (flow, mut pending, mut seen) = (region.flow, vec![base], Vec::new());
    let mut is_fresh = flow.block_of(base).map(|it| flow.nodes[it].inner_loop)
        == Some(flow.parent(region.first_loop));
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let is_inside = region.contains(user);
            match user.opcode() {
                Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect)
                    if is_inside || user.is(LLVMGetElementPtr) =>
                {
                    if !seen.contains(&user) {
                        seen.push(user);
                        pending.push(user);
                    }
                }
                Some(LLVMLoad | LLVMStore) if is_inside && user.address() == pointer => {}
                Some(LLVMICmp) => {}
                _ if is_hint(user) => {
                    is_fresh |= is_inside
                        && user
                            .callee()
                            .is_some_and(|it| it.name().starts_with("llvm.lifetime.start"))
                }
                _ if user.library_callee().as_deref() == Some("free") => {}
                _ => return false,
            }
        }
    }
    is_fresh
}
