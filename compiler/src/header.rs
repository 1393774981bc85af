//! A C header for a module's public functions.

use crate::{
    Result,
    diagnostics::inspect,
    signature::{Parameter, Scalar, Signature, public_functions},
};
use itertools::Itertools;
use melior::ir::Module;
use std::collections::HashSet;

/// Words that cannot name a function in C or C++, beside those that [`is_identifier`] knows by their form.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do \
    double dynamic_cast else enum explicit export extern false float for friend goto if inline int linux long main mutable \
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires \
    restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true \
    try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq";

/// The types of `f16` and `bf16` scalars, for every compiler.
const HALVES: &str = concat!(include_str!("header_halves.h"), "\n");

/// Declares the public functions of a module that has not been compiled yet. It is also valid C++.
pub fn header(module: &mut Module) -> Result<String> {
    let functions = inspect(module, |module| Ok(public_functions(module)))?;
    let mut names: HashSet<_> = functions.iter().map(|function| function.name.clone()).collect();
    let declarations = functions.iter().map(|function| declare(function, &mut names)).join("\n");
    let passes_halves =
        ["polyhex_f16 ", "polyhex_bf16 "].iter().any(|of| declarations.contains(of));
    let halves = if passes_halves { HALVES } else { "" };
    Ok(format!(
        "/* Written by polyhex. Buffers are dense and row-major. */\n#pragma once\n\n\
         #include <stdbool.h>\n#include <stdint.h>\n\n{halves}\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{declarations}\n#ifdef __cplusplus\n}}\n#endif\n"
    ))
}

fn declare(function: &Signature, names: &mut HashSet<String>) -> String {
    let mut text = format!("/* {}", comment(&function.name));
    for (number, argument) in function.arguments.iter().enumerate() {
        text += &format!("\n *   arg{number}: {}", comment(&argument.mlir_type));
        text += &argument
            .alignment
            .map(|bytes| format!(", aligned to {bytes} bytes"))
            .unwrap_or_default();
        text += if argument.noalias { ", overlaps no other argument" } else { "" };
    }
    let Some((symbol, result, parameters)) = prototype(function) else {
        return text
            + "\n * C cannot call it directly: give it `llvm.emit_c_interface`, and scalars that C has. */\n";
    };
    if function.has_c_interface {
        text += "\n * A memref is a pointer to MLIR's descriptor: allocated and aligned pointer, offset, sizes, strides.";
    }
    let (name, label) = match is_identifier(&symbol) {
        true => (symbol, String::new()),
        false => (stand_in(&symbol, names), format!(" __asm__(\"{}\")", literal(&symbol))),
    };
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    format!("{text}\n */\n{result} {name}({parameters}){label};\n")
}

/// The symbol, the result's C type, and the parameters.
fn prototype(function: &Signature) -> Option<(String, &'static str, Vec<String>)> {
    let is_buffer = |parameter: &Parameter| parameter.mlir_type.starts_with("memref<");
    let mut parameters = Vec::new();
    let result = match &function.results[..] {
        [] => "void",
        [only] if !is_buffer(only) => value_type(only)?,
        _ if function.has_c_interface => {
            parameters.push("void *results".into());
            "void"
        }
        _ => return None,
    };
    for (number, argument) in function.arguments.iter().enumerate() {
        if !is_buffer(argument) {
            parameters.push(format!("{} arg{number}", value_type(argument)?));
        } else if function.has_c_interface {
            parameters.push(format!("void *arg{number}"));
        } else if function.is_plain_c {
            let qualifier = if argument.read_only { "const " } else { "" };
            parameters.push(format!("{qualifier}{} *arg{number}", element_type(argument)));
            let dynamic = argument.shape.iter().flatten().positions(Option::is_none);
            parameters
                .extend(dynamic.map(|dimension| format!("intptr_t arg{number}_size{dimension}")));
        } else {
            return None;
        }
    }
    let prefix = if function.has_c_interface { "_mlir_ciface_" } else { "" };
    Some((format!("{prefix}{}", function.name), result, parameters))
}

fn value_type(parameter: &Parameter) -> Option<&'static str> {
    match parameter.scalar {
        _ if parameter.mlir_type == "!llvm.ptr" => Some("void *"),
        Some(Scalar::F16) => Some("polyhex_f16"),
        Some(Scalar::BF16) => Some("polyhex_bf16"),
        Some(scalar) => Some(c_type(scalar)),
        None => None,
    }
}

/// MLIR's integers have no sign, and C lets either kind of pointer name the same bytes.
fn element_type(buffer: &Parameter) -> &'static str {
    match buffer.scalar {
        // Bytes are more often pixels than small numbers.
        Some(Scalar::Int { bits: 8, .. }) if buffer.element_type == "i8" => "uint8_t",
        Some(scalar) => c_type(scalar),
        None => "void",
    }
}

fn c_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Int { bits: 1, .. } => "bool",
        Scalar::Int { bits, unsigned } => {
            let names = if unsigned {
                ["uint8_t", "uint16_t", "uint32_t", "uint64_t"]
            } else {
                ["int8_t", "int16_t", "int32_t", "int64_t"]
            };
            names[bits.ilog2() as usize - 3]
        }
        Scalar::Index => "intptr_t",
        Scalar::F16 | Scalar::BF16 => "uint16_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

fn is_identifier(name: &str) -> bool {
    let is_type = name.ends_with("_t")
        && ["int", "uint", "char", "wchar"].iter().any(|start| name.starts_with(start));
    let is_macro = ["_MAX", "_MIN", "_WIDTH", "_C"].iter().any(|end| name.ends_with(end));
    let is_compilers = name.starts_with('_')
        && name[1..].starts_with(|second: char| second == '_' || second.is_ascii_uppercase());
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !(is_type || is_macro || is_compilers || RESERVED.split(' ').any(|word| word == name))
}

/// A C name for a symbol that is none.
fn stand_in(symbol: &str, names: &mut HashSet<String>) -> String {
    let mut name =
        format!("polyhex_{}", symbol.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    while !is_identifier(&name) || !names.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// The inside of a C string with these bytes.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    text.bytes().map(escape).collect()
}

/// Text that cannot end, nest or continue a comment.
fn comment(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || letter == '/' || letter == '\\', "_")
        .replace("??", "? ?")
}
