//! How scripts name accesses, and what commands ask about them.
//!
//! `S1.load2` is the second load in the body of `S1`, and `S1.store1` its first store.

use super::editor::{Edit, Refusal};
use super::hyperplane::linear_coefficients;
use crate::model::{Access, AccessKind, Scop, Statement};
use polyhex_isl::Dim;

pub fn access_name(statement: &Statement, position: usize) -> String {
    let writes = statement.accesses[position].is_write();
    let alike = statement.accesses[..=position].iter().filter(|other| other.is_write() == writes);
    format!("{}.{}{}", statement.name, if writes { "store" } else { "load" }, alike.count())
}

/// The statement, and the position among its accesses.
pub fn find_access(scop: &Scop, name: &str) -> Edit<(usize, usize)> {
    let found = scop.statements.iter().enumerate().find_map(|(number, statement)| {
        let is_named = |&position: &usize| access_name(statement, position) == name;
        Some((number, (0..statement.accesses.len()).find(is_named)?))
    });
    found.ok_or_else(|| {
        Refusal(format!(
            "this scop has no access '{name}'; names are like 'S0.load1' and 'S0.store1'"
        ))
    })
}

/// Each access to `array`, with its statement and its position there.
pub fn accesses_to<'s, 'c>(
    scop: &'s Scop<'c>,
    array: usize,
) -> impl Iterator<Item = (usize, usize, &'s Access<'c>)> {
    let accesses = scop.statements.iter().enumerate().flat_map(|(statement, own)| {
        own.accesses.iter().enumerate().map(move |(index, access)| (statement, index, access))
    });
    accesses.filter(move |(_, _, access)| access.array == array)
}

/// The subscripts' coefficients, by array dimension and then by iterator. `None` unless they are
/// linear, and the access is no write that may fail to happen.
pub fn coefficients(access: &Access) -> Option<Vec<Vec<i64>>> {
    let subscripts = access.subscripts.iter();
    let linear = subscripts.map(|subscript| linear_coefficients(subscript.as_ref()?).ok()?);
    linear.collect::<Option<_>>().filter(|_| access.kind != AccessKind::MayWrite)
}

/// The element may depend on `iterator`.
pub fn varies(access: &Access, iterator: usize) -> bool {
    access.subscripts.iter().any(|subscript| {
        subscript.as_ref().is_none_or(|own| own.involves_dims(Dim::In, iterator, 1) != Ok(false))
    })
}

/// A step of `iterator` moves the access to a neighbouring element, or not at all.
pub fn is_contiguous(access: &Access, iterator: usize) -> bool {
    coefficients(access).is_some_and(|subscripts| {
        let steps = subscripts.iter().rev().map(|subscript| subscript[iterator].unsigned_abs());
        steps.enumerate().all(|(from_last, step)| step <= u64::from(from_last == 0))
    })
}
