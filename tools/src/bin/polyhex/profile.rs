//! `polyhex bench --profile`.

use crate::{
    layers::{counted, heading},
    trial::{Selection, say, show_cost},
};
use polyhex::{
    Layer, Options, Result, Source, complain,
    trial::{Build, LayerCosts},
};
use serde_json::{Value, json};
use std::process::ExitCode;

/// Without `--all`, the table ends after so many layers.
const MOST_ROWS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Costliest,
    All,
    Json,
}

pub fn main(
    source: &Source,
    options: &Options,
    selection: &Selection,
    milliseconds: u32,
    form: Form,
) -> Result<ExitCode> {
    let build = Build::with_marked_layers(source, options)?;
    build.caveats.iter().for_each(complain);
    let mut profiles = Vec::new();
    for function in selection.functions(&build)? {
        match build.measure_layers(function, &selection.sizes(), milliseconds)? {
            Ok(costs) => profiles.push((function, costs)),
            Err(why) => complain(format_args!("{}: not measured: {why}", function.escape_debug())),
        }
    }
    if form == Form::Json {
        let unit = if options.target.is_hexagon() { "packets" } else { "nanoseconds" };
        let functions = Vec::from_iter(profiles.iter().map(|(name, costs)| as_json(name, costs)));
        let all = json!({"target": options.target.name, "unit": unit, "functions": functions});
        say(&format!("{all:#}"))?;
    } else if !profiles.is_empty() {
        let tables = profiles.iter().map(|(name, costs)| as_table(name, costs, options, form));
        say(&tables.collect::<Vec<_>>().join("\n\n"))?;
    }
    Ok(if profiles.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn total(costs: &LayerCosts) -> u64 {
    costs.layers.iter().map(|(_, cost)| cost).sum::<u64>() + costs.between
}

fn as_json(name: &str, costs: &LayerCosts) -> Value {
    let total = total(costs);
    let layer = |(layer, cost): &(Layer, u64)| {
        json!({
            "location": layer.position.as_ref().map(ToString::to_string),
            "op": layer.op,
            "shapes": layer.shapes,
            "name": layer.name,
            "multiply_adds": layer.multiply_adds,
            "fused": Vec::from_iter(layer.fused.keys().map(ToString::to_string)),
            "cost": cost,
            "share": *cost as f64 / total as f64,
        })
    };
    let layers = Vec::from_iter(costs.layers.iter().map(layer));
    json!({"name": name, "total": total, "between": costs.between, "layers": layers})
}

fn as_table(name: &str, costs: &LayerCosts, options: &Options, form: Form) -> String {
    let (total, target) = (total(costs), &options.target);
    let (unit, per) = if target.is_hexagon() { ("packets", "packet") } else { ("time", "ns") };
    let row = |cost: u64, rate: &str, what: &str| {
        let share = 100.0 * cost as f64 / total.max(1) as f64;
        format!("{share:>5.1}% {:>11} {rate:>11}  {what}", show_cost(cost, target))
    };
    let mut lines = vec![
        format!(
            "@{} on {}: {}{} in {}",
            name.escape_debug(),
            target.name,
            show_cost(total, target),
            if target.is_hexagon() { " packets" } else { "" },
            counted(costs.layers.len(), "layer")
        ),
        format!(" share {unit:>11} {:>11}  layer", format!("MACs/{per}")),
    ];
    let count = if form == Form::All { usize::MAX } else { MOST_ROWS };
    let (shown, rest) = costs.layers.split_at(costs.layers.len().min(count));
    for (layer, cost) in shown {
        let rate = layer.multiply_adds.map(|count| format!("{:.1}", count as f64 / *cost as f64));
        let fused = layer.companions().map(|it| format!(", with {it}")).unwrap_or_default();
        lines.push(row(*cost, &rate.unwrap_or_default(), &(heading(layer) + &fused)));
    }
    if !rest.is_empty() {
        let what = format!("{}, which --all lists", counted(rest.len(), "other layer"));
        lines.push(row(rest.iter().map(|(_, cost)| cost).sum(), "", &what));
    }
    lines.push(row(costs.between, "", "between the layers"));
    lines.join("\n")
}
