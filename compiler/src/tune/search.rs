//! Which answers to try next for one scop: a best-first search, one decision at a time.
//!
//! It knows no decision by itself. Each proposal of the scheduler lists the questions that came up,
//! and so its own neighbours. Nothing here is random.

use polyhex_polyhedral::{Answers, Proposal, Question};
use std::collections::{BTreeMap, BTreeSet};

/// What a step is worth if it does not start from the best point, though from one as fast.
const DETOUR: f64 = 0.2;
/// How steeply that falls for slower points.
const STEEPNESS: i32 = 3;
/// What is left of a step's worth for each time that it was tried from elsewhere.
const REPEAT: f64 = 0.15;
/// A question whose other answers have all been slower loses worth, by up to this factor.
const MOST_DOUBT: f64 = 4.0;

pub struct Search {
    /// The scop's part of the default's cost.
    share: f64,
    trials: u32,
    /// The first is the default.
    points: Vec<Point>,
    best: usize,
    asked: BTreeSet<Answers>,
    scripts: BTreeSet<Vec<String>>,
    tries: BTreeMap<(Question, usize), i32>,
    /// The least factor by which another answer has changed a cost.
    effects: BTreeMap<Question, f64>,
}

struct Point {
    answers: Answers,
    /// As a multiple of the default's.
    cost: f64,
    /// Those that have not been taken.
    steps: Vec<Step>,
}

/// Another answer to one question.
struct Step {
    question: Question,
    rank: usize,
    weight: f64,
}

pub struct Candidate {
    /// Its answer is all that differs from a point of `cost_before`.
    pub question: Question,
    cost_before: f64,
    answers: Answers,
    proposal: Proposal,
}

impl Candidate {
    pub fn script(&self) -> &[String] {
        &self.proposal.script
    }
}

impl Search {
    pub fn new(share: f64) -> Self {
        let (asked, scripts, tries, effects) = Default::default();
        Self { share, trials: 0, points: Vec::new(), best: 0, asked, scripts, tries, effects }
    }

    /// The least cost so far, as a multiple of the default's.
    pub fn best(&self) -> f64 {
        self.points.get(self.best).map_or(1.0, |point| point.cost)
    }

    /// The scop for which this is greatest gets the next trial. So trials are in proportion to shares.
    pub fn due(&self) -> f64 {
        self.share / f64::from(self.trials + 1)
    }

    /// A script that is new. `None` if there is none left.
    pub fn next(
        &mut self,
        mut propose: impl FnMut(&Answers) -> Option<Proposal>,
    ) -> Option<Candidate> {
        if self.asked.insert(Answers::new()) {
            let proposal = propose(&Answers::new())?;
            self.scripts.insert(proposal.script.clone());
            self.add(Answers::new(), &proposal, 1.0);
        }
        loop {
            let (point, step) = self.most_promising()?;
            let Step { question, rank, .. } = self.points[point].steps.remove(step);
            let mut answers = self.points[point].answers.clone();
            answers.insert(question, rank);
            answers.retain(|_, rank| *rank > 0);
            if !self.asked.insert(answers.clone()) {
                continue;
            }
            *self.tries.entry((question, rank)).or_default() += 1;
            if let Some(proposal) = propose(&answers)
                && self.scripts.insert(proposal.script.clone())
            {
                let cost_before = self.points[point].cost;
                return Some(Candidate { question, cost_before, answers, proposal });
            }
        }
    }

    /// `cost` is `None` if the candidate did not compile or run, or gave an object that is known.
    pub fn record(&mut self, candidate: Candidate, cost: Option<f64>, is_best: bool) {
        self.trials += 1;
        if let Some(cost) = cost {
            let effect = self.effects.entry(candidate.question).or_insert(MOST_DOUBT);
            *effect = effect.min(cost / candidate.cost_before).max(1.0);
            self.best = if is_best { self.points.len() } else { self.best };
            self.add(candidate.answers, &candidate.proposal, cost);
        }
    }

    fn add(&mut self, answers: Answers, proposal: &Proposal, cost: f64) {
        let mut steps = Vec::new();
        for decision in &proposal.decisions {
            let (question, weight) = (decision.question, decision.weight);
            let given = answers.get(&question).copied().unwrap_or(0);
            let others = (0..decision.alternatives).filter(|&rank| rank != given);
            steps.extend(others.map(|rank| Step { question, rank, weight }));
        }
        self.points.push(Point { answers, cost, steps });
    }

    /// A point and one of its steps. Heavy statements, the scheduler's runners-up and fast points come first.
    fn most_promising(&self) -> Option<(usize, usize)> {
        let mut found = (f64::MIN, None);
        for (number, point) in self.points.iter().enumerate() {
            let from = match number == self.best {
                true => 1.0,
                false => DETOUR * (self.best() / point.cost).min(1.0).powi(STEEPNESS),
            };
            for (position, step) in point.steps.iter().enumerate() {
                let tries = self.tries.get(&(step.question, step.rank)).copied().unwrap_or(0);
                // Estimates of work are rough: a light statement may be the one that stays scalar.
                let worth =
                    from * step.weight.sqrt() * REPEAT.powi(tries) / step.rank.max(1) as f64;
                let worth = worth / self.effects.get(&step.question).unwrap_or(&1.0);
                if worth > found.0 {
                    found = (worth, Some((number, position)));
                }
            }
        }
        found.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use polyhex_polyhedral::Decision;

    /// Two questions with three answers each, and one whose answer changes no script.
    fn propose(answers: &Answers) -> Option<Proposal> {
        let question = |topic| Question { topic, statement: 0, place: 0 };
        let answer = |topic| answers.get(&question(topic)).unwrap_or(&0).to_string();
        let decision = |topic| Decision { question: question(topic), alternatives: 3, weight: 1.0 };
        let decisions = ["a", "b", "idle"].map(decision).into();
        Some(Proposal { script: vec![answer("a") + &answer("b")], decisions })
    }

    #[test]
    fn each_script_is_tried_once_even_behind_slower_ones() {
        let (mut search, mut tried) = (Search::new(1.0), Vec::new());
        while let Some(candidate) = search.next(propose) {
            tried.push(candidate.script()[0].clone());
            let cost = if candidate.script() == ["22"] { 0.5 } else { 1.5 };
            search.record(candidate, Some(cost), cost < 1.0);
        }
        assert_eq!(tried[..4], ["10", "01", "20", "02"]);
        tried.sort();
        assert_eq!(tried, ["01", "02", "10", "11", "12", "20", "21", "22"]);
        assert_eq!(search.best(), 0.5);
    }
}
