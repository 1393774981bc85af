//! The scheduler's decision points.
//!
//! Wherever the planner takes one of several alternatives, it ranks them and asks the [`Oracle`]. In a
//! compilation the answer is always the first. `polyhex tune` gives other answers, and learns from the
//! questions what else it could try. So the planner is the only description of the search space.

use super::nest::Nest;
use super::plan::Planner;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The cost model is seldom so wrong that a later alternative wins.
const MOST_ALTERNATIVES: usize = 12;

/// It is named, not numbered, so that an answer keeps its meaning when another one changes the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    /// Such as "loop order".
    pub topic: &'static str,
    pub statement: usize,
    /// Tells a statement's questions on one topic apart: a depth, an iterator or an operand.
    pub place: usize,
}

/// The rank of the alternative to take. It is 0 for a question that is not listed.
pub type Answers = BTreeMap<Question, usize>;

#[derive(Default)]
pub struct Oracle {
    /// `None` in a compilation.
    answers: Option<Answers>,
    /// With the number of alternatives.
    asked: RefCell<BTreeMap<Question, usize>>,
}

impl Oracle {
    pub fn with(answers: Answers) -> Self {
        Self { answers: Some(answers), ..Self::default() }
    }

    /// Whether any but the best alternative can be taken. If not, the others are not worth isl's budget.
    pub fn is_searching(&self) -> bool {
        self.answers.is_some()
    }

    pub fn take_questions(&self) -> BTreeMap<Question, usize> {
        self.asked.take()
    }

    pub fn ask(&self, topic: &'static str, statement: usize, place: usize) -> Choice<'_> {
        Choice { oracle: self, question: Question { topic, statement, place } }
    }
}

pub struct Choice<'o> {
    oracle: &'o Oracle,
    question: Question,
}

impl Choice<'_> {
    /// One of `ranked`, which has the best first.
    pub fn among<T>(self, ranked: impl IntoIterator<Item = T>) -> Option<T> {
        let mut ranked = ranked.into_iter();
        let Some(answers) = &self.oracle.answers else { return ranked.next() };
        let ranked = Vec::from_iter(ranked.take(MOST_ALTERNATIVES));
        if ranked.len() > 1 {
            self.oracle.asked.borrow_mut().insert(self.question, ranked.len());
        }
        let rank = answers.get(&self.question).copied().filter(|&rank| rank < ranked.len());
        ranked.into_iter().nth(rank.unwrap_or(0))
    }

    pub fn whether(self, best: bool) -> bool {
        self.among([best, !best]).unwrap_or(best)
    }

    /// `best`, or a multiple of `unit` near twice, half, four times or a quarter of it.
    pub fn size(self, best: i64, unit: i64) -> i64 {
        let mut sizes = vec![best];
        for size in [best.saturating_mul(2), best / 2, best.saturating_mul(4), best / 4] {
            let size = (size / unit).max(1) * unit;
            sizes.extend((!sizes.contains(&size)).then_some(size));
        }
        self.among(sizes).unwrap_or(best)
    }
}

impl<'a> Planner<'a, '_> {
    /// A question on the outermost loop of `nest`.
    pub fn ask(&self, topic: &'static str, nest: &Nest) -> Choice<'a> {
        let statement = self.heaviest(nest).map_or(0, |part| part.statement);
        self.oracle.ask(topic, statement, nest.depth())
    }
}
