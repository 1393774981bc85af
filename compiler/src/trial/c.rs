//! Calls the functions of a C file. A pointer gets a buffer that is as long as its accesses reach.

use super::{ArgumentSetting, Sizes, plan::default_size};
use crate::{
    Options, Result,
    c::CFile,
    signature::{Parameter, Scalar, Signature},
};
use polyhex_frontend::{self as frontend, Prototype};

/// Each public function, and whether its floats are inexact.
pub fn signatures(file: &CFile, options: &Options) -> Result<Vec<(Signature, bool)>> {
    let signature = |Prototype { name, position, parameters, result, is_inexact }| {
        let signature = Signature {
            name,
            position,
            arguments: parameters.iter().flatten().map(parameter).collect(),
            results: result.iter().map(|ty| scalar(ty, false)).collect(),
            is_plain_c: true,
            has_c_interface: false,
        };
        (signature, is_inexact)
    };
    Ok(prototypes(file, options, &Sizes::default())?.into_iter().map(signature).collect())
}

/// `given`, with a setting for each size and each buffer. The inner error says why the function
/// cannot be called.
pub fn sizes(
    file: &CFile,
    options: &Options,
    function: &str,
    given: &Sizes,
) -> Result<Result<Sizes, String>> {
    let own = prototypes(file, options, given)?.into_iter().find(|it| it.name == function);
    let setting = |(position, parameter)| {
        let value = match parameter {
            frontend::Parameter::Scalar { size, .. } => size?.to_string(),
            frontend::Parameter::Buffer { elements, .. } => elements.to_string(),
        };
        Some(ArgumentSetting { position, value })
    };
    Ok(own.map_or(Ok(Vec::new()), |it| it.parameters).map(|parameters| {
        let found = parameters.into_iter().enumerate().filter_map(setting);
        Sizes { size: given.size, arguments: found.chain(given.arguments.clone()).collect() }
    }))
}

fn prototypes(file: &CFile, options: &Options, given: &Sizes) -> Result<Vec<Prototype>> {
    file.prototypes(options, &|position, depth| {
        let own = given.arguments.iter().rfind(|it| it.position == position);
        let own = own.and_then(|it| it.value.parse().ok());
        own.or(given.size.map(i64::from)).unwrap_or(default_size(depth) as i64)
    })
}

fn parameter(parameter: &frontend::Parameter) -> Parameter {
    match parameter {
        frontend::Parameter::Scalar { ty, is_unsigned, .. } => scalar(ty, *is_unsigned),
        // A memref without dimensions is passed as a bare pointer.
        frontend::Parameter::Buffer { element, alignment, .. } => Parameter {
            mlir_type: format!("memref<{element}>"),
            shape: Some(vec![None]),
            alignment: alignment.map(|it| it as i64),
            ..scalar(element, false)
        },
    }
}

fn scalar(ty: &str, unsigned: bool) -> Parameter {
    let scalar = match ty {
        "f32" => Some(Scalar::F32),
        "f64" => Some(Scalar::F64),
        _ => ty[1..].parse().ok().map(|bits| Scalar::Int { bits, unsigned }),
    };
    Parameter {
        mlir_type: ty.into(),
        element_type: ty.into(),
        scalar,
        may_be_dense: true,
        ..Parameter::default()
    }
}
