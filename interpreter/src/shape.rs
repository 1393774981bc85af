//! Row-major shapes and the points in them.

use crate::fault::{Step, require};

/// Saturates, so that a huge shape fails where it is allocated.
pub fn count(shape: &[i64]) -> usize {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size.max(0) as usize))
}

pub fn row_major_strides(shape: &[i64]) -> Vec<i64> {
    let mut strides = vec![1i64; shape.len()];
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim].wrapping_mul(shape[dim]);
    }
    strides
}

pub fn dot(point: &[i64], strides: &[i64]) -> i64 {
    point
        .iter()
        .zip(strides)
        .fold(0, |sum, (at, stride)| sum.wrapping_add(at.wrapping_mul(*stride)))
}

/// The row-major position of a point that lies in the shape.
pub fn position(point: &[i64], shape: &[i64]) -> usize {
    point.iter().zip(shape).fold(0, |position, (at, size)| position * size + at) as usize
}

#[inline(always)]
pub fn check_index(index: i64, size: i64) -> Step {
    require!((index as u64) < size as u64, "index {index} is outside a dimension of size {size}");
    Ok(())
}

pub fn check_point(point: &[i64], shape: &[i64]) -> Step {
    point.iter().zip(shape).try_for_each(|(&index, &size)| check_index(index, size))
}

pub fn check_sizes(shape: &[i64]) -> Step {
    require!(shape.iter().all(|&size| size >= 0), "a size of {shape:?} is negative");
    Ok(())
}

pub fn check_same(one: &[i64], other: &[i64]) -> Step {
    require!(one == other, "the shapes {one:?} and {other:?} differ");
    Ok(())
}

/// Checks what a type says of sizes or strides against what they are.
pub fn check_static(what: &str, actual: &[i64], expected: &[Option<i64>]) -> Step {
    require!(
        actual.len() == expected.len(),
        "the rank is {}, not {}",
        actual.len(),
        expected.len()
    );
    for (&actual, expected) in actual.iter().zip(expected) {
        let expected = expected.unwrap_or(actual);
        require!(actual == expected, "{what} is {actual}, and the type says {expected}");
    }
    Ok(())
}

/// Visits the points of a shape in lexicographic order.
pub fn for_each_point(shape: &[i64], mut visit: impl FnMut(&[i64]) -> Step) -> Step {
    if shape.iter().any(|&size| size <= 0) {
        return Ok(());
    }
    let mut point = vec![0; shape.len()];
    loop {
        visit(&point)?;
        let Some(dim) = (0..shape.len()).rfind(|&dim| point[dim] + 1 < shape[dim]) else {
            return Ok(());
        };
        point[dim] += 1;
        point[dim + 1..].iter_mut().for_each(|at| *at = 0);
    }
}

pub fn permuted(values: &[i64], permutation: &[i64]) -> Vec<i64> {
    permutation.iter().map(|&from| values[from as usize]).collect()
}
