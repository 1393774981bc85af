//! What a function takes and gives, and where that lies in its frame.

use super::{descriptor::SIZES, requirement::Requirement};
use crate::{Target, signature::Signature};
use polyhex_ir::Extent;
use serde_json::{Value as Json, json};

pub struct Interface {
    /// As the object defines it, perhaps under another name than the source's.
    pub callee: Signature,
    pub arguments: Vec<Operand>,
    pub results: Vec<Operand>,
    pub requirements: Vec<Requirement>,
    /// Whether the memrefs that it returns may not be the caller's to free.
    pub lends_results: bool,
}

/// An argument or a result.
#[derive(Default)]
pub struct Operand {
    pub name: Option<String>,
    /// Its type in the source.
    pub spelling: String,
    /// Of a scalar, or of a buffer's elements: `bool`, `signed`, `unsigned`, `integer` for either sign,
    /// `float`, `bfloat` or `complex`.
    pub kind: &'static str,
    pub bytes: usize,
    /// `None` for a scalar.
    pub shape: Option<Vec<Extent>>,
    /// Whether an array of any shape counts as one of its elements in a row.
    pub is_flat: bool,
    /// `None` for a dense row-major buffer.
    pub strides: Option<Vec<Extent>>,
    pub offset: i64,
    pub alignment: Option<i64>,
    pub is_written: bool,
    /// Whether it must not overlap another buffer, if either is written.
    pub is_exclusive: bool,
}

pub fn entry_symbol(number: usize) -> String {
    format!("polyhex_binding_entry_{number}")
}

impl Interface {
    /// The first slot of each argument, then of each result, and then the size of the frame.
    pub fn slots(&self) -> Vec<usize> {
        let mut slots = vec![0];
        for Operand { shape, .. } in self.arguments.iter().chain(&self.results) {
            let size = shape.as_ref().map_or(1, |shape| SIZES + 2 * shape.len());
            slots.push(slots[slots.len() - 1] + size);
        }
        slots
    }

    /// `number` is its place among the public functions.
    pub fn to_json(&self, name: &str, number: usize, target: &Target) -> Json {
        let slots = self.slots();
        let list = |all: &[Operand], slots: &[usize]| {
            Vec::from_iter(all.iter().zip(slots).map(|(operand, &slot)| operand.to_json(slot)))
        };
        json!({
            "name": name,
            "number": number,
            "symbol": entry_symbol(number),
            "slots": slots.last(),
            "word_bytes": target.index_bits / 8,
            "arguments": list(&self.arguments, &slots),
            "results": list(&self.results, &slots[self.arguments.len()..]),
            "lends_results": self.lends_results,
            "requirements": Vec::from_iter(self.requirements.iter().map(|it| it.to_json(&slots))),
        })
    }
}

impl Operand {
    fn to_json(&self, slot: usize) -> Json {
        json!({
            "name": self.name,
            "type": self.spelling,
            "slot": slot,
            "size_slot": self.shape.as_ref().map(|_| slot + SIZES),
            "kind": self.kind,
            "bytes": self.bytes,
            "shape": self.shape,
            "flat": self.is_flat,
            "strides": self.strides,
            "offset": self.offset,
            "alignment": self.alignment.unwrap_or(1),
            "written": self.is_written,
            "exclusive": self.is_exclusive,
        })
    }
}
