//! What the compiler says of a function.

pub use crate::descriptor::{ALIGNED, ALLOCATED, OFFSET, SIZES};
use crate::requirements::Requirement;
use pyo3::{exceptions::PyValueError, prelude::*};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Description {
    pub name: String,
    pub number: u32,
    pub symbol: String,
    pub slots: usize,
    pub word_bytes: usize,
    pub arguments: Vec<Parameter>,
    pub results: Vec<Parameter>,
    pub requirements: Vec<Requirement>,
    /// Whether the buffers that it returns may not be ours to free.
    pub lends_results: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parameter {
    pub name: String,
    #[pyo3(item("type"))]
    pub mlir_type: String,
    pub slot: usize,
    pub kind: Kind,
    pub bytes: usize,
    pub shape: Option<Vec<Option<i64>>>,
    pub flat: bool,
    pub strides: Option<Vec<Option<i64>>>,
    pub offset: i64,
    pub alignment: usize,
    pub written: bool,
    pub exclusive: bool,
    /// The least and the greatest value of an integer element, if the array is dense and holds positions.
    #[pyo3(default)]
    pub values: Option<[i64; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bool,
    /// Signed or unsigned: the function does the same with both.
    Integer,
    Signed,
    Unsigned,
    Float,
    Bfloat,
    Complex,
}

impl FromPyObject<'_, '_> for Kind {
    type Error = PyErr;

    fn extract(name: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(match name.extract::<&str>()? {
            "bool" => Self::Bool,
            "integer" => Self::Integer,
            "signed" => Self::Signed,
            "unsigned" => Self::Unsigned,
            "float" => Self::Float,
            "bfloat" => Self::Bfloat,
            "complex" => Self::Complex,
            other => return Err(PyValueError::new_err(format!("'{other}' is no kind of number"))),
        })
    }
}

impl Kind {
    /// NumPy's name for such elements.
    pub fn dtype_name(self, bytes: usize) -> String {
        let bits = 8 * bytes;
        match self {
            Self::Bool => "bool".into(),
            Self::Integer => format!("int{bits} or uint{bits}"),
            Self::Signed => format!("int{bits}"),
            Self::Unsigned => format!("uint{bits}"),
            Self::Float => format!("float{bits}"),
            Self::Bfloat => "bfloat16".into(),
            Self::Complex => format!("complex{bits}"),
        }
    }

    pub fn admits(self, given: Self) -> bool {
        self == given || self == Self::Integer && matches!(given, Self::Signed | Self::Unsigned)
    }
}

impl Parameter {
    pub fn rank(&self) -> usize {
        self.shape.as_ref().map_or(0, Vec::len)
    }

    /// The slots of a buffer's descriptor.
    pub fn descriptor(&self) -> std::ops::Range<usize> {
        self.slot..self.slot + SIZES + 2 * self.rank()
    }
}

/// The number whose low `bytes` are those of `bits`.
pub fn sign_extend(bits: i64, bytes: usize) -> i64 {
    let unused = 64 - 8 * bytes;
    bits << unused >> unused
}

pub fn little_endian(bytes: &[u8]) -> i64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | i64::from(byte))
}
