//! `--expand-powers`: `math.ipowi` and `math.fpowi` become calls of a function for their types.
//!
//! ```text
//! math.fpowi %x, %n : f32, i32    =>    call @power.f32.i32(%x, %n)
//! ```
//!
//! A vector takes one call for each lane. Upstream's expansion knows no `index`, and folds every other
//! `math` op on the way.

use crate::symbols::Names;
use polyhex_ir::prelude::*;
use polyhex_normalize::repeated_squaring;
use std::collections::HashMap;

pub struct ExpandPowers;

impl Pass for ExpandPowers {
    const NAME: &str = "expand-powers";
    const SUMMARY: &str = "Compute powers with an integer exponent by repeated squaring";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        let (mut names, mut defined) = (Names::of(module), HashMap::new());
        for op in
            module.descendants().into_iter().filter(|op| op.is("math.ipowi") || op.is("math.fpowi"))
        {
            let types = [0, 1].map(|operand| op.operand(operand).ty().element());
            let name = defined
                .entry(format!("power.{}.{}", types[0], types[1]))
                .or_insert_with_key(|wanted| {
                    let name = names.fresh(wanted);
                    define(Builder::at_start(module.body(), op.location()), &name, types);
                    name
                });
            let b = Builder::before(op);
            op.replace(&[per_lane(b, &op.operands(), |lanes| {
                b.call(name, lanes, &types[..1]).result(0)
            })]);
        }
        Ok(())
    }
}

/// Applies a function of scalars to each lane. The result has the type of the first operand.
fn per_lane<'c>(
    b: Builder<'c>,
    operands: &[Value<'c>],
    scalar: impl Fn(&[Value<'c>]) -> Value<'c>,
) -> Value<'c> {
    let of = operands[0].ty();
    let Some(shape) = of.static_shape().filter(|_| of.is_vector()) else { return scalar(operands) };
    let lane = |mut flat: i64| {
        let mut position = shape.clone();
        for entry in position.iter_mut().rev() {
            (*entry, flat) = (flat % *entry, flat / *entry);
        }
        let extract = |&vector: &Value<'c>| {
            let extract = b.op("vector.extract").operands(&[vector]);
            extract
                .attr("static_position", b.ctx().dense_i64_attr(&position))
                .value(vector.ty().element())
        };
        scalar(&Vec::from_iter(operands.iter().map(extract)))
    };
    let lanes: Vec<_> = (0..shape.iter().product()).map(lane).collect();
    b.op("vector.from_elements").operands(&lanes).value(of)
}

fn define<'c>(b: Builder<'c>, name: &str, types: [Type<'c>; 2]) {
    let body = b.declare_function(name, &types, &types[..1]).region(0).add_block(&types);
    let (b, of) = (Builder::at_end(body, b.location()), types[0]);
    let (one, product) = match of.is_float() {
        true => (b.float(of, 1.0), "arith.mulf"),
        false => (b.int(of, 1), "arith.muli"),
    };
    let (base, multiply) = (body.argument(0), |b: Builder<'c>, x, y| b.binary(product, x, y));
    let (power, is_inverse) = repeated_squaring(b, base, body.argument(1), one, multiply);
    let inverse = if of.is_float() {
        b.divf(one, power)
    } else {
        // Only 1 and -1 have an inverse that is not cut to 0.
        let is = |unit| b.cmpi(Predicate::Eq, base, b.int(of, unit));
        b.select(b.ori(is(1), is(-1)), power, b.zero(of))
    };
    b.func_return(&[b.select(is_inverse, inverse, power)]);
}
