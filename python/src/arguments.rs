//! Checks the arguments of a call, and writes them into its frame.

use crate::{
    description::{
        ALIGNED, ALLOCATED, Description, Kind, OFFSET, Parameter, SIZES, little_endian, sign_extend,
    },
    numpy::{Array, NumPy},
};
use pyo3::{
    exceptions::{PyOverflowError, PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyTuple},
};
use smallvec::SmallVec;
use std::{fmt::Display, ops::Range, slice};

/// The arguments of one call. Those of a usual one need no allocation.
#[derive(Default)]
pub struct Call<'a, 'py> {
    pub frame: SmallVec<[i64; 48]>,
    pub buffers: SmallVec<[Buffer<'a, 'py>; 6]>,
}

pub struct Buffer<'a, 'py> {
    pub parameter: &'a Parameter,
    pub array: Array<'py>,
    pub kind: Kind,
    /// The addresses from its lowest element to the end of its highest.
    pub span: Range<usize>,
}

/// What is wrong with an argument, to follow its name.
struct Fault(fn(String) -> PyErr, String);

fn wrong_type(why: String) -> Fault {
    Fault(PyTypeError::new_err, why)
}

fn wrong_value(why: String) -> Fault {
    Fault(PyValueError::new_err, why)
}

impl Description {
    #[cold]
    fn blame(&self, parameter: &Parameter, Fault(error, why): Fault) -> PyErr {
        error(format!("{}(): argument '{}' {why}", self.name, parameter.name))
    }

    /// Puts the keyword arguments in their places.
    pub fn in_order<'py>(
        &self,
        given: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let refuse = |why: String| Err(PyTypeError::new_err(format!("{}() {why}", self.name)));
        let Some(rest) = self.arguments.get(given.len()..) else {
            return refuse(format!(
                "takes {} arguments, not {}",
                self.arguments.len(),
                given.len()
            ));
        };
        for key in named.iter().flat_map(|named| named.keys()) {
            let key = key.to_string();
            match self.arguments.iter().position(|it| it.name == key) {
                None => return refuse(format!("has no argument '{key}'")),
                Some(at) if at < given.len() => return refuse(format!("got '{key}' twice")),
                Some(_) => {}
            }
        }
        let mut all = Vec::from_iter(given);
        for Parameter { name, .. } in rest {
            match named.map(|named| named.get_item(name)).transpose()?.flatten() {
                Some(value) => all.push(value),
                None => return refuse(format!("lacks the argument '{name}'")),
            }
        }
        PyTuple::new(given.py(), all)
    }
}

impl<'a, 'py> Call<'a, 'py> {
    /// `given` has one object for each argument.
    pub fn fill(
        &mut self,
        function: &'a Description,
        given: &Bound<'py, PyTuple>,
        numpy: &NumPy,
    ) -> PyResult<()> {
        self.frame.resize(function.slots, 0);
        for (parameter, object) in function.arguments.iter().zip(given.iter_borrowed()) {
            let added = match &parameter.shape {
                Some(shape) => self.add_buffer(parameter, shape, &object, numpy),
                None => scalar(parameter, &object).map(|bits| self.frame[parameter.slot] = bits),
            };
            added.map_err(|fault| function.blame(parameter, fault))?;
        }
        function.requirements.iter().try_for_each(|it| it.check(function, &self.frame))
    }

    /// `address` is where the code will find the buffer's first element.
    pub fn check_alignment(
        function: &Description,
        buffer: &Buffer,
        address: usize,
    ) -> PyResult<()> {
        let parameter = buffer.parameter;
        let element = parameter.bytes >> u8::from(parameter.kind == Kind::Complex);
        let needed = parameter.alignment.max(element);
        // The alignment is that of the descriptor's pointer, which lies before a static offset.
        let base = address.wrapping_sub((parameter.offset * parameter.bytes as i64) as usize);
        if base & (needed - 1) == 0 || buffer.span.is_empty() {
            return Ok(());
        }
        let why = format!("must be aligned to {needed} bytes: polyhex.aligned() makes such a copy");
        Err(function.blame(parameter, wrong_value(why)))
    }

    fn add_buffer(
        &mut self,
        parameter: &'a Parameter,
        shape: &[Option<i64>],
        object: &Bound<'py, PyAny>,
        numpy: &NumPy,
    ) -> Result<(), Fault> {
        let array = numpy
            .view(object)
            .map_err(|error| wrong_type(format!("does not share its memory: {error}")))?
            .ok_or_else(|| wrong_type(format!("must be an array, not {}", type_name(object))))?;
        let kind = match array.element() {
            Some((kind, bytes)) if parameter.kind.admits(kind) && bytes == parameter.bytes => kind,
            _ => {
                let given = array.0.getattr("dtype").map(|it| it.to_string()).unwrap_or_default();
                let wanted = parameter.kind.dtype_name(parameter.bytes);
                return Err(wrong_type(format!("must have the dtype {wanted}, not {given}")));
            }
        };
        let array = match parameter.flat && array.shape().len() != 1 {
            true => array.flattened().ok_or_else(|| wrong_strides(parameter, &array))?,
            false => array,
        };
        let fits = |(wanted, given): (&Option<i64>, &i64)| wanted.is_none_or(|it| it == *given);
        if shape.len() != array.shape().len() || !shape.iter().zip(array.shape()).all(fits) {
            let (wanted, given) = (pattern(shape, 1), tuple(array.shape()));
            return Err(wrong_value(format!("must have the shape {wanted}, not {given}")));
        }
        if parameter.written && !array.is_writable() {
            return Err(wrong_value("is read-only, and the function may write it".into()));
        }
        let span = describe(parameter, &array, &mut self.frame[parameter.descriptor()])?;
        parameter
            .values
            .map_or(Ok(()), |values| check_values(&span, kind, parameter.bytes, values))?;
        let clashes = |other: &&Buffer| {
            (parameter.exclusive || other.parameter.exclusive)
                && (parameter.written || other.parameter.written)
                && span.start.max(other.span.start) < span.end.min(other.span.end)
        };
        if let Some(other) = self.buffers.iter().find(clashes) {
            return Err(wrong_value(format!("must not overlap '{}'", other.parameter.name)));
        }
        self.buffers.push(Buffer { parameter, array, kind, span });
        Ok(())
    }
}

/// Fills the descriptor of an array whose shape is right, and returns its span.
fn describe(
    parameter: &Parameter,
    array: &Array,
    descriptor: &mut [i64],
) -> Result<Range<usize>, Fault> {
    let (shape, bytes, data) = (array.shape(), parameter.bytes as i64, array.data() as i64);
    let (is_empty, mut dense, mut low, mut high) = (shape.contains(&0), 1, data, data + bytes);
    for (at, (&size, &given)) in shape.iter().zip(array.strides()).enumerate().rev() {
        let wanted = parameter.strides.as_ref().map_or(Some(dense), |strides| strides[at]);
        // NumPy makes no promise about a stride that no step takes.
        let is_used = size > 1 && !is_empty;
        let stride = wanted.unwrap_or_else(|| if is_used { given / bytes } else { dense });
        if is_used {
            if stride.checked_mul(bytes) != Some(given) {
                return Err(wrong_strides(parameter, array));
            }
            *(if given < 0 { &mut low } else { &mut high }) += given * (size - 1);
        }
        (descriptor[SIZES + at], descriptor[SIZES + shape.len() + at]) = (size, stride);
        dense *= size;
    }
    let base = data - parameter.offset * bytes;
    (descriptor[ALLOCATED], descriptor[ALIGNED]) = (base, base);
    descriptor[OFFSET] = parameter.offset;
    Ok(low as usize..if is_empty { low } else { high } as usize)
}

fn check_values(
    span: &Range<usize>,
    kind: Kind,
    bytes: usize,
    [least, most]: [i64; 2],
) -> Result<(), Fault> {
    // SAFETY: the array is alive, and dense.
    let memory = unsafe { slice::from_raw_parts(span.start as *const u8, span.len()) };
    let mut values = memory.chunks(bytes).map(little_endian).map(|bits| match kind {
        Kind::Unsigned => i128::from(bits as u64),
        _ => sign_extend(bits, bytes).into(),
    });
    match values.find(|value| !(least.into()..=i128::from(most)).contains(value)) {
        Some(value) => {
            Err(wrong_value(format!("holds {value}, which is not from {least} to {most}")))
        }
        None => Ok(()),
    }
}

#[cold]
fn wrong_strides(parameter: &Parameter, array: &Array) -> Fault {
    let (bytes, given) = (parameter.bytes as i64, tuple(array.strides()));
    wrong_value(match &parameter.strides {
        None => format!("must be C-contiguous, and has the strides {given}"),
        Some(strides) => format!(
            "must have the strides {} in multiples of {bytes} bytes, not {given}",
            pattern(strides, bytes)
        ),
    })
}

fn scalar(parameter: &Parameter, object: &Bound<PyAny>) -> Result<i64, Fault> {
    let not = |what| wrong_type(format!("must be {what}, not {}", type_name(object)));
    let half = 1i128 << (8 * parameter.bytes - 1);
    let range = match parameter.kind {
        Kind::Bool => return Ok(object.extract::<bool>().map_err(|_| not("a bool"))?.into()),
        Kind::Float | Kind::Bfloat | Kind::Complex => {
            return Ok(object.extract::<f64>().map_err(|_| not("a real number"))?.to_bits() as i64);
        }
        Kind::Integer => -half..2 * half,
        Kind::Signed => -half..half,
        Kind::Unsigned => 0..2 * half,
    };
    let value = object.extract::<i64>().map(i128::from);
    match value.or_else(|_| object.extract::<u64>().map(i128::from)) {
        Ok(value) if range.contains(&value) => Ok(sign_extend(value as i64, parameter.bytes)),
        Err(error) if !error.is_instance_of::<PyOverflowError>(object.py()) => Err(not("an int")),
        _ => Err(Fault(
            PyOverflowError::new_err,
            format!("must lie between {} and {}, and is {object}", range.start, range.end - 1),
        )),
    }
}

fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().name().map(|name| name.to_string()).unwrap_or_default()
}

/// As Python prints one.
fn tuple(items: impl IntoIterator<Item = impl Display>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

fn pattern(extents: &[Option<i64>], scale: i64) -> String {
    tuple(extents.iter().map(|it| it.map_or("any".into(), |known| (known * scale).to_string())))
}
