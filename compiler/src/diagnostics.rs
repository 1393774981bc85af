//! MLIR's diagnostics as values.

use crate::ffi::borrow_context;
use melior::{Context, diagnostic::DiagnosticSeverity, ir::Module};
use polyhex_ir::{LocationExt, Op, SourcePosition, with_module};
use serde_json::{Value, json};
use std::{
    fmt, mem,
    sync::{Arc, Mutex},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
    /// More on the diagnostic before it.
    Note,
}

impl Severity {
    const ALL: [Self; 4] = [Self::Error, Self::Warning, Self::Remark, Self::Note];

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub position: Option<SourcePosition>,
    pub message: String,
}

impl Diagnostic {
    /// The variable that, set to `json`, has the `polyhex` command print [`Diagnostic::to_json`].
    pub const FORMAT: &str = "POLYHEX_DIAGNOSTICS";

    /// One line of JSON. `text` is what a person would be shown.
    pub fn to_json(&self, text: &str) -> String {
        let at = self.position.as_ref();
        let fields = json!({
            "severity": self.severity.name(),
            "message": self.message,
            "file": at.map(|at| &at.file),
            "line": at.map(|at| at.line),
            "column": at.map(|at| at.column),
            "text": text,
        });
        fields.to_string()
    }

    /// Reads a line of the command's standard error. Only LLVM's last words are not JSON.
    pub(crate) fn from_line(line: &str) -> Self {
        let fields: Value = serde_json::from_str(line).unwrap_or_default();
        let number = |name| fields[name].as_u64().map(|number| number as usize);
        let position = || {
            let file = fields["file"].as_str()?.into();
            Some(SourcePosition { file, line: number("line")?, column: number("column")? })
        };
        let severity = Severity::ALL.into_iter().find(|it| fields["severity"] == it.name());
        let (severity, message) = match (severity, line.strip_prefix("error: ")) {
            (Some(severity), _) => (severity, fields["message"].as_str().unwrap_or(line)),
            (None, Some(message)) => (Severity::Error, message),
            (None, None) => (Severity::Note, line),
        };
        Self { severity, position: position(), message: message.into() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(formatter, "{position}: ")?;
        }
        write!(formatter, "{}: {}", self.severity.name(), self.message)
    }
}

/// Why polyhex could not do what was asked: one error at least, and what was said beside it.
#[derive(Clone, Debug)]
pub struct Error {
    pub diagnostics: Vec<Diagnostic>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error that has no place in the source.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::at(None, message)
    }

    pub fn at(position: Option<SourcePosition>, message: impl fmt::Display) -> Self {
        let message = format!("{message:#}");
        Self { diagnostics: vec![Diagnostic { severity: Severity::Error, position, message }] }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", itertools::join(&self.diagnostics, "\n"))
    }
}

impl std::error::Error for Error {}

/// Runs `work`, which gives `None` if it fails, and collects what MLIR says meanwhile.
pub(crate) fn collect<T>(
    context: &Context,
    work: impl FnOnce() -> Option<T>,
) -> Result<(T, Vec<Diagnostic>)> {
    let said = Arc::new(Mutex::new(Vec::new()));
    let handler = context.attach_diagnostic_handler({
        let said = Arc::clone(&said);
        move |diagnostic| {
            let notes = (0..diagnostic.note_count()).filter_map(|note| diagnostic.note(note).ok());
            // The op in generic form says nothing that the source line does not.
            let notes = notes
                .map(|note| read(&note))
                .filter(|note| !note.message.starts_with("see current operation"));
            said.lock()
                .map(|mut said| said.extend([read(&diagnostic)].into_iter().chain(notes)))
                .is_ok()
        }
    });
    let outcome = work();
    context.detach_diagnostic_handler(handler);
    let diagnostics = said.lock().map(|mut said| mem::take(&mut *said)).unwrap_or_default();
    match outcome {
        _ if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) => {
            Err(Error { diagnostics })
        }
        Some(done) => Ok((done, diagnostics)),
        None => Err(Error::new("internal error in polyhex: a step failed without saying why")),
    }
}

/// Runs `work` on the module outside a pass, with its errors as a value.
pub(crate) fn inspect<T>(
    module: &mut Module,
    work: impl for<'c> FnOnce(Op<'c>) -> polyhex_ir::Result<T> + Send,
) -> Result<T> {
    let context = module.context();
    collect(borrow_context(&context), || with_module(module, work).ok()).map(|(done, _)| done)
}

fn read(diagnostic: &melior::diagnostic::Diagnostic) -> Diagnostic {
    let severity = match diagnostic.severity() {
        DiagnosticSeverity::Error => Severity::Error,
        DiagnosticSeverity::Warning => Severity::Warning,
        DiagnosticSeverity::Remark => Severity::Remark,
        DiagnosticSeverity::Note => Severity::Note,
    };
    Diagnostic {
        severity,
        position: diagnostic.location().position(),
        message: diagnostic.to_string(),
    }
}
