//! Writes any reducible control flow as `scf.if`, `scf.for` and `scf.while`.
//!
//! A block is written together with the blocks that it dominates. That leaves [`Jumps`]: the blocks
//! to which control may then go, each with a flag and the values of its phis. An `scf.if` yields
//! them. A block to which only some paths jump is put under its flag, so nothing is duplicated,
//! and `break`, `continue` and `goto` need no case of their own.

use super::{Emitter, Name, quoted};
use crate::{
    Result,
    analysis::{Counted, Definition},
    flow::{BlockId, Flow, LoopId},
    llvm::{Opcode, Type, Value},
};
use itertools::{Itertools, izip};
use std::{collections::BTreeMap, mem};

const FLAG: Type = Type::Int(1);

/// Exactly one of the flags is true.
type Jumps = BTreeMap<BlockId, Jump>;
type Arm<'s, 'e, 'a> = &'s mut dyn FnMut(&mut Emitter<'e, 'a>) -> Result<Jumps>;

#[derive(Clone)]
struct Jump {
    flag: Name,
    /// For each of [`Emitter::carried`].
    values: Vec<Name>,
}

impl<'e, 'a> Emitter<'e, 'a> {
    fn flow(&self) -> &'a Flow {
        self.analysis.forms.region.flow
    }

    pub(super) fn region(&mut self) -> Result<()> {
        let region = self.analysis.forms.region;
        let mut entry = self.jump(region.preheader, region.first_loop)?;
        let mut jumps =
            self.enter(region.first_loop, entry.remove(&region.first_loop).expect("it is there"))?;
        let last = jumps.remove(&region.end).expect("a region has one way out");
        self.bind(region.end, last.values);
        self.flow().nodes[region.end]
            .block
            .phis()
            .into_iter()
            .try_for_each(|phi| self.instruction(phi))
    }

    /// The phis of a block that get their values from jumps. A `do`-`while` also carries what it
    /// hands on, since an `scf.for` has no other results.
    fn carried(&mut self, block: BlockId) -> Vec<Value> {
        let phis = self.flow().nodes[block].block.phis().into_iter();
        let mut own = phis
            .filter(|phi| matches!(self.analysis.uses.values.get(phi), Some(Definition::AsWritten)))
            .collect_vec();
        if let Some(counted) = self.counted(block).filter(|it| it.tests_last) {
            own.extend(self.carried(counted.exit.1));
        }
        own
    }

    fn counted(&mut self, block: BlockId) -> Option<Counted> {
        let is_own_loop =
            self.flow().is_header(block) && self.analysis.forms.region.blocks.contains(&block);
        is_own_loop.then(|| self.analysis.forms.counted(block)).flatten()
    }

    fn bind(&mut self, block: BlockId, values: Vec<Name>) {
        let phis = self.carried(block);
        self.values.extend(izip!(phis, values));
    }

    fn jump(&mut self, from: BlockId, to: BlockId) -> Result<Jumps> {
        let (origin, mut values) = (self.flow().nodes[from].block, Vec::new());
        for phi in self.carried(to) {
            values.push(match phi.incoming().into_iter().find(|it| it.0 == origin) {
                Some((_, value)) => self.operand(value)?,
                None => self.bits(0, phi.ty()),
            });
        }
        Ok([(to, Jump { flag: self.int(1, FLAG), values })].into())
    }

    /// Writes a block or a loop, and what it dominates within the loop round it.
    fn enter(&mut self, block: BlockId, jump: Jump) -> Result<Jumps> {
        let flow = self.flow();
        if !flow.is_header(block) {
            self.bind(block, jump.values);
            return self.block(block);
        }
        let jumps = match self.counted(block) {
            Some(counted) => self.for_loop(block, &counted, jump.values)?,
            None => self.while_loop(block, jump.values)?,
        };
        self.dominated(block, flow.parent(block), jumps)
    }

    fn block(&mut self, block: BlockId) -> Result<Jumps> {
        let (flow, node) = (self.flow(), &self.flow().nodes[block]);
        node.block.instructions().into_iter().try_for_each(|op| self.instruction(op))?;
        let own_loop = node.inner_loop.and_then(|it| self.counted(it));
        let is_kept =
            |&&next: &&BlockId| own_loop.as_ref().is_none_or(|it| it.exit != (block, next));
        let jumps = match node.successors.iter().filter(is_kept).exactly_one() {
            Ok(&next) => self.jump(block, next)?,
            Err(_) => self.choose(block, 1)?,
        };
        self.dominated(block, flow.nodes[block].inner_loop, jumps)
    }

    /// Writes a conditional branch, or the cases of a switch from successor `case` on.
    fn choose(&mut self, block: BlockId, case: usize) -> Result<Jumps> {
        let flow = self.flow();
        let (branch, successors) = (flow.terminator(block), &flow.nodes[block].successors);
        let follow = |this: &mut Self, next: BlockId| {
            let mut jumps = this.jump(block, next)?;
            // A block that several arms reach comes after all of them.
            let is_own = flow.nodes[next].predecessors.len() == 1
                && this.belongs_to(block, flow.nodes[block].inner_loop, next);
            match is_own {
                true => this.enter(next, jumps.remove(&next).expect("it is there")),
                false => Ok(jumps),
            }
        };
        if case == successors.len() {
            return follow(self, successors[0]);
        }
        self.locate(branch.position());
        let decider = self.operand(branch.operand(0))?;
        if branch.is(Opcode::LLVMBr) {
            return self.branch(&decider, &mut |it| follow(it, successors[0]), &mut |it| {
                follow(it, successors[1])
            });
        }
        let number = self.operand(branch.case(case))?;
        let matches = self.binary("cmpi eq,", &decider, &number, branch.operand(0).ty());
        self.branch(&matches, &mut |it| follow(it, successors[case]), &mut |it| {
            it.choose(block, case + 1)
        })
    }

    /// Whether `owner` dominates a block, and that stays in the loop `level`.
    fn belongs_to(&self, owner: BlockId, level: Option<LoopId>, block: BlockId) -> bool {
        let (flow, end) = (self.flow(), self.analysis.forms.region.end);
        let own =
            if flow.is_header(block) { flow.parent(block) } else { flow.nodes[block].inner_loop };
        block != end && block > owner && own == level && flow.dominates(owner, block)
    }

    /// Takes those of the jumps whose blocks belong to `owner`.
    fn dominated(
        &mut self,
        owner: BlockId,
        level: Option<LoopId>,
        mut jumps: Jumps,
    ) -> Result<Jumps> {
        while let Some(block) = jumps.keys().copied().find(|&it| self.belongs_to(owner, level, it))
        {
            let jump = jumps.remove(&block).expect("it is there");
            jumps = match jumps.is_empty() {
                true => self.enter(block, jump)?,
                false => {
                    self.branch(&jump.flag, &mut |it| it.enter(block, jump.clone()), &mut |_| {
                        Ok(jumps.clone())
                    })?
                }
            };
        }
        Ok(jumps)
    }

    /// Writes `work` apart, and returns its text too.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(String, T)> {
        let (outer, location) = (mem::take(&mut self.text), self.location.clone());
        let done = work(self)?;
        self.location = location;
        Ok((mem::replace(&mut self.text, outer), done))
    }

    /// The types of the values that hold jumps to `targets`. A single one needs no flag.
    fn types(&mut self, targets: &[BlockId]) -> Vec<Type> {
        let flag = (targets.len() > 1).then_some(FLAG);
        targets
            .iter()
            .flat_map(|&it| flag.into_iter().chain(self.carried(it).into_iter().map(Value::ty)))
            .collect()
    }

    fn pack(&mut self, targets: &[BlockId], jumps: &Jumps) -> Vec<Name> {
        let mut names = Vec::new();
        for target in targets {
            let jump = jumps.get(target);
            let flag = jump.filter(|_| jumps.len() > 1).map(|it| it.flag.clone());
            names.extend(
                (targets.len() > 1)
                    .then(|| flag.unwrap_or_else(|| self.int(jump.is_some().into(), FLAG))),
            );
            match jump {
                Some(jump) => names.extend(jump.values.clone()),
                None => names
                    .extend(self.carried(*target).into_iter().map(|phi| self.bits(0, phi.ty()))),
            }
        }
        names
    }

    fn unpack(&mut self, targets: &[BlockId], names: Vec<Name>) -> Jumps {
        let mut names = names.into_iter();
        let jump = |&target: &BlockId| {
            let flag = (targets.len() > 1)
                .then(|| names.next())
                .flatten()
                .unwrap_or_else(|| self.int(1, FLAG));
            (
                target,
                Jump { flag, values: names.by_ref().take(self.carried(target).len()).collect() },
            )
        };
        targets.iter().map(jump).collect()
    }

    fn fresh_names(&mut self, count: usize) -> Vec<Name> {
        (0..count).map(|_| self.fresh()).collect()
    }

    fn define_all(&mut self, count: usize, op: String) -> Vec<Name> {
        let names = self.fresh_names(count);
        self.line(if count == 0 { op } else { format!("{} = {op}", names.join(", ")) });
        names
    }

    fn terminator(&self, op: &str, values: &[Name], types: &[Type]) -> String {
        let listed = (!values.is_empty())
            .then(|| format!(" {} : {}", values.join(", "), types.iter().join(", ")));
        format!("{op}{} {}\n", listed.unwrap_or_default(), self.location)
    }

    fn branch(
        &mut self,
        condition: &str,
        then: Arm<'_, 'e, 'a>,
        otherwise: Arm<'_, 'e, 'a>,
    ) -> Result<Jumps> {
        let arms = [self.nested(then)?, self.nested(otherwise)?];
        let targets =
            arms.iter().flat_map(|it| it.1.keys().copied()).sorted().dedup().collect_vec();
        let types = self.types(&targets);
        let [then, otherwise] = arms.map(|(text, jumps)| {
            let values = self.pack(&targets, &jumps);
            text + &self.terminator("scf.yield", &values, &types)
        });
        let op = format!(
            "scf.if {condition} -> ({}) {{\n{then}}} else {{\n{otherwise}}}",
            types.iter().join(", ")
        );
        let results = self.define_all(types.len(), op);
        Ok(self.unpack(&targets, results))
    }

    /// Returns the text of the body, its jumps, and how the carried values start.
    fn body(&mut self, looped: LoopId, initial: Vec<Name>) -> Result<(String, Jumps, String)> {
        self.locate(self.flow().position(looped));
        let inside = self.fresh_names(initial.len());
        let starts =
            izip!(&inside, initial).map(|(own, initial)| format!("{own} = {initial}")).join(", ");
        self.bind(looped, inside);
        self.nested(|it| it.block(looped)).map(|(text, jumps)| (text, jumps, starts))
    }

    fn for_loop(&mut self, looped: LoopId, counted: &Counted, initial: Vec<Name>) -> Result<Jumps> {
        let [lower, upper, step] =
            [&counted.lower, &counted.upper, &1.into()].map(|it| self.index(it));
        let (counter, types) = (self.fresh(), self.types(&[looped]));
        self.counters.insert(looped, counter.clone());
        let (body, jumps, starts) = self.body(looped, initial)?;
        let carried = (!types.is_empty())
            .then(|| format!("iter_args({starts}) -> ({}) ", types.iter().join(", ")));
        let name =
            self.loop_names.get(&looped).map(|it| format!(" {{poly.name = {}}}", quoted(it)));
        let op = format!(
            "scf.for {counter} = {lower} to {upper} step {step} {}{{\n{body}{}}}{}",
            carried.unwrap_or_default(),
            self.terminator("scf.yield", &jumps[&looped].values, &types),
            name.unwrap_or_default(),
        );
        let results = self.define_all(types.len(), op);
        let (from, to) = counted.exit;
        if counted.tests_last {
            let handed_on = results[results.len() - self.carried(to).len()..].to_vec();
            return Ok(self.unpack(&[to], handed_on));
        }
        self.bind(looped, results);
        self.jump(from, to)
    }

    /// The whole body stands before the test, which is the flag of the jump back.
    fn while_loop(&mut self, looped: LoopId, initial: Vec<Name>) -> Result<Jumps> {
        let (body, mut jumps, starts) = self.body(looped, initial)?;
        let again = jumps.remove(&looped).expect("a loop has a back edge");
        let exits = jumps.keys().copied().collect_vec();
        let (own, leaving) = (self.types(&[looped]), self.types(&exits));
        let (types, passed) =
            ([&own[..], &leaving].concat(), [again.values, self.pack(&exits, &jumps)].concat());
        let received = self.fresh_names(types.len());
        let op = format!(
            "scf.while ({starts}) : ({}) -> ({}) {{\n{body}{}}} do {{\n^bb0({}):\n{}}}",
            own.iter().join(", "),
            types.iter().join(", "),
            self.terminator(&format!("scf.condition({})", again.flag), &passed, &types),
            izip!(&received, &types).map(|(name, ty)| format!("{name}: {ty}")).join(", "),
            self.terminator("scf.yield", &received[..own.len()], &own),
        );
        let results = self.define_all(types.len(), op);
        Ok(self.unpack(&exits, results[own.len()..].to_vec()))
    }
}
