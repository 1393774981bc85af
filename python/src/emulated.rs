//! A call under an emulator. The arrays travel there and back in one image of memory.

use crate::{
    arguments::{Buffer, Call},
    description::{ALIGNED, ALLOCATED, Description, Parameter, SIZES, little_endian, sign_extend},
    numpy::NumPy,
    results,
};
use pyo3::{
    exceptions::{PyRuntimeError, PyValueError},
    prelude::*,
    types::PyBytes,
};
use std::{ops::Range, slice};

/// Each array starts at such a multiple, so that the packets do not depend on NumPy's addresses.
const PAGE: usize = 4096;

/// Returns the results and the packets. `run` takes a request, and gives the reply.
pub fn call<'py>(
    run: &Bound<'py, PyAny>,
    function: &Description,
    call: &mut Call<'_, 'py>,
    numpy: &NumPy,
) -> PyResult<(Bound<'py, PyAny>, u64)> {
    let (py, layout) = (run.py(), Layout::of(call)?);
    let request = PyBytes::new(py, &request(function, call, &layout)?);
    let reply = run.call1((request,))?.cast_into::<PyBytes>()?;
    let mut rest = reply.as_bytes();
    let mut take = |count: usize| {
        rest.split_off(..count)
            .ok_or_else(|| PyRuntimeError::new_err(format!("{}() did not return", function.name)))
    };
    let image = take(layout.size)?;
    for buffer in call.buffers.iter().filter(|it| it.parameter.written) {
        let (data, bytes) = (buffer.array.data(), buffer.parameter.bytes);
        let (shape, strides) =
            call.frame[buffer.parameter.descriptor()][SIZES..].split_at(buffer.parameter.rank());
        if buffer.span.is_empty() {
            continue;
        }
        let strides = Vec::from_iter(strides.iter().map(|stride| stride * bytes as i64));
        let changed = image[layout.place(buffer, data)..].as_ptr().cast_mut();
        let dtype = buffer.array.0.getattr("dtype")?.unbind();
        // SAFETY: the reply holds the buffer's whole span.
        let changed = unsafe {
            numpy.wrap(&dtype, (shape, Some(&strides)), changed, reply.clone().into_any(), false)
        }?;
        // Not the span: another thread may own the gaps between strided elements.
        py.import("numpy")?.call_method1("copyto", (&buffer.array.0, changed))?;
    }
    for result in &function.results {
        read_result(result, image, function.word_bytes, &mut call.frame);
    }
    let returned = results::collect(py, &function.results, call, |result| {
        let shape = &call.frame[result.slot + SIZES..][..result.rank()];
        let count = shape.iter().fold(result.bytes, |all, &size| all.saturating_mul(size as usize));
        let (data, dtype) =
            (take(count)?.as_ptr().cast_mut(), results::dtype_of(py, result, call)?);
        // SAFETY: the reply holds the elements.
        unsafe { numpy.wrap(dtype, (shape, None), data, reply.clone().into_any(), false) }?
            .call_method0("copy")
    })?;
    Ok((returned, little_endian(take(8)?) as u64))
}

/// Where the image holds the buffers. Those that overlap here overlap there too.
struct Layout {
    /// Ranges of our addresses, each with its place in the image.
    segments: Vec<(Range<usize>, usize)>,
    size: usize,
}

impl Layout {
    fn of(call: &Call) -> PyResult<Self> {
        let mut spans = Vec::from_iter(call.buffers.iter().map(|buffer| buffer.span.clone()));
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, merged| {
            let overlaps = next.start < merged.end;
            merged.end = if overlaps { merged.end.max(next.end) } else { merged.end };
            overlaps
        });
        let mut size = 8 * call.frame.len();
        let mut place = |span: Range<usize>| {
            let start = size.next_multiple_of(PAGE);
            size = start + span.len();
            (span, start)
        };
        let segments = spans.into_iter().filter(|span| !span.is_empty()).map(&mut place).collect();
        match i32::try_from(size) {
            Ok(_) => Ok(Self { segments, size }),
            Err(_) => {
                Err(PyValueError::new_err("the arrays of an emulated call must fit in 2 GiB"))
            }
        }
    }

    /// The place of one of our addresses in or near `buffer`.
    fn place(&self, buffer: &Buffer, address: usize) -> usize {
        let found = self.segments.iter().find(|(span, _)| span.contains(&buffer.span.start));
        found.map_or(0, |(span, start)| start.wrapping_add(address).wrapping_sub(span.start))
    }
}

fn request(function: &Description, call: &Call, layout: &Layout) -> PyResult<Vec<u8>> {
    let mut image = Vec::from_iter(call.frame.iter().flat_map(|slot| slot.to_le_bytes()));
    image.resize(layout.size, 0);
    for (span, start) in &layout.segments {
        // SAFETY: the arrays are alive, and a span lies in one allocation.
        let memory = unsafe { slice::from_raw_parts(span.start as *const u8, span.len()) };
        image[*start..][..span.len()].copy_from_slice(memory);
    }
    let (mut pointers, word) = (Vec::new(), function.word_bytes);
    for buffer in &call.buffers {
        Call::check_alignment(function, buffer, layout.place(buffer, buffer.array.data()))?;
        let start = 8 * buffer.parameter.slot;
        for (at, &value) in call.frame[buffer.parameter.descriptor()].iter().enumerate() {
            let is_pointer = matches!(at, ALLOCATED | ALIGNED);
            let value =
                if is_pointer { layout.place(buffer, value as usize) as i64 } else { value };
            if sign_extend(value, word) != value {
                let (function, argument) = (&function.name, &buffer.parameter.name);
                let why =
                    format!("{function}(): argument '{argument}' is too large for the target");
                return Err(PyValueError::new_err(why));
            }
            image[start + at * word..][..word].copy_from_slice(&value.to_le_bytes()[..word]);
            pointers.extend(is_pointer.then_some(start + at * word));
        }
    }
    let buffers = function.results.iter().filter(|result| result.shape.is_some());
    let results = Vec::from_iter(buffers.map(|it| [8 * it.slot, it.rank(), it.bytes]));
    let head = [function.number as usize, layout.size];
    let tail = [&[pointers.len()], &pointers[..], &[results.len()], results.as_flattened()];
    let words =
        |all: &[usize]| Vec::from_iter(all.iter().flat_map(|&it| (it as u32).to_le_bytes()));
    Ok([words(&head), image, words(&tail.concat())].concat())
}

/// Copies a result from the image into the frame, with a descriptor's words widened.
fn read_result(result: &Parameter, image: &[u8], word_bytes: usize, frame: &mut [i64]) {
    let (slots, width) = match result.shape {
        Some(_) => (result.descriptor(), word_bytes),
        None => (result.slot..result.slot + 1, 8),
    };
    for (slot, word) in frame[slots].iter_mut().zip(image[8 * result.slot..].chunks(width)) {
        *slot = little_endian(word);
    }
}
