//! Chooses the shape of each buffer, and the value of each scalar that must not be random.

use super::data;
use crate::{
    Error, Result,
    signature::{Parameter, Scalar, Signature},
};
use itertools::Itertools;
use std::str::FromStr;

/// The most elements in one argument.
const LARGEST_BUFFER: u64 = 1 << 28;

/// What the user says about arguments.
#[derive(Clone, Debug, Default)]
pub struct Sizes {
    /// For every dynamic dimension and size argument that has no setting.
    pub size: Option<u32>,
    pub arguments: Vec<ArgumentSetting>,
}

/// `2=640x480` for a buffer, or `0=1.5` for a scalar.
#[derive(Clone, Debug)]
pub struct ArgumentSetting {
    pub position: usize,
    pub value: String,
}

impl FromStr for ArgumentSetting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').and_then(|(position, value)| {
            Some((position.trim().parse().ok()?, value.trim().into()))
        });
        parts
            .map(|(position, value)| Self { position, value })
            .ok_or("expected a position and a value, such as 0=1.5 or 2=640x480")
    }
}

pub struct Plan {
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub scalar: Scalar,
    /// Empty for a scalar.
    pub shape: Vec<u64>,
    pub is_buffer: bool,
    /// Whether it is a buffer whose type gives all its sizes.
    pub is_static: bool,
    /// The bits of a scalar that is not random.
    pub fixed: Option<u64>,
    pub alignment: Option<i64>,
}

impl Argument {
    pub fn elements(&self) -> usize {
        self.shape.iter().product::<u64>() as usize
    }
}

impl Plan {
    /// The inner error says why no data can be made for the function.
    pub fn new(function: &Signature, sizes: &Sizes) -> Result<Result<Self, String>> {
        let unsupported = |parameter: &&Parameter| {
            parameter.scalar.is_none() || parameter.shape.is_some() && !parameter.may_be_dense
        };
        let strided_result = function
            .results
            .iter()
            .filter(|result| result.shape.is_some() && result.mlir_type.contains(','));
        if let Some(parameter) = function
            .arguments
            .iter()
            .chain(&function.results)
            .filter(unsupported)
            .chain(strided_result)
            .next()
        {
            return Ok(Err(format!(
                "no data can be made or read for {}; wrap it in a function of scalars and plain memrefs",
                parameter.mlir_type
            )));
        }
        let invalid = |message: String| Error::at(function.position.clone(), message);
        if let Some(extra) =
            sizes.arguments.iter().find(|setting| setting.position >= function.arguments.len())
        {
            return Err(invalid(format!(
                "this function has no argument {}: choose a function with --function",
                extra.position
            )));
        }
        let setting = |position| {
            sizes
                .arguments
                .iter()
                .rfind(|setting| setting.position == position)
                .map(|setting| setting.value.as_str())
        };
        let shapes = function.arguments.iter().filter_map(|argument| argument.shape.as_ref());
        // Without a buffer, the size arguments may be the dimensions of one that it allocates.
        let highest_rank = shapes
            .map(|shape| shape.iter().filter(|size| size.is_none()).count())
            .max()
            .unwrap_or(function.arguments.iter().filter(|argument| argument.is_extent).count());
        let size = sizes.size.map_or(default_size(highest_rank), u64::from);
        let mut arguments = Vec::new();
        for (position, parameter) in function.arguments.iter().enumerate() {
            let planned = plan_argument(parameter, setting(position), size);
            arguments.push(planned.map_err(|problem| {
                invalid(format!("argument {position}, {}, {problem}", parameter.mlir_type))
            })?);
        }
        // The smallest dimension keeps most loops inside their buffers.
        let dimensions =
            || arguments.iter().flat_map(|argument: &Argument| argument.shape.iter().copied());
        let extent = sizes
            .size
            .map(u64::from)
            .or(dimensions().filter(|&size| size > 4).min())
            .or(dimensions().min())
            .unwrap_or(size);
        for (argument, parameter) in arguments.iter_mut().zip(&function.arguments) {
            argument.fixed = argument.fixed.or(parameter.is_extent.then_some(extent));
        }
        Ok(Ok(Self { arguments }))
    }
}

/// No multiple of any vector, and more than two of the longest where that stays small.
pub fn default_size(dimensions: usize) -> u64 {
    [1031, 1031, 263, 43, 19].get(dimensions).copied().unwrap_or(7)
}

fn plan_argument(
    parameter: &Parameter,
    setting: Option<&str>,
    size: u64,
) -> Result<Argument, String> {
    let scalar = parameter.scalar.ok_or("is no scalar or buffer of scalars")?;
    let mut argument = Argument {
        scalar,
        shape: Vec::new(),
        is_buffer: parameter.shape.is_some(),
        is_static: parameter.shape.as_ref().is_some_and(|shape| !shape.contains(&None)),
        fixed: None,
        alignment: parameter.alignment,
    };
    match (&parameter.shape, setting) {
        (None, None) => {}
        (None, Some(text)) => {
            argument.fixed = Some(data::parse(scalar, text).ok_or(format!("cannot be '{text}'"))?)
        }
        (Some(shape), None) => {
            argument.shape =
                shape.iter().map(|known| known.map_or(size, |known| known as u64)).collect()
        }
        (Some(shape), Some(text)) => {
            let fits = |given: &Vec<u64>| {
                given.len() == shape.len()
                    && given
                        .iter()
                        .zip(shape)
                        .all(|(&given, known)| known.is_none_or(|known| known as u64 == given))
            };
            let given = text.split('x').map(str::parse).try_collect().ok().filter(fits);
            argument.shape = given.ok_or(format!("cannot have the shape '{text}'"))?;
        }
    }
    match argument.shape.iter().try_fold(1u64, |product, &size| product.checked_mul(size)) {
        Some(..=LARGEST_BUFFER) => Ok(argument),
        _ => Err(format!("would have more than the limit of {LARGEST_BUFFER} elements")),
    }
}
