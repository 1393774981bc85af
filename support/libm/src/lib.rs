//! The functions of the host's C math library, by name.
//!
//! They are looked up at run time, since Rust links its own `cbrt` and others in their place, and
//! those round differently from the ones that compiled code calls.

use num_complex::Complex64;
use std::{
    ffi::{CString, c_void},
    mem::transmute,
};

const UNARY: &str = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs floor lgamma log log10 log1p log2 logb nearbyint rint round roundeven sin sinh sqrt \
    tan tanh tgamma trunc";
const BINARY: &str = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder";
const COMPLEX: &str = "ccos cexp clog csin csqrt ctan ctanh";

/// A function of one number, in both precisions.
pub type Unary = (extern "C" fn(f32) -> f32, extern "C" fn(f64) -> f64);
/// A function of two numbers, in both precisions.
pub type Binary = (extern "C" fn(f32, f32) -> f32, extern "C" fn(f64, f64) -> f64);

/// `name` is that of the function on doubles.
pub fn unary(name: &str) -> Option<Unary> {
    // SAFETY: the C standard gives these types to the functions of `UNARY`.
    find(name, UNARY).map(|(single, double)| unsafe {
        (
            transmute::<*mut c_void, extern "C" fn(f32) -> f32>(single),
            transmute::<*mut c_void, extern "C" fn(f64) -> f64>(double),
        )
    })
}

/// `name` is that of the function on doubles.
pub fn binary(name: &str) -> Option<Binary> {
    // SAFETY: the C standard gives these types to the functions of `BINARY`.
    find(name, BINARY).map(|(single, double)| unsafe {
        (
            transmute::<*mut c_void, extern "C" fn(f32, f32) -> f32>(single),
            transmute::<*mut c_void, extern "C" fn(f64, f64) -> f64>(double),
        )
    })
}

/// A function of one `double complex`.
pub fn complex(name: &str) -> Option<extern "C" fn(Complex64) -> Complex64> {
    // SAFETY: the C standard gives this type to the functions of `COMPLEX`, and x86-64 and AArch64
    // pass a `double complex` as they pass a struct of two doubles.
    find(name, COMPLEX).map(|(_, double)| unsafe {
        transmute::<*mut c_void, extern "C" fn(Complex64) -> Complex64>(double)
    })
}

/// Only a name of `known` is looked up, so the caller knows the type of what is found.
fn find(name: &str, known: &str) -> Option<(*mut c_void, *mut c_void)> {
    known.split(' ').find(|&known| known == name)?;
    // SAFETY: the name ends in a zero. The library is never closed, so its functions stay.
    let library = unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY) };
    let address = |suffix| {
        let symbol = CString::new(format!("{name}{suffix}")).ok().filter(|_| !library.is_null())?;
        // SAFETY: the library is open, and the name ends in a zero.
        Some(unsafe { libc::dlsym(library, symbol.as_ptr()) }).filter(|found| !found.is_null())
    };
    address("f").zip(address(""))
}
