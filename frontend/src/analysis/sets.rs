//! Asks isl for the least and the greatest value that an expression takes in a block.
//!
//! The answers are polynomials in the parameters. They hold in the *context*: the parameters for
//! which every loop runs, and every answer exists. The guard tests that, so the usual special cases
//! of empty loops are left to the source's own code.

use super::{
    Atom, Forms, Monomial, Polynomial, SMALL, Scans, Symbol, Test,
    forms::{DEEPEST_DEFINITION, Need},
    shape,
};
use crate::{
    Refusal, Result,
    flow::{BlockId, LoopId},
    llvm::Opcode,
};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use polyhex_isl::{
    self as isl, AstBuild, AstExpr, AstExprType, AstOp, BasicSet, Ctx, Dim, Id, LocalSpace, Map,
    PwAff, Set, Space, Val,
};
use std::{collections::HashMap, iter::zip};

/// isl's steps for one question.
const BUDGET: u64 = 300_000;
/// In a context of more alternatives, the numbers grow until a single step takes long.
const MOST_CASES: usize = 4;
/// Eliminating one from a set may square the number of its constraints, in a single step.
const MOST_QUOTIENTS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Least,
    Greatest,
}

/// The iterations in which a block may run.
#[derive(Clone)]
struct Domain {
    /// The counted loops round it, which are the set's dimensions.
    loops: Vec<LoopId>,
    set: Set,
    /// Whether it runs in all of them.
    is_certain: bool,
}

pub struct Sets<'f, 'a> {
    pub forms: &'f mut Forms<'a>,
    ctx: Ctx,
    /// isl calls them `p0`, `p1` and so on.
    parameters: IndexSet<Monomial>,
    domains: HashMap<BlockId, Domain>,
    context: Set,
    pub tests: IndexSet<Test>,
    pub scans: Scans,
}

impl From<isl::Error> for Refusal {
    fn from(_: isl::Error) -> Self {
        Self::new("its bounds and subscripts are too complex for isl's budget")
    }
}

impl Side {
    fn flipped_if(self, flip: bool) -> Self {
        if flip == (self == Self::Least) { Self::Greatest } else { Self::Least }
    }
}

impl<'f, 'a> Sets<'f, 'a> {
    pub fn new(forms: &'f mut Forms<'a>) -> Result<Self> {
        let (ctx, region) = (Ctx::new(), forms.region);
        let context = Set::universe(&Space::params_alloc(&ctx, 0)?)?;
        let outside = Domain {
            loops: Vec::new(),
            set: Set::universe(&Space::set_alloc(&ctx, 0, 0)?)?,
            is_certain: true,
        };
        let domains = [region.preheader, region.end].map(|it| (it, outside.clone())).into();
        let mut this = Self {
            forms,
            ctx,
            parameters: IndexSet::new(),
            domains,
            context,
            tests: IndexSet::new(),
            scans: Scans::default(),
        };
        for &block in &region.blocks {
            let domain = this.budgeted(|this| this.find_domain(block))?;
            this.domains.insert(block, domain);
        }
        Ok(this)
    }

    fn budgeted<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.ctx.clone().with_budget(BUDGET, || work(self))
    }

    /// Runs `work`, and forgets the tests that it has added if it fails.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (context, tests) = (self.context.clone(), self.tests.len());
        work(self).inspect_err(|_| {
            self.context = context;
            self.tests.truncate(tests);
        })
    }

    fn find_domain(&mut self, block: BlockId) -> Result<Domain> {
        let flow = self.forms.region.flow;
        let dominator = flow.nodes[block].dominator.expect("a region has a block before it");
        if flow.is_header(block) {
            return self.enter_loop(self.domains[&dominator].clone(), block);
        }
        let own = flow.nodes[block].inner_loop;
        let nearest = flow.dominators(dominator).find(|&it| flow.nodes[it].inner_loop == own);
        let nearest = nearest.expect("a loop's header dominates its blocks");
        let mut domain = self.domains[&nearest].clone();
        if self.always_reaches(nearest, &[block]) {
            return Ok(domain);
        }
        let (branch, is_only_way) =
            (flow.terminator(nearest), flow.nodes[block].predecessors == [nearest]);
        let condition = branch.condition().filter(|_| is_only_way && branch.is(Opcode::LLVMBr));
        match condition.and_then(|it| self.forms.condition(it)).map(|it| it.test) {
            Some(test) => {
                let test =
                    if flow.nodes[nearest].successors[0] == block { test } else { test.negated() };
                domain.set = domain.set.intersect(&self.set(&test, &domain)?)?.coalesce()?;
            }
            None => domain.is_certain = false,
        }
        Ok(domain)
    }

    fn enter_loop(&mut self, mut domain: Domain, looped: LoopId) -> Result<Domain> {
        let Some(counted) = self.forms.counted(looped) else { return Ok(domain) };
        let trips = counted.upper.clone() - counted.lower.clone();
        if trips.is_invariant() {
            self.require(Test::NonNegative(trips - 1), || {
                Refusal::new("one of its loops never runs")
            })?;
        }
        domain.set = domain.set.add_dims(Dim::Set, 1)?;
        domain.loops.push(looped);
        domain.is_certain &= !counted.lower.has_data() && !counted.upper.has_data();
        let counter = counter(&domain, looped)?;
        let from = self.bound(&counted.lower, Side::Least, &domain, 0)?.le_set(&counter)?;
        let to = self.bound(&counted.upper, Side::Greatest, &domain, 0)?.gt_set(&counter)?;
        let own = from.intersect(&to)?;
        domain.set = domain.set.intersect(&own)?.coalesce()?;
        // A loop under a test of the parameters may be meant not to run.
        let runs = if self.forms.region.always_runs(looped) { &domain.set } else { &own };
        self.assume(&runs.params()?)?;
        Ok(domain)
    }

    fn always_reaches(&mut self, from: BlockId, stops: &[BlockId]) -> bool {
        let (region, flow) = (self.forms.region, self.forms.region.flow);
        let own = flow.nodes[from].inner_loop.filter(|it| region.blocks.contains(it));
        // The domain of a counted loop's header is that of its body.
        let counted = own.and_then(|it| self.forms.counted(it));
        flow.always_reaches(from, stops, counted.map(|it| it.exit))
    }

    /// The blocks with exact domains from which every path leads through one of `blocks`.
    pub fn certain_before(&mut self, blocks: &[BlockId]) -> Vec<BlockId> {
        let (region, flow) = (self.forms.region, self.forms.region.flow);
        let mut found = Vec::new();
        for &block in blocks {
            let is_beside =
                |it: &BlockId| flow.nodes[*it].inner_loop == flow.nodes[block].inner_loop;
            let stops = blocks.iter().copied().filter(is_beside).collect_vec();
            let above = flow
                .dominators(block)
                .take_while(|it| region.blocks.contains(it))
                .filter(is_beside);
            let above = above.take_while(|&it| self.always_reaches(it, &stops)).collect_vec();
            found.extend(above.into_iter().rfind(|it| self.domains[it].is_certain));
        }
        found.into_iter().unique().collect()
    }

    fn assume(&mut self, parameters: &Set) -> Result<()> {
        let pieces = parameters.get_basic_set_list()?;
        let is_plain = |it: &BasicSet| it.dim(Dim::Div).is_ok_and(|count| count <= MOST_QUOTIENTS);
        if pieces.len() > MOST_CASES.pow(2) || !pieces.iter().all(is_plain) {
            return Err(isl::Error::Budget.into());
        }
        let wider = parameters.remove_divs()?;
        let exact = if wider.is_equal(parameters)? { &wider } else { parameters };
        self.context = self.context.intersect(exact)?.coalesce()?;
        if self.context.n_basic_set()? > MOST_CASES {
            return Err(Refusal::new("its sizes fall into too many cases"));
        }
        match self.context.is_empty()? {
            true => Err(Refusal::new("some of its loops or accesses never run together")),
            false => Ok(()),
        }
    }

    /// Has the guard test something, unless it never holds.
    pub fn require(&mut self, test: Test, otherwise: impl FnOnce() -> Refusal) -> Result<()> {
        if test.outcome() == Some(false) {
            return Err(otherwise());
        }
        self.tests.insert(test);
        Ok(())
    }

    pub fn require_range(&mut self, block: BlockId, need: &Need) -> Result<()> {
        let wraps =
            || Refusal { is_wrap: true, ..Refusal::new("a counter or a subscript may wrap round") };
        let Need::Within(value, [low, high]) = need else {
            return self.require(need.test(), wraps);
        };
        // Each factor that is not a constant is tested for its sign, so that the ends add up.
        let fixed = value
            .filter(|monomial, _| !value.is_affine() && monomial.iter().all(Atom::is_invariant));
        let mut ends = [fixed.clone(), fixed.clone()];
        for (factor, part) in shape::by_factors(&(value.clone() - fixed)) {
            self.require(Test::NonNegative(factor.clone()), wraps)?;
            for (end, side) in ends.iter_mut().zip([Side::Least, Side::Greatest]) {
                let extreme = match part.is_invariant() {
                    true => part.clone(),
                    false => {
                        self.extremes(&[(block, std::slice::from_ref(&part))], side)?.remove(0)
                    }
                };
                *end = end.clone() + extreme * factor.clone();
            }
        }
        let [least, greatest] = ends;
        self.require(Test::NonNegative(least - *low), wraps)?;
        self.require(Test::at_most(&greatest, &(*high).into()), wraps)
    }

    pub fn extents(&mut self) -> Result<IndexMap<LoopId, Polynomial>> {
        let mut extents = IndexMap::new();
        for looped in self.forms.region.loops() {
            let Some(counted) = self.forms.counted(looped) else { continue };
            let trips = counted.upper - counted.lower;
            let most = match trips.is_invariant() {
                true => trips,
                false => self.extremes(&[(looped, &[trips])], Side::Greatest)?.remove(0),
            };
            extents.insert(looped, most);
        }
        Ok(extents)
    }

    /// The tuples that the blocks compute, with all data at its bounds on one side.
    fn image(&mut self, tuples: &[(BlockId, &[Polynomial])], side: Side) -> Result<Set> {
        let mut all = Set::empty(&Space::set_alloc(&self.ctx, 0, tuples[0].1.len())?)?;
        for (block, tuple) in tuples {
            let domain = self.domains[block].clone();
            all = self.budgeted(|this| {
                let mut map = Map::from_domain(&domain.set)?;
                for value in *tuple {
                    map = map.flat_range_product(&Map::from_pw_aff(
                        &this.bound(value, side, &domain, 0)?,
                    )?)?;
                }
                Ok(all.union(&map.range()?)?.coalesce()?)
            })?;
        }
        Ok(all.intersect_params(&self.context)?)
    }

    /// For each position in the tuples, a bound on its values. Without data it is reached.
    pub fn extremes(
        &mut self,
        tuples: &[(BlockId, &[Polynomial])],
        side: Side,
    ) -> Result<Vec<Polynomial>> {
        let image = self.image(tuples, side)?;
        let extreme = if side == Side::Least { Set::dim_min } else { Set::dim_max };
        (0..tuples[0].1.len())
            .map(|at| self.budgeted(|this| this.polynomial(&extreme(&image, at)?)))
            .collect()
    }

    /// A tuple such that the blocks certainly compute one that is, in each position, no further
    /// from `side`. Of those it is the furthest to that side, in lexicographic order.
    pub fn witness(
        &mut self,
        tuples: &[(BlockId, &[Polynomial])],
        side: Side,
    ) -> Result<Vec<Polynomial>> {
        let image = self.image(tuples, side.flipped_if(true))?;
        let extreme =
            if side == Side::Least { Set::lexmin_pw_multi_aff } else { Set::lexmax_pw_multi_aff };
        self.budgeted(|this| {
            this.assume(&image.params()?)?;
            let tuple = extreme(&image)?;
            (0..tuples[0].1.len()).map(|at| this.polynomial(&tuple.get_at(at)?)).collect()
        })
    }

    /// The values of a tuple without data when its block runs for the first or the last time.
    pub fn at_end(
        &mut self,
        block: BlockId,
        tuple: &[Polynomial],
        side: Side,
    ) -> Result<Vec<Polynomial>> {
        let loops = self.domains[&block].loops.clone();
        let counters = loops
            .iter()
            .map(|&it| Atom::Counter(Symbol::new(it, true, SMALL)).into())
            .collect_vec();
        let point = self.witness(&[(block, &counters)], side)?;
        let at_point = |value: &Polynomial| {
            zip(&loops, &point).fold(value.clone(), |it, (&own, at)| it.with_counter(own, at))
        };
        Ok(tuple.iter().map(at_point).collect())
    }

    /// All that the guard must test, so far.
    pub fn all_tests(&mut self) -> Result<IndexSet<Test>> {
        let context = self.budgeted(|this| {
            let build = AstBuild::from_context(&Set::universe(&this.context.get_space()?)?)?;
            this.read_test(&build.expr_from_set(&this.context)?)
        })?;
        Ok([context].into_iter().chain(self.tests.clone()).collect())
    }

    fn set(&mut self, test: &Test, domain: &Domain) -> Result<Set> {
        let space = domain.set.get_space()?;
        let (parts, start, join): (_, _, fn(&Set, &Set) -> isl::Result<Set>) = match test {
            Test::NonNegative(value) => {
                return Ok(self.bound(value, Side::Least, domain, 0)?.nonneg_set()?);
            }
            Test::All(parts) => (parts, Set::universe(&space)?, Set::intersect),
            Test::Any(parts) => (parts, Set::empty(&space)?, Set::union),
        };
        parts.iter().try_fold(start, |all, part| Ok(join(&all, &self.set(part, domain)?)?))
    }

    fn number(&self, number: i128) -> Result<Val> {
        Ok(Val::read_from_str(&self.ctx, &number.to_string())?)
    }

    /// The value itself, or with data in it, its bound on one side.
    fn bound(
        &mut self,
        value: &Polynomial,
        side: Side,
        domain: &Domain,
        depth: usize,
    ) -> Result<PwAff> {
        let universe = Set::universe(&domain.set.get_space()?)?;
        let mut sum = PwAff::val_on_domain(&universe, &self.number(value.coefficient(&[]))?)?;
        for (monomial, factor) in value.terms().filter(|it| !it.0.is_empty()) {
            let term = match &monomial[..] {
                atoms if atoms.iter().all(Atom::is_invariant) => {
                    let name = format!("p{}", self.parameters.insert_full(monomial.clone()).0);
                    PwAff::param_on_domain_id(&universe, &Id::new(&self.ctx, &name)?)?
                }
                [atom] => self.bound_of_atom(atom, side.flipped_if(factor < 0), domain, depth)?,
                _ => self.bound_of_product(monomial, side.flipped_if(factor < 0), domain, depth)?,
            };
            sum = sum.add(&term.scale_val(&self.number(factor)?)?)?;
        }
        Ok(sum)
    }

    /// For parameters times one atom that varies. The bound is the same in all iterations.
    fn bound_of_product(
        &mut self,
        monomial: &Monomial,
        side: Side,
        domain: &Domain,
        depth: usize,
    ) -> Result<PwAff> {
        let not_affine = || Refusal::new("a bound or a subscript is not affine");
        let (factor, varying): (Vec<_>, Vec<_>) =
            monomial.iter().cloned().partition(Atom::is_invariant);
        let ([atom], factor) = (&varying[..], Polynomial::term(factor, 1)) else {
            return Err(not_affine());
        };
        self.require(Test::NonNegative(factor.clone()), not_affine)?;
        let values = domain
            .set
            .apply(&Map::from_pw_aff(&self.bound_of_atom(atom, side, domain, depth)?)?)?;
        let extreme = self.polynomial(&if side == Side::Least {
            values.dim_min(0)
        } else {
            values.dim_max(0)
        }?)?;
        self.bound(&(extreme * factor), side, domain, depth)
    }

    fn bound_of_atom(
        &mut self,
        atom: &Atom,
        side: Side,
        domain: &Domain,
        depth: usize,
    ) -> Result<PwAff> {
        let range = atom.range();
        let end: Polynomial = match (atom, side) {
            (&Atom::Data(symbol), _) if self.scans.table(self.forms, symbol).is_some() => {
                (if side == Side::Least { Atom::Least } else { Atom::Greatest })(symbol).into()
            }
            (_, Side::Least) => range.low.into(),
            (_, Side::Greatest) => range.high.into(),
        };
        let definition = match atom {
            Atom::Data(symbol) if depth < DEEPEST_DEFINITION => {
                let is_usable = |it: &&Polynomial| {
                    let varying = |monomial: &Monomial| {
                        monomial.iter().filter(|it| !it.is_invariant()).count()
                    };
                    let parts =
                        it.atoms().into_iter().flat_map(Atom::operands).chain([*it]).collect_vec();
                    it.is_affine()
                        || self.forms.without_data(it).is_some()
                            && parts.iter().all(|it| it.terms().all(|it| varying(it.0) < 2))
                };
                self.forms.definitions.get(symbol).filter(is_usable).cloned()
            }
            _ => None,
        };
        let depth = depth + usize::from(definition.is_some());
        let mut of = |value: &Polynomial| self.bound(value, side, domain, depth);
        Ok(match atom {
            Atom::Counter(symbol) => counter(domain, symbol.number)?,
            Atom::Data(_) => of(&definition.unwrap_or(end))?,
            Atom::Min(pair) => of(&pair[0])?.min(&of(&pair[1])?)?,
            Atom::Max(pair) => of(&pair[0])?.max(&of(&pair[1])?)?,
            Atom::Floor(inner, divisor) => {
                of(inner)?.scale_down_val(&self.number(*divisor)?)?.floor()?
            }
            Atom::Remainder(inner, divisor) if !inner.has_data() => {
                of(inner)?.mod_val(&self.number(*divisor)?)?
            }
            Atom::Select(test, pair) => {
                let (then, otherwise) = (of(&pair[0])?, of(&pair[1])?);
                match side {
                    _ if !test.operands().into_iter().any(Polynomial::has_data) => {
                        self.set(test, domain)?.indicator_function()?.cond(&then, &otherwise)?
                    }
                    Side::Least => then.min(&otherwise)?,
                    Side::Greatest => then.max(&otherwise)?,
                }
            }
            _ => of(&end)?,
        })
    }

    fn polynomial(&mut self, value: &PwAff) -> Result<Polynomial> {
        self.assume(&value.domain()?.params()?)?;
        let value = value.gist_params(&self.context)?.coalesce()?;
        self.read(&AstBuild::from_context(&self.context)?.expr_from_pw_aff(&value)?)
    }

    fn read(&self, expr: &AstExpr) -> Result<Polynomial> {
        let unknown = || Refusal::new("isl gives a bound that the guard cannot compute");
        match expr.get_type()? {
            AstExprType::Int => {
                return Ok(expr
                    .get_val()?
                    .to_string()
                    .parse::<i128>()
                    .map_err(|_| unknown())?
                    .into());
            }
            AstExprType::Id => {
                let number = expr.get_id()?.name()[1..].parse::<usize>().map_err(|_| unknown())?;
                return Ok(Polynomial::term(self.parameters[number].clone(), 1));
            }
            AstExprType::Op => {}
        }
        let arguments = expr.args()?;
        let at = |position: usize| self.read(&arguments[position]);
        let divisor = || at(1)?.as_constant().filter(|&it| it > 0).ok_or_else(unknown);
        let fold = |join: fn([Polynomial; 2]) -> Polynomial| {
            (1..arguments.len()).try_fold(at(0)?, |all, next| Ok(join([all, at(next)?])))
        };
        match expr.op_get_type()? {
            AstOp::Add => Ok(at(0)? + at(1)?),
            AstOp::Sub => Ok(at(0)? - at(1)?),
            AstOp::Mul => Ok(at(0)? * at(1)?),
            AstOp::Minus => Ok(-at(0)?),
            AstOp::Min => fold(Polynomial::min),
            AstOp::Max => fold(Polynomial::max),
            AstOp::FdivQ | AstOp::Div | AstOp::PdivQ => Ok(at(0)?.floor(divisor()?)),
            AstOp::PdivR | AstOp::ZdivR => Ok(at(0)?.remainder(divisor()?)),
            AstOp::Cond | AstOp::Select => {
                Ok(Polynomial::select(self.read_test(&arguments[0])?, [at(1)?, at(2)?]))
            }
            _ => Err(unknown()),
        }
    }

    fn read_test(&self, expr: &AstExpr) -> Result<Test> {
        if expr.get_type()? != AstExprType::Op {
            return Ok(Test::NonNegative(self.read(expr)? - 1));
        }
        let arguments = expr.args()?;
        let parts = || arguments.iter().map(|it| self.read_test(it)).collect::<Result<_>>();
        let compare = |test: fn(&Polynomial, &Polynomial) -> Test, [a, b]: [usize; 2]| {
            Ok(test(&self.read(&arguments[a])?, &self.read(&arguments[b])?))
        };
        match expr.op_get_type()? {
            AstOp::And | AstOp::AndThen => parts().map(Test::All),
            AstOp::Or | AstOp::OrElse => parts().map(Test::Any),
            AstOp::Eq => compare(Test::equal, [0, 1]),
            AstOp::Le => compare(Test::at_most, [0, 1]),
            AstOp::Lt => compare(Test::less, [0, 1]),
            AstOp::Ge => compare(Test::at_most, [1, 0]),
            AstOp::Gt => compare(Test::less, [1, 0]),
            _ => Err(Refusal::new("isl gives a test that the guard cannot make")),
        }
    }
}

fn counter(domain: &Domain, looped: LoopId) -> Result<PwAff> {
    let position = domain.loops.iter().position(|&it| it == looped);
    let position = position.ok_or_else(|| Refusal::new("a counter is used after its loop"))?;
    Ok(PwAff::var_on_domain(
        &LocalSpace::from_space(&domain.set.get_space()?)?,
        Dim::Set,
        position,
    )?)
}
