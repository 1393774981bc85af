//! The nodes of the graph, and their storage.

use std::collections::BTreeSet;
use std::ops::Index;

use indexmap::IndexMap;

use super::{Int, Range};

/// A node of a [`Graph`]. Its operands have smaller ids than it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

/// A value that the graph does not compute. The number is its creator's to interpret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Source(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extreme {
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Left,
    Right,
}

/// `constant` plus each term times its coefficient. Terms are sorted, distinct and not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub terms: Vec<(Id, i128)>,
    pub constant: i128,
}

/// Lane `i` is lane `offset + stride * i` of the `parts` laid end to end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub parts: Vec<Id>,
    pub offset: usize,
    pub stride: usize,
}

/// An integer for each lane, computed exactly. Truth values are 0 and 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i128),
    /// The bits of a source, read as this type.
    Input(Source, Int),
    Window(Window),
    /// The low bits of the operand, read as this type.
    Wrap(Id, Int),
    Sum(Sum),
    Product(Id, Id),
    /// Division by two to this power, rounding down.
    Shr(Id, u32),
    /// A shift by an amount that is at most `limit` in each lane that has a defined result.
    Shift {
        direction: Direction,
        value: Id,
        amount: Id,
        limit: u32,
    },
    /// Division by a constant above 1, rounding toward zero.
    Quotient(Id, i128),
    /// The least or greatest of two or more sorted operands.
    Extreme(Extreme, Vec<Id>),
    Abs(Id),
    Logic(Logic, Id, Id),
    Greater(Id, Id),
    Equal(Id, Id),
    Select(Id, Id, Id),
    /// The set bits of a number that is not negative.
    Popcount(Id),
    /// In `bits` bits that hold `value`, the zeros before the first one or, with `signs`, the bits
    /// after the sign that equal it.
    Leading {
        value: Id,
        bits: u32,
        signs: bool,
    },
    /// One number that is not negative divided by another, rounding down.
    Divide(Id, Id),
}

impl Node {
    /// This node with each operand replaced.
    pub fn map(&self, mut replace: impl FnMut(Id) -> Id) -> Self {
        let mut node = self.clone();
        let operands: Vec<&mut Id> = match &mut node {
            Self::Constant(_) | Self::Input(..) => Vec::new(),
            Self::Window(Window { parts: ids, .. }) | Self::Extreme(_, ids) => {
                ids.iter_mut().collect()
            }
            Self::Sum(sum) => sum.terms.iter_mut().map(|(id, _)| id).collect(),
            Self::Wrap(a, _) | Self::Shr(a, _) | Self::Quotient(a, _) => vec![a],
            Self::Abs(a) | Self::Popcount(a) | Self::Leading { value: a, .. } => vec![a],
            Self::Product(a, b)
            | Self::Divide(a, b)
            | Self::Logic(_, a, b)
            | Self::Greater(a, b)
            | Self::Equal(a, b) => vec![a, b],
            Self::Shift { value, amount, .. } => vec![value, amount],
            Self::Select(a, b, c) => vec![a, b, c],
        };
        for operand in operands {
            *operand = replace(*operand);
        }
        node
    }

    pub fn operands(&self) -> Vec<Id> {
        let mut operands = Vec::new();
        self.map(|id| {
            operands.push(id);
            id
        });
        operands
    }
}

#[derive(Clone, Copy)]
struct Facts {
    range: Range,
    uniform: bool,
    depth: u32,
    shared: bool,
}

/// Expressions over exact integers. Equal nodes have equal ids.
#[derive(Default)]
pub struct Graph {
    nodes: IndexMap<Node, Facts>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        self.nodes.get_index(id.0 as usize).expect("the id is of this graph").0
    }
}

impl Graph {
    fn facts(&self, id: Id) -> &Facts {
        &self.nodes[id.0 as usize]
    }

    pub fn range(&self, id: Id) -> Range {
        self.facts(id).range
    }

    pub fn fits(&self, id: Id, int: Int) -> bool {
        self.range(id).fits(int)
    }

    /// The range that holds all of `ids`, of which there is at least one.
    pub fn hull(&self, ids: &[Id]) -> Range {
        ids.iter().map(|&id| self.range(id)).fold(self.range(ids[0]), Range::union)
    }

    /// Whether all lanes are equal, so that scalar code can compute the node.
    pub fn is_uniform(&self, id: Id) -> bool {
        self.facts(id).uniform
    }

    /// The length of the longest path to an input.
    pub fn depth(&self, id: Id) -> u32 {
        self.facts(id).depth
    }

    pub fn as_constant(&self, id: Id) -> Option<i128> {
        match self[id] {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Says that the node has several users, so that none merges it into a larger sum or extreme.
    pub fn share(&mut self, id: Id) {
        self.nodes[id.0 as usize].shared = true;
    }

    pub(super) fn is_shared(&self, id: Id) -> bool {
        self.facts(id).shared
    }

    /// Records that the node lies in `range`, whatever the inputs.
    pub fn refine(&mut self, id: Id, range: Range) -> Id {
        let known = &mut self.nodes[id.0 as usize].range;
        *known = known.intersection(range);
        id
    }

    pub fn constant(&mut self, value: i128) -> Id {
        self.insert(Node::Constant(value), Range::point(value), true)
    }

    pub fn input(&mut self, source: Source, int: Int, uniform: bool) -> Id {
        self.insert(Node::Input(source, int), int.range(), uniform)
    }

    /// Adds a node as it is, unless its range leaves it one value.
    pub fn node(&mut self, node: Node) -> Id {
        if let Some(index) = self.nodes.get_index_of(&node) {
            return Id(index as u32);
        }
        let range = self.bound(&node);
        if range.low == range.high && range.lane_bits() <= 64 {
            return self.constant(range.low);
        }
        let uniform = !matches!(node, Node::Window(_))
            && node.operands().iter().all(|&id| self.is_uniform(id));
        self.insert(node, range, uniform)
    }

    fn insert(&mut self, node: Node, range: Range, uniform: bool) -> Id {
        let depth = node.operands().iter().map(|&id| self.depth(id) + 1).max().unwrap_or(0);
        let entry = self.nodes.entry(node);
        let id = Id(entry.index() as u32);
        entry.or_insert(Facts { range, uniform, depth, shared: false });
        id
    }

    /// The nodes that `roots` need and that differ between lanes, operands first.
    pub fn varying(&self, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<Id> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            if !self.is_uniform(id) && found.insert(id) {
                pending.extend(self[id].operands());
            }
        }
        found
    }

    /// Rebuilds `roots` from the inputs up. `rule` gets each varying node, with its operands
    /// rebuilt, and gives an equal one.
    pub fn rewrite(&mut self, roots: &[Id], mut rule: impl FnMut(&mut Self, Id) -> Id) -> Vec<Id> {
        let mut rebuilt = IndexMap::new();
        for id in self.varying(roots.iter().copied()) {
            let node = self[id].map(|operand| rebuilt.get(&operand).copied().unwrap_or(operand));
            let same = match node {
                Node::Sum(sum) => self.sum_as_written(sum),
                Node::Extreme(extreme, operands) => self.extreme_as_written(extreme, operands),
                node => self.node(node),
            };
            let new = rule(self, same);
            rebuilt.insert(id, self.refine(new, self.range(id)));
        }
        roots.iter().map(|root| rebuilt.get(root).copied().unwrap_or(*root)).collect()
    }
}
