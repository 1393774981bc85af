//! Interprets random programs for `oracle.py`, which keeps one such process for many of them.
//!
//! A request is a [`Request`] as a line of JSON, and then the bytes of each call's regions.
//! The reply is a line of JSON: a message, or `null` and then those bytes after the calls.

use anyhow::{Result, anyhow};
use polyhex::{
    Source,
    interpreter::{Buffer, Machine, MemRef, Program, Semantics, Value},
};
use serde::Deserialize;
use std::io::{self, BufRead, Read, Write};

/// Far more than any generator's program takes.
const STEPS: u64 = 1 << 32;

#[derive(Deserialize)]
struct Request {
    text: String,
    function: String,
    index_bits: u32,
    calls: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    /// Their sizes in bytes.
    regions: Vec<usize>,
    buffers: Vec<Pointer>,
    scalars: Vec<i32>,
}

#[derive(Deserialize)]
struct Pointer {
    region: usize,
    offset: usize,
    shape: Vec<i64>,
}

fn main() -> Result<()> {
    let context = polyhex::context();
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        let request: Request = serde_json::from_str(&std::mem::take(&mut line))?;
        let mut bytes = vec![0; request.calls.iter().flat_map(|call| &call.regions).sum()];
        input.read_exact(&mut bytes)?;
        match interpret(&context, &request, &bytes) {
            Ok(bytes) => output.write_all(&[b"null\n", &bytes[..]].concat())?,
            Err(error) => writeln!(output, "{}", serde_json::json!(error.to_string()))?,
        }
        output.flush()?;
    }
    Ok(())
}

fn interpret(
    context: &polyhex::melior::Context,
    request: &Request,
    mut before: &[u8],
) -> Result<Vec<u8>> {
    let mut module = Source::new(&request.function, request.text.as_str()).parse(context)?;
    polyhex::lower_imports(&mut module)?;
    let semantics = Semantics { index_bits: request.index_bits, fast_math: false };
    let program = Program::new(&mut module, semantics).map_err(|_| anyhow!("no translation"))?;
    // As in the harness, globals keep their values from call to call.
    let mut machine = Machine::new(&program);
    let mut after = Vec::new();
    for call in &request.calls {
        let take = |&size| Buffer::new(before.split_off(..size).unwrap_or_default().to_vec());
        let regions: Vec<_> = call.regions.iter().map(take).collect();
        let memref = |at: &Pointer| MemRef::new(&regions[at.region], at.offset, &at.shape).into();
        let scalars = call.scalars.iter().map(|&scalar| Value::bits(u64::from(scalar as u32)));
        let arguments = call.buffers.iter().map(memref).chain(scalars).collect();
        machine.call(&request.function, arguments, STEPS)?;
        for region in &regions {
            after.extend(machine.defined_bytes(region)?);
        }
    }
    Ok(after)
}
