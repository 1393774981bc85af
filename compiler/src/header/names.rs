//! The source's names and text, in forms that C and C++ take.

use std::collections::HashSet;

/// Words that cannot name a function in C or C++, beside those that [`is_identifier`] knows by their form.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do \
    double dynamic_cast else enum explicit export extern false float for friend goto if inline int linux long main mutable \
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires \
    restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true \
    try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq";

/// Macros of the C library, and words of compilers, that a parameter might be named after.
const LOWER_CASE_MACROS: &str =
    "complex defined errno i386 imaginary math_errhandling noreturn stderr stdin stdout";

/// The names of one function's parameters.
#[derive(Clone, Default)]
pub struct ParameterNames(HashSet<String>);

impl ParameterNames {
    /// A name that no other parameter has: like `wanted`, or else `fallback`.
    pub fn claim(&mut self, wanted: &str, fallback: &str) -> String {
        let mut name = wanted.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if !is_identifier(&format!("{name}_x")) || !name.contains(|it: char| it != '_') {
            name = fallback.into();
        }
        // A parameter must not hide a type from those after it.
        let is_taken = |name: &str| {
            name.ends_with("_t")
                || name.starts_with("polyhex_") && !name.ends_with('_')
                || LOWER_CASE_MACROS.split(' ').any(|word| word == name)
        };
        while !is_identifier(&name) || is_taken(&name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// Those that the including file may have defined as macros, as in `#define N 64`.
    pub fn like_macros(self) -> impl Iterator<Item = String> {
        self.0.into_iter().filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase()))
    }
}

pub fn is_identifier(name: &str) -> bool {
    let is_type = name.ends_with("_t")
        && ["int", "uint", "char", "wchar", "size", "ptrdiff"]
            .iter()
            .any(|start| name.starts_with(start));
    let is_macro = ["_MAX", "_MIN", "_WIDTH", "_C"].iter().any(|end| name.ends_with(end));
    let is_compilers = name.starts_with('_')
        && name[1..].starts_with(|second: char| second == '_' || second.is_ascii_uppercase());
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !(is_type || is_macro || is_compilers || RESERVED.split(' ').any(|word| word == name))
}

/// A C name for a symbol that is none.
pub fn stand_in(symbol: &str, names: &mut HashSet<String>) -> String {
    let mut name =
        format!("polyhex_{}", symbol.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    while !is_identifier(&name) || !names.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// The inside of a C string with these bytes.
pub fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    text.bytes().map(escape).collect()
}

/// Text that cannot end, nest or continue a comment.
pub fn comment(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || letter == '/' || letter == '\\', "_")
        .replace("??", "? ?")
}
