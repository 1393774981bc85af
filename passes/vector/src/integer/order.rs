//! Comparisons, choices, minima and maxima, each built in one canonical form.

use super::arithmetic::MOST_OPERANDS;
use super::graph::{Extreme, Graph, Id, Node};
use super::{Int, Range};

impl Graph {
    pub fn greater(&mut self, a: Id, b: Id) -> Id {
        self.node(Node::Greater(a, b))
    }

    pub fn equal(&mut self, a: Id, b: Id) -> Id {
        self.node(Node::Equal(a.min(b), a.max(b)))
    }

    pub fn not(&mut self, condition: Id) -> Id {
        self.sum(&[(condition, -1)], 1)
    }

    /// `c`, if the node is `1 - c` for a truth value `c`.
    pub fn negated(&self, condition: Id) -> Option<Id> {
        let Node::Sum(sum) = &self[condition] else { return None };
        let (&[(inner, -1)], 1) = (&sum.terms[..], sum.constant) else { return None };
        self.is_boolean(inner).then_some(inner)
    }

    pub fn is_boolean(&self, id: Id) -> bool {
        self.range(id).within(Range::BOOLEAN)
    }

    pub fn abs(&mut self, a: Id) -> Id {
        match self.range(a) {
            Range { low: 0.., .. } => a,
            Range { high: ..=0, .. } => self.scale(a, -1),
            _ => self.node(Node::Abs(a)),
        }
    }

    /// The least or greatest of one or more operands, none of which is opened or dropped.
    pub fn extreme_as_written(&mut self, extreme: Extreme, mut operands: Vec<Id>) -> Id {
        operands.sort();
        operands.dedup();
        if let [only] = operands[..] { only } else { self.node(Node::Extreme(extreme, operands)) }
    }

    pub fn extreme(&mut self, extreme: Extreme, a: Id, b: Id) -> Id {
        let (a, b) = if self.as_constant(a).is_some() { (b, a) } else { (a, b) };
        for (small, large) in [(a, b), (b, a)] {
            if self.range(small).high <= self.range(large).low {
                return if extreme == Extreme::Min { small } else { large };
            }
        }
        if extreme == Extreme::Max
            && let Some(magnitude) = self.as_abs(a, b).or_else(|| self.as_abs(b, a))
        {
            return magnitude;
        }
        let mut operands = Vec::new();
        for id in [a, b] {
            match &self[id] {
                Node::Extreme(same, inner)
                    if *same == extreme && !self.is_shared(id) && inner.len() < MOST_OPERANDS =>
                {
                    operands.extend(inner);
                }
                _ => operands.push(id),
            }
        }
        let is_wider = self.hull(&operands).lane_bits() > self.hull(&[a, b]).lane_bits();
        self.extreme_as_written(extreme, if is_wider { vec![a, b] } else { operands })
    }

    /// `max(a, b)`, if `b` is `-a`, exactly or with the most negative number wrapping to itself.
    fn as_abs(&mut self, a: Id, b: Id) -> Option<Id> {
        let (negative, wrapped) = match self[b] {
            Node::Wrap(inner, int) if int.signed && self.fits(a, int) => (inner, Some(int)),
            _ => (b, None),
        };
        let positive = match self[a] {
            Node::Wrap(inner, int) if wrapped == Some(int) => inner,
            _ => a,
        };
        let total = self.combination(positive, 1, negative);
        (self.as_constant(total) == Some(0)).then(|| {
            let magnitude = self.abs(a);
            wrapped.map_or(magnitude, |int| self.wrap(magnitude, int))
        })
    }

    /// The node as `x` held within constant bounds, which are the node's own range.
    pub fn as_clamp(&mut self, id: Id) -> Option<Id> {
        let mut inner = id;
        while let Node::Extreme(extreme, operands) = self[inner].clone() {
            let (limits, rest): (Vec<Id>, Vec<Id>) =
                operands.iter().partition(|&&id| self.as_constant(id).is_some());
            if limits.is_empty() || rest.is_empty() {
                break;
            }
            inner = self.extreme_as_written(extreme, rest);
        }
        (inner != id).then_some(inner)
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        if let Some(inner) = self.negated(condition) {
            return self.select(inner, otherwise, then);
        }
        match self.as_constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.node(Node::Select(condition, then, otherwise)),
        }
    }

    /// A node with the low `bits` bits of the choice: a minimum or a maximum, where it is one.
    pub fn select_bits(&mut self, condition: Id, then: Id, otherwise: Id, bits: u32) -> Id {
        if let Some(inner) = self.negated(condition) {
            return self.select_bits(inner, otherwise, then, bits);
        }
        if let Node::Greater(a, b) = self[condition] {
            // The arms' low bits stand for many numbers. The comparison is about one reading of them.
            let mut readings = vec![(then, otherwise)];
            for int in Int::both(bits) {
                readings.push((self.wrap(then, int), self.wrap(otherwise, int)));
                readings.push((self.wrap_terms(then, int), self.wrap_terms(otherwise, int)));
            }
            for (then, otherwise) in readings {
                let (a, b) = self.compare_clamped(a, b, [then, otherwise]);
                if let Some(extreme) = self.as_extreme((a, b), then, otherwise, bits) {
                    return extreme;
                }
            }
        }
        // An arm that has outgrown its type would widen the other.
        let int = self.hull(&[then, otherwise]).int(bits).or_else(|| {
            let varying = if self.as_constant(then).is_some() { otherwise } else { then };
            self.range(varying).int(bits)
        });
        let mut read = |arm: Id| match int {
            Some(int) if self.as_constant(arm).is_some() => self.wrap(arm, int),
            _ => arm,
        };
        let (then, otherwise) = (read(then), read(otherwise));
        self.select(condition, then, otherwise)
    }

    fn wrap_terms(&mut self, id: Id, int: Int) -> Id {
        let sum = self.as_sum(id);
        let terms: Vec<_> =
            sum.terms.iter().map(|&(id, coefficient)| (self.wrap(id, int), coefficient)).collect();
        self.sum(&terms, sum.constant)
    }

    /// `a > b` restated of an arm that clamps one of them on the far side, as the inner choice of
    /// `x < 0 ? 0 : x > 255 ? 255 : x` does.
    fn compare_clamped(&self, a: Id, b: Id, arms: [Id; 2]) -> (Id, Id) {
        for arm in arms {
            let Node::Extreme(extreme, operands) = &self[arm] else { continue };
            let (compared, low, high) = match *extreme {
                Extreme::Max => (a, None, Some(b)),
                Extreme::Min => (b, Some(a), None),
            };
            let harmless = |&limit: &Id| {
                self.range(low.unwrap_or(limit)).high <= self.range(high.unwrap_or(limit)).low
            };
            if operands.contains(&compared)
                && operands.iter().filter(|&&id| id != compared).all(harmless)
            {
                return if compared == a { (arm, b) } else { (a, arm) };
            }
        }
        (a, b)
    }

    /// `a > b ? then : otherwise` is an extreme if `then - otherwise` is a multiple of `a - b` or
    /// of `a - b - 1`: both change sign where the comparison does.
    fn as_extreme(&mut self, (a, b): (Id, Id), then: Id, otherwise: Id, bits: u32) -> Option<Id> {
        let (test, gap) = (self.combination(a, -1, b), self.combination(then, -1, otherwise));
        for factor in [1, -1, 2, -2] {
            let rest = self.combination(gap, -factor, test);
            let Some(rest) = self.as_constant(rest) else { continue };
            let excess = [rest, rest + factor]
                .into_iter()
                .find(|&excess| Int::unsigned(bits).wrap(excess) == 0)?;
            let (then, otherwise) = if self.as_constant(otherwise).is_some() {
                (then, self.offset(otherwise, excess))
            } else {
                (self.offset(then, -excess), otherwise)
            };
            self.hull(&[then, otherwise]).int(64)?;
            return Some(self.extreme(
                if factor > 0 { Extreme::Max } else { Extreme::Min },
                then,
                otherwise,
            ));
        }
        None
    }
}
