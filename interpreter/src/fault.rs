//! Why a call did not return.

use crate::{
    program::{Program, Site},
    value::Mark,
};
use polyhex_ir::SourcePosition;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The source has undefined behaviour.
    Undefined,
    /// An assertion of the source failed.
    Aborted,
    /// The interpreter lacks an op, a type or an external function.
    Lacking,
    /// The budget of steps is spent, or the program needs too much memory.
    OutOfSteps,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The op to blame: for poison and uninitialized data, the one that made them.
    pub position: Option<SourcePosition>,
    pub message: String,
    /// Where that poison did harm.
    pub used_at: Option<SourcePosition>,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(formatter, "{position}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// What unwinds the running ops. It is boxed so that success is one word.
pub(crate) struct Halt(pub Box<Reason>);

pub(crate) type Step<T = ()> = Result<T, Halt>;

pub(crate) enum Reason {
    /// A `ctl.break` or `ctl.continue`, whose values are already in place.
    Exit {
        label: u32,
        leaves: bool,
    },
    Fault {
        kind: FaultKind,
        message: String,
        poison: Mark,
        site: Option<Site>,
    },
}

impl Halt {
    #[cold]
    pub fn new(kind: FaultKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Reason::Fault { kind, message, poison: Mark::EXACT, site: None }))
    }

    /// `harm` ends the sentence "... gives poison, and".
    #[cold]
    pub fn poison(poison: Mark, harm: &str) -> Self {
        let (kind, message) = (FaultKind::Undefined, harm.into());
        Self(Box::new(Reason::Fault { kind, message, poison, site: None }))
    }

    /// Blames the op at `here`, unless an op inside it is blamed.
    #[cold]
    pub fn at(mut self, here: Site) -> Self {
        if let Reason::Fault { site, .. } = &mut *self.0 {
            site.get_or_insert(here);
        }
        self
    }

    pub fn describe(self, program: &Program) -> Fault {
        let Reason::Fault { kind, message, poison, site } = *self.0 else {
            unreachable!("an exit stays inside the op that has its label")
        };
        let position = site.and_then(|site| program.source(site).position.clone());
        if let Some(origin) = poison.origin() {
            let source = program.source(origin);
            let made = source.deed();
            let message = format!("undefined behaviour: `{}` {made}, and {message}", source.name);
            return Fault { kind, position: source.position.clone(), message, used_at: position };
        }
        let message = match kind {
            FaultKind::Undefined => format!("undefined behaviour: {message}"),
            FaultKind::Lacking => format!("the interpreter lacks {message}"),
            FaultKind::Aborted | FaultKind::OutOfSteps => message,
        };
        Fault { kind, position, message, used_at: None }
    }
}

/// Stops with undefined behaviour, and the given message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            let kind = $crate::FaultKind::Undefined;
            return Err($crate::fault::Halt::new(kind, format_args!($($message)*)));
        }
    };
}
pub(crate) use require;
