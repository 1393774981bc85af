//! What each layer of a function costs: the library behind `polyhex bench --profile`.

use super::{Build, Purpose, Sizes};
use crate::{
    Layer, Options, Result, Source,
    layer::{SourceLayers, rank},
    llvm::Effort,
};
use polyhex_ir::prelude::*;
use polyhex_llvm::layers::ENTER_LAYER;
use std::collections::BTreeMap;

/// Nanoseconds, or packets on Hexagon, in one call. Each is the least over the calls that were made.
#[derive(Clone, Debug)]
pub struct LayerCosts {
    /// The costliest first. Those that did not run are left out.
    pub layers: Vec<(Layer, u64)>,
    /// Of the code between them: allocations, tests and scalars.
    pub between: u64,
}

/// The layer behind each number that the compiled module hands to the harness.
pub(super) fn marked(module: Op, source: &SourceLayers) -> BTreeMap<usize, Layer> {
    let marks = module.descendants().into_iter();
    let marks = marks.filter(|op| op.str_attr("callee") == Some(ENTER_LAYER));
    let read = |mark: Op| {
        let number = mark.operand(0).definer()?.int_attr("value").filter(|&it| it > 0)?;
        Some((number as usize, source.at(mark.location())))
    };
    marks.filter_map(read).collect()
}

impl Build {
    /// Like [`Build::to_measure`], and for [`Build::measure_layers`].
    pub fn with_marked_layers(source: &Source, options: &Options) -> Result<Self> {
        Self::with(source, options, Effort::of(options), Purpose::Profiled, None)
    }

    /// The inner error is that of [`Build::measure`].
    pub fn measure_layers(
        &self,
        function: &str,
        sizes: &Sizes,
        milliseconds: u32,
    ) -> Result<Result<LayerCosts, String>> {
        // Without the other functions, which the harness may have to drop, the numbers would differ.
        let alone = (self.functions.len() > 1).then(|| self.only(function)).transpose()?;
        let build = alone.as_ref().unwrap_or(self);
        Ok(build.measure_within(function, sizes, milliseconds, None)?.map(|(_, layers)| layers))
    }

    /// The cost of the whole call, and of its layers if they are marked. To take more processor time
    /// than `seconds` is an error.
    pub(crate) fn measure_within(
        &self,
        function: &str,
        sizes: &Sizes,
        milliseconds: u32,
        seconds: Option<u64>,
    ) -> Result<Result<(u64, LayerCosts), String>> {
        Ok(self.repeat(function, sizes, milliseconds, seconds)?.map(|reply| {
            let costs = reply.layer_costs.iter().enumerate().filter(|(_, cost)| **cost > 0);
            let pieces = costs.filter_map(|(number, &cost)| {
                Some((self.layers.get(&number)?.clone(), cost as f64, ()))
            });
            let layers = rank(pieces).into_iter().map(|(layer, cost, _)| (layer, cost as u64));
            (reply.cost, LayerCosts { layers: layers.collect(), between: reply.layer_costs[0] })
        }))
    }
}
