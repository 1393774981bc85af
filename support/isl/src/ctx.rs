//! The context that owns isl's options, its last error and its operation budget.

use std::ffi::{CStr, CString, c_char, c_int, c_ulong, c_void};
use std::{fmt, rc::Rc};

pub(crate) type Raw = *mut c_void;

unsafe extern "C" {
    fn isl_ctx_alloc() -> Raw;
    fn isl_ctx_free(ctx: Raw);
    fn isl_ctx_last_error(ctx: Raw) -> c_int;
    fn isl_ctx_last_error_msg(ctx: Raw) -> *const c_char;
    fn isl_ctx_reset_error(ctx: Raw);
    fn isl_ctx_get_max_operations(ctx: Raw) -> c_ulong;
    fn isl_ctx_set_max_operations(ctx: Raw, max: c_ulong);
    fn isl_ctx_reset_operations(ctx: Raw);
    fn isl_options_set_on_error(ctx: Raw, action: c_int) -> c_int;
    fn isl_val_zero(ctx: Raw) -> Raw;
    fn isl_val_free(value: Raw) -> Raw;
    fn free(pointer: *mut c_void);
}

const ERROR_NONE: c_int = 0;
const ERROR_QUOTA: c_int = 6;
const ON_ERROR_CONTINUE: c_int = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The computation took more steps than [`Ctx::with_budget`] allows.
    Budget,
    /// Anything else, such as a syntax error or spaces that do not match.
    Invalid(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Budget => f.write_str("the isl operation budget ran out"),
            Self::Invalid(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

/// A shared handle to an isl context. Objects that meet in a call must come from the same one.
///
/// isl counts allocations as steps and caches memory per context, so a budget is reproducible
/// only in a context with the same history: use a new one for each independent job.
#[derive(Clone)]
pub struct Ctx(Rc<Owner>);

struct Owner(Raw);

impl Drop for Owner {
    fn drop(&mut self) {
        unsafe { isl_ctx_free(self.0) }
    }
}

impl Default for Ctx {
    fn default() -> Self {
        Self::new()
    }
}

impl Ctx {
    /// A context with no budget.
    pub fn new() -> Self {
        let raw = unsafe { isl_ctx_alloc() };
        assert!(!raw.is_null(), "out of memory");
        unsafe { isl_options_set_on_error(raw, ON_ERROR_CONTINUE) };
        Self(Rc::new(Owner(raw)))
    }

    /// Runs `work`, in which isl calls fail with [`Error::Budget`] once they have together taken
    /// `steps` steps. An enclosing budget starts afresh afterwards: isl does not reveal its count.
    pub fn with_budget<T>(&self, steps: u64, work: impl FnOnce() -> T) -> T {
        unsafe { isl_ctx_reset_operations(self.raw()) };
        let result = self.with_limit(steps.max(1), work);
        unsafe { isl_ctx_reset_operations(self.raw()) };
        result
    }

    pub(crate) fn without_budget<T>(&self, work: impl FnOnce() -> T) -> T {
        self.with_limit(0, work)
    }

    fn with_limit<T>(&self, limit: c_ulong, work: impl FnOnce() -> T) -> T {
        let outer = unsafe { isl_ctx_get_max_operations(self.raw()) };
        unsafe { isl_ctx_set_max_operations(self.raw(), limit) };
        let result = work();
        unsafe { isl_ctx_set_max_operations(self.raw(), outer) };
        result
    }

    pub(crate) fn raw(&self) -> Raw {
        self.0.0
    }

    /// Judges a finished call. A recorded error counts even if the call gave a result, because
    /// isl sometimes carries on after an inner test has run out of budget.
    pub(crate) fn check(&self, gave_result: bool) -> Result<()> {
        if gave_result && unsafe { isl_ctx_last_error(self.raw()) } == ERROR_NONE {
            Ok(())
        } else {
            Err(self.take_error())
        }
    }

    pub(crate) fn take_error(&self) -> Error {
        // Later errors, such as the parser's, hide a spent budget. One more step reveals it.
        unsafe { isl_val_free(isl_val_zero(self.raw())) };
        let error = if unsafe { isl_ctx_last_error(self.raw()) } == ERROR_QUOTA {
            Error::Budget
        } else {
            let message = unsafe { string(isl_ctx_last_error_msg(self.raw())) };
            Error::Invalid(message.unwrap_or_else(|| "invalid isl input".to_owned()))
        };
        unsafe { isl_ctx_reset_error(self.raw()) };
        error
    }

    pub(crate) fn boolean(&self, result: c_int) -> Result<bool> {
        self.check(result >= 0).map(|()| result > 0)
    }

    pub(crate) fn size(&self, result: c_int) -> Result<usize> {
        self.check(result >= 0).map(|()| result as usize)
    }

    /// # Safety
    ///
    /// `result` must be null or a C string.
    pub(crate) unsafe fn kept_string(&self, result: *const c_char) -> Result<Option<String>> {
        self.check(true).map(|()| unsafe { string(result) })
    }

    /// # Safety
    ///
    /// `result` must be null, or a C string from `malloc` that the caller gives away.
    pub(crate) unsafe fn owned_string(&self, result: *const c_char) -> Result<String> {
        let text = unsafe { string(result) };
        unsafe { free(result.cast_mut().cast()) };
        self.check(text.is_some()).map(|()| text.unwrap_or_default())
    }
}

/// # Safety
///
/// `text` must be null or a C string.
unsafe fn string(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// A NUL becomes a character that isl's parser rejects, so that it cannot cut the text short.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{1}")).unwrap_or_default()
}

/// Saturates, so that isl's own range checks see a position that is too large.
pub(crate) fn position(index: usize) -> c_int {
    c_int::try_from(index).unwrap_or(c_int::MAX)
}
