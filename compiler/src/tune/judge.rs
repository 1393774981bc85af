//! Measures builds, and says whether one is faster than another.
//!
//! Packets are exact, so one count decides. Times are not: a build that looks faster must also win a
//! duel, in which the two are timed in turns so that a change of load meets both.

use super::{
    Event, Settings, check,
    scops::{Home, Scop},
};
use crate::{
    Error, Options, Result, Source,
    trial::{Build, LayerCosts},
};
use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    time::Instant,
};

/// A time counts as shorter only below this part of the other.
const MARGIN: f64 = 0.98;
/// A smaller gain in packets is not worth another command.
const EXACT_MARGIN: f64 = 0.998;
const ROUNDS: usize = 3;
/// The best of many trials is likely to have been lucky, so its duel with the default is longer.
const FINAL_ROUNDS: usize = 7;
/// A trial is given up after so many times the default's time.
const PATIENCE: f64 = 10.0;
/// The share of a scop that the profile does not show.
const LEAST_SHARE: f64 = 1e-4;

pub struct Judge<'a> {
    options: &'a Options,
    settings: &'a Settings,
    /// The functions that can be measured.
    defaults: Vec<Baseline>,
    /// The latest for each object and function.
    readings: HashMap<(u64, String), (u64, LayerCosts)>,
}

struct Baseline {
    function: String,
    cost: u64,
    timeout_seconds: u64,
}

pub struct Comparison {
    /// The challenger's cost as a multiple of the other's.
    pub ratio: f64,
    pub wins: bool,
    /// Whether its object differs from all before it.
    pub is_new: bool,
}

impl<'a> Judge<'a> {
    pub fn new(
        source: &Source,
        default: &Build,
        options: &'a Options,
        settings: &'a Settings,
        report: &mut dyn FnMut(Event),
    ) -> Result<Self> {
        let mut judge = Self { options, settings, defaults: Vec::new(), readings: HashMap::new() };
        let only = settings.function.as_deref();
        let functions = only.map_or_else(|| default.functions().collect(), |name| vec![name]);
        if functions.is_empty() {
            return Err(Error::new("the module has no public function"));
        }
        for function in functions {
            // Its winner could not be checked either, and code that overruns its buffers measures nothing.
            if let Some(why) = check::obstacle(source, options, default, function, &settings.sizes)?
            {
                report(Event::Note(format!("{}: not tuned: {why}", function.escape_debug())));
                continue;
            }
            let started = Instant::now();
            match default.measure_within(function, &settings.sizes, judge.milliseconds(), None)? {
                Ok(reading) => {
                    let timeout_seconds = (started.elapsed().as_secs_f64() * PATIENCE) as u64 + 2;
                    let cost = reading.0.max(1);
                    judge.defaults.push(Baseline {
                        function: function.into(),
                        cost,
                        timeout_seconds,
                    });
                    judge.readings.insert((fingerprint(default), function.into()), reading);
                }
                Err(why) => {
                    report(Event::Note(format!("{}: not tuned: {why}", function.escape_debug())))
                }
            }
        }
        match judge.defaults.is_empty() {
            true => Err(Error::new("no function can be tuned")),
            false => Ok(judge),
        }
    }

    pub fn functions(&self) -> Vec<String> {
        self.defaults.iter().map(|it| it.function.clone()).collect()
    }

    pub fn default_cost(&self, function: &str) -> u64 {
        self.baseline(function).cost
    }

    fn baseline(&self, function: &str) -> &Baseline {
        self.defaults.iter().find(|it| it.function == function).expect("it has been measured")
    }

    fn is_exact(&self) -> bool {
        self.options.target.is_hexagon()
    }

    fn milliseconds(&self) -> u32 {
        if self.is_exact() { 0 } else { self.settings.milliseconds }
    }

    /// What one layer gains would drown in the noise of the whole model's time.
    fn times_alone(&self, scop: &Scop) -> bool {
        !self.is_exact() && matches!(scop.home, Home::Model(_))
    }

    /// A build for [`Judge::compare`] on any of `scops`.
    pub fn build(&self, source: &Source, scops: &[Scop]) -> Result<Build> {
        match scops.iter().any(|scop| self.times_alone(scop)) {
            true => Build::with_marked_layers(source, self.options),
            false => Build::to_measure(source, self.options),
        }
    }

    /// Each scop's part in the cost of the functions that run it. Without a profile, the parts are equal.
    pub fn shares(&self, source: &Source, scops: &[Scop]) -> Vec<f64> {
        let (mut shares, mut marked) = (vec![0.0; scops.len()], None);
        for Baseline { function, .. } in &self.defaults {
            let count = scops.iter().filter(|scop| scop.is_run_by(function)).count();
            let profile = || {
                let build =
                    marked.get_or_insert_with(|| Build::with_marked_layers(source, self.options));
                let costs = build.as_ref().ok()?.measure_layers(
                    function,
                    &self.settings.sizes,
                    self.milliseconds(),
                );
                costs.ok()?.ok()
            };
            let profile = (count > 1 && source.c_file.is_none()).then(profile).flatten();
            for (share, scop) in shares.iter_mut().zip(scops).filter(|it| it.1.is_run_by(function))
            {
                *share += profile.as_ref().map_or(1.0 / count as f64, |costs| {
                    let all = costs.layers.iter().map(|it| it.1).sum::<u64>() + costs.between;
                    (cost_in(costs, scop) as f64 / all.max(1) as f64).max(LEAST_SHARE)
                });
            }
        }
        shares
    }

    /// The two builds differ in `scop`.
    pub fn compare(&mut self, challenger: &Build, best: &Build, scop: &Scop) -> Result<Comparison> {
        let is_new =
            !self.readings.contains_key(&(fingerprint(challenger), scop.callers[0].clone()));
        let ratio = self.cost(challenger, scop, false)? / self.cost(best, scop, false)?;
        if self.is_exact() || !is_new || ratio >= 1.0 {
            return Ok(Comparison { ratio, is_new, wins: self.is_exact() && ratio < EXACT_MARGIN });
        }
        let (costs, wins) =
            duel(ROUNDS, MARGIN, |side| self.cost([challenger, best][side], scop, true))?;
        Ok(Comparison { ratio: costs[0] / costs[1], is_new, wins })
    }

    /// The costs of `function` in both builds, unless `tuned` is the slower. If it `must_gain`, a tie
    /// does not count either.
    pub fn confirm(
        &mut self,
        tuned: &Build,
        default: &Build,
        function: &str,
        must_gain: bool,
    ) -> Result<Option<[u64; 2]>> {
        let is_exact = self.is_exact();
        let (rounds, margin) = if is_exact { (1, 1.0) } else { (FINAL_ROUNDS, MARGIN) };
        let cost =
            |side: usize| Ok(self.read([tuned, default][side], function, !is_exact)?.0 as f64);
        let (costs, wins) = duel(rounds, margin, cost)?;
        Ok((wins || !must_gain && costs[0] <= costs[1]).then(|| costs.map(|cost| cost as u64)))
    }

    /// Of the functions that run `scop`, each of which counts alike.
    fn cost(&mut self, build: &Build, scop: &Scop, afresh: bool) -> Result<f64> {
        let (is_alone, mut sum) = (self.times_alone(scop), 0.0);
        for function in &scop.callers {
            let default = self.default_cost(function);
            let (whole, layers) = self.read(build, function, afresh)?;
            let own = if is_alone { cost_in(layers, scop) } else { *whole };
            sum += own.max(1) as f64 / default as f64;
        }
        Ok(sum)
    }

    fn read(&mut self, build: &Build, function: &str, afresh: bool) -> Result<&(u64, LayerCosts)> {
        let key = (fingerprint(build), function.to_owned());
        if afresh || !self.readings.contains_key(&key) {
            let timeout = Some(self.baseline(function).timeout_seconds);
            let reading = build.measure_within(
                function,
                &self.settings.sizes,
                self.milliseconds(),
                timeout,
            )?;
            self.readings.insert(key.clone(), reading.map_err(Error::new)?);
        }
        Ok(&self.readings[&key])
    }
}

fn fingerprint(build: &Build) -> u64 {
    let mut hasher = DefaultHasher::new();
    build.object().hash(&mut hasher);
    hasher.finish()
}

fn cost_in(costs: &LayerCosts, scop: &Scop) -> u64 {
    let is_own = |at: &Option<_>| at.as_ref().is_some_and(|at| scop.layers.contains(at));
    costs.layers.iter().filter(|(layer, _)| is_own(&layer.position)).map(|it| it.1).sum()
}

/// Measures sides 0 and 1 in turns. Returns the least cost of each, and whether side 0 wins: its least
/// must be below `margin` of the other's, and it may lose only a quarter of the rounds.
fn duel(
    rounds: usize,
    margin: f64,
    mut cost: impl FnMut(usize) -> Result<f64>,
) -> Result<([f64; 2], bool)> {
    let (mut least, mut lost) = ([f64::MAX; 2], 0);
    for round in 0..rounds {
        let mut costs = [0.0; 2];
        for side in [(round + 1) % 2, round % 2] {
            costs[side] = cost(side)?;
            least[side] = least[side].min(costs[side]);
        }
        lost += usize::from(costs[0] >= costs[1]);
        if lost > rounds / 4 {
            return Ok((least, false));
        }
    }
    Ok((least, least[0] < margin * least[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wins(challenger: [f64; 7], other: [f64; 7]) -> bool {
        let mut times = [challenger.into_iter(), other.into_iter()];
        duel(FINAL_ROUNDS, MARGIN, |side| Ok(times[side].next().unwrap())).unwrap().1
    }

    #[test]
    fn a_gain_must_be_clear_and_steady() {
        assert!(wins([90.0, 91.0, 300.0, 90.0, 92.0, 90.0, 90.0], [100.0; 7]));
        assert!(!wins([99.0; 7], [100.0; 7]));
        assert!(!wins([70.0, 101.0, 99.0, 102.0, 99.0, 99.0, 99.0], [100.0; 7]));
    }
}
