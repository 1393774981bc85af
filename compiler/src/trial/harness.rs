//! A program that calls one function. Its `main` is MLIR, so that it can call any signature; the
//! rest is `runtime/harness.c`.
//!
//! Request: the most calls and milliseconds; then for each argument its offset and its padded bytes.
//! Reply: each argument's padded bytes; each result's shape, as 64-bit numbers, and bytes; the cost,
//! the heap, and the costs of the layers.

use super::{
    Build,
    data::{Request, sign_extend},
    plan::{Argument, Plan},
    traffic::{self, Traffic},
};
use crate::{
    Emit, Error, Options, Program, Result, Source, compile,
    run::{Platform, entry_symbol},
    signature::{Parameter, Scalar, Signature},
};
use anyhow::Context;
use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

/// Bytes on each side of an argument that must not change. Also the strictest alignment.
const PADDING: usize = 4096;
const CANARY: u8 = 0xa5;

const DECLARATIONS: &str = "
func.func private @polyhex_harness_transfer(i32, index, index)
func.func private @polyhex_harness_read_word() -> i32
func.func private @polyhex_harness_start()
func.func private @polyhex_harness_stop(i32, i32) -> i32
func.func private @polyhex_harness_write_cost()
";

#[derive(Clone, Copy)]
pub struct Repeat {
    pub most_calls: i32,
    pub milliseconds: u32,
    /// The processor time after which the program is ended.
    pub timeout_seconds: Option<u64>,
}

impl Repeat {
    pub fn once(timeout_seconds: u64) -> Self {
        Self { most_calls: 1, milliseconds: 0, timeout_seconds: Some(timeout_seconds) }
    }
}

/// An argument after the call, or a result.
pub struct Output {
    pub label: String,
    pub scalar: Scalar,
    /// The width of its integers on the target.
    pub bits: u32,
    pub shape: Vec<u64>,
    pub elements: Vec<u64>,
    /// A changed byte outside the buffer, counted from its start.
    pub stray_write: Option<isize>,
}

pub struct Reply {
    pub outputs: Vec<Output>,
    pub printed: Vec<u8>,
    pub cost: u64,
    /// Known on Hexagon.
    pub heap_bytes: u64,
    /// By the numbers of `--mark-layers`. The first is always there.
    pub layer_costs: Vec<u64>,
}

pub struct Harness<'a> {
    program: Program,
    function: Signature,
    plan: &'a Plan,
    index_bits: u32,
}

impl<'a> Harness<'a> {
    pub fn new(build: &Build, function: &Signature, plan: &'a Plan) -> Result<Self> {
        let (target, context) = (&build.target, crate::context());
        let text = main_text(function, plan, entry_symbol(target), target.index_bits);
        let options = Options { optimize: false, ..Options::new(target.clone()) };
        let main =
            compile(&mut Source::new("<harness>", text).parse(&context)?, &options, Emit::Object)?
                .bytes;
        let support = Platform::of(target).harness();
        let program = Program::link(&[&main, support, &build.object], target)?;
        Ok(Self { program, function: function.clone(), plan, index_bits: target.index_bits })
    }

    /// Calls the function once, on Hexagon.
    pub fn traffic(&self, request: &Request) -> Result<Traffic> {
        let once = Repeat { most_calls: 1, milliseconds: 0, timeout_seconds: None };
        traffic::count(&self.program, exchange(&self.encode(request, once))?.0)
    }

    pub fn call(&self, request: &Request, repeat: Repeat) -> Result<Reply> {
        let encoded = self.encode(request, repeat);
        let (theirs, mut ours) = exchange(&encoded)?;
        let (status, printed) = self.program.output_with(theirs, repeat.timeout_seconds)?;
        match status {
            0 => {}
            polyhex_normalize::EXIT_OUT_OF_BOUNDS => {
                return Err(Error::new(
                    String::from_utf8_lossy(&printed).lines().last().unwrap_or(""),
                ));
            }
            _ => return Err(Error::new(format!("the program ended with status {status}"))),
        }
        ours.seek(SeekFrom::Start(encoded.len() as u64)).context("cannot read the results")?;
        Ok(self
            .decode(request, &mut io::BufReader::new(ours), printed)
            .context("the function did not return")?)
    }

    fn offset(&self, argument: &Argument, misalignment: usize) -> usize {
        PADDING + misalignment * argument.scalar.bytes(self.index_bits)
    }

    fn encode(&self, request: &Request, repeat: Repeat) -> Vec<u8> {
        let mut bytes =
            [repeat.most_calls.to_le_bytes(), repeat.milliseconds.to_le_bytes()].concat();
        for (argument, elements, &misalignment) in
            itertools::izip!(&self.plan.arguments, &request.arguments, &request.misalignments)
        {
            let offset = self.offset(argument, misalignment);
            bytes.extend((offset as u32).to_le_bytes());
            let end = bytes.len() + padded_size(argument, self.index_bits);
            bytes.resize(bytes.len() + offset, CANARY);
            for element in elements {
                bytes.extend(&element.to_le_bytes()[..argument.scalar.bytes(self.index_bits)]);
            }
            bytes.resize(end, CANARY);
        }
        bytes
    }

    fn decode(
        &self,
        request: &Request,
        reply: &mut impl Read,
        printed: Vec<u8>,
    ) -> io::Result<Reply> {
        let mut take = |count: usize| -> io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            let got = reply.by_ref().take(count as u64).read_to_end(&mut bytes)?;
            if got == count { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        };
        let mut outputs = Vec::new();
        for (position, (argument, &misalignment)) in
            self.plan.arguments.iter().zip(&request.misalignments).enumerate()
        {
            let padded = take(padded_size(argument, self.index_bits))?;
            let start = self.offset(argument, misalignment);
            let end = start + argument.elements() * argument.scalar.bytes(self.index_bits);
            let stray = (0..start).chain(end..padded.len()).find(|&at| padded[at] != CANARY);
            let output = self.output(
                format!("argument {position}"),
                argument.scalar,
                argument.shape.clone(),
                &padded[start..end],
            );
            outputs.push(Output {
                stray_write: stray.map(|at| at as isize - start as isize),
                ..output
            });
        }
        for (position, result) in self.function.results.iter().enumerate() {
            let scalar = result.scalar.ok_or(io::ErrorKind::InvalidData)?;
            let shape: Vec<_> = take(8 * result.shape.as_ref().map_or(0, Vec::len))?
                .chunks(8)
                .map(little_endian)
                .collect();
            let bytes = take(shape.iter().fold(scalar.bytes(self.index_bits), |bytes, &size| {
                bytes.saturating_mul(size as usize)
            }))?;
            outputs.push(self.output(format!("result {position}"), scalar, shape, &bytes));
        }
        let (cost, heap_bytes) = (little_endian(&take(8)?), little_endian(&take(8)?));
        let layers = little_endian(&take(8)?).clamp(1, u32::MAX.into()) as usize;
        let layer_costs = take(8 * layers)?.chunks(8).map(little_endian).collect();
        Ok(Reply { outputs, printed, cost, heap_bytes, layer_costs })
    }

    fn output(&self, label: String, scalar: Scalar, shape: Vec<u64>, bytes: &[u8]) -> Output {
        let size = scalar.bytes(self.index_bits);
        let bits = if let Scalar::Int { bits, .. } = scalar { bits } else { size as u32 * 8 };
        let elements =
            bytes.chunks(size).map(|element| sign_extend(little_endian(element), bits)).collect();
        Output { label, scalar, bits, shape, elements, stray_write: None }
    }
}

/// A file that holds the request, open for the program and for us.
fn exchange(request: &[u8]) -> Result<(File, File)> {
    let write = || -> io::Result<_> {
        let mut file = tempfile::tempfile()?;
        file.write_all(request)?;
        file.rewind()?;
        Ok((file.try_clone()?, file))
    };
    Ok(write().context("cannot write the data to a temporary file")?)
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn padded_size(argument: &Argument, index_bits: u32) -> usize {
    argument.elements() * argument.scalar.bytes(index_bits) + 2 * PADDING + 128
}

/// The lines of `main`, with a fresh name for each value.
#[derive(Default)]
struct Main {
    text: String,
    values: usize,
}

impl Main {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text += text.as_ref();
        self.text.push('\n');
    }

    fn value(&mut self, op: impl AsRef<str>) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    fn index(&mut self, value: impl std::fmt::Display) -> String {
        self.value(format!("arith.constant {value} : index"))
    }

    /// Reads or writes `bytes` bytes at the start of `buffer`.
    fn transfer(&mut self, direction: &str, buffer: &str, of: &str, bytes: &str) {
        let address =
            self.value(format!("memref.extract_aligned_pointer_as_index {buffer} : {of} -> index"));
        self.line(format!("func.call @polyhex_harness_transfer({direction}, {address}, {bytes}) : (i32, index, index) -> ()"));
    }

    fn write_scalar(&mut self, value: &str, of: &str, bytes: usize) {
        let (cell, bytes) =
            (self.value(format!("memref.alloca() : memref<{of}>")), self.index(bytes));
        self.line(format!("memref.store {value}, {cell}[] : memref<{of}>"));
        self.transfer("%write", &cell, &format!("memref<{of}>"), &bytes);
    }

    fn write_result(&mut self, value: &str, result: &Parameter, index_bits: u32) {
        let element_bytes = result.scalar.map_or(0, |scalar| scalar.bytes(index_bits));
        let Some(shape) = &result.shape else {
            return self.write_scalar(value, &result.mlir_type, element_bytes);
        };
        let mut bytes = self.index(element_bytes);
        for dimension in 0..shape.len() {
            let dimension = self.index(dimension);
            let size =
                self.value(format!("memref.dim {value}, {dimension} : {}", result.mlir_type));
            let wide = self.value(format!("arith.index_cast {size} : index to i64"));
            self.write_scalar(&wide, "i64", 8);
            bytes = self.value(format!("arith.muli {bytes}, {size} : index"));
        }
        self.transfer("%write", value, &result.mlir_type, &bytes);
    }

    /// The argument that lies at `offset` in `padded`.
    fn argument(
        &mut self,
        parameter: &Parameter,
        planned: &Argument,
        (padded, of): (&str, &str),
        offset: &str,
    ) -> String {
        // A pointer of C's has a shape, and none in its type.
        let typed = planned
            .shape
            .iter()
            .filter(|_| parameter.mlir_type != format!("memref<{}>", parameter.element_type));
        let dimensions: String = typed.map(|size| format!("{size}x")).collect();
        let dense = format!("memref<{dimensions}{}>", parameter.element_type);
        let view = self.value(format!("memref.view {padded}[{offset}][] : {of} to {dense}"));
        self.value(match planned.is_buffer {
            true => format!("memref.cast {view} : {dense} to {}", parameter.mlir_type),
            false => format!("memref.load {view}[] : {dense}"),
        })
    }
}

fn main_text(function: &Signature, plan: &Plan, entry: &str, index_bits: u32) -> String {
    let (callee, signature) = (function.symbol(), function.function_type());
    let read_word = "func.call @polyhex_harness_read_word() : () -> i32";

    let mut main = Main::default();
    main.line(format!("{DECLARATIONS}{}\nfunc.func @{entry}() -> i32 {{", function.declaration()));
    main.line("%read = arith.constant 0 : i32\n%write = arith.constant 1 : i32");
    let (most_calls, milliseconds) = (main.value(read_word), main.value(read_word));
    let (mut buffers, mut offsets) = (Vec::new(), Vec::new());
    for argument in &plan.arguments {
        let size = padded_size(argument, index_bits);
        let (of, size, offset) =
            (format!("memref<{size}xi8>"), main.index(size), main.value(read_word));
        offsets.push(main.value(format!("arith.index_cast {offset} : i32 to index")));
        let original = main.value(format!("memref.alloc() : {of}"));
        let padded = main.value(format!("memref.alloc() {{alignment = {PADDING}}} : {of}"));
        main.transfer("%read", &original, &of, &size);
        buffers.push((original, padded, of, size));
    }
    main.line("cf.br ^call\n^call:");
    let mut arguments = Vec::new();
    for (parameter, planned, (original, padded, of, _), offset) in
        itertools::izip!(&function.arguments, &plan.arguments, &buffers, &offsets)
    {
        main.line(format!("memref.copy {original}, {padded} : {of} to {of}"));
        arguments.push(main.argument(parameter, planned, (padded, of), offset));
    }
    main.line("func.call @polyhex_harness_start() : () -> ()");
    let results = if function.results.is_empty() {
        String::new()
    } else {
        format!("%results:{} = ", function.results.len())
    };
    main.line(format!("{results}func.call {callee}({}) : {signature}", arguments.join(", ")));
    let again = main.value(format!(
        "func.call @polyhex_harness_stop({most_calls}, {milliseconds}) : (i32, i32) -> i32"
    ));
    let again = main.value(format!("arith.trunci {again} : i32 to i1"));
    main.line(format!("cf.cond_br {again}, ^call, ^reply\n^reply:"));
    for (_, padded, of, size) in &buffers {
        main.transfer("%write", padded, of, size);
    }
    for (position, result) in function.results.iter().enumerate() {
        main.write_result(&format!("%results#{position}"), result, index_bits);
    }
    main.line("func.call @polyhex_harness_write_cost() : () -> ()\n%success = arith.constant 0 : i32\nreturn %success : i32\n}");
    main.text
}
