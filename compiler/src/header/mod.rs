//! A C header for a module's public functions.

mod names;
mod signs;
mod typed_entry;
mod types;

use crate::{
    Options, Result,
    diagnostics::inspect,
    signature::{Parameter, Scalar, Signature, public_definitions},
};
use itertools::Itertools;
use melior::ir::Module;
use names::{ParameterNames, comment, is_identifier, literal, stand_in};
use polyhex_ir::prelude::*;
use polyhex_llvm::{PARALLEL_FOR, TypedEntries, scratch_entry_name, scratch_size_name};
pub(crate) use signs::Sign;
use signs::Signs;
use std::collections::{BTreeSet, HashSet};
use types::{Descriptors, element_type, is_buffer, value_type};

/// The types of `f16` and `bf16` scalars, for every compiler.
const HALVES: &str = concat!(include_str!("halves.h"), "\n");

/// Declares the public functions of a module that has not been compiled yet. It is also valid C++.
pub fn header(module: &mut Module) -> Result<String> {
    header_for(module, &Options::default())
}

/// Like [`header`], with what `options` add: the entries for scratch memory, and the hook for threads.
pub fn header_for(module: &mut Module, options: &Options) -> Result<String> {
    let kernels = inspect(module, Kernel::all)?;
    let symbols = kernels.iter().map(|kernel| kernel.signature.name.clone()).collect();
    let mut writer = Writer { symbols, has_scratch: options.scratch, ..Writer::default() };
    let mut declarations = kernels.iter().map(|kernel| writer.declare(kernel)).join("\n");
    if !options.target.has_threads && options.threads != 1 {
        declarations += &format!(
            "\n/* The caller defines this. It calls task(closure, index) once for each index from 0 to count - 1,\n \
             * in any order and on any threads that hold an HVX unit, and returns when all have ended.\n */\n\
             void {PARALLEL_FOR}(void (*)(void *, int32_t), void *, int32_t);\n"
        );
    }
    let passes_halves =
        ["polyhex_f16 ", "polyhex_bf16 "].iter().any(|of| declarations.contains(of));
    let halves = if passes_halves { HALVES } else { "" };
    let sizes = if options.scratch { "#include <stddef.h>\n" } else { "" };
    let descriptors = writer.descriptors.definitions();
    let hide = |name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
    let hidden = writer.like_macros.iter().map(hide).join("");
    let restored =
        writer.like_macros.iter().map(|name| format!("#pragma pop_macro(\"{name}\")\n")).join("");
    Ok(format!(
        "/* Written by polyhex. Buffers are dense and row-major. */\n#pragma once\n\n\
         #include <stdbool.h>\n{sizes}#include <stdint.h>\n\n{halves}{descriptors}{hidden}\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{declarations}\n#ifdef __cplusplus\n}}\n#endif\n{restored}"
    ))
}

/// A public function, with the sign in which it uses each argument and result.
pub(crate) struct Kernel {
    pub signature: Signature,
    /// The name of the entry that writes its tensor results into the caller's buffers.
    typed_entry: Option<String>,
    pub argument_signs: Vec<Option<Sign>>,
    pub result_signs: Vec<Option<Sign>>,
}

impl Kernel {
    pub fn all(module: Op) -> polyhex_ir::Result<Vec<Self>> {
        let (signs, entries) = (Signs::new(module)?, TypedEntries::of(module));
        Ok(public_definitions(module).map(|it| Self::of(it, &signs, &entries)).collect())
    }

    /// A scalar that the ABI extends, as it does every result, has the sign of that extension.
    fn of<'c>(function: Function<'c>, signs: &Signs<'c>, entries: &TypedEntries) -> Self {
        let signature = Signature::of(function);
        let argument = |value: Value<'c>| {
            let has = |name| function.argument_attr(value.number(), name).is_some();
            signs.of(vec![value]).filter(|_| !has("llvm.signext") && !has("llvm.zeroext"))
        };
        let result = |(number, result)| {
            let returned = signs::returns(function).map(|exit| exit.operand(number));
            signs.of(returned.collect()).filter(|_| is_buffer(result))
        };
        Self {
            argument_signs: function.body().arguments().into_iter().map(argument).collect(),
            result_signs: signature.results.iter().enumerate().map(result).collect(),
            typed_entry: entries.name(function),
            signature,
        }
    }
}

#[derive(Default)]
struct Writer {
    has_scratch: bool,
    /// The names of functions and structs.
    symbols: HashSet<String>,
    descriptors: Descriptors,
    /// The parameters that a macro might replace.
    like_macros: BTreeSet<String>,
}

/// How buffers are passed.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Pointers,
    Descriptors,
}

/// The C parameters of a function's arguments.
#[derive(Default)]
struct Parameters {
    all: Vec<String>,
    /// Without the pointers to dense buffers.
    for_sizing: Vec<String>,
}

impl Writer {
    fn declare(&mut self, kernel: &Kernel) -> String {
        let (function, mut taken) = (&kernel.signature, ParameterNames::default());
        let claim = |(number, argument): (usize, &Parameter)| {
            taken.claim(argument.name.as_deref().unwrap_or(""), &format!("arg{number}"))
        };
        let names = function.arguments.iter().enumerate().map(claim).collect_vec();
        let own = self.declare_own_entry(kernel, &names, taken.clone());
        let typed = self.declare_typed_entry(kernel, &names, taken);
        let text = describe(function, &names);
        if own.is_none() && typed.is_none() {
            return text
                + "\n * C cannot call it directly: give it `llvm.emit_c_interface`, and scalars that C has. */\n";
        }
        format!("{text}\n */\n{}", own.into_iter().chain(typed).join(""))
    }

    fn declare_own_entry(
        &mut self,
        kernel: &Kernel,
        names: &[String],
        mut taken: ParameterNames,
    ) -> Option<String> {
        let function = &kernel.signature;
        let passing = match (function.has_c_interface, function.is_plain_c) {
            (true, _) => Some(Passing::Descriptors),
            (false, is_plain) => is_plain.then_some(Passing::Pointers),
        };
        let mut parameters = self.parameters(kernel, passing, names, &mut taken)?;
        let (result, out) = self.result(kernel, &mut taken)?;
        parameters.all.splice(..0, out);
        let prefix = if function.has_c_interface { "_mlir_ciface_" } else { "" };
        let returns_tensor = function.results.iter().any(|result| result.is_tensor);
        let allocated = if returns_tensor { "only its results" } else { "nothing" };
        let symbol = format!("{prefix}{}", function.name);
        Some(self.entries(result, &symbol, parameters, allocated, taken))
    }

    /// The prototype of `symbol`, and those for scratch memory, with which it has `allocated` that.
    fn entries(
        &mut self,
        result: &str,
        symbol: &str,
        Parameters { mut all, for_sizing }: Parameters,
        allocated: &str,
        mut taken: ParameterNames,
    ) -> String {
        let mut text = self.prototype(result, symbol, &all);
        if self.has_scratch {
            let [memory, size] = ["scratch", "scratch_size"].map(|name| taken.claim(name, name));
            all.extend([format!("void *{memory}"), format!("size_t {size}")]);
            text += "/* The bytes of scratch memory that such a call needs, or SIZE_MAX if they are too many. */\n";
            text += &self.prototype("size_t", &scratch_size_name(symbol), &for_sizing);
            text += &format!(
                "/* Allocates {allocated}. The scratch memory may lie at any address, and overlaps no argument. */\n"
            );
            text += &self.prototype(result, &scratch_entry_name(symbol), &all);
        }
        self.like_macros.extend(taken.like_macros());
        text
    }

    fn prototype(&mut self, result: &str, symbol: &str, parameters: &[String]) -> String {
        let (name, label) = match is_identifier(symbol) {
            true => (symbol.into(), String::new()),
            false => {
                (stand_in(symbol, &mut self.symbols), format!(" __asm__(\"{}\")", literal(symbol)))
            }
        };
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        format!("{result} {name}({parameters}){label};\n")
    }

    fn parameters(
        &mut self,
        kernel: &Kernel,
        passing: Option<Passing>,
        names: &[String],
        taken: &mut ParameterNames,
    ) -> Option<Parameters> {
        let (function, mut parameters) = (&kernel.signature, Parameters::default());
        for (argument, name, &sign) in
            itertools::izip!(&function.arguments, names, &kernel.argument_signs)
        {
            let shared = if !is_buffer(argument) {
                vec![format!("{} {name}", value_type(argument, sign)?)]
            } else if passing? == Passing::Descriptors {
                vec![format!("const {} *{name}", self.descriptors.name(argument, sign))]
            } else {
                let qualifier = if argument.read_only { "const " } else { "" };
                parameters.all.push(format!("{qualifier}{} *{name}", element_type(argument, sign)));
                let dynamic = argument.shape.iter().flatten().positions(Option::is_none);
                let size = |dimension| format!("{}_size{dimension}", name.trim_end_matches('_'));
                dynamic.map(|at| format!("intptr_t {}", taken.claim(&size(at), "size"))).collect()
            };
            parameters.all.extend(shared.clone());
            parameters.for_sizing.extend(shared);
        }
        Some(parameters)
    }

    /// The type that is returned, and the first parameter, if results go through one.
    fn result(
        &mut self,
        kernel: &Kernel,
        taken: &mut ParameterNames,
    ) -> Option<(&'static str, Vec<String>)> {
        let function = &kernel.signature;
        let (of, name) = match &function.results[..] {
            [] => return Some(("void", vec![])),
            [only] if !is_buffer(only) => return Some((value_type(only, None)?, vec![])),
            _ if !function.has_c_interface => return None,
            [only] => (self.descriptors.name(only, kernel.result_signs[0]), "result"),
            _ => (self.results_struct(kernel).unwrap_or("void".into()), "results"),
        };
        Some(("void", vec![format!("{of} *{}", taken.claim(name, name))]))
    }

    /// Defines the struct of several results, if C has all their types, and returns its name.
    fn results_struct(&mut self, kernel: &Kernel) -> Option<String> {
        let mut fields = Vec::new();
        for (result, &sign) in kernel.signature.results.iter().zip(&kernel.result_signs) {
            let of = match is_buffer(result) {
                true => self.descriptors.name(result, sign),
                // In memory, 16-bit floats are their bits.
                false if result.scalar.is_some_and(Scalar::is_half) => "uint16_t".into(),
                false => value_type(result, None)?.into(),
            };
            fields.push(format!("{of} result{};", fields.len()));
        }
        let name = stand_in(&format!("{}_results", kernel.signature.name), &mut self.symbols);
        self.descriptors.add_results(&name, &fields);
        Some(name)
    }
}

/// The start of the comment above a function.
fn describe(function: &Signature, names: &[String]) -> String {
    let mut text = format!("/* {}", comment(&function.name));
    for (argument, name) in function.arguments.iter().zip(names) {
        text += &format!("\n *   {name}: {}", comment(&argument.mlir_type));
        text += &argument
            .alignment
            .map(|bytes| format!(", aligned to {bytes} bytes"))
            .unwrap_or_default();
        text += if argument.noalias { ", overlaps no other argument" } else { "" };
    }
    text
}
