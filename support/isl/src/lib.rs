//! The integer set library that ships with LLVM, behind owned objects.
//!
//! The API is isl's own, generated from its headers, so isl's manual applies:
//!
//! - `isl_union_map_apply_range(a, b)` is `a.apply_range(&b)`, and `isl_set_universe(space)` is
//!   `Set::universe(&space)`. `isl_options_set_x(ctx, 1)` is `ctx.set_x(1)`.
//! - Arguments are borrowed and never changed. Cloning an object only counts a reference.
//! - Lists are slices and vectors, and positions are `usize`.
//! - Every call returns a [`Result`]. A call that exceeds [`Ctx::with_budget`] gives [`Error::Budget`].
//!
//! ```
//! use polyhex_isl::{Ctx, Map, Set};
//!
//! let ctx = Ctx::new();
//! let domain = Set::read_from_str(&ctx, "{ [i] : 0 <= i < 4 }")?;
//! let shift = Map::read_from_str(&ctx, "{ [i] -> [i + 1] }")?;
//! assert_eq!(domain.apply(&shift)?.dim_max_val(0)?.to_i64(), Some(4));
//! # Ok::<(), polyhex_isl::Error>(())
//! ```
//!
//! # Invariants
//!
//! The `unsafe` blocks here, and the generated ones, rely on these:
//!
//! - An object owns one reference to an isl object of its type, and frees it when dropped. The
//!   pointer may be null after a failed copy, which every isl function takes for an error.
//! - An object holds its [`Ctx`], so the context is freed last. Neither is `Send`, since isl counts
//!   references without locks.
//! - Ownership follows the headers. An `__isl_take` argument gets a new reference, an `__isl_keep`
//!   one is lent, and an `__isl_give` result is owned at once, also when the call has failed.
//! - isl checks positions and spaces itself, and is set to return from an error, not to abort.
//!
//! One rule is left to the caller: the objects of one call come from one context. Otherwise an
//! error may go unseen, and a context may leak.

mod ast_hooks;
mod ctx;
mod extras;
mod repair;
#[macro_use]
mod macros;

// isl's names and signatures are kept as they are, whatever Rust's conventions say.
#[allow(dead_code, non_snake_case, clippy::all)]
mod api {
    use crate::ctx::{Ctx, Raw, Result, c_string, position};
    use std::ffi::{c_char, c_int, c_uint};

    include!(concat!(env!("OUT_DIR"), "/api.rs"));
}

pub use api::*;
pub use ast_hooks::AstHooks;
pub use ctx::{Ctx, Error, Result};
