//! Parses MLIR text or bytecode.

mod literals;
mod read;

use crate::{
    Diagnostic, Error, Result, Severity, argument_names, c::CFile, diagnostics, ffi::string_ref,
};
use literals::Literal;
pub(crate) use literals::PREFIX as LITERAL_PREFIX;
use melior::{Context, ir::Module};
use memmap2::Mmap;
use mlir_sys::{MlirContext, MlirModule, MlirStringRef};
use polyhex_ir::{LocationExt, Op, SourcePosition, with_module};
use std::{ffi::c_void, fmt, sync::Arc};

/// The largest input, in bytes.
pub const LARGEST_INPUT: u64 = 16 << 30;

/// The largest text in bytes, without its long hexadecimal constants.
pub const LARGEST_TEXT: u64 = 256 << 20;

/// How deeply brackets of any kind may nest in text, and ops in bytecode. MLIR's parser and printer recurse.
pub const DEEPEST_NESTING: usize = 5000;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// Spellings that MLIR 22 no longer reads, and what stands for them now.
const OLD_SYNTAX: [(&str, &str); 14] = [
    ("func @", "write `func.func`"),
    ("std.", "the std dialect is now arith, cf, func and memref"),
    ("= constant ", "write `arith.constant`"),
    ("= alloc(", "write `memref.alloc`"),
    ("= load ", "write `memref.load`"),
    ("= addf ", "write `arith.addf`"),
    ("= addi ", "write `arith.addi`"),
    ("= index_cast ", "write `arith.index_cast`"),
    ("vector.splat", "write `vector.broadcast`"),
    ("vector.extractelement", "write `vector.extract`"),
    ("vector.insertelement", "write `vector.insert`"),
    ("arith.maxf", "write `arith.maximumf`"),
    ("arith.minf", "write `arith.minimumf`"),
    ("bufferization.to_memref", "write `bufferization.to_buffer`"),
];

unsafe extern "C" {
    fn polyhexParseModule(
        context: MlirContext,
        source: MlirStringRef,
        is_mapped: bool,
        name: MlirStringRef,
        literals: *const MlirStringRef,
        literal_count: usize,
        owner: *const c_void,
        release: unsafe extern "C" fn(*const c_void),
    ) -> MlirModule;
}

/// An input file.
#[derive(Clone, Debug)]
pub struct Source {
    /// The file's name in diagnostics.
    pub name: String,
    /// [`Source::read`] leaves large data out: the long hexadecimal strings of text, and all of a
    /// large file of bytecode but its first bytes.
    pub bytes: Vec<u8>,
    /// If it is C, which [`crate::c`] compiles. [`Source::read`] goes by the `.c` of its name.
    pub c_file: Option<CFile>,
    /// Whether a byte-order mark came before `bytes`.
    pub(crate) is_marked: bool,
    /// That data, once it has been looked for. Each parsed module shares it.
    data: Option<Arc<Data>>,
}

#[derive(Default)]
struct Data {
    literals: Vec<Literal>,
    bytecode: Option<Mmap>,
}

impl fmt::Debug for Data {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Data").finish_non_exhaustive()
    }
}

/// # Safety
///
/// `data` must come from `Arc::<Data>::into_raw`, and is given away.
unsafe extern "C" fn release(data: *const c_void) {
    drop(unsafe { Arc::from_raw(data.cast::<Data>()) });
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        let is_marked = bytes.starts_with(BYTE_ORDER_MARK);
        if is_marked {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Self { name: name.into(), bytes, c_file: None, is_marked, data: None }
    }

    /// Parses and verifies the source.
    pub fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>> {
        if self.c_file.is_some() {
            return Err(Error::new(format!("{} is C, and this needs MLIR", self.name)));
        }
        if self.data.is_none() && !self.is_bytecode() {
            let apart = Self::of_text(&self.name, &self.bytes[..]);
            return apart.map_err(|failure| read::explain(failure, &self.name))?.parse(context);
        }
        self.check_nesting()?;
        let data = self.data.clone().unwrap_or_default();
        let literals: Vec<_> = data.literals.iter().map(|it| string_ref(&it.0)).collect();
        let bytes = string_ref(data.bytecode.as_deref().unwrap_or(&self.bytes));
        // SAFETY: the parser copies what is not in `data`, and keeps that until it calls `release`.
        // It gives away a module of `context`, or null.
        let parsed = diagnostics::collect(context, || unsafe {
            Module::from_option_raw(polyhexParseModule(
                context.to_raw(),
                bytes,
                data.bytecode.is_some(),
                string_ref(self.name.as_bytes()),
                literals.as_ptr(),
                literals.len(),
                Arc::into_raw(Arc::clone(&data)).cast(),
                release,
            ))
        });
        let (mut module, _) = parsed.map_err(|error| self.with_syntax_hint(error))?;
        if self.is_bytecode() {
            diagnostics::collect(context, || with_module(&mut module, check_depth).ok())?;
        } else {
            argument_names::keep(&module, self);
        }
        Ok(module)
    }

    /// The text of the line at `position`, if that is in this source.
    pub fn line(&self, position: &SourcePosition) -> Option<String> {
        let ours = position.file == self.name && !self.is_bytecode();
        let line = self
            .bytes
            .split(|&byte| byte == b'\n')
            .nth(position.line.checked_sub(1).filter(|_| ours)?)?;
        Some(String::from_utf8_lossy(line).trim_end().into())
    }

    /// Whether `bytes` lacks none of the file.
    pub(crate) fn is_whole(&self) -> bool {
        self.data.as_ref().is_none_or(|it| it.literals.is_empty() && it.bytecode.is_none())
    }

    pub fn is_bytecode(&self) -> bool {
        self.bytes.starts_with(BYTECODE_MAGIC)
    }

    pub(crate) fn check_nesting(&self) -> Result<()> {
        if self.is_bytecode() {
            return Ok(());
        }
        let mut depth = 0usize;
        for (number, line) in self.bytes.split(|&byte| byte == b'\n').enumerate() {
            let (mut quoted, mut previous) = (false, b' ');
            for (column, &byte) in line.iter().enumerate() {
                match (previous, byte) {
                    (b'\\', _) if quoted => {
                        previous = b' ';
                        continue;
                    }
                    (_, b'"') => quoted = !quoted,
                    _ if quoted => {}
                    (b'/', b'/') => break,
                    // `->`, `>=` and `<=` are no brackets.
                    (b'-', b'>') => {}
                    (_, b'<' | b'>') if line.get(column + 1) == Some(&b'=') => {}
                    (_, b'(' | b'[' | b'{' | b'<') => depth += 1,
                    (_, b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
                    _ => {}
                }
                if depth > DEEPEST_NESTING {
                    let position = SourcePosition {
                        file: self.name.clone(),
                        line: number + 1,
                        column: column + 1,
                    };
                    return Err(Error::at(Some(position), too_deep()));
                }
                previous = byte;
            }
        }
        Ok(())
    }

    /// The note that [`Source::parse`] would add to its error.
    pub(crate) fn syntax_hint(&self) -> Option<Diagnostic> {
        // Without a suspect line, a second parse is not worth its time.
        String::from_utf8_lossy(&self.bytes).lines().find_map(|line| self.hint_on(line))?;
        let error = self.parse(&crate::context()).err()?;
        error
            .diagnostics
            .into_iter()
            .rfind(|note| note.severity == Severity::Note && note.position.is_none())
    }

    fn with_syntax_hint(&self, mut error: Error) -> Error {
        let line = error.diagnostics.first().and_then(|first| self.line(first.position.as_ref()?));
        let hint = self.hint_on(&line.unwrap_or_default());
        error.diagnostics.extend(hint.map(|message| Diagnostic {
            severity: Severity::Note,
            position: None,
            message,
        }));
        error
    }

    fn hint_on(&self, line: &str) -> Option<String> {
        if self.bytes.starts_with(b"\xff\xfe") || self.bytes.starts_with(b"\xfe\xff") {
            return Some("the file is UTF-16: save it as UTF-8".into());
        }
        let is_old = |old: &str| {
            line.match_indices(old)
                .any(|(at, _)| !line[..at].ends_with(|c: char| c == '.' || c.is_alphanumeric()))
        };
        let (_, now) = OLD_SYNTAX.iter().find(|(old, _)| is_old(old))?;
        Some(format!("this is the syntax of an older MLIR; for MLIR 22, {now}"))
    }
}

fn check_depth(module: Op) -> polyhex_ir::Result<()> {
    let mut level = vec![module];
    for _ in 0..=DEEPEST_NESTING {
        level = level.into_iter().flat_map(Op::children).collect();
    }
    level.first().map_or(Ok(()), |op| Err(op.location().error(too_deep())))
}

fn too_deep() -> String {
    format!("nested deeper than the limit of {DEEPEST_NESTING}")
}
