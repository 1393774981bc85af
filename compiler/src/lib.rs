//! Compiles plain loops in MLIR to vector code for Hexagon HVX and for CPUs.
//!
//! | to | use |
//! | --- | --- |
//! | get a context, or prepare your own | [`context`], [`register_dialects`] |
//! | read MLIR, or build it | [`Source`], [`builders`], [`melior`] |
//! | make an object and its C header | [`compile()`], [`header()`], [`header_for`] |
//! | do the same for C | [`c`] |
//! | call a function in this process | [`Jit`] |
//! | run `@main`, also on Hexagon | [`build_program`] |
//! | execute the source as written | [`interpret_main`], [`interpreter`] |
//! | learn what was done to each loop | [`explain::explain`] |
//! | search for faster schedules | [`tune::tune`] |
//! | write a pass | [`ir`], [`dialects`], [`register_pass`], [`run_passes`], [`opt_main`] |
//!
//! Each failure is an [`Error`] that holds MLIR's diagnostics, with their places in the source.
//!
//! # From text to an object
//!
//! ```
//! use polyhex::{Emit, Error, Options, Source, Target};
//!
//! let context = polyhex::context();
//! let source = Source::new("double.mlir", "
//!     func.func @double(%x: memref<256xi8>) {
//!       affine.for %i = 0 to 256 {
//!         %old = affine.load %x[%i] : memref<256xi8>
//!         %new = arith.addi %old, %old : i8
//!         affine.store %new, %x[%i] : memref<256xi8>
//!       }
//!       return
//!     }");
//! let options = Options::new(Target::new("hexagon-v66", 128).map_err(Error::new)?);
//! let object = polyhex::compile(&mut source.parse(&context)?, &options, Emit::Object)?;
//! assert!(object.bytes.starts_with(b"\x7fELF"));
//!
//! let error = Source::new("bad.mlir", "\n  func.fun @f()").parse(&context).unwrap_err();
//! assert_eq!(error.diagnostics[0].position.as_ref().map(|at| at.line), Some(2));
//! # Ok::<(), Error>(())
//! ```
//!
//! # From a front end to a call
//!
//! This builds `if (c) return 7; return 9;` in a context of the caller's.
//!
//! ```
//! use polyhex::{Jit, Options, builders::ctl};
//! use polyhex::melior::{
//!     Context,
//!     dialect::{arith, func},
//!     ir::{attribute::*, operation::*, r#type::*, *},
//! };
//!
//! let context = Context::new();
//! polyhex::register_dialects(&context);
//! context.load_all_available_dialects();
//! let at = Location::unknown(&context);
//! let [bit, word] = [1, 32].map(|bits| Type::from(IntegerType::new(&context, bits)));
//! let label = Type::parse(&context, "!ctl.label").unwrap();
//! let constant = |n| arith::constant(&context, IntegerAttribute::new(word, n).into(), at);
//! let region = |block| {
//!     let region = Region::new();
//!     region.append_block(block);
//!     region
//! };
//!
//! let (entry, scope, then) = (Block::new(&[(bit, at)]), Block::new(&[(label, at)]), Block::new(&[]));
//! let seven = then.append_operation(constant(7)).result(0)?.into();
//! then.append_operation(ctl::r#break(&context, scope.argument(0)?.into(), &[seven], at).into());
//! let branch = ctl::IfOperation::builder(&context, at)
//!     .results(&[])
//!     .condition(entry.argument(0)?.into())
//!     .then_region(region(then))
//!     .else_region(Region::new());
//! scope.append_operation(branch.build().into());
//! let nine = scope.append_operation(constant(9)).result(0)?.into();
//! scope.append_operation(ctl::r#yield(&context, &[nine], at).into());
//! let result = entry.append_operation(ctl::scope(&context, &[word], region(scope), at).into());
//! entry.append_operation(func::r#return(&[result.result(0)?.into()], at));
//!
//! let mut module = Module::new(at);
//! let name = StringAttribute::new(&context, "choose");
//! let signature = TypeAttribute::new(FunctionType::new(&context, &[bit], &[word]).into());
//! module.body().append_operation(func::func(&context, name, signature, region(entry), &[], at));
//!
//! let jit = Jit::new(&mut module, &Options::default())?;
//! let choose: extern "C" fn(bool) -> i32 = unsafe { jit.function("choose") }?;
//! assert_eq!((choose(true), choose(false)), (7, 9));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument_names;
#[doc(hidden)]
pub mod binding;
pub mod c;
mod c_api;
mod compile;
mod diagnostics;
mod driver;
pub mod explain;
mod ffi;
mod header;
mod interpret;
mod interrupt;
mod isolated;
mod layer;
mod llvm;
mod output;
mod plugin;
mod progress;
mod registration;
mod run;
mod schedule;
mod signature;
mod source;
pub mod trial;
pub mod tune;

pub use compile::{Compiled, Emit, Pieces, compile, compile_in_pieces, run_passes};
pub use diagnostics::{Diagnostic, Error, Result, Severity};
pub use driver::{lsp_main, opt_main, with_large_stack};
pub use header::{header, header_for};
pub use interpret::{interpret_main, lower_imports};
pub use interrupt::exit_on_interrupt;
pub use layer::Layer;
pub use llvm::{Jit, exit_on_fatal_errors};
pub use melior;
pub use output::{complain, write_output, write_outputs, write_pieces};
pub use polyhex_builders as builders;
pub use polyhex_interpreter as interpreter;
pub use polyhex_ir as ir;
pub use polyhex_target::{Options, Target};
pub use progress::show_progress;
pub use registration::{
    context, dialect_registry, register_dialects, register_pass, register_passes,
};
pub use run::{Program, build_program, prefer_tools_in};
pub use schedule::{
    ScopChoice, export_dependences, export_schedule, import_schedule, import_schedule_onto,
};
pub use source::{DEEPEST_NESTING, LARGEST_INPUT, LARGEST_TEXT, Source};

/// How a pass reads and builds the ops of each dialect, on the handles of [`ir`].
pub mod dialects {
    pub use polyhex_dialect_ctl as ctl;
    pub use polyhex_dialect_hvx as hvx;
    pub use polyhex_dialect_poly as poly;
}
