//! Writes a region as the text of an MLIR function.
//!
//! | file | writes |
//! | --- | --- |
//! | this one | the signature, with a memref for each buffer and the values from outside |
//! | `control` | branches and loops as `scf` |
//! | `numbers` | polynomials |
//! | `operations` | the other instructions |

mod control;
mod numbers;
mod operations;

use crate::{
    Result,
    analysis::{Analysis, Atom, Buffer, Polynomial, Storage},
    flow::LoopId,
    llvm::{Type, Value},
};
use itertools::{Itertools, izip};
use polyhex_analysis::attributes;
use polyhex_ir::SourcePosition;
use std::{collections::HashMap, mem};

/// A larger private array is on the heap, since the source's own stays on the stack too.
const LARGEST_ON_STACK: i128 = 4096;

pub struct Request<'r> {
    pub symbol: &'r str,
    pub script: Option<&'r str>,
    /// The counters' names in the source.
    pub names: Vec<(LoopId, String)>,
}

pub struct Kernel {
    pub mlir: String,
    /// By the plain C convention.
    pub arguments: Vec<Argument>,
}

/// What the caller passes.
pub enum Argument {
    Pointer(Polynomial),
    /// An `intptr_t`.
    Size(Polynomial),
    /// An `int32_t`.
    Parameter(Atom),
    /// An `i1` goes as a byte.
    Scalar(Value),
    /// Room for a result. A pointer comes back as its offset from this base.
    Result(Value, Option<Value>),
}

/// The text of an SSA value, such as `%3`.
type Name = String;

struct Emitter<'e, 'a> {
    analysis: &'e mut Analysis<'a>,
    /// The block that is being written.
    text: String,
    /// What comes before all else in the function.
    prologue: String,
    location: String,
    count: usize,
    formals: Vec<String>,
    arguments: Vec<Argument>,
    values: HashMap<Value, Name>,
    parameters: HashMap<Atom, Name>,
    constants: HashMap<String, Name>,
    counters: HashMap<LoopId, Name>,
    loop_names: HashMap<LoopId, String>,
    /// For each buffer, its name and its type.
    memrefs: Vec<(Name, String)>,
}

pub fn kernel(analysis: &mut Analysis, request: Request) -> Result<Kernel> {
    let region = analysis.forms.region;
    let mut emitter = Emitter {
        analysis,
        text: String::new(),
        prologue: String::new(),
        location: location(region.flow.position(region.first_loop))
            .unwrap_or("loc(unknown)".into()),
        count: 0,
        formals: Vec::new(),
        arguments: Vec::new(),
        values: HashMap::new(),
        parameters: HashMap::new(),
        constants: HashMap::new(),
        counters: HashMap::new(),
        loop_names: distinct(request.names),
        memrefs: Vec::new(),
    };
    let (mut globals, mut ending, start) = (String::new(), String::new(), emitter.location.clone());
    let buffers = mem::take(&mut emitter.analysis.buffers);
    for buffer in &buffers {
        let memref = emitter.buffer(buffer, &mut globals, &mut ending);
        emitter.memrefs.push(memref);
    }
    emitter.analysis.buffers = buffers;
    emitter.region()?;
    for result in emitter.analysis.uses.results.clone() {
        emitter.result(result)?;
    }
    let Emitter { text, prologue, formals, arguments, .. } = emitter;
    let script =
        request.script.map(|it| format!(" attributes {{{} = {}}}", attributes::SCRIPT, quoted(it)));
    let mlir = format!(
        "module attributes {{{}}} {{\n{globals}func.func @{}({}){} {{\n{prologue}{text}{ending}return {start}\n}} {start}\n}}\n",
        attributes::NO_DESTRUCTOR,
        request.symbol,
        formals.join(", "),
        script.unwrap_or_default(),
    );
    Ok(Kernel { mlir, arguments })
}

/// A second `i` becomes `i1`, as the scheduler's own names do.
fn distinct(names: Vec<(LoopId, String)>) -> HashMap<LoopId, String> {
    let mut given = HashMap::new();
    for (looped, name) in names {
        let mut candidates =
            [name.clone()].into_iter().chain((1..).map(|number| format!("{name}{number}")));
        given.extend(candidates.find(|it| !given.values().contains(it)).map(|it| (looped, it)));
    }
    given
}

fn quoted(text: &str) -> String {
    let escaped = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escaped).join(""))
}

fn location(position: Option<SourcePosition>) -> Option<String> {
    position.map(|at| format!("loc({}:{}:{})", quoted(&at.file), at.line, at.column))
}

fn extent(size: &Polynomial) -> String {
    size.as_constant().map_or("?".into(), |it| it.to_string())
}

fn memref(sizes: &[Polynomial], element: Type, layout: &str) -> String {
    format!("memref<{}{element}{layout}>", sizes.iter().map(|it| extent(it) + "x").join(""))
}

impl Emitter<'_, '_> {
    fn fresh(&mut self) -> Name {
        self.count += 1;
        format!("%{}", self.count)
    }

    fn line(&mut self, op: impl AsRef<str>) {
        self.text += &format!("{} {}\n", op.as_ref(), self.location);
    }

    fn define(&mut self, op: impl AsRef<str>) -> Name {
        let name = self.fresh();
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    /// What follows comes from there. Without a position, it goes with what came before.
    fn locate(&mut self, position: Option<SourcePosition>) {
        self.location = location(position).unwrap_or(mem::take(&mut self.location));
    }

    /// Writes an op at the function's start, where any later one can use it.
    fn define_first(&mut self, op: impl AsRef<str>) -> Name {
        let name = self.fresh();
        self.prologue += &format!("{name} = {} loc(unknown)\n", op.as_ref());
        name
    }

    fn constant(&mut self, text: String) -> Name {
        if !self.constants.contains_key(&text) {
            let name = self.define_first(format!("arith.constant {text}"));
            self.constants.insert(text.clone(), name);
        }
        self.constants[&text].clone()
    }

    fn formal(&mut self, ty: impl AsRef<str>, argument: Argument) -> Name {
        let name = self.fresh();
        self.formals.push(format!("{name}: {}", ty.as_ref()));
        self.arguments.push(argument);
        name
    }

    /// The numbers that a type leaves open.
    fn dynamic(&mut self, numbers: &[Polynomial]) -> String {
        let open = numbers.iter().filter(|it| it.as_constant().is_none());
        open.map(|it| self.index(it)).join(", ")
    }

    fn buffer(
        &mut self,
        buffer: &Buffer,
        globals: &mut String,
        ending: &mut String,
    ) -> (Name, String) {
        let Buffer { element, sizes, strides, storage, is_written } = buffer;
        let (dense, bytes) =
            (memref(sizes, *element, ""), element.bytes().expect("it is a number"));
        match storage {
            Storage::Constant(elements) => {
                let data = elements
                    .iter()
                    .flat_map(|it| it.to_le_bytes().into_iter().take(bytes as usize));
                let (symbol, data) = (
                    format!("@constant{}", self.memrefs.len()),
                    data.map(|it| format!("{it:02X}")).join(""),
                );
                *globals += &format!(
                    "memref.global \"private\" constant {symbol} : {dense} = dense<\"0x{data}\">\n"
                );
                (self.define(format!("memref.get_global {symbol} : {dense}")), dense)
            }
            Storage::Private => {
                let total = sizes
                    .iter()
                    .try_fold(bytes.into(), |all: i128, it| Some(all * it.as_constant()?));
                let (is_small, open) =
                    (total.is_some_and(|it| it <= LARGEST_ON_STACK), self.dynamic(sizes));
                let name = self.define(format!(
                    "memref.{}({open}) : {dense}",
                    if is_small { "alloca" } else { "alloc" }
                ));
                if !is_small {
                    *ending += &format!("memref.dealloc {name} : {dense} {}\n", self.location);
                }
                (name, dense)
            }
            Storage::Shared { start, alignment } => {
                let reach = |strides| {
                    izip!(sizes, strides)
                        .map(|(size, stride): (_, &Polynomial)| (size.clone() - 1) * stride.clone())
                };
                let passed = strides
                    .as_ref()
                    .map_or(sizes.clone(), |it| vec![reach(it).sum::<Polynomial>() + 1]);
                let ty = memref(&passed, *element, "");
                let aligned = (*alignment > bytes.into())
                    .then(|| format!(", llvm.align = {alignment} : i64"));
                let name = self.formal(
                    format!("{ty} {{llvm.noalias{}}}", aligned.unwrap_or_default()),
                    Argument::Pointer(start.clone()),
                );
                self.arguments.extend(
                    passed.into_iter().filter(|it| it.as_constant().is_none()).map(Argument::Size),
                );
                let Some(strides) = strides else { return (name, ty) };
                // A strided argument would not keep `llvm.noalias`.
                let view = memref(
                    sizes,
                    *element,
                    &format!(", strided<[{}]>", strides.iter().map(extent).join(", ")),
                );
                let [sizes, strides] = [sizes, strides].map(|all| {
                    all.iter()
                        .map(|it| {
                            it.as_constant().map_or_else(|| self.index(it), |it| it.to_string())
                        })
                        .join(", ")
                });
                let cast = format!(
                    "memref.reinterpret_cast {name} to offset: [0], sizes: [{sizes}], strides: [{strides}]"
                );
                let facts = [attributes::SPANS]
                    .into_iter()
                    .chain(is_written.then_some(attributes::DISTINCT));
                (self.define(format!("{cast} {{{}}} : {ty} to {view}", facts.format(", "))), view)
            }
        }
    }

    fn result(&mut self, result: Value) -> Result<()> {
        let (value, ty) = (self.operand(result)?, memref(&[], result.ty(), ""));
        let forms = &mut self.analysis.forms;
        let address = (result.ty() == Type::Pointer).then(|| forms.form(result).value);
        let argument = Argument::Result(result, address.and_then(|it| forms.base(&it)));
        let cell = self.formal(format!("{ty} {{llvm.noalias}}"), argument);
        self.line(format!("memref.store {value}, {cell}[] : {ty}"));
        Ok(())
    }
}
