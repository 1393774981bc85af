//! Functions on lanes, and the instructions that apply them to scalars, vectors and tensors.

use crate::{
    Machine,
    code::{Instruction, Slot, compute},
    fault::Step,
    shape,
    value::{Array, Lane, Value},
};
use std::array;

pub type Kernel = Box<dyn LaneFunction>;

pub trait LaneFunction {
    fn apply(&self, m: &Machine, operands: &[Lane]) -> Step<Lane>;

    /// The instruction for scalars, into which the function is inlined.
    fn on_scalars(self: Box<Self>, operands: &[Slot], result: Slot) -> Instruction;
}

struct OfArity<const N: usize, F>(F);

impl<const N: usize, F> LaneFunction for OfArity<N, F>
where
    F: Fn(&Machine, [Lane; N]) -> Step<Lane> + 'static,
{
    fn apply(&self, m: &Machine, operands: &[Lane]) -> Step<Lane> {
        self.0(m, array::from_fn(|at| operands[at]))
    }

    fn on_scalars(self: Box<Self>, operands: &[Slot], result: Slot) -> Instruction {
        let (function, operands): (F, [Slot; N]) = (self.0, array::from_fn(|at| operands[at]));
        Box::new(move |m| {
            let lane = function(m, array::from_fn(|at| m.lane(operands[at])))?;
            m.set_lane(result, lane);
            Ok(())
        })
    }
}

pub fn kernel<const N: usize>(
    function: impl Fn(&Machine, [Lane; N]) -> Step<Lane> + 'static,
) -> Kernel {
    Box::new(OfArity(function))
}

/// A kernel that is defined for all operands.
pub fn total<const N: usize>(function: impl Fn(&Machine, [u64; N]) -> u64 + 'static) -> Kernel {
    kernel(move |m, lanes: [Lane; N]| {
        Ok(Lane::derived(function(m, lanes.map(|lane| lane.bits)), &lanes))
    })
}

/// Applies a kernel of up to three operands to each lane. A scalar operand goes to all lanes.
pub fn elementwise(kernel: Kernel, operands: Vec<Slot>, result: Slot) -> Option<Instruction> {
    if result.is_scalar() {
        return Some(kernel.on_scalars(&operands, result));
    }
    compute(result, move |m| {
        let values = m.get_all(&operands);
        let mut arrays = values.iter().filter(|value| matches!(value, Value::Array(_)));
        let shape = arrays.next().map(Value::shape).unwrap_or_default();
        arrays.try_for_each(|other| shape::check_same(shape, other.shape()))?;
        let sources: [&[Lane]; 3] = array::from_fn(|at| values[at % values.len()].lanes());
        let mut lanes = m.reserve(shape::count(shape))?;
        for at in 0..shape::count(shape) {
            let operands = sources.map(|lanes| lanes[at.min(lanes.len() - 1)]);
            lanes.push(kernel.apply(m, &operands[..values.len()])?);
        }
        Ok(Array { shape: shape.to_vec(), lanes })
    })
}
