//! A loaded shared library of compiled functions.

use pyo3::{exceptions::PyOSError, prelude::*};
use std::{
    ffi::{CStr, CString, c_char, c_void},
    mem,
    os::unix::ffi::OsStringExt,
    path::PathBuf,
};

/// A function's entry, and `polyhex_binding_call` of the same library.
#[derive(Clone, Copy)]
pub struct Entry {
    address: usize,
    caller: Caller,
}

type Caller = unsafe extern "C" fn(entry: usize, frame: *mut i64) -> *const c_char;

impl Entry {
    /// The error is the message of a failed assertion.
    ///
    /// # Safety
    ///
    /// The library must be loaded, and the frame must hold valid arguments.
    pub unsafe fn call(self, frame: &mut [i64]) -> Result<(), String> {
        match unsafe { (self.caller)(self.address, frame.as_mut_ptr()).as_ref() } {
            None => Ok(()),
            Some(message) => Err(unsafe { CStr::from_ptr(message) }.to_string_lossy().into()),
        }
    }
}

/// It is unloaded with the last function that uses it.
#[pyclass(frozen, module = "polyhex._native")]
pub struct Library(*mut c_void);

// SAFETY: the loader's handles belong to no thread.
unsafe impl Send for Library {}
unsafe impl Sync for Library {}

#[pymethods]
impl Library {
    /// The loader maps a file only once. With `alone`, one that is loaded already is refused.
    #[new]
    fn new(path: PathBuf, alone: bool) -> PyResult<Self> {
        let path = CString::new(path.into_os_string().into_vec())?;
        let open = |flags| unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | flags) };
        // The GIL keeps another thread from loading it between the two calls.
        if alone && checked(open(libc::RTLD_NOLOAD)).map(Self).is_ok() {
            return Err(PyOSError::new_err("it is loaded already"));
        }
        let handle = open(libc::RTLD_LOCAL);
        let library = Self(checked(handle)?);
        library.keep_openmp();
        Ok(library)
    }
}

impl Library {
    pub fn entry(&self, symbol: &str) -> PyResult<Entry> {
        let find = |name: &CStr| checked(unsafe { libc::dlsym(self.0, name.as_ptr()) });
        let caller =
            unsafe { mem::transmute::<*mut c_void, Caller>(find(c"polyhex_binding_call")?) };
        Ok(Entry { address: find(&CString::new(symbol)?)? as usize, caller })
    }

    /// OpenMP's threads outlive the library that brought it, so their code must stay.
    fn keep_openmp(&self) {
        unsafe {
            let (function, mut file) =
                (libc::dlsym(self.0, c"__kmpc_fork_call".as_ptr()), mem::zeroed());
            if libc::dladdr(function, &mut file) != 0 {
                libc::dlopen(
                    file.dli_fname,
                    libc::RTLD_NOW | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
                );
            }
        }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        unsafe { libc::dlclose(self.0) };
    }
}

/// For what the loader has just returned.
fn checked(pointer: *mut c_void) -> PyResult<*mut c_void> {
    if !pointer.is_null() {
        return Ok(pointer);
    }
    let message = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text)) };
    Err(PyOSError::new_err(message.unwrap_or_default().to_string_lossy().into_owned()))
}
