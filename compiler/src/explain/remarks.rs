//! Listens to the passes' optimization remarks.

use super::NoteKind;
use crate::ffi::borrow_context;
use melior::{
    StringRef,
    ir::{Location, Module},
};
use mlir_sys::{MlirContext, MlirLocation, MlirStringRef};
use polyhex_ir::{LocationExt, SourcePosition};
use std::{ffi::c_void, ptr, sync::Mutex};

pub(crate) type Remark = (Option<SourcePosition>, NoteKind, String);

type Report = unsafe extern "C" fn(*mut c_void, bool, MlirLocation, MlirStringRef);

unsafe extern "C" {
    fn polyhexStreamRemarks(context: MlirContext, report: Option<Report>, to: *mut c_void);
}

/// Stops the stream, also on a panic, before the list that it fills is gone.
struct Listening(MlirContext);

impl Drop for Listening {
    fn drop(&mut self) {
        unsafe { polyhexStreamRemarks(self.0, None, ptr::null_mut()) }
    }
}

pub(crate) fn collect<T>(
    module: &mut Module,
    work: impl FnOnce(&mut Module) -> T,
) -> (T, Vec<Remark>) {
    let remarks = Mutex::new(Vec::<Remark>::new());
    let listening = Listening(borrow_context(&module.context()).to_raw());
    // SAFETY: `listening` is dropped before `remarks`, and before the context.
    unsafe {
        polyhexStreamRemarks(listening.0, Some(record), (&raw const remarks).cast_mut().cast())
    };
    let outcome = work(module);
    drop(listening);
    (outcome, remarks.into_inner().unwrap_or_default())
}

/// # Safety
///
/// `to` must be a live `Mutex<Vec<Remark>>`, and `at` and `text` live during the call.
unsafe extern "C" fn record(to: *mut c_void, done: bool, at: MlirLocation, text: MlirStringRef) {
    let (remarks, at, text) = unsafe {
        (&*to.cast::<Mutex<Vec<Remark>>>(), Location::from_raw(at), StringRef::from_raw(text))
    };
    let kind = if done { NoteKind::Done } else { NoteKind::Missed };
    if let Ok(mut remarks) = remarks.lock() {
        remarks.push((at.position(), kind, text.as_str().unwrap_or_default().to_owned()));
    }
}
