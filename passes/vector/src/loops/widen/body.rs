//! Copies a loop's body for one vector of iterations. What is the same in all lanes stays scalar,
//! and a branch that is not becomes masks and selects.

use std::collections::HashMap;

use super::{Refusal, blocks::BlockSum, clamps::Clamps, memory::Accesses, ramp, windows::Placed};
use crate::loops::dependence::Dependences;
use crate::loops::model::{
    Access, Block, Branch, Combiner, Graph, Id, Live, Loop, Node, Opcode, Rewriter, Stmt, Ty,
};

/// A longer inner loop is skipped when no lane enters it.
const MOST_IDLE_TRIPS: i64 = 32;

pub struct Widener<'a> {
    pub nest: &'a Loop,
    pub lanes: u32,
    pub clamps: &'a Clamps,
    pub windows: Option<&'a Placed<'a>>,
    pub live: Live,
    pub start: Id,
    /// Whether a clamped load may reach the end of its row.
    pub is_at_end: bool,
    /// The target's property. Shorter loads can then stand in for gathers.
    pub has_short_vectors: bool,
    /// Gives a uniform value, or the first lane of one that depends only on the induction variable.
    pub first_lane: Rewriter,
    varying: HashMap<Id, bool>,
    vectors: HashMap<Id, Id>,
}

impl<'a> Widener<'a> {
    pub fn new(
        nest: &'a Loop,
        lanes: u32,
        clamps: &'a Clamps,
        start: Id,
        live: Live,
    ) -> Widener<'a> {
        let first_lane = Rewriter::iteration(nest, start, &[]);
        let varying = HashMap::from([(nest.induction, true)]);
        let vectors = HashMap::new();
        Widener {
            nest,
            lanes,
            clamps,
            windows: None,
            live,
            start,
            is_at_end: false,
            has_short_vectors: false,
            first_lane,
            varying,
            vectors,
        }
    }

    /// Another widener for the same iterations.
    pub fn probe(&self) -> Widener<'a> {
        let fresh = Widener::new(self.nest, self.lanes, self.clamps, self.start, self.live);
        Widener { is_at_end: self.is_at_end, has_short_vectors: self.has_short_vectors, ..fresh }
    }

    pub fn bind(&mut self, variable: Id, vector: Id) {
        self.varying.insert(variable, true);
        self.vectors.insert(variable, vector);
    }

    fn bind_all(&mut self, variables: &[Id], vectors: &[Id]) {
        variables.iter().zip(vectors).for_each(|(&variable, &vector)| self.bind(variable, vector));
    }

    /// Whether the subscripts differ between the lanes only by multiples of the induction variable.
    pub fn is_linear(&mut self, graph: &Graph, access: &Access) -> bool {
        let induction = self.nest.induction;
        let mut others =
            access.subscripts.iter().flat_map(|&id| graph.linear(id).without(induction).terms);
        !others.any(|term| self.varies(graph, term.0))
    }

    pub fn varies(&mut self, graph: &Graph, root: Id) -> bool {
        for id in graph.postorder(&[root], |id| self.varying.contains_key(&id)) {
            let varies = graph.operands(id).iter().any(|operand| self.varying[operand]);
            self.varying.insert(id, varies);
        }
        self.varying[&root]
    }

    pub fn vector(&mut self, graph: &mut Graph, root: Id) -> Result<Id, Refusal> {
        self.varies(graph, root);
        for id in
            graph.postorder(&[root], |id| self.vectors.contains_key(&id) || !self.varying[&id])
        {
            graph.source = graph.source_of(id);
            let ty = graph.vector_of(graph.ty(id), self.lanes);
            let odd_width = |id: Id| !matches!(graph.bits(graph.ty(id)), 1 | 8 | 16 | 32 | 64);
            if odd_width(id) || graph.operands(id).into_iter().any(odd_width) {
                return Err(Refusal::Operation);
            }
            let vector = match graph.node(id).clone() {
                Node::Op(Opcode::Foreign(op), _) if !op.elementwise => {
                    return Err(Refusal::Operation);
                }
                Node::Op(opcode, operands) => {
                    let operands: Vec<Id> =
                        operands.iter().map(|&id| self.ready(graph, id)).collect();
                    graph.op(opcode, &operands, ty)
                }
                Node::Linear(mut linear) => {
                    let varying: Vec<_> =
                        linear.terms.extract_if(.., |term| self.varying[&term.0]).collect();
                    let uniform = graph.sum(linear);
                    self.varies(graph, uniform);
                    let mut sum = self.ready(graph, uniform);
                    for (term, factor) in varying {
                        let product = graph.with_constant(Opcode::MUL, self.vectors[&term], factor);
                        sum = graph.binary(Opcode::ADD, product, sum);
                    }
                    sum
                }
                _ => ramp(graph, self.start, self.nest.step, self.lanes),
            };
            self.vectors.insert(id, vector);
        }
        Ok(self.ready(graph, root))
    }

    /// Whether `mask` holds in a live lane.
    pub fn has_any_lane(&self, graph: &mut Graph, mask: Id) -> Id {
        let live = self.live.mask(graph, self.lanes);
        let active = graph.both(live, mask);
        graph.op(Opcode::Reduce(Combiner::Or), &[active], Ty::BOOL)
    }

    /// The lanes of a value that is uniform or already widened.
    fn ready(&mut self, graph: &mut Graph, id: Id) -> Id {
        self.vectors.get(&id).copied().unwrap_or_else(|| {
            let scalar = self.first_lane.value(graph, id);
            graph.broadcast(scalar, self.lanes)
        })
    }

    fn all_vectors(&mut self, graph: &mut Graph, ids: &[Id]) -> Result<Vec<Id>, Refusal> {
        ids.iter().map(|&id| self.vector(graph, id)).collect()
    }

    /// The block for the lanes in `mask`. It yields vectors.
    pub fn block(
        &mut self,
        graph: &mut Graph,
        block: &Block,
        mask: Option<Id>,
    ) -> Result<Block, Refusal> {
        let mut out = Block::default();
        let mut accesses = Accesses::new(graph, self.nest, block, mask);
        for stmt in &block.stmts {
            if !stmt.blocks().is_empty() {
                accesses.flush(graph, self, &mut out);
            }
            match stmt {
                Stmt::Load { result, access } if self.clamps.has(stmt) => {
                    accesses.load_clamped(graph, self, *result, access, &mut out)?
                }
                Stmt::Load { result, access } => {
                    accesses.load(graph, self, *result, access, &mut out)?
                }
                Stmt::Store { value, access } => {
                    accesses.store(graph, self, *value, access, &mut out)?
                }
                Stmt::Divide { result, opcode, operands } => {
                    if mask.is_none() && !operands.iter().any(|&id| self.varies(graph, id)) {
                        self.first_lane.stmt(graph, stmt, &mut out);
                        continue;
                    }
                    if matches!(opcode, Opcode::Foreign(op) if !op.elementwise) {
                        return Err(Refusal::Operation);
                    }
                    let (dividend, mut divisor) =
                        (self.vector(graph, operands[0])?, self.vector(graph, operands[1])?);
                    let one = graph.int(1, graph.ty(divisor));
                    for active in mask.into_iter().chain(self.live.mask(graph, self.lanes)) {
                        divisor = graph.select(active, divisor, one);
                    }
                    let quotient = out.divide(graph, opcode.clone(), [dividend, divisor]);
                    self.bind(*result, quotient);
                }
                Stmt::For(inner) => self.inner_loop(graph, inner, mask, &mut out)?,
                Stmt::If(branch) => self.branch(graph, branch, mask, &mut out)?,
            }
        }
        accesses.flush(graph, self, &mut out);
        out.yields = self.all_vectors(graph, &block.yields)?;
        Ok(out)
    }

    fn inner_loop(
        &mut self,
        graph: &mut Graph,
        inner: &Loop,
        mask: Option<Id>,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        if let Some(sum) = BlockSum::of(graph, self.nest, inner).filter(|_| mask.is_none()) {
            let sums = sum.widen(graph, self, out)?;
            self.bind(inner.results[0], sums);
            return Ok(());
        }
        if self.varies(graph, inner.lower) || self.varies(graph, inner.upper) {
            return Err(Refusal::RaggedInnerLoop);
        }
        let [lower, mut upper] =
            [inner.lower, inner.upper].map(|id| self.first_lane.value(graph, id));
        let is_open = inner.is_open(graph);
        if let Some(mask) = mask.filter(|_| !is_open)
            && inner.most_trips(graph).is_none_or(|most| most > MOST_IDLE_TRIPS)
        {
            let any = self.has_any_lane(graph, mask);
            upper = graph.select(any, upper, lower);
        }
        let mut inits = self.all_vectors(graph, &inner.inits)?;
        // A lane that the source does not run might never finish.
        for at in inner.flags(graph) {
            for active in [mask, self.live.mask(graph, self.lanes)] {
                inits[at] = graph.both(active, inits[at]);
            }
        }
        let mut copy = Loop::new(graph, lower, upper, inner.step, inits, inner.source);
        copy.marks = inner.marks.only_trips();
        copy.marks.independent = Dependences::of(graph, inner).is_independent(graph);
        self.first_lane.bind(inner.induction, copy.induction);
        self.bind_all(&inner.arguments, &copy.arguments);
        copy.body = self.block(graph, &inner.body, mask)?;
        let results = out.push_loop(copy);
        self.bind_all(&inner.results, &results);
        Ok(())
    }

    fn branch(
        &mut self,
        graph: &mut Graph,
        branch: &Branch,
        mask: Option<Id>,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        let results = if self.varies(graph, branch.condition) {
            let holds = self.vector(graph, branch.condition)?;
            let fails = graph.not(holds);
            let [then_mask, otherwise_mask] =
                [holds, fails].map(|side| Some(graph.both(mask, side)));
            let then = out.append(self.block(graph, &branch.then, then_mask)?);
            let otherwise = out.append(self.block(graph, &branch.otherwise, otherwise_mask)?);
            then.into_iter().zip(otherwise).map(|(a, b)| graph.select(holds, a, b)).collect()
        } else {
            let condition = self.first_lane.value(graph, branch.condition);
            let then = self.block(graph, &branch.then, mask)?;
            let otherwise = self.block(graph, &branch.otherwise, mask)?;
            out.branch(graph, condition, then, otherwise)
        };
        self.bind_all(&branch.results, &results);
        Ok(())
    }
}
