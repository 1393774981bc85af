//! Which vector instructions each loop ends up with.

use super::{
    NoteKind, back_end,
    loops::{Loops, is_loop},
};
use crate::Target;
use itertools::Itertools;
use polyhex_analysis::attributes::AS_WRITTEN;
use polyhex_dialect_hvx::HvxOp;
use polyhex_ir::{SourcePosition, prelude::*};
use std::collections::{BTreeMap, BTreeSet};

/// They only rename or fill registers.
const PLUMBING: [&str; 8] = [
    "arith.constant",
    "ub.poison",
    "vector.bitcast",
    "vector.shape_cast",
    "vector.extract_strided_slice",
    "vector.insert_strided_slice",
    "vector.print",
    "builtin.unrealized_conversion_cast",
];

/// A type on which only these ops work serves to make a mask.
const MASKING: [&str; 5] = ["broadcast", "cmpi", "constant_mask", "create_mask", "step"];

#[derive(Default)]
struct Used<'c> {
    hvx: BTreeSet<&'static str>,
    /// By the type that they work on.
    portable: BTreeMap<String, BTreeSet<&'c str>>,
}

pub(super) fn list(module: Op, target: &Target, loops: &mut Loops) {
    let mut used = BTreeMap::<SourcePosition, Used>::new();
    for op in module.descendants() {
        let vector = op
            .results()
            .into_iter()
            .chain(op.operands())
            .map(Value::ty)
            .filter(|of| of.is_vector())
            .max_by_key(|of| of.bits());
        let Some(vector) = vector.filter(|_| {
            op.region_count() == 0 && !op.is_terminator() && !PLUMBING.contains(&op.name())
        }) else {
            continue;
        };
        if op.ancestors().any(|around| around.has_attr(AS_WRITTEN))
            || back_end::scalarizes(op, target).is_some()
        {
            continue;
        }
        // A loop of one vector's length is gone, and only the op itself knows where it was.
        let places = op.ancestors().filter(|&around| around == op || is_loop(around));
        let Some(owner) =
            places.filter_map(|place| loops.owner(&place.location().position()?)).next()
        else {
            continue;
        };
        let used = used.entry(owner.position.clone()).or_default();
        match HvxOp::new(op).map(HvxOp::instruction) {
            Some(instruction) => {
                used.hvx.extend(instruction.assembly().map(|_| instruction.name()))
            }
            None => {
                let name = op.name().split_once('.').map_or(op.name(), |(_, name)| name);
                used.portable.entry(vector.to_string()).or_default().insert(name);
            }
        }
    }
    for (position, used) in used {
        let hvx = (!used.hvx.is_empty())
            .then(|| format!("HVX instructions: {}", used.hvx.iter().join(", ")));
        let portable = used
            .portable
            .iter()
            .filter(|(_, names)| !names.iter().all(|name| MASKING.contains(name)))
            .map(|(of, names)| format!("on {of}: {}", names.iter().join(", ")));
        for text in hvx.into_iter().chain(portable) {
            loops.note(Some(&position), NoteKind::Uses, text);
        }
    }
}
