//! What a program prints, in the formats of MLIR's runner.

use crate::{
    FaultKind, Machine,
    fault::{Halt, Step},
    number::{Format, Number},
    value::{Lane, Mark},
};
use polyhex_ir::{Type, TypeExt};
use std::{io::Write, mem, ops::Range};

/// Text is held back until there is this much.
const BUFFERED: usize = 1 << 13;

#[derive(Clone, Debug, Default)]
pub struct Printed {
    pub text: Vec<u8>,
    /// In the order of the text.
    pub vague: Vec<Vague>,
}

/// A printed number that a right compilation may print otherwise.
#[derive(Clone, Debug)]
pub struct Vague {
    pub bytes: Range<usize>,
    pub mark: Mark,
    /// The width of a float; `None` for an integer.
    pub float_bits: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) enum Notation {
    Signed(u32),
    Unsigned,
    /// Extended by sign to 64 bits and then unsigned, so that every target prints the same.
    Index,
    Character,
    Float(Format),
    Complex(Format),
}

impl Notation {
    /// How `vector.print` shows the scalars of a type.
    pub fn of(of: Type) -> Option<Self> {
        let of = of.element();
        Some(match of.bits() {
            _ if of.is_float() => Self::Float(Format::of(of)?),
            _ if of.is_index() => Self::Index,
            Some(65..) => return None,
            Some(bits) if bits == 1 || of.is_unsigned() => Self::Unsigned,
            Some(bits) => Self::Signed(bits),
            None => Self::Complex(Format::of_complex(of)?),
        })
    }
}

impl Machine {
    /// Sends what is printed from now on to `sink`.
    pub fn print_to(&mut self, sink: impl Write + 'static) {
        self.sink = Some(Box::new(sink));
    }

    /// What has been printed since the last time, unless it went to a sink.
    pub fn take_printed(&mut self) -> Printed {
        mem::take(&mut self.printed)
    }

    pub(crate) fn flush(&mut self) -> Step {
        let Some(sink) = &mut self.sink else { return Ok(()) };
        let written = sink.write_all(&mem::take(&mut self.printed).text);
        written.and_then(|()| sink.flush()).map_err(|error| {
            Halt::new(FaultKind::Aborted, format_args!("cannot write the output: {error}"))
        })
    }

    pub(crate) fn print(&mut self, text: impl AsRef<[u8]>) -> Step {
        self.spend(8 + text.as_ref().len())?;
        self.printed.text.extend(text.as_ref());
        if self.printed.text.len() > BUFFERED { self.flush() } else { Ok(()) }
    }

    pub(crate) fn print_marked(&mut self, text: &[u8], mark: Mark, float: Option<u32>) -> Step {
        if mark.is_poison() {
            return Err(Halt::poison(mark, "it is printed"));
        }
        if mark != Mark::EXACT {
            let start = self.printed.text.len();
            let bytes = start..start + text.len();
            self.printed.vague.push(Vague { bytes, mark, float_bits: float });
        }
        self.print(text)
    }

    pub(crate) fn print_lane(&mut self, lane: Lane, notation: Notation) -> Step {
        let (text, float) = match notation {
            Notation::Signed(bits) => (i128::from(lane.bits).signed(bits).to_string().into(), None),
            Notation::Unsigned => (lane.bits.to_string().into(), None),
            Notation::Index => ((self.signed_index(lane.bits) as u64).to_string().into(), None),
            Notation::Character => (vec![lane.bits as u8], None),
            Notation::Float(of) => (general(of.to_f64(lane.bits)).into(), Some(of.bits())),
            Notation::Complex(of) => {
                for (before, bits) in ["(", ","].into_iter().zip(of.parts(self, lane.bits)) {
                    self.print(before)?;
                    self.print_lane(Lane { bits, ..lane }, Notation::Float(of))?;
                }
                return self.print(")");
            }
        };
        self.print_marked(&text, lane.mark, float)
    }
}

/// C's `%g`.
fn general(value: f64) -> String {
    if !value.is_finite() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    }
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{value:.5e}");
    let (digits, exponent) = scientific.split_once('e').expect("the format has an exponent");
    match exponent.parse::<i32>().expect("an exponent is a number") {
        exponent @ -4..6 => trimmed(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

#[test]
fn prints_floats_as_c_does() {
    let values = [0.0, -0.0, 100000.0, 999999.5, 0.0001, 0.00001234, 1.5e300, -f64::NAN, 2.5];
    let expected = ["0", "-0", "100000", "1e+06", "0.0001", "1.234e-05", "1.5e+300", "-nan", "2.5"];
    assert_eq!(values.map(general), expected);
}
