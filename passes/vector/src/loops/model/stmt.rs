//! Statements: what happens in order.

use std::collections::HashSet;

use polyhex_target::ASSUMED_TRIP_COUNT;

use super::{Access, Graph, Id, Opcode, Predicate, Rewriter, Source};

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub yields: Vec<Id>,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Load {
        result: Id,
        access: Access,
    },
    Store {
        value: Id,
        access: Access,
    },
    /// A division that may trap, and so keeps its position.
    Divide {
        result: Id,
        opcode: Opcode,
        operands: [Id; 2],
    },
    For(Loop),
    If(Branch),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    /// No iteration depends on another through memory.
    pub independent: bool,
    /// The lanes that the schedule asks for; zero leaves the number open.
    pub vectorize: Option<u32>,
    /// The iterations that the schedule asks to run together.
    pub interleave: Option<u32>,
    /// It is inside another loop, and so may start often.
    pub is_nested: bool,
    /// Its length is data, and likely short.
    pub is_ragged: bool,
    /// A remainder loop runs fewer iterations than this.
    pub fewer_than: Option<u32>,
    /// A guess at the iterations of a short loop, for prices only. Zero marks a fallback.
    pub usual_trips: Option<u32>,
    /// For a loop that was collapsed, unrolled or widened: what that made of the guess at its
    /// iterations. Without it, its price could not be compared with that of the source.
    pub derived_trips: Option<f64>,
}

impl Marks {
    /// Whether the loop is what remains beside the bulk of a source loop.
    pub fn is_leftover(self) -> bool {
        self.fewer_than.or(self.usual_trips).is_some()
    }

    /// The marks of the iterations that fill no whole group of `size`.
    pub fn of_remainder(self, size: u32) -> Marks {
        Marks { fewer_than: Some(size), derived_trips: None, ..self }
    }

    /// The marks that still hold when the loop's iterations do other work.
    pub fn only_trips(self) -> Marks {
        Marks { independent: false, vectorize: None, interleave: None, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub induction: Id,
    pub lower: Id,
    pub upper: Id,
    /// Positive.
    pub step: i64,
    /// The carried values: as the body sees them, before the loop, and after it.
    pub arguments: Vec<Id>,
    pub inits: Vec<Id>,
    pub results: Vec<Id>,
    pub body: Block,
    pub marks: Marks,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub condition: Id,
    pub then: Block,
    pub otherwise: Block,
    pub results: Vec<Id>,
    pub source: Source,
}

impl Block {
    /// Visits every statement at any depth, in source order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.stmts.iter().for_each(|stmt| stmt.walk(visit));
    }

    pub fn all(&self) -> Vec<&Stmt> {
        let mut all = Vec::new();
        self.walk(&mut |stmt| all.push(stmt));
        all
    }

    /// Every access at any depth, and whether it stores.
    pub fn accesses(&self) -> Vec<(&Access, bool)> {
        self.all().into_iter().filter_map(Stmt::access).collect()
    }

    pub fn loops(&self) -> Vec<&Loop> {
        self.all().into_iter().filter_map(Stmt::as_loop).collect()
    }

    /// Every value that a statement or yield at any depth uses.
    pub fn roots(&self) -> Vec<Id> {
        let mut roots = self.yields.clone();
        self.walk(&mut |stmt| {
            roots.extend(stmt.operands());
            stmt.blocks().into_iter().for_each(|block| roots.extend(&block.yields));
        });
        roots
    }

    /// The statements that `yields` need, as a block that yields them.
    pub fn slice(&self, graph: &Graph, yields: Vec<Id>) -> Block {
        let mut needed: HashSet<Id> = graph.postorder(&yields, |_| false).into_iter().collect();
        let mut slice = Block::yielding(yields);
        for stmt in self.stmts.iter().rev() {
            if stmt.results().iter().any(|result| needed.contains(result)) {
                let roots = Block { stmts: vec![stmt.clone()], yields: Vec::new() }.roots();
                needed.extend(graph.postorder(&roots, |id| needed.contains(&id)));
                slice.stmts.push(stmt.clone());
            }
        }
        slice.stmts.reverse();
        slice
    }

    /// The number of statements and of the operations that they use.
    pub fn size(&self, graph: &Graph) -> usize {
        let nodes = graph.postorder(&self.roots(), |_| false);
        self.all().len() + nodes.into_iter().filter(|&id| graph.as_op(id).is_some()).count()
    }

    pub fn load(&mut self, graph: &mut Graph, access: Access) -> Id {
        let contents = graph.memory(access.memory).contents;
        let result = graph.variable_with(graph.accessed_type(&access), contents);
        self.stmts.push(Stmt::Load { result, access });
        result
    }

    pub fn store(&mut self, value: Id, access: Access) {
        self.stmts.push(Stmt::Store { value, access });
    }

    /// Appends the statements of `other`, and returns what it yields.
    pub fn append(&mut self, other: Block) -> Vec<Id> {
        self.stmts.extend(other.stmts);
        other.yields
    }

    pub fn push_loop(&mut self, nest: Loop) -> Vec<Id> {
        self.append(nest.into())
    }

    /// Appends a branch, or just the side that a constant condition picks.
    pub fn branch(
        &mut self,
        graph: &mut Graph,
        condition: Id,
        then: Block,
        otherwise: Block,
    ) -> Vec<Id> {
        if let Some(condition) = graph.as_int(condition) {
            return self.append(if condition != 0 { then } else { otherwise });
        }
        let pairs = then.yields.iter().zip(&otherwise.yields);
        let results: Vec<Id> = pairs
            .map(|(&a, &b)| graph.variable_with(graph.ty(a), graph.facts(a).join(graph.facts(b))))
            .collect();
        let source = graph.source_of(condition);
        let branch = Branch { condition, then, otherwise, results: results.clone(), source };
        self.stmts.push(Stmt::If(branch));
        results
    }

    pub fn yielding(yields: Vec<Id>) -> Block {
        Block { stmts: Vec::new(), yields }
    }
}

impl From<Loop> for Block {
    fn from(nest: Loop) -> Block {
        Block { yields: nest.results.clone(), stmts: vec![Stmt::For(nest)] }
    }
}

impl Stmt {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.blocks().into_iter().for_each(|block| block.walk(visit));
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Stmt::For(nest) => vec![&nest.body],
            Stmt::If(branch) => vec![&branch.then, &branch.otherwise],
            _ => Vec::new(),
        }
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        match self {
            Stmt::For(nest) => Some(nest),
            _ => None,
        }
    }

    /// The statement's own access, and whether it stores.
    pub fn access(&self) -> Option<(&Access, bool)> {
        match self {
            Stmt::Load { access, .. } => Some((access, false)),
            Stmt::Store { access, .. } => Some((access, true)),
            _ => None,
        }
    }

    /// Every access in the statement at any depth, and whether it stores.
    pub fn accesses(&self) -> Vec<(&Access, bool)> {
        let mut all = Vec::new();
        self.walk(&mut |stmt| all.extend(stmt.access()));
        all
    }

    /// The values used before any body runs.
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Stmt::Load { access, .. } => access.operands(),
            Stmt::Store { value, access } => [vec![*value], access.operands()].concat(),
            Stmt::Divide { operands, .. } => operands.to_vec(),
            Stmt::For(nest) => [&[nest.lower, nest.upper][..], &nest.inits].concat(),
            Stmt::If(branch) => vec![branch.condition],
        }
    }

    /// The variables that later statements of the block can use.
    pub fn results(&self) -> &[Id] {
        match self {
            Stmt::Load { result, .. } | Stmt::Divide { result, .. } => std::slice::from_ref(result),
            Stmt::Store { .. } => &[],
            Stmt::For(nest) => &nest.results,
            Stmt::If(branch) => &branch.results,
        }
    }
}

impl Loop {
    /// A loop with fresh variables and an empty body.
    pub fn new(
        graph: &mut Graph,
        lower: Id,
        upper: Id,
        step: i64,
        inits: Vec<Id>,
        source: Source,
    ) -> Loop {
        let induction = graph.induction(lower, upper, step);
        let mut fresh = || inits.iter().map(|&init| graph.variable(graph.ty(init))).collect();
        let (arguments, results) = (fresh(), fresh());
        let (body, marks) = Default::default();
        Loop { induction, lower, upper, step, arguments, inits, results, body, marks, source }
    }

    /// An empty loop with the same bounds and marks.
    pub fn like(&self, graph: &mut Graph, inits: Vec<Id>) -> Loop {
        let empty = Loop::new(graph, self.lower, self.upper, self.step, inits, self.source);
        Loop { marks: self.marks, ..empty }
    }

    /// Adds a carried value, whose next value the caller must yield. Returns it as the body sees it.
    /// `like` is a value of which all is known that holds for the carried one.
    pub fn carry(&mut self, graph: &mut Graph, init: Id, like: Id) -> Id {
        let argument = graph.variable_with(graph.ty(like), graph.facts(like));
        self.inits.push(init);
        self.arguments.push(argument);
        self.results.push(graph.variable(graph.ty(init)));
        argument
    }

    pub fn constant_trips(&self, graph: &Graph) -> Option<i64> {
        let span = match graph.as_int(self.lower).zip(graph.as_int(self.upper)) {
            Some((lower, upper)) => upper.checked_sub(lower)?,
            None => graph.linear(self.upper).offset_from(&graph.linear(self.lower))?,
        };
        Some((span.max(0) as u64).div_ceil(self.step as u64) as i64)
    }

    pub fn trips(&self, graph: &mut Graph) -> Id {
        if let Some(trips) = self.constant_trips(graph) {
            return graph.index(trips);
        }
        let end = graph.binary(Opcode::MAX, self.upper, self.lower);
        let span = graph.add_scaled(end, self.lower, -1);
        let rounded = graph.offset(span, self.step - 1);
        // The sum may pass the sign bit. Only a power of two wraps back.
        if self.step.count_ones() > 1 {
            return graph.with_constant(Opcode::DivU, rounded, self.step);
        }
        graph.floor_div(rounded, self.step)
    }

    /// An upper bound on the number of iterations.
    pub fn most_trips(&self, graph: &Graph) -> Option<i64> {
        let limits = match graph.as_op(self.upper) {
            Some((&Opcode::MIN, limits)) => limits.to_vec(),
            _ => vec![self.upper],
        };
        let lower = graph.linear(self.lower);
        let spans =
            limits.iter().filter_map(|&to| graph.extreme(graph.linear(to).plus(&lower, -1), true));
        let trips = spans.map(|span| (span.max(0) as u64).div_ceil(self.step as u64) as i64);
        trips.chain(self.marks.fewer_than.map(|limit| i64::from(limit) - 1)).min()
    }

    /// The number of iterations to price the loop for.
    pub fn likely_trips(&self, graph: &Graph) -> f64 {
        let usual = self.marks.usual_trips.map(i64::from);
        if let Some(trips) =
            usual.filter(|&usual| usual == 0).or(self.constant_trips(graph)).or(usual)
        {
            return trips as f64;
        }
        match (self.marks.derived_trips, self.most_trips(graph)) {
            (Some(derived), most) => derived.min(most.unwrap_or(i64::MAX) as f64),
            (None, Some(most)) if most < ASSUMED_TRIP_COUNT => most as f64 * 0.6,
            _ => ASSUMED_TRIP_COUNT as f64,
        }
    }

    /// Whether the body runs at all.
    pub fn is_entered(&self, graph: &mut Graph) -> Id {
        match self.constant_trips(graph) {
            Some(trips) => graph.int(-i64::from(trips > 0), super::Ty::BOOL),
            None => graph.compare(Predicate::Slt, self.lower, self.upper),
        }
    }

    /// Whether the schedule has fixed the loop's shape: it has its lanes, or holds the loop to vectorize.
    pub fn is_scheduled(&self) -> bool {
        self.marks.vectorize.is_some_and(|lanes| lanes > 0)
            || self.body.loops().iter().any(|inner| inner.marks.vectorize.is_some())
    }

    /// Whether the loop stands for a `while`. Once no lane of its [flags](Self::flags) is set, further
    /// iterations change nothing, so it is an ordinary loop to all but the code that it becomes.
    pub fn is_open(&self, graph: &Graph) -> bool {
        matches!(graph.as_op(self.upper), Some((Opcode::Never, _)))
    }

    /// The positions of the carried values that keep an open loop going.
    pub fn flags(&self, graph: &Graph) -> Vec<usize> {
        let is_flag =
            |&at: &usize| matches!(graph.as_op(self.body.yields[at]), Some((Opcode::GoesOn, _)));
        (0..self.inits.len()).filter(is_flag).collect()
    }

    /// A copy for cases that are expected never to occur.
    pub fn as_fallback(&self, graph: &mut Graph) -> Block {
        let marks = Marks { usual_trips: Some(0), vectorize: None, ..self.marks };
        Rewriter::default().block(graph, &Loop { marks, ..self.clone() }.into())
    }

    pub fn is_innermost(&self) -> bool {
        self.body.loops().is_empty()
    }

    /// Every variable that the loop binds for its body, at any depth.
    pub fn variables(&self) -> HashSet<Id> {
        let mut variables: HashSet<Id> = self.arguments.iter().copied().collect();
        variables.insert(self.induction);
        self.body.walk(&mut |stmt| {
            variables.extend(stmt.results());
            if let Stmt::For(inner) = stmt {
                variables.insert(inner.induction);
                variables.extend(&inner.arguments);
            }
        });
        variables
    }
}
