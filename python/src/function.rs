//! The callable object.

use crate::{
    arguments::Call,
    description::{Description, Parameter},
    emulated,
    library::{Entry, Library},
    numpy::NumPy,
    results,
};
use pyo3::{
    prelude::*,
    types::{PyDict, PyTuple},
};
use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    thread::{self, ThreadId},
};

pyo3::import_exception!(polyhex, Error);

/// A compiled function. It takes arrays and numbers, by position or by name.
///
/// It returns None, its only result, or a tuple. The GIL is released while it runs.
#[pyclass(frozen, module = "polyhex")]
pub struct Function {
    description: Description,
    code: Code,
    numpy: &'static NumPy,
    packets: Mutex<HashMap<ThreadId, u64>>,
}

enum Code {
    Loaded {
        entry: Entry,
        _library: Py<Library>,
    },
    /// A Python function from a request to its reply.
    Emulated(Py<PyAny>),
}

#[pymethods]
impl Function {
    /// The description must be the compiler's own, of that code.
    #[new]
    fn new(description: Description, code: &Bound<PyAny>) -> PyResult<Self> {
        let numpy = NumPy::get(code.py())?;
        let code = match code.cast::<Library>() {
            Ok(library) => Code::Loaded {
                entry: library.get().entry(&description.symbol)?,
                _library: library.clone().unbind(),
            },
            Err(_) => Code::Emulated(code.clone().unbind()),
        };
        Ok(Self { description, code, numpy, packets: Mutex::default() })
    }

    #[pyo3(signature = (*given, **named))]
    fn __call__<'py>(
        &self,
        given: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, function, mut call) = (given.py(), &self.description, Call::default());
        match named.is_none() && given.len() == function.arguments.len() {
            true => call.fill(function, given, self.numpy)?,
            false => call.fill(function, &function.in_order(given, named)?, self.numpy)?,
        }
        match &self.code {
            &Code::Loaded { entry, .. } => {
                for buffer in &call.buffers {
                    Call::check_alignment(function, buffer, buffer.array.data())?;
                }
                let frame = &mut call.frame[..];
                // SAFETY: the frame has been checked against the entry's description, and `call`
                // keeps the arrays alive.
                unsafe {
                    py.detach(|| entry.call(frame)).map_err(|message| {
                        Error::new_err(format!(
                            "{}() has failed an assertion: {message}",
                            function.name
                        ))
                    })?;
                    results::take(py, function, &call, self.numpy)
                }
            }
            Code::Emulated(run) => {
                let (returned, packets) =
                    emulated::call(run.bind(py), function, &mut call, self.numpy)?;
                self.counts().insert(thread::current().id(), packets);
                Ok(returned)
            }
        }
    }

    /// The packets that this thread's last call executed on Hexagon, or None.
    #[getter]
    fn packets(&self) -> Option<u64> {
        // Only Hexagon's emulator counts.
        self.counts().get(&thread::current().id()).copied().filter(|&count| count > 0)
    }

    fn __repr__(&self) -> String {
        let Description { name, arguments, results, .. } = &self.description;
        let argument = |it: &Parameter| format!("{}: {}", it.name, it.mlir_type);
        let arguments = Vec::from_iter(arguments.iter().map(argument)).join(", ");
        let results = Vec::from_iter(results.iter().map(|it| it.mlir_type.as_str())).join(", ");
        format!("<polyhex.Function {name}({arguments}) -> ({results})>")
    }
}

impl Function {
    fn counts(&self) -> MutexGuard<'_, HashMap<ThreadId, u64>> {
        self.packets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
