//! Between MLIR and the model. Nothing else in the vectorizer touches an op.

mod admit;
mod emit;
mod lift;
mod lift_value;
mod lift_while;
mod names;
mod padding;

use std::collections::HashMap;

use indexmap::IndexSet;
use polyhex_ir::prelude::*;

pub use admit::{Obstacle, admit};
pub use emit::{emit, keep_scalar};
pub use lift::Lifter;
pub use padding::{Paddings, pad_buffers};

use super::model::Id;

/// What the model refers to by position.
#[derive(Default)]
pub struct Tables<'c> {
    pub sources: Vec<Location<'c>>,
    pub values: IndexSet<Value<'c>>,
    float_types: Vec<Type<'c>>,
    templates: Vec<Op<'c>>,
    /// The induction variables of the loops round the lifted ones.
    outer_counters: HashMap<Id, Value<'c>>,
}
