//! The costliest layers, with which the report on a large function starts.

use super::note_line;
use crate::layers::{counted, heading};
use polyhex::explain::{Explanation, LayerReport, LoopReport, Ranking};
use std::collections::HashSet;

/// With fewer layers, the report on the loops is short enough to find the costly one in.
const FEWEST_RANKED: usize = 5;
/// Without `--all`, a ranking ends after so many layers.
pub const MOST_LAYERS: usize = 10;
/// With more layers in one function, nobody reads the report on the loops unasked.
const MOST_LISTED: usize = 20;

fn count(layers: &[LayerReport]) -> usize {
    layers.iter().map(|report| 1 + report.equal.len()).sum()
}

pub fn worth_showing(explanation: &Explanation) -> impl Iterator<Item = &Ranking> {
    explanation.rankings.iter().filter(|ranking| count(&ranking.layers) >= FEWEST_RANKED)
}

/// The loops to report on: in a module with a model, only those of its small public functions.
pub fn worth_listing(explanation: &Explanation) -> Vec<&LoopReport> {
    let small = explanation.rankings.iter().filter(|it| count(&it.layers) <= MOST_LISTED);
    let small: HashSet<_> = small.map(|ranking| &ranking.function).collect();
    let has_model = small.len() < explanation.rankings.len();
    explanation.loops.iter().filter(|it| !has_model || small.contains(&it.function)).collect()
}

/// Such as `31.0% together with 5 equal layers`.
pub fn share(report: &LayerReport) -> String {
    let share = format!("{:.1}%", 100.0 * report.share);
    match report.equal.len() {
        0 => share,
        equal => format!("{share} together with {}", counted(equal, "equal layer")),
    }
}

pub fn text(ranking: &Ranking, all: bool) -> String {
    let (function, layers) = (ranking.function.escape_debug(), &ranking.layers);
    let mut lines = vec![format!("The {} layers of @{function}, by estimated time", count(layers))];
    let (shown, rest) =
        layers.split_at(layers.len().min(if all { usize::MAX } else { MOST_LAYERS }));
    for report in shown {
        lines.extend([heading(&report.layer), format!("  {:<7} {}", "share", share(report))]);
        lines.extend(report.notes.iter().map(note_line));
    }
    if !rest.is_empty() {
        let share: f64 = rest.iter().map(|report| report.share).sum();
        lines.push(format!("{}: {:.1}%", counted(count(rest), "other layer"), 100.0 * share));
    }
    lines.join("\n") + "\n"
}
