//! Finds what a kernel must compute: whatever its stores, branches and results depend on.
//!
//! Addresses are rebuilt from their forms, so the instructions behind them drop out. So do the
//! invariant loads in forms, which the guard does instead.

use super::{
    Atom, Counted, Forms, Polynomial, Test,
    forms::{Form, Need},
};
use crate::{
    Refusal, Result,
    flow::{BlockId, LoopId},
    llvm::{Opcode::*, Type, Value},
};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

/// How a kernel computes a value. For a pointer, it computes the offset in bytes from its base.
#[derive(Clone)]
pub enum Definition {
    /// As the instruction does.
    AsWritten,
    Closed(Polynomial),
    /// An `icmp` of these numbers.
    Comparison([Polynomial; 2]),
}

/// A load that the guard does.
pub struct InvariantLoad {
    pub address: Polynomial,
    /// The source does it too if these hold. They use only earlier loads.
    pub tests: Vec<Test>,
}

#[derive(Default)]
pub struct Uses {
    pub values: HashMap<Value, Definition>,
    /// The kernel's loads and stores, with their addresses.
    pub accesses: IndexMap<Value, Polynomial>,
    pub loads: IndexMap<Value, InvariantLoad>,
    /// Each must hold wherever its block runs.
    pub needs: IndexSet<(BlockId, Need)>,
    pub results: Vec<Value>,
}

struct Marker<'f, 'a> {
    forms: &'f mut Forms<'a>,
    uses: Uses,
    pending: Vec<Value>,
}

impl Uses {
    pub fn of(forms: &mut Forms) -> Result<Self> {
        let (region, flow) = (forms.region, forms.region.flow);
        region.loops().for_each(|looped| _ = forms.counted(looped));
        let mut marker = Marker { forms, uses: Self::default(), pending: Vec::new() };
        let mut counted_exits = Vec::new();
        for looped in region.loops() {
            let Some(Counted { lower, upper, exit, needs, .. }) = marker.forms.counted(looped)
            else {
                continue;
            };
            let [preheader, _] = flow.preheader_and_latch(looped).expect("it counts");
            marker.form(preheader, &Form { value: lower, needs, ..Form::default() })?;
            marker.polynomial(&upper)?;
            counted_exits.push(exit.0);
        }
        for &block in region.blocks.iter().filter(|it| !counted_exits.contains(it)) {
            let Some(condition) = flow.terminator(block).condition() else { continue };
            if let Some(affine) = marker.forms.condition(condition) {
                marker.form(block, &Form { needs: affine.needs, ..Form::default() })?;
                affine.test.operands().into_iter().try_for_each(|it| marker.polynomial(it))?;
            }
            marker.pending.push(condition);
        }
        marker.pending.extend(region.instructions().filter(|it| it.is(LLVMStore)));
        marker.uses.results = region.results();
        for result in marker.uses.results.clone() {
            marker.operand(region.end, result)?;
        }
        while let Some(value) = marker.pending.pop() {
            if let Some(block) =
                region.block_of(value).filter(|_| !marker.uses.values.contains_key(&value))
            {
                let definition = marker.define(block, value)?;
                marker.uses.values.insert(value, definition);
            }
        }
        marker.uses.accesses.sort_by_cached_key(|&it, _| flow.block_of(it));
        Ok(marker.uses)
    }
}

impl Marker<'_, '_> {
    fn define(&mut self, block: BlockId, value: Value) -> Result<Definition> {
        let flow = self.forms.region.flow;
        if matches!(value.accessed_type(), Type::Other) {
            return Err(Refusal::at(value, "computes in a type that has no lanes"));
        }
        let is_integer = matches!(value.ty(), Type::Int(_) | Type::Pointer);
        match value.opcode() {
            Some(LLVMLoad | LLVMStore) if value.accessed_type() == Type::Pointer => {
                return Err(Refusal::at(value, "loads or stores a pointer that changes"));
            }
            Some(LLVMLoad | LLVMStore) => {
                let address = self.forms.form(value.address());
                self.form(block, &address)?;
                self.uses.accesses.insert(value, address.value);
                self.pending.extend(value.is(LLVMStore).then(|| value.operand(0)));
            }
            Some(LLVMPHI) if is_integer && !self.forms.is_opaque(value) => {
                return self.closed(block, value).map(Definition::Closed);
            }
            Some(LLVMPHI) => {
                for &from in &flow.nodes[block].predecessors {
                    self.operand(from, value.incoming_from(flow.nodes[from].block))?;
                }
            }
            Some(LLVMSub) if value.operands().iter().any(|it| it.is(LLVMPtrToInt)) => {
                return self.closed(block, value).map(Definition::Closed);
            }
            Some(LLVMICmp)
                if value.operand(0).ty() == Type::Pointer
                    || self.forms.condition(value).is_some() =>
            {
                let compared =
                    self.forms.compared(value).ok_or(Refusal::at(value, "compares addresses"))?;
                compared.iter().try_for_each(|it| self.form(block, it))?;
                return Ok(Definition::Comparison(compared.map(|it| it.value)));
            }
            Some(LLVMPtrToInt | LLVMIntToPtr | LLVMGetElementPtr) => {
                return Err(Refusal::at(value, "computes with an address"));
            }
            _ => value.operands().into_iter().try_for_each(|it| self.operand(block, it))?,
        }
        Ok(Definition::AsWritten)
    }

    fn operand(&mut self, block: BlockId, value: Value) -> Result<()> {
        match value.ty() {
            Type::Pointer if value.is_undefined() => {}
            Type::Pointer => _ = self.closed(block, value)?,
            _ => self.pending.push(value),
        }
        Ok(())
    }

    fn closed(&mut self, block: BlockId, value: Value) -> Result<Polynomial> {
        let mut form = self.forms.form(value);
        if value.ty() == Type::Pointer {
            let base =
                self.forms.base(&form.value).ok_or(Refusal::at(value, "chooses among pointers"))?;
            self.polynomial(&form.value)?;
            form.value = form.value.plain() - self.forms.address(base);
        } else if !self.forms.group_distance(&mut form) {
            return Err(Refusal::at(value, "computes with an address"));
        }
        self.form(block, &form)?;
        Ok(form.value)
    }

    fn form(&mut self, block: BlockId, form: &Form) -> Result<()> {
        for need in &form.needs {
            match need {
                Need::Within(value, _) => self.parameters(value)?,
                Need::Small(symbol) => self.parameters(&Atom::Parameter(*symbol).into())?,
            }
            self.uses.needs.insert((block, need.clone()));
        }
        self.polynomial(&form.value)
    }

    fn polynomial(&mut self, value: &Polynomial) -> Result<()> {
        for atom in value.atoms() {
            if let Atom::Data(symbol) = atom {
                self.pending.push(self.forms.value(symbol.number));
            }
        }
        self.parameters(value)
    }

    /// Notes the invariant loads in a polynomial, and in the bounds of its data.
    fn parameters(&mut self, value: &Polynomial) -> Result<()> {
        for load in self.loads_in(value) {
            if !self.uses.loads.contains_key(&load) {
                let plan = self.plan_load(load)?;
                self.uses.loads.insert(load, plan);
            }
        }
        Ok(())
    }

    fn loads_in(&self, value: &Polynomial) -> IndexSet<Value> {
        let (mut pending, mut seen, mut loads) = (value.atoms(), IndexSet::new(), IndexSet::new());
        while let Some(atom) = pending.pop() {
            match atom {
                Atom::Data(symbol) if seen.insert(*symbol) => pending.extend(
                    self.forms.definitions.get(symbol).into_iter().flat_map(Polynomial::atoms),
                ),
                Atom::Parameter(super::Symbol { number, .. }) | Atom::Address(number) => loads
                    .extend(
                        Some(self.forms.value(*number))
                            .filter(|&it| self.forms.region.contains(it)),
                    ),
                _ => {}
            }
        }
        loads
    }

    /// The guard may do a load only if the source does, in the first iteration of each loop.
    fn plan_load(&mut self, load: Value) -> Result<InvariantLoad> {
        let region = self.forms.region;
        let unsure = || {
            Refusal::at(load, "loads a size or a pointer that cannot be loaded ahead of the loops")
        };
        let (address, _) =
            self.forms.invariant_loads.iter().find(|it| it.1 == load).ok_or_else(unsure)?.clone();
        let block = region.block_of(load).ok_or_else(unsure)?;
        let is_variable = self.forms.is_in_variable(&address.value, load);
        let (mut tests, mut firsts) = (Vec::new(), Vec::<(LoopId, Polynomial)>::new());
        for looped in
            region.loops_around(block).into_iter().filter(|&it| it != block && !is_variable)
        {
            let counted = self.forms.counted(looped).ok_or_else(unsure)?;
            let at_first = |form: Form| {
                firsts.iter().rev().fold(form, |form, it| form.with_counter(it.0, &it.1))
            };
            let trips = counted.upper - counted.lower.clone();
            let trips = at_first(Form { value: trips, needs: counted.needs, ..Form::default() });
            tests.extend(trips.needs.iter().map(Need::test));
            tests.push(Test::NonNegative(trips.value - 1));
            firsts.push((looped, counted.lower));
        }
        tests.extend(address.needs.iter().map(Need::test));
        let inputs = tests.iter().flat_map(Test::operands).chain([&address.value]);
        for input in inputs {
            let earlier = self.loads_in(input);
            let is_stale = earlier.iter().any(|&it| it == load || self.follows_store(it));
            if !input.is_invariant() || is_stale || !is_variable && !region.always_runs(block) {
                return Err(unsure());
            }
            self.parameters(input)?;
        }
        Ok(InvariantLoad { address: address.value, tests })
    }

    /// Whether a store may come before the load's first run. The guard would then get a value that
    /// the source never sees, and must not follow it before it has tested for overlap.
    fn follows_store(&self, load: Value) -> bool {
        let (region, flow) = (self.forms.region, self.forms.region.flow);
        let Some(own) = region.block_of(load) else { return false };
        let earlier = flow.nodes[own].block.instructions().into_iter().take_while(|&it| it != load);
        let elsewhere = region.instructions().filter(|&it| {
            let block = flow.block_of(it).unwrap_or(own);
            let apart =
                region.loops_around(block).into_iter().find(|&looped| !flow.holds(looped, own));
            apart.unwrap_or(block) < own
        });
        earlier.chain(elsewhere).any(|it| it.is(LLVMStore))
    }
}

impl Need {
    /// For a need that is the same throughout the nest.
    pub fn test(&self) -> Test {
        match self {
            Self::Within(value, [low, high]) => {
                Test::within(value, polyhex_analysis::Range::new(*low, *high))
            }
            // The guard tests each parameter that it reads.
            Self::Small(symbol) => {
                Test::NonNegative(Polynomial::from(Atom::Parameter(*symbol)) - symbol.range().low)
            }
        }
    }
}
