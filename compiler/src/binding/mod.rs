//! A module in the form that a binding for another language loads and calls, with no LLVM in its process.
//!
//! Each function gets an entry `void(void *frame)`. The *frame* is an array of 64-bit slots, which holds the
//! arguments and receives the results. An integer takes one slot, and so does a float, as an `f64`. A buffer
//! is MLIR's descriptor, in the target's words, with room for one slot each. The description, in JSON,
//! gives each one's first slot, and all that a caller must check.
//!
//! Code for this machine is a shared library that exports the entries, and `polyhex_binding_call` of
//! `runtime/guest.c` to call them through. Other code is a program, which
//! `runtime/call.c` makes read a request from its standard input, and append a reply. Numbers have 32 bits.
//!
//! | | holds |
//! | --- | --- |
//! | request | the function's number; the size and bytes of an *image*, which is the frame and then the buffers; the count and places of the image's pointers, which count from its start; the count of buffer results, and each one's place, rank and element size |
//! | reply | the image; the elements of each buffer result; the packets, in 64 bits |

mod bounds;
mod c;
mod debug_info;
mod descriptor;
mod entry;
mod interface;
mod mlir;
mod requirement;

use crate::{
    Compiled, Diagnostic, Emit, Error, Options, Pieces, Program, Result, Source, Target,
    c::Purpose,
    compile, compile_in_pieces,
    diagnostics::inspect,
    header::Kernel,
    run::{self, Platform},
    signature::public_definitions,
};
use anyhow::Context;
use interface::Interface;
use polyhex_ir::prelude::*;
use serde_json::{Value, json};
use std::{borrow::Cow, path::Path};

pub struct Binding {
    pub description: Value,
    /// The library or the program, or why the functions cannot be called on this machine.
    pub code: Result<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A public function's name, with its interface or why it cannot be called.
type Public = (String, Result<Interface, String>);

pub fn build(source: &Source, options: &Options) -> Result<Binding> {
    let (context, target) = (crate::context(), &options.target);
    if let Some(file) = &source.c_file {
        let Compiled { bytes, diagnostics } = match is_emulated(target) {
            true => crate::c::object_for(file, options, Purpose::Tested)?,
            false => crate::c::compile(source, options, Emit::Object)?,
        };
        let object = Pieces { pieces: vec![bytes.into()], diagnostics };
        return add_entries(&c::functions(file, options)?, object, true, options);
    }
    let mut module = source.parse(&context)?;
    let functions: Vec<Public> = inspect(&mut module, |module| {
        let kernels = Kernel::all(module)?;
        if is_emulated(target) {
            run::rename_functions(module);
            run::emulator::prepare(module, target, false);
        }
        let public = |(kernel, function): (&Kernel, _)| {
            (kernel.signature.name.clone(), mlir::interface(kernel, function, target))
        };
        Ok(kernels.iter().zip(public_definitions(module)).map(public).collect())
    })?;
    let object = compile_in_pieces(&mut module, options, Emit::Object)?;
    let has_state = inspect(&mut module, |lowered| {
        let is_constant = |op: Op| op.is("llvm.mlir.global") && op.has_attr("constant");
        Ok(!lowered.children().all(|op| op.is("llvm.func") || is_constant(op)))
    })?;
    add_entries(&functions, object, has_state, options)
}

fn is_emulated(target: &Target) -> bool {
    Platform::of(target) != Platform::Host
}

/// Without `has_state`, the code has no variables, so that modules may share one loaded copy.
fn add_entries(
    functions: &[Public],
    object: Pieces,
    has_state: bool,
    options: &Options,
) -> Result<Binding> {
    let (context, target, numbered) =
        (crate::context(), &options.target, functions.iter().enumerate());
    let callable =
        numbered.clone().filter_map(|(number, (_, it))| Some((number, it.as_ref().ok()?)));
    let text = entry::module(&Vec::from_iter(callable), is_emulated(target));
    let plain = Options { optimize: false, ..Options::new(target.clone()) };
    let entries =
        compile(&mut Source::new("<entries>", text).parse(&context)?, &plain, Emit::Object)?;
    let describe = |(number, (name, interface)): (_, &Public)| match interface {
        Ok(interface) => interface.to_json(name, number, target),
        Err(why) => json!({"name": name, "refusal": why}),
    };
    let description = json!({
        "functions": Vec::from_iter(numbered.map(describe)),
        "emulated": is_emulated(target),
        "has_state": has_state,
        "caveats": run::emulator::caveats(&object.diagnostics),
    });
    let code = link(&object.pieces, &entries.bytes, options);
    Ok(Binding { description, code, diagnostics: object.diagnostics })
}

fn link(object: &[Cow<[u8]>], entries: &[u8], options: &Options) -> Result<Vec<u8>> {
    let (target, platform) = (&options.target, Platform::of(&options.target));
    if platform == Platform::Host {
        run::check_native(target)?;
        return run::loadable_library(&[object, &[entries.into()]], options);
    }
    let objects = [entries, platform.call(), platform.harness(), &object.concat()];
    Program::link(&objects, target)?.bytes()
}

/// What clang's preprocessor has done with a file, in its own bytes.
pub struct Expansion {
    /// With each `#include` and `#define`. It does not change with the time.
    pub text: Vec<u8>,
    /// The path of clang on a line, and then what `-v` says of the folders that it searches.
    pub report: Vec<u8>,
}

/// Also writes the files that were read to `rule`, for `make`.
pub fn expand(source: &Source, options: &Options, rule: &Path) -> Result<Expansion> {
    let file = source.c_file.as_ref().ok_or_else(|| Error::new("only C has headers"))?;
    let mut clang = file.command(options, &["-E", "-dD", "-dI"])?;
    clang.args(["-v", "-source-date-epoch", "0", "-sys-header-deps", "-MT", "unit"]);
    let output = clang.arg("-dependency-file").arg(rule).output().context("cannot start clang")?;
    if !output.status.success() {
        // This finds the diagnostics.
        file.print(options, &["-E"])?;
        return Err(Error::new("clang's preprocessor failed"));
    }
    let report = [clang.get_program().as_encoded_bytes(), b"\n", &output.stderr].concat();
    Ok(Expansion { text: output.stdout, report })
}

/// Runs a program of [`build`] on this process's standard streams, and returns its exit status.
pub fn emulate(program: &[u8], target: &Target) -> Result<u8> {
    run::check_runnable(target)?;
    if !is_emulated(target) {
        return Err(Error::new(format!("{} is not emulated here", target.name)));
    }
    Program::of_bytes(program, target)?.run()
}
