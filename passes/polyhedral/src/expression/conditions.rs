//! Builds the run-time tests of a scop's parameters.

use super::{Arithmetic, Test, parameter_names};
use crate::index::{Assumption, Parameter, Widths};
use polyhex_ir::prelude::*;
use polyhex_isl as isl;

/// Builds the test whether the parameters lie in `set`. On failure nothing is built.
pub fn test_set<'c>(
    b: Builder<'c>,
    set: &isl::Set,
    parameters: &[Parameter<'c>],
    widths: Widths,
) -> isl::Result<Value<'c>> {
    let build = isl::AstBuild::from_context(&isl::Set::universe(&set.get_space()?)?)?;
    let test = Test::read(&build.expr_from_set(set)?, &parameter_names(parameters))?;
    Ok(Arithmetic::new(parameters, widths, false).test(b, &test))
}

/// Builds the test that the parameters are small and not excluded, unless they always are.
pub fn test_assumption<'c>(
    b: Builder<'c>,
    assumption: &Assumption,
    parameters: &[Parameter<'c>],
    widths: Widths,
) -> Option<Value<'c>> {
    let small = widths.small();
    let is_small = |value: Value<'c>| {
        let shifted = b.subi(value, b.int(value.ty(), small.low as i64));
        b.cmpi(Predicate::Ule, shifted, b.int(value.ty(), (small.high - small.low) as i64))
    };
    let values = parameters.iter().map(|parameter| parameter.value);
    let doubtful = values.filter(|&value| !widths.range_of_value(value).within(small));
    let avoids = |set| match test_set(b, set, parameters, widths) {
        Ok(inside) => b.not(inside),
        Err(_) => b.bool(false),
    };
    let tests = doubtful.map(is_small).chain(assumption.excluded.values().map(avoids));
    tests.reduce(|left, right| b.andi(left, right))
}
