//! Makes Python's objects of the results in a frame.

use crate::{
    arguments::Call,
    description::{ALIGNED, ALLOCATED, Description, Kind, OFFSET, Parameter, SIZES, sign_extend},
    numpy::NumPy,
};
use pyo3::{IntoPyObjectExt, intern, prelude::*, sync::PyOnceLock, types::PyTuple};
use smallvec::SmallVec;

/// What MLIR gives a global as its allocation.
const GLOBAL: i64 = 0xdead_beef;

/// Memory from `malloc`, as the base of arrays.
#[pyclass(frozen, module = "polyhex._native")]
struct Allocation(usize);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the function that allocated it has given it away.
        unsafe { libc::free(self.0 as *mut _) }
    }
}

/// The kind of a result's elements. An integer without a sign takes that of the first such array
/// of its width, or else the one in the C header.
pub fn kind_of(result: &Parameter, call: &Call) -> Kind {
    let is_alike = |other: &Parameter| other.kind == Kind::Integer && other.bytes == result.bytes;
    match result.kind {
        Kind::Integer => match call.buffers.iter().find(|it| is_alike(it.parameter)) {
            Some(buffer) => buffer.kind,
            None if result.bytes == 1 && result.shape.is_some() => Kind::Unsigned,
            None => Kind::Signed,
        },
        known => known,
    }
}

pub fn dtype_of(py: Python, result: &Parameter, call: &Call) -> PyResult<&'static Py<PyAny>> {
    static KNOWN: [[PyOnceLock<Py<PyAny>>; 5]; 7] = [const { [const { PyOnceLock::new() }; 5] }; 7];
    let kind = kind_of(result, call);
    let known = &KNOWN[kind as usize][result.bytes.ilog2() as usize];
    known.get_or_try_init(py, || NumPy::get(py)?.dtype(py, kind, result.bytes))
}

/// `None`, the only result, or a tuple of all. `buffer` makes the array of a result.
pub fn collect<'py>(
    py: Python<'py>,
    results: &[Parameter],
    call: &Call,
    mut buffer: impl FnMut(&Parameter) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut one = |result: &Parameter| match result.shape {
        Some(_) => buffer(result),
        None => scalar(py, kind_of(result, call), result.bytes, call.frame[result.slot]),
    };
    match results {
        [] => Ok(py.None().into_bound(py)),
        [only] => one(only),
        all => Ok(PyTuple::new(py, all.iter().map(one).collect::<PyResult<Vec<_>>>()?)?.into_any()),
    }
}

/// An integer fills only the low bytes of its slot, and the rest are zero.
fn scalar(py: Python<'_>, kind: Kind, bytes: usize, bits: i64) -> PyResult<Bound<'_, PyAny>> {
    match kind {
        Kind::Bool => (bits & 1 != 0).into_bound_py_any(py),
        Kind::Unsigned => (bits as u64).into_bound_py_any(py),
        Kind::Signed | Kind::Integer => sign_extend(bits, bytes).into_bound_py_any(py),
        Kind::Float | Kind::Bfloat | Kind::Complex => {
            f64::from_bits(bits as u64).into_bound_py_any(py)
        }
    }
}

/// The results of a call in this process. A buffer is copied only if it stays the module's.
///
/// # Safety
///
/// The function must have returned them in the frame, and they are given away.
pub unsafe fn take<'py>(
    py: Python<'py>,
    function: &Description,
    call: &Call<'_, 'py>,
    numpy: &NumPy,
) -> PyResult<Bound<'py, PyAny>> {
    // Several results may be views of one allocation.
    let mut owners = SmallVec::<[(i64, Bound<PyAny>); 2]>::new();
    collect(py, &function.results, call, |result| {
        let (descriptor, bytes) = (&call.frame[result.descriptor()], result.bytes as i64);
        let allocated = descriptor[ALLOCATED];
        let mut arguments = call.buffers.iter();
        let argument = arguments.find(|it| call.frame[it.parameter.slot + ALLOCATED] == allocated);
        let is_lent = argument.is_none()
            && (allocated == GLOBAL
                || function.lends_results && result.mlir_type.starts_with("memref"));
        let known = owners.iter().find(|(address, _)| *address == allocated);
        let owner = match (argument, known) {
            (Some(argument), _) => argument.array.0.clone(),
            (_, Some((_, owner))) => owner.clone(),
            _ if is_lent => py.None().into_bound(py),
            _ => Bound::new(py, Allocation(allocated as usize))?.into_any(),
        };
        owners.push((allocated, owner.clone()));
        let (shape, strides) = descriptor[SIZES..].split_at(result.rank());
        let strides: SmallVec<[i64; 6]> = strides.iter().map(|stride| stride * bytes).collect();
        let data = (descriptor[ALIGNED] + descriptor[OFFSET] * bytes) as *mut u8;
        let is_writable = argument.is_none_or(|it| it.array.is_writable());
        let dtype = dtype_of(py, result, call)?;
        let array =
            unsafe { numpy.wrap(dtype, (shape, Some(&strides)), data, owner, is_writable) }?;
        if is_lent { array.call_method0(intern!(py, "copy")) } else { Ok(array) }
    })
}
