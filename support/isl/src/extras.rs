//! The parts of isl that take callbacks or user pointers, and a few conveniences.

use crate::ctx::{Raw, c_string};
use crate::*;
use std::ffi::{c_char, c_int};

unsafe extern "C" {
    fn isl_id_alloc(ctx: Raw, name: *const c_char, user: Raw) -> Raw;
}

impl Dim {
    /// The dimensions of a set, which isl stores as the outputs of a map.
    #[allow(non_upper_case_globals)]
    pub const Set: Dim = Dim::Out;
}

impl Id {
    pub fn new(ctx: &Ctx, name: &str) -> Result<Self> {
        let name = c_string(name);
        unsafe { Self::from_raw(ctx, isl_id_alloc(ctx.raw(), name.as_ptr(), std::ptr::null_mut())) }
    }

    pub fn name(&self) -> String {
        self.get_name().ok().flatten().unwrap_or_default()
    }
}

/// isl keeps one object per name.
impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Id {}

impl Val {
    /// The value, if it is an integer that fits.
    pub fn to_i64(&self) -> Option<i64> {
        let convert = || -> Result<Option<i64>> {
            let fits = self.is_int()? && self.cmp_si(i64::MIN)? >= 0 && self.cmp_si(i64::MAX)? <= 0;
            fits.then(|| self.get_num_si()).transpose()
        };
        self.ctx.without_budget(convert).ok().flatten()
    }
}

macro_rules! pieces {
    ($name:ident, $piece:ident, $foreach:ident) => {
        impl $name {
            /// Each piece with the set on which it applies.
            pub fn pieces(&self) -> Result<Vec<(Set, $piece)>> {
                type Visit = extern "C" fn(Raw, Raw, &mut Vec<(Raw, Raw)>) -> c_int;
                #[allow(improper_ctypes)]
                unsafe extern "C" {
                    fn $foreach(object: Raw, visit: Visit, found: &mut Vec<(Raw, Raw)>) -> c_int;
                }
                let mut found = Vec::new();
                let status = unsafe { $foreach(self.raw, collect_pair, &mut found) };
                // The callback is given each set and piece, so they are owned even after an error.
                let own = |(set, piece)| {
                    let ctx = || self.ctx.clone();
                    (Set { raw: set, ctx: ctx() }, $piece { raw: piece, ctx: ctx() })
                };
                let pieces = found.into_iter().map(own).collect();
                self.ctx.check(status >= 0).map(|()| pieces)
            }
        }
    };
}

extern "C" fn collect_pair(first: Raw, second: Raw, found: &mut Vec<(Raw, Raw)>) -> c_int {
    found.push((first, second));
    0
}

pieces!(PwAff, Aff, isl_pw_aff_foreach_piece);
pieces!(PwMultiAff, MultiAff, isl_pw_multi_aff_foreach_piece);

impl ScheduleNode {
    pub fn children(&self) -> Result<Vec<ScheduleNode>> {
        (0..self.n_children()?).map(|index| self.child(index)).collect()
    }
}

impl AstExpr {
    /// The arguments of an operation.
    pub fn args(&self) -> Result<Vec<AstExpr>> {
        (0..self.op_get_n_arg()?).map(|index| self.op_get_arg(index)).collect()
    }
}
