//! `--cpu-loop-calls`: a math function that stays the C library's is called in a loop over its lanes.
//!
//! ```text
//! math.exp %v : vector<32xf32>    =>    t = %v;  for lane { t[lane] = exp(t[lane]) };  t
//! ```
//!
//! No vector register survives a call, so unrolled calls would each spill and reload the lanes.

use polyhex_analysis::lifetime::stack_builder;
use polyhex_ir::prelude::*;

const FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 \
                         log1p log2 powf sin sinh tan tanh";
const FEWEST_LANES: usize = 8;

pub struct LoopCalls;

impl Pass for LoopCalls {
    const NAME: &str = "cpu-loop-calls";
    const SUMMARY: &str = "Call the math library in a loop over the lanes of a vector";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        for op in module.descendants() {
            let stem = op.name().strip_prefix("math.");
            if stem.is_some_and(|stem| FUNCTIONS.split(' ').any(|known| known == stem))
                && let Some(lanes @ FEWEST_LANES..) = op.result(0).ty().lanes()
                && matches!(op.result(0).ty().element().bits(), Some(32 | 64))
                && !is_half_of_sincos(op)
            {
                call_in_loop(op, lanes as i64);
            }
        }
        Ok(())
    }
}

/// LLVM makes one call for the sine and the cosine of a lane.
fn is_half_of_sincos(op: Op) -> bool {
    let pair = ["math.sin", "math.cos"];
    pair.contains(&op.name())
        && pair.iter().all(|&name| op.operand(0).users().iter().any(|it| it.is(name)))
}

fn call_in_loop(op: Op, lanes: i64) {
    let (b, of) = (Builder::before(op), op.result(0).ty());
    let [zero, one, end] = [0, 1, lanes].map(|number| b.index(number));
    let spill = |operand| {
        let buffer =
            stack_builder(op).alloca(of.element().memref_of(&[Some(lanes)]), &[], Some(64));
        b.op("vector.store").operands(&[operand, buffer, zero]).build();
        buffer
    };
    let buffers = Vec::from_iter(op.operands().into_iter().map(spill));
    let calls = b.for_loop(zero, end, one, &[], |b, lane, _| {
        let operands = Vec::from_iter(buffers.iter().map(|&it| b.load(of.element(), it, &[lane])));
        b.store(b.op_like(op).operands(&operands).value(of.element()), buffers[0], &[lane]);
        Vec::new()
    });
    let as_it_is = "#llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>";
    calls.set_attr("loop_annotation", b.ctx().parse_attr(as_it_is));
    op.replace(&[b.op("vector.load").operands(&[buffers[0], zero]).value(of)]);
}
