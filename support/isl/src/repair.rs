//! isl's parametric solver lines up the integer divisions of a map with those of its context. If the
//! context has one division twice, it misplaces them, or writes outside the map.
//!
//! The build script makes that solver call this function where it sorts the context's divisions.

use crate::ctx::Raw;
use std::ffi::c_int;

const DIVISIONS: c_int = 4;

unsafe extern "C" {
    fn isl_basic_set_dim(set: Raw, kind: c_int) -> c_int;
    fn isl_basic_set_cow(set: Raw) -> Raw;
    fn isl_basic_set_simplify(set: Raw) -> Raw;
    fn isl_basic_set_finalize(set: Raw) -> Raw;
    fn isl_basic_set_sort_divs(set: Raw) -> Raw;
}

/// # Safety
///
/// `set` must be null, or an `isl_basic_set` that the caller gives away. Each call takes and gives one.
#[unsafe(no_mangle)]
unsafe extern "C" fn polyhex_isl_sort_distinct_divs(mut set: Raw) -> Raw {
    unsafe {
        if isl_basic_set_dim(set, DIVISIONS) > 1 {
            // Simplifying merges equal divisions.
            set = isl_basic_set_finalize(isl_basic_set_simplify(isl_basic_set_cow(set)));
        }
        isl_basic_set_sort_divs(set)
    }
}
