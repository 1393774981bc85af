//! `--poly-delinearize`: reads a flat array with subscripts such as `i * n + j` as rows and columns.
//!
//! With a symbolic stride the flat subscript is not affine, and with a constant one it hides the
//! shape from the scheduler. The two readings agree while each column stays within its row. Unless
//! that is certain, it is tested at run time, and a copy of the scop keeps the flat subscripts.

mod polynomial;
mod shape;

use crate::budget;
use crate::expression::{test_assumption, test_set};
use crate::index::{Indices, Parameters, iterator};
use crate::model::{Array, Origin, Parameter, Scop, Spelling, raised_scops};
use itertools::Itertools;
use polyhex_analysis::{ElementAccess, TARGET_OPTIONS};
use polyhex_ir::prelude::*;
use polyhex_isl::{self as isl, Set, Space};
use polynomial::Polynomial;
use shape::{Extent, Flat, Shape};

pub struct PolyDelinearize;

impl Pass for PolyDelinearize {
    const NAME: &'static str = "poly-delinearize";
    const SUMMARY: &'static str = "Recover the rows and columns of flattened arrays";
    /// The result is the same for every target, but a pipeline may name one.
    const OPTIONS: &'static [PassOption] = TARGET_OPTIONS;

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        raised_scops(root).into_iter().filter(|&op| has_flat_access(op)).try_for_each(|op| {
            delinearize(op)
                .map_err(|error| op.location().error(format!("cannot delinearize: {error}")))
        })
    }
}

/// A quick test for a one-dimensional access that is more than an iterator, within two loops.
fn has_flat_access(scop: Op) -> bool {
    let is_flat = |access: ElementAccess| {
        access.memref.ty().rank() == 1
            && (access.subscripts.operands.len() > 1
                || access.subscripts.operands.iter().any(|index| index.definer().is_some()))
    };
    let nested =
        scop.body().ops().filter(|op| op.is("poly.statement") && op.body().argument_count() > 1);
    nested.flat_map(Op::descendants).filter_map(ElementAccess::of).any(is_flat)
}

fn delinearize(op: Op) -> isl::Result<()> {
    let mut scop = Scop::read(op)?;
    if scop.origin != Origin::Raised {
        return Ok(());
    }
    let mut parameters = Parameters::new(scop.parameters.clone(), true, scop.widths);
    let mut shapes = Vec::new();
    for array in 0..scop.arrays.len() {
        let known = parameters.list.len();
        let found =
            scop.ctx.with_budget(budget::DELINEARIZE, || find_shape(&scop, array, &mut parameters));
        match found.ok().flatten() {
            Some(shape) => shapes.push((array, shape)),
            None => parameters.list.truncate(known),
        }
    }
    if shapes.is_empty() {
        return Ok(());
    }

    let b = Builder::before(scop.outermost_op());
    let mut tested = parameters.list.clone();
    let mut holds = Set::universe(&Space::params_alloc(&scop.ctx, 0)?)?;
    let mut views = Vec::new();
    for (array, shape) in &shapes {
        let (view, rows) = make_view(b, scop.arrays[*array].memref, &shape.extents);
        tested.push(Parameter { name: shape::rows_name(*array), value: rows });
        holds = holds.intersect(&shape.holds)?.coalesce()?;
        views.push(view);
    }
    let mut tests = Vec::new();
    if !holds.plain_is_universe()? {
        let Ok(test) =
            scop.ctx.with_budget(budget::DELINEARIZE, || test_set(b, &holds, &tested, scop.widths))
        else {
            return Ok(());
        };
        tests.push(test);
    }
    if parameters.assumption.is_needed() {
        tests.extend(test_assumption(b, &parameters.assumption, &parameters.list, scop.widths));
    }
    if let Some(test) = tests.into_iter().reduce(|left, right| b.andi(left, right)) {
        keep_flat_copy(&scop, Builder::before(op), test)?;
    }

    scop.set_parameters(parameters.list);
    for ((_, shape), view) in shapes.iter().zip(views) {
        scop.arrays.push(Array::new(scop.arrays.len(), view));
        for ((statement, access), subscripts) in &shape.subscripts {
            scop.rewrite_access(*statement, *access, scop.arrays.len() - 1, subscripts)?;
        }
        op.location().remark_done(format!(
            "a flat array is read as one of {} dimensions",
            shape.extents.len() + 1
        ));
    }
    op.erase_dead_ops();
    let mut scop = Scop::read(op)?;
    scop.write_tree(scop.source_tree()?, Origin::Raised, Spelling::Short);
    Ok(())
}

fn find_shape<'c>(
    scop: &Scop<'c>,
    number: usize,
    parameters: &mut Parameters<'c>,
) -> isl::Result<Option<Shape<'c>>> {
    let array = &scop.arrays[number];
    let is_local = array.temporary || array.memref.is_defined_in(scop.op);
    if is_local
        || array.shape.len() != 1
        || !array.memref.ty().has_identity_layout()
        || array.memref.ty().memory_space().is_some()
    {
        return Ok(None);
    }
    let is_inside = |value: Value<'c>| value.is_defined_in(scop.op);
    let (mut flats, mut factors) = (Vec::new(), polynomial::Factors::default());
    for (position, statement) in scop.statements.iter().enumerate() {
        let arguments = statement.op.body().arguments().into_iter().enumerate();
        let iterators: Vec<_> = arguments
            .map(|(at, value)| Ok((value, iterator(&statement.domain, at)?)))
            .collect::<isl::Result<_>>()?;
        let mut indices = Indices::new(&statement.domain, &iterators, parameters, &is_inside)?;
        for (at, access) in
            statement.accesses.iter().enumerate().filter(|(_, access)| access.array == number)
        {
            let Some(own) = ElementAccess::of(access.op).filter(|own| own.memref == array.memref)
            else {
                return Ok(None);
            };
            let Some(subscript) =
                Polynomial::of_subscript(&own.subscripts, &mut indices, &mut factors)?
            else {
                return Ok(None);
            };
            flats.push(Flat { place: (position, at), domain: statement.domain.clone(), subscript });
        }
    }
    shape::find(&flats, &factors, number, array.shape[0])
}

/// Views `flat` as whole rows with the inner `extents`. Also returns the number of rows.
fn make_view<'c>(
    b: Builder<'c>,
    flat: Value<'c>,
    extents: &[Extent<'c>],
) -> (Value<'c>, Value<'c>) {
    let value = |extent: &Extent<'c>| match *extent {
        Extent::Constant(size) => b.index(size),
        // The view is made even where nothing runs, and the extent is not positive.
        Extent::Value(size) => b.maxsi(b.resize(size, b.ctx().index_type(), true), b.index(1)),
    };
    let mut sizes = extents.iter().map(value).collect_vec();
    let mut shape = extents.iter().map(|extent| extent.constant()).collect_vec();
    let (mut strides, mut rows) = (vec![b.index(1)], b.dim(flat, 0));
    for &size in sizes.iter().rev() {
        strides.insert(0, b.muli(strides[0], size));
        rows = b.divui(rows, size);
    }
    sizes.insert(0, rows);
    shape.insert(0, shape.iter().fold(flat.ty().shape()[0], |rows, &size| Some(rows? / size?)));
    (b.reinterpret_cast(flat, flat.ty().element().memref_of(&shape), &[], &sizes, &strides), rows)
}

/// Puts the scop under `test`. Otherwise a copy runs, which keeps its source order, and whose loops
/// have names that no script for the scop will match.
fn keep_flat_copy<'c>(scop: &Scop<'c>, b: Builder<'c>, test: Value<'c>) -> isl::Result<()> {
    let mut copy = None;
    let choice = b.if_else(test, &[], |inside, taken| {
        copy = (!taken).then(|| inside.copy(scop.op, &mut Mapping::default()));
        Vec::new()
    });
    Builder::at_start(choice.then_block(), b.location()).adopt(scop.op);
    if let Some(mut copy) = copy.map(Scop::read).transpose()? {
        let mut tree = copy.tree.clone();
        tree.for_each_band(&mut |band| {
            band.members.iter_mut().for_each(|member| member.name += ".flat")
        });
        copy.write_tree(tree, Origin::Checked, Spelling::Short);
    }
    Ok(())
}
