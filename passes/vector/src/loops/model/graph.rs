//! The pure values of a nest.

use std::collections::{HashMap, HashSet};

use polyhex_ir::prelude::FloatTest;

use super::{Combiner, Facts, FloatOrder, Linear, Memory};

/// A value. Its operands always have smaller ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

/// The source op that something came from, as a position in the lifter's table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Index,
    Int(u32),
    /// `kind` is a position in the lifter's table of types.
    Float {
        bits: u32,
        kind: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub scalar: Scalar,
    /// Zero for a scalar.
    pub lanes: u32,
}

impl Ty {
    pub const INDEX: Ty = Ty::of(Scalar::Index);
    pub const BOOL: Ty = Ty::of(Scalar::Int(1));

    pub const fn of(scalar: Scalar) -> Ty {
        Ty { scalar, lanes: 0 }
    }

    pub fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    pub fn is_vector(self) -> bool {
        self.lanes != 0
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float { .. })
    }
}

/// Comparisons; the lifter swaps the operands of the "greater" ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Ult,
    Ule,
}

/// An op that the model copies without understanding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    /// A position in the lifter's table of op names and attributes.
    pub template: usize,
    /// Whether the same op is valid on vectors.
    pub elementwise: bool,
    /// Whether it is as slow as a division or a library call.
    pub slow: bool,
    /// The reduction that it can be part of.
    pub combiner: Option<Combiner>,
    /// Whether it subtracts, so that only its first operand can be the accumulator.
    pub subtracts: bool,
    /// Whether that reduction may be reordered.
    pub reorders: bool,
    pub order: Option<FloatOrder>,
    /// What it takes, if it has floats and the target has no IEEE lanes.
    pub steps: Option<crate::legalize::floats::Steps>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Combine(Combiner),
    Sub,
    Abs,
    Shl,
    ShrS,
    ShrU,
    DivS,
    DivU,
    RemS,
    RemU,
    FloorDiv,
    Cmp(Predicate),
    CmpF(FloatTest),
    Select,
    /// Sign extension, truncation or a cast from or to `index`, as the two types require.
    CastS,
    /// Likewise, with zero extension.
    CastU,
    Broadcast,
    /// Lanes of the two operands laid end to end; -1 leaves a lane undefined.
    Shuffle(Vec<i64>),
    /// The lane of the first operand that the second names.
    Extract,
    Reduce(Combiner),
    /// A mask whose first lanes are set, as many as the operand says.
    Prefix,
    /// The upper bound of an [open loop](super::Loop::is_open).
    Never,
    /// Its operand, as the next value of a flag of such a loop.
    GoesOn,
    Foreign(Foreign),
}

impl Opcode {
    pub const ADD: Opcode = Opcode::Combine(Combiner::Add);
    pub const MUL: Opcode = Opcode::Combine(Combiner::Mul);
    pub const MIN: Opcode = Opcode::Combine(Combiner::MinS);
    pub const MAX: Opcode = Opcode::Combine(Combiner::MaxS);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A value defined outside the nest, as a position in the lifter's table.
    Outer(usize),
    /// The size of a dimension of an outer memref.
    Dim {
        memref: usize,
        axis: usize,
    },
    /// The stride of a dimension of an outer memref.
    Stride {
        memref: usize,
        axis: usize,
    },
    /// The address of an outer memref's first element, counted in its elements.
    Base {
        memref: usize,
    },
    /// A value bound by a statement.
    Var(usize),
    /// An integer, sign-extended from its width; in a vector type, every lane.
    Int(i64),
    Ints(Vec<i64>),
    /// The bits of an `f64`; in a vector type, every lane.
    Float(u64),
    /// Every sum of `index` values has this form, so equal addresses are the same node.
    Linear(Linear),
    Op(Opcode, Vec<Id>),
}

#[derive(Clone, Copy, Debug)]
pub enum Variable {
    Counter { lower: Id, upper: Id },
    Other,
}

struct Entry {
    node: Node,
    ty: Ty,
    facts: Facts,
    source: Source,
}

pub struct Graph {
    entries: Vec<Entry>,
    known: HashMap<(Node, Ty), Id>,
    variables: Vec<Variable>,
    pub memories: Vec<Memory>,
    /// The induction variables of the loops round the lifted ones.
    pub outer_counters: HashSet<Id>,
    pub index_bits: u32,
    /// The source given to new nodes.
    pub source: Source,
}

impl Graph {
    pub fn new(index_bits: u32) -> Graph {
        Graph {
            entries: Vec::new(),
            known: HashMap::new(),
            variables: Vec::new(),
            memories: Vec::new(),
            outer_counters: HashSet::new(),
            index_bits,
            source: Source::default(),
        }
    }

    fn entry(&self, id: Id) -> &Entry {
        &self.entries[id.0 as usize]
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.entry(id).node
    }

    pub fn ty(&self, id: Id) -> Ty {
        self.entry(id).ty
    }

    pub fn facts(&self, id: Id) -> Facts {
        self.entry(id).facts
    }

    pub fn source_of(&self, id: Id) -> Source {
        self.entry(id).source
    }

    pub fn bits(&self, ty: Ty) -> u32 {
        match ty.scalar {
            Scalar::Index => self.index_bits,
            Scalar::Int(bits) | Scalar::Float { bits, .. } => bits,
        }
    }

    /// The vector of `ty`. Lanes of `index` become integers of the same width.
    pub fn vector_of(&self, ty: Ty, lanes: u32) -> Ty {
        let scalar = match ty.scalar {
            Scalar::Index => Scalar::Int(self.index_bits),
            other => other,
        };
        Ty { scalar, lanes }
    }

    /// Adds a node as it is. [`Graph::op`] simplifies first.
    pub fn intern(&mut self, node: Node, ty: Ty) -> Id {
        let facts = self.derive_facts(&node, ty);
        self.intern_with(node, ty, facts)
    }

    pub fn intern_with(&mut self, node: Node, ty: Ty, facts: Facts) -> Id {
        let next = Id(self.entries.len() as u32);
        let id = *self.known.entry((node.clone(), ty)).or_insert(next);
        if id == next {
            let source = self.source;
            self.entries.push(Entry { node, ty, facts, source });
        }
        id
    }

    pub fn variable(&mut self, ty: Ty) -> Id {
        self.variable_with(ty, Facts::any(self.bits(ty)))
    }

    pub fn variable_with(&mut self, ty: Ty, facts: Facts) -> Id {
        self.variables.push(Variable::Other);
        self.intern_with(Node::Var(self.variables.len() - 1), ty, facts)
    }

    /// The induction variable of a loop with these bounds.
    pub fn induction(&mut self, lower: Id, upper: Id, step: i64) -> Id {
        let facts = Facts::induction(self.facts(lower), self.facts(upper), step);
        self.variables.push(Variable::Counter { lower, upper });
        self.intern_with(Node::Var(self.variables.len() - 1), Ty::INDEX, facts)
    }

    pub fn as_variable(&self, id: Id) -> Option<Variable> {
        match self.node(id) {
            Node::Var(number) => Some(self.variables[*number]),
            _ => None,
        }
    }

    pub fn is_counter(&self, id: Id) -> bool {
        matches!(self.as_variable(id), Some(Variable::Counter { .. }))
    }

    pub fn int(&mut self, value: i64, ty: Ty) -> Id {
        let spare = 64 - self.bits(ty);
        self.intern(Node::Int(value << spare >> spare), ty)
    }

    pub fn index(&mut self, value: i64) -> Id {
        self.int(value, Ty::INDEX)
    }

    pub fn ints(&mut self, values: impl IntoIterator<Item = i64>, scalar: Scalar) -> Id {
        let spare = 64 - self.bits(Ty::of(scalar));
        let values: Vec<i64> = values.into_iter().map(|v| v << spare >> spare).collect();
        let ty = Ty { scalar, lanes: values.len() as u32 };
        if values.iter().all(|&value| value == values[0]) {
            return self.int(values[0], ty);
        }
        self.intern(Node::Ints(values), ty)
    }

    pub fn zero(&mut self, ty: Ty) -> Id {
        if ty.is_float() { self.intern(Node::Float(0), ty) } else { self.int(0, ty) }
    }

    pub fn as_int(&self, id: Id) -> Option<i64> {
        match self.node(id) {
            Node::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_op(&self, id: Id) -> Option<(&Opcode, &[Id])> {
        match self.node(id) {
            Node::Op(opcode, operands) => Some((opcode, operands)),
            _ => None,
        }
    }

    pub fn operands(&self, id: Id) -> Vec<Id> {
        match self.node(id) {
            Node::Op(_, operands) => operands.clone(),
            Node::Linear(linear) => linear.terms.iter().map(|&(term, _)| term).collect(),
            _ => Vec::new(),
        }
    }

    /// The nodes that `roots` depend on, operands first, without those that are `done` and what
    /// lies behind them.
    pub fn postorder(&self, roots: &[Id], done: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut order = Vec::new();
        let mut seen = HashSet::new();
        let mut stack: Vec<(Id, bool)> = roots.iter().rev().map(|&id| (id, false)).collect();
        while let Some((id, expanded)) = stack.pop() {
            if expanded {
                order.push(id);
            } else if !done(id) && seen.insert(id) {
                stack.push((id, true));
                stack.extend(self.operands(id).into_iter().rev().map(|id| (id, false)));
            }
        }
        order
    }

    /// Whether any of `roots` is computed from one of `variables`.
    pub fn depends(&self, roots: &[Id], variables: &HashSet<Id>) -> bool {
        self.postorder(roots, |_| false).iter().any(|id| variables.contains(id))
    }

    /// The node `id` with other operands.
    pub fn rebuild(&mut self, id: Id, mut operand: impl FnMut(Id) -> Id) -> Id {
        self.source = self.source_of(id);
        match self.node(id).clone() {
            Node::Op(opcode, old) => {
                let new: Vec<Id> = old.iter().map(|&id| operand(id)).collect();
                if new == old { id } else { self.op(opcode, &new, self.ty(id)) }
            }
            Node::Linear(old) => {
                let mut sum = Linear::constant(old.constant);
                for (term, factor) in old.terms {
                    sum = sum.plus(&self.linear(operand(term)), factor);
                }
                self.sum(sum)
            }
            _ => id,
        }
    }
}
