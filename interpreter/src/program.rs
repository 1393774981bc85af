//! A module that is ready to run.

use crate::{
    code::Function,
    ops::{self, Global},
    translate::{Symbols, Translator},
};
use polyhex_ir::{Op, Result, SourcePosition, melior::ir::Module, with_module};
use std::{collections::HashMap, rc::Rc};

/// What the meaning of a module depends on.
#[derive(Clone, Copy, Debug)]
pub struct Semantics {
    /// The width of `index`: 32 or 64.
    pub index_bits: u32,
    /// Marks all float arithmetic as [inexact](crate::Mark::INEXACT). It changes no value.
    pub fast_math: bool,
}

/// An op of the module, by its number.
#[derive(Clone, Copy)]
pub(crate) struct Site(pub u32);

pub(crate) struct Source {
    pub name: String,
    pub position: Option<SourcePosition>,
}

impl Source {
    fn is_uninitialized(&self) -> bool {
        ["alloc", "tensor.empty", "global"].iter().any(|part| self.name.contains(part))
    }

    pub fn is_left_open(&self) -> bool {
        self.is_uninitialized()
            || matches!(&*self.name, "ub.poison" | "vector.shuffle" | "linalg.pack")
    }

    /// What the op does to give its poison.
    pub fn deed(&self) -> &'static str {
        match self.name.split_once('.').map_or("", |(_, name)| name) {
            _ if self.is_uninitialized() => "leaves data uninitialized",
            "shli" | "shrsi" | "shrui" | "shl" | "shrs" | "shru" => {
                "shifts out of range or against a flag, which gives poison"
            }
            "addi" | "subi" | "muli" | "trunci" => "overflows against its flag, which gives poison",
            "fptosi" | "fptoui" => "converts a float that does not fit, which gives poison",
            _ => "gives poison",
        }
    }
}

pub(crate) struct Translated {
    pub semantics: Semantics,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub function_numbers: HashMap<String, usize>,
    pub global_numbers: HashMap<String, usize>,
    sources: Vec<Source>,
}

/// A translated module. It needs neither the module nor its context, and is cheap to clone.
#[derive(Clone)]
pub struct Program(pub(crate) Rc<Translated>);

impl Program {
    /// The module must be verified. An op that the interpreter lacks is a fault only if it runs.
    pub fn new(module: &mut Module, semantics: Semantics) -> Result<Self> {
        with_module(module, |module| Ok(Self::of(module, semantics)))
    }

    /// The same, from the handle of a module.
    pub fn of(module: Op, semantics: Semantics) -> Self {
        let named = |kinds: &[&str]| -> (Vec<Op>, HashMap<String, usize>) {
            let ops: Vec<_> = module.children().filter(|op| kinds.contains(&op.name())).collect();
            let names = ops.iter().map(|op| op.str_attr("sym_name").unwrap_or("").to_owned());
            let numbers = names.zip(0..).collect();
            (ops, numbers)
        };
        let (functions, function_numbers) = named(&["func.func", "llvm.func"]);
        let (globals, global_numbers) =
            named(&["memref.global", "llvm.mlir.global", "ml_program.global"]);
        let external = (0..functions.len()).filter(|&at| functions[at].region(0).first().is_none());
        let symbols = Symbols {
            external: external.collect(),
            functions: function_numbers,
            globals: global_numbers,
        };
        let mut t = Translator::new(semantics, symbols);
        let functions = functions.into_iter().map(|op| ops::function(&mut t, op)).collect();
        let globals = globals.into_iter().map(|op| Global::new(&mut t, op)).collect();
        Self(Rc::new(Translated {
            semantics,
            functions,
            globals,
            function_numbers: t.symbols.functions,
            global_numbers: t.symbols.globals,
            sources: t.sources,
        }))
    }

    pub(crate) fn source(&self, site: Site) -> &Source {
        &self.0.sources[site.0 as usize]
    }
}
