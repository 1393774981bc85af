//! Decodes the long hexadecimal strings of MLIR text as it is read, and leaves a short name for each.
//!
//! ```text
//! dense<"0x0000803F...">          =>    dense_resource<polyhex_literal_0_>
//! weights: "0x040000000000803F..."  =>  weights: "0x04000000" and the bytes of polyhex_literal_1_
//! ```
//!
//! A model's text is twice the size of its weights, and MLIR's parser would make several copies of
//! those. `glue/Source.cpp` puts the data in place after the parse.

use super::{LARGEST_INPUT, LARGEST_TEXT};
use data_encoding::HEXUPPER_PERMISSIVE as HEX;
use indexmap::IndexSet;
use std::{
    hash::{Hash, Hasher},
    io::{self, BufRead, Read},
};

/// `literalPrefix` of `glue/Source.cpp`.
pub const PREFIX: &str = "polyhex_literal_";
/// A string of fewer digits stays in the text. Longer ones are decoded in pieces of this size.
const CHUNK_DIGITS: usize = 128 << 10;
/// A resource starts with its alignment.
const ALIGNMENT_DIGITS: usize = 8;

/// The bytes of one string.
#[derive(PartialEq, Eq)]
pub struct Literal(pub Vec<u8>);

/// Few bytes tell nearly all weights apart.
impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.len().hash(state);
        self.0.chunks(4096).for_each(|page| page[..page.len().min(16)].hash(state));
    }
}

pub enum Failure {
    Io(io::Error),
    TextTooLarge,
    InputTooLarge,
    /// A long string that starts at the end of this text is not hexadecimal.
    Malformed(Vec<u8>),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Code,
    Comment,
    String,
}

struct Reader<R> {
    input: R,
    text: Vec<u8>,
    /// Equal ones are kept once, as MLIR would.
    literals: IndexSet<Literal>,
    digits_read: u64,
}

/// The text that is left, and the literals by their numbers.
pub fn set_aside(input: impl BufRead) -> Result<(Vec<u8>, Vec<Literal>), Failure> {
    let mut reader = Reader { input, text: Vec::new(), literals: IndexSet::new(), digits_read: 0 };
    let (mut state, mut is_in_resources) = (State::Code, false);
    while let Some(start) = reader.read_to_quote()? {
        let passed = &reader.text[start..reader.text.len() - 1];
        let mut lines = passed.rsplit(|&byte| byte == b'\n');
        let line = lines.next().unwrap_or_default();
        let opens_resources = |line: &[u8]| line.trim_ascii_start().starts_with(b"{-#");
        is_in_resources |= lines.any(opens_resources);
        if line.len() < passed.len() {
            state = State::Code;
        }
        let backslashes = line.iter().rev().take_while(|&&byte| byte == b'\\').count();
        state = match state {
            State::Comment => State::Comment,
            State::String if backslashes % 2 == 1 => State::String,
            State::String => State::Code,
            State::Code if contains(line, b"//") => State::Comment,
            State::Code => {
                is_in_resources |= opens_resources(line);
                let before = line.trim_ascii_end();
                let spaces = line.len() - before.len();
                match before.strip_suffix(b"dense<").filter(|it| !ends_in_name(it)) {
                    Some(_) => reader.dense_string(reader.text.len() - 2 - spaces)?,
                    None if is_in_resources && before.ends_with(b":") => {
                        reader.resource_string()?
                    }
                    None => State::String,
                }
            }
        };
    }
    Ok((reader.text, reader.literals.into_iter().collect()))
}

fn contains(text: &[u8], word: &[u8]) -> bool {
    text.windows(word.len()).any(|window| window == word)
}

fn ends_in_name(text: &[u8]) -> bool {
    text.last().is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_.$#!".contains(byte))
}

/// Appends the bytes of `digits`, if they are such.
fn decode(digits: &[u8], bytes: &mut Vec<u8>) -> bool {
    HEX.decode(digits).map(|decoded| bytes.extend_from_slice(&decoded)).is_ok()
}

impl<R: BufRead> Reader<R> {
    /// Copies the input up to the next quote, if there is one, and returns where that part starts.
    fn read_to_quote(&mut self) -> Result<Option<usize>, Failure> {
        let start = self.text.len();
        let room = (LARGEST_TEXT + 1).saturating_sub(start as u64);
        let count = self.input.by_ref().take(room).read_until(b'"', &mut self.text)?;
        if self.text.len() as u64 > LARGEST_TEXT {
            return Err(Failure::TextTooLarge);
        }
        Ok((count > 0 && self.text.ends_with(b"\"")).then_some(start))
    }

    /// The next part of a string, with its closing quote if that is reached.
    fn read_chunk(&mut self) -> Result<Vec<u8>, Failure> {
        let mut chunk = Vec::new();
        self.input.by_ref().take(CHUNK_DIGITS as u64).read_until(b'"', &mut chunk)?;
        self.digits_read += chunk.len() as u64;
        if self.digits_read > LARGEST_INPUT { Err(Failure::InputTooLarge) } else { Ok(chunk) }
    }

    /// Reads the string of a `dense<`, whose bracket is at `bracket` in the text.
    fn dense_string(&mut self, bracket: usize) -> Result<State, Failure> {
        let chunk = self.read_chunk()?;
        let bytes = self.long_string(&chunk, 0)?.or_else(|| self.booleans(&chunk));
        let Some(bytes) = bytes else { return Ok(self.keep(&chunk)) };
        let name = self.name(bytes);
        self.text.truncate(bracket);
        self.text.extend(format!("_resource<{name}").bytes());
        Ok(State::Code)
    }

    fn resource_string(&mut self) -> Result<State, Failure> {
        let chunk = self.read_chunk()?;
        let Some(bytes) = self.long_string(&chunk, ALIGNMENT_DIGITS)? else {
            return Ok(self.keep(&chunk));
        };
        let name = HEX.encode(self.name(bytes).as_bytes());
        self.text.extend(format!("0x04000000{name}\"").bytes());
        Ok(State::Code)
    }

    fn keep(&mut self, chunk: &[u8]) -> State {
        self.text.extend(chunk);
        let is_closed = chunk.ends_with(b"\"") && !chunk.ends_with(b"\\\"");
        if is_closed { State::Code } else { State::String }
    }

    fn name(&mut self, bytes: Vec<u8>) -> String {
        format!("{PREFIX}{}_", self.literals.insert_full(Literal(bytes)).0)
    }

    /// The bytes after `skipped` digits, if the string that starts with `first` is long.
    fn long_string(&mut self, first: &[u8], skipped: usize) -> Result<Option<Vec<u8>>, Failure> {
        let is_long = first.len() == CHUNK_DIGITS && first.starts_with(b"0x");
        let mut bytes = Vec::new();
        if !is_long || !decode(&first[2 + skipped..], &mut bytes) {
            return Ok(None);
        }
        loop {
            let chunk = self.read_chunk()?;
            let last = chunk.strip_suffix(b"\"");
            if chunk.is_empty() || !decode(last.unwrap_or(&chunk), &mut bytes) {
                return Err(Failure::Malformed(std::mem::take(&mut self.text)));
            } else if last.is_some() {
                bytes.shrink_to_fit();
                return Ok(Some(bytes));
            }
        }
    }

    /// The bytes of a short constant, if they may be booleans. Later versions of MLIR give each a
    /// byte, where this one wants a bit.
    fn booleans(&self, string: &[u8]) -> Option<Vec<u8>> {
        let (digits, mut bytes) = (string.strip_prefix(b"0x")?.strip_suffix(b"\"")?, Vec::new());
        let op = &self.text[self.text.len().saturating_sub(1024)..];
        let op = op.rsplit(|&byte| byte == b'\n').next()?;
        let fits = decode(digits, &mut bytes) && bytes.len() > 1 && bytes.iter().all(|&it| it <= 1);
        (fits && (contains(op, b"const") || contains(op, b"global"))).then_some(bytes)
    }
}
