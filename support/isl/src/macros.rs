//! What every generated type has in common.

/// An owned reference to an isl object, which keeps its context alive.
macro_rules! object {
    ($name:ident, $copy:ident, $free:ident) => {
        pub struct $name {
            pub(crate) raw: Raw,
            pub(crate) ctx: Ctx,
        }

        impl $name {
            pub fn ctx(&self) -> &Ctx {
                &self.ctx
            }

            /// # Safety
            ///
            /// `raw` must be null, or an object of this type in `ctx` that the caller gives away.
            pub(crate) unsafe fn from_raw(ctx: &Ctx, raw: Raw) -> Result<Self> {
                let object = Self { raw, ctx: ctx.clone() };
                ctx.check(!raw.is_null()).map(|()| object)
            }

            /// A new reference for isl to take. Null, which isl treats as an error, if that fails.
            pub(crate) fn copy_raw(&self) -> Raw {
                unsafe extern "C" {
                    fn $copy(_: Raw) -> Raw;
                }
                unsafe { $copy(self.raw) }
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                Self { raw: self.copy_raw(), ctx: self.ctx.clone() }
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                unsafe extern "C" {
                    fn $free(_: Raw) -> Raw;
                }
                unsafe { $free(self.raw) };
            }
        }
    };
}

/// `Display` and `Debug` in isl notation. Printing works even when the budget is spent.
macro_rules! printable {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                let text = self.ctx.without_budget(|| self.to_str());
                f.write_str(text.as_deref().unwrap_or("<invalid>"))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

/// Conversions between isl's list of a type and Rust's.
macro_rules! listable {
    ($name:ident, $alloc:ident, $add:ident, $size:ident, $get:ident, $free:ident) => {
        unsafe extern "C" {
            fn $alloc(_: Raw, _: c_int) -> Raw;
            fn $add(_: Raw, _: Raw) -> Raw;
            fn $size(_: Raw) -> c_int;
            fn $get(_: Raw, _: c_int) -> Raw;
            fn $free(_: Raw) -> Raw;
        }

        impl $name {
            fn list_into_raw(ctx: &Ctx, items: &[Self]) -> Raw {
                let empty = unsafe { $alloc(ctx.raw(), position(items.len())) };
                items.iter().fold(empty, |list, item| unsafe { $add(list, item.copy_raw()) })
            }

            /// # Safety
            ///
            /// `list` must be null, or a list of this type in `ctx` that the caller gives away.
            unsafe fn list_from_raw(ctx: &Ctx, list: Raw) -> Result<Vec<Self>> {
                let items = ctx.size(unsafe { $size(list) }).and_then(|size| {
                    (0..position(size))
                        .map(|index| unsafe { Self::from_raw(ctx, $get(list, index)) })
                        .collect()
                });
                unsafe { $free(list) };
                items
            }
        }
    };
}

/// A C enum without its error value, which becomes an `Err`.
macro_rules! enumeration {
    ($name:ident, $($item:ident = $value:literal),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($item = $value),*
        }

        impl $name {
            fn from_raw(ctx: &Ctx, raw: c_int) -> Result<Self> {
                match raw {
                    $($value => ctx.check(true).map(|()| Self::$item),)*
                    _ => Err(ctx.take_error()),
                }
            }
        }
    };
}
