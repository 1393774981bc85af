//! The little of NumPy's C API that a call needs. Its layouts and its table are fixed within version 2.

use crate::description::Kind;
use pyo3::{
    exceptions::PyImportError,
    ffi::{self, PyObject, PyTypeObject},
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyMemoryView, PyType},
};
use std::{
    ffi::{c_int, c_uint, c_void},
    mem::transmute,
    ptr, slice,
};

const C_CONTIGUOUS: c_int = 1;
const WRITEABLE: c_int = 0x400;

#[repr(C)]
struct RawArray {
    head: PyObject,
    data: *mut u8,
    rank: c_int,
    shape: *const i64,
    strides: *const i64,
    base: *mut PyObject,
    dtype: *mut RawDtype,
    flags: c_int,
}

#[repr(C)]
struct RawDtype {
    head: PyObject,
    scalar_type: *mut PyObject,
    kind: u8,
    letter: u8,
    byte_order: u8,
    old_flags: u8,
    number: c_int,
    flags: u64,
    bytes: usize,
}

type NewArray = unsafe extern "C" fn(
    *mut PyTypeObject,
    *mut PyObject,
    c_int,
    *const i64,
    *const i64,
    *mut u8,
    c_int,
    *mut PyObject,
) -> *mut PyObject;

pub struct NumPy {
    module: Py<PyModule>,
    array_type: Py<PyType>,
    new_array: NewArray,
    set_base: unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> c_int,
}

/// A `numpy.ndarray`. What is borrowed from it is valid until other Python code runs.
pub struct Array<'py>(pub Bound<'py, PyAny>);

impl NumPy {
    pub fn get(py: Python) -> PyResult<&'static Self> {
        static NUMPY: PyOnceLock<NumPy> = PyOnceLock::new();
        NUMPY.get_or_try_init(py, || Self::import(py))
    }

    fn import(py: Python) -> PyResult<Self> {
        type Slot = *const c_void;
        let module = py.import("numpy")?;
        let capsule = py.import("numpy._core.multiarray")?.getattr("_ARRAY_API")?;
        // SAFETY: the first entry of every version's table gives its version.
        unsafe {
            let table = ffi::PyCapsule_GetPointer(capsule.as_ptr(), ptr::null()).cast::<Slot>();
            if table.is_null() || transmute::<Slot, extern "C" fn() -> c_uint>(*table)() >> 24 != 2
            {
                return Err(PyImportError::new_err("polyhex needs version 2 of NumPy"));
            }
            Ok(Self {
                array_type: module.getattr("ndarray")?.cast_into()?.unbind(),
                module: module.unbind(),
                new_array: transmute::<Slot, NewArray>(*table.add(94)),
                set_base: transmute::<Slot, unsafe extern "C" fn(_, _) -> _>(*table.add(282)),
            })
        }
    }

    /// The object's own memory as an array, or `None` if it offers none.
    #[inline]
    pub fn view<'py>(&self, object: &Bound<'py, PyAny>) -> PyResult<Option<Array<'py>>> {
        let array_type = self.array_type.as_ptr().cast();
        match unsafe { ffi::PyObject_TypeCheck(object.as_ptr(), array_type) } {
            0 => self.view_foreign(object),
            _ => Ok(Some(Array(object.clone()))),
        }
    }

    /// The buffer protocol comes first: older DLPack cannot say whether memory may be written.
    fn view_foreign<'py>(&self, object: &Bound<'py, PyAny>) -> PyResult<Option<Array<'py>>> {
        let (py, numpy) = (object.py(), self.module.bind(object.py()));
        let array = match PyMemoryView::from(object) {
            Ok(memory) => numpy.call_method1(intern!(py, "asarray"), (memory,))?,
            Err(_) if object.hasattr(intern!(py, "__dlpack__"))? => {
                // NumPy refuses bfloat16, which takes a slower way.
                numpy.call_method1(intern!(py, "from_dlpack"), (object,)).or_else(|_| {
                    py.import("polyhex._dlpack")?.call_method1("with_bfloat16", (object,))
                })?
            }
            Err(_) => return Ok(None),
        };
        Ok(Some(Array(array)))
    }

    pub fn dtype<'py>(&self, py: Python<'py>, kind: Kind, bytes: usize) -> PyResult<Py<PyAny>> {
        if kind == Kind::Bfloat {
            // It teaches NumPy the name.
            py.import("ml_dtypes").map_err(|_| {
                PyImportError::new_err("an array of bfloat16 needs `pip install ml_dtypes`")
            })?;
        }
        Ok(self.module.bind(py).call_method1("dtype", (kind.dtype_name(bytes),))?.unbind())
    }

    /// An array over `data`, which keeps `owner` alive. Strides count bytes, and `None` is row-major.
    ///
    /// # Safety
    ///
    /// `dtype` must be one, and the elements must be valid for as long as `owner` lives.
    pub unsafe fn wrap<'py>(
        &self,
        dtype: &Py<PyAny>,
        (shape, strides): (&[i64], Option<&[i64]>),
        data: *mut u8,
        owner: Bound<'py, PyAny>,
        is_writable: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = owner.py();
        // Both functions take over a reference.
        unsafe {
            let raw = (self.new_array)(
                self.array_type.as_ptr().cast(),
                dtype.clone_ref(py).into_ptr(),
                shape.len() as c_int,
                shape.as_ptr(),
                strides.map_or(ptr::null(), <[i64]>::as_ptr),
                data,
                if is_writable { WRITEABLE } else { 0 },
                ptr::null_mut(),
            );
            let array = Bound::from_owned_ptr_or_err(py, raw)?;
            match (self.set_base)(raw, owner.into_ptr()) {
                0 => Ok(array),
                _ => Err(PyErr::fetch(py)),
            }
        }
    }
}

impl Array<'_> {
    fn raw(&self) -> &RawArray {
        unsafe { &*self.0.as_ptr().cast() }
    }

    fn for_each_dimension(&self, list: *const i64) -> &[i64] {
        match self.raw().rank {
            0 => &[],
            rank => unsafe { slice::from_raw_parts(list, rank as usize) },
        }
    }

    pub fn data(&self) -> usize {
        self.raw().data as usize
    }

    pub fn shape(&self) -> &[i64] {
        self.for_each_dimension(self.raw().shape)
    }

    /// In bytes.
    pub fn strides(&self) -> &[i64] {
        self.for_each_dimension(self.raw().strides)
    }

    /// A view of one dimension, if it is C-contiguous.
    pub fn flattened(&self) -> Option<Self> {
        let numpy =
            NumPy::get(self.0.py()).ok().filter(|_| self.raw().flags & C_CONTIGUOUS != 0)?;
        let count = [self.shape().iter().product()];
        // SAFETY: these are the array's own dtype and elements.
        let view = unsafe {
            let dtype = Py::from(Bound::from_borrowed_ptr(self.0.py(), self.raw().dtype.cast()));
            numpy.wrap(&dtype, (&count, None), self.raw().data, self.0.clone(), self.is_writable())
        };
        view.ok().map(Self)
    }

    pub fn is_writable(&self) -> bool {
        self.raw().flags & WRITEABLE != 0
    }

    /// The kind and size of its elements, if they are little-endian numbers.
    pub fn element(&self) -> Option<(Kind, usize)> {
        let dtype = unsafe { &*self.raw().dtype };
        // Other libraries' types have numbers from 256 on, and kinds of their own choice.
        let kind = match (dtype.kind, dtype.number) {
            _ if dtype.byte_order == b'>' => return None,
            (_, 256..) => {
                let scalar = unsafe { Borrowed::from_ptr(self.0.py(), dtype.scalar_type) };
                (scalar.cast::<PyType>().ok()?.name().ok()? == "bfloat16")
                    .then_some(Kind::Bfloat)?
            }
            (b'b', _) => Kind::Bool,
            (b'i', _) => Kind::Signed,
            (b'u', _) => Kind::Unsigned,
            (b'f', _) => Kind::Float,
            (b'c', _) => Kind::Complex,
            _ => return None,
        };
        Some((kind, dtype.bytes))
    }
}
