//! Reads a file or standard input, within the limits on size.

use super::{
    BYTECODE_MAGIC, Data, LARGEST_INPUT, LARGEST_TEXT, Source,
    literals::{self, Failure},
};
use crate::{Error, Result, c::CFile};
use memmap2::Mmap;
use polyhex_ir::SourcePosition;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
    sync::Arc,
};

/// A smaller file of bytecode is read, and a larger one mapped.
const SMALLEST_MAPPED: u64 = 1 << 20;

impl Source {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        if path.extension().is_some_and(|extension| extension == "c") {
            let c_file = Some(CFile { path: path.into(), flags: Vec::new() });
            return Ok(Self { c_file, ..Self::read_whole(path)? });
        }
        Self::open(path, |name, file| {
            let size = file.as_ref().and_then(|it| it.metadata().ok()).map_or(0, |it| it.len());
            if size > LARGEST_INPUT {
                return Err(Failure::InputTooLarge);
            }
            let (mut input, mut start) = (stream(file.as_ref()), Vec::new());
            input.by_ref().take(BYTECODE_MAGIC.len() as u64).read_to_end(&mut start)?;
            if start != BYTECODE_MAGIC {
                return Self::of_text(name, start.chain(input));
            }
            // SAFETY: like every tool of LLVM, this takes it that the input does not change meanwhile.
            let mapped = file
                .as_ref()
                .filter(|_| size >= SMALLEST_MAPPED)
                .map(|it| unsafe { Mmap::map(it) });
            let bytecode = mapped.and_then(Result::ok);
            if bytecode.is_none()
                && input.take(LARGEST_INPUT).read_to_end(&mut start)? as u64 == LARGEST_INPUT
            {
                return Err(Failure::InputTooLarge);
            }
            let data = Some(Arc::new(Data { bytecode, ..Data::default() }));
            Ok(Self { data, ..Self::new(name, start) })
        })
    }

    /// Like [`Source::read`], with all of the file in `bytes`.
    pub(crate) fn read_whole(path: &Path) -> Result<Self> {
        Self::open(path, |name, file| {
            let mut bytes = Vec::new();
            match stream(file.as_ref()).take(LARGEST_TEXT + 1).read_to_end(&mut bytes)? as u64 {
                ..=LARGEST_TEXT => Ok(Self::new(name, bytes)),
                _ => Err(Failure::TextTooLarge),
            }
        })
    }

    /// `read` gets the name, and the file unless that is standard input.
    fn open(
        path: &Path,
        read: impl FnOnce(&str, Option<File>) -> Result<Self, Failure>,
    ) -> Result<Self> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".into() } else { path.display().to_string() };
        let file = (!from_stdin).then(|| File::open(path)).transpose().map_err(Failure::Io);
        file.and_then(|file| read(&name, file)).map_err(|failure| explain(failure, &name))
    }

    pub(super) fn of_text(name: &str, text: impl BufRead) -> Result<Self, Failure> {
        let (text, literals) = literals::set_aside(text)?;
        let data = Some(Arc::new(Data { literals, ..Data::default() }));
        Ok(Self { data, ..Self::new(name, text) })
    }
}

fn stream(file: Option<&File>) -> Box<dyn BufRead + '_> {
    match file {
        Some(file) => Box::new(BufReader::with_capacity(1 << 16, file)),
        None => Box::new(io::stdin().lock()),
    }
}

pub(super) fn explain(failure: Failure, name: &str) -> Error {
    match failure {
        Failure::Io(error) => Error::new(format!("cannot read {name}: {error}")),
        Failure::TextTooLarge => Error::new(format!(
            "{name} is larger than the limit of {} MiB for text. Only hexadecimal constants and bytecode may be more, and not in polyhex-opt",
            LARGEST_TEXT >> 20
        )),
        Failure::InputTooLarge => {
            Error::new(format!("{name} is larger than the limit of {} GiB", LARGEST_INPUT >> 30))
        }
        Failure::Malformed(before) => {
            let lines = || before.rsplit(|&byte| byte == b'\n');
            let (line, column) = (lines().count(), lines().next().map_or(0, <[u8]>::len));
            let position = SourcePosition { file: name.into(), line, column };
            Error::at(
                Some(position),
                "this string is not pairs of hexadecimal digits up to its end",
            )
        }
    }
}
