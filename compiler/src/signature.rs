//! The signatures of a module's public functions, as plain data.

use crate::argument_names;
use itertools::Itertools;
use polyhex_ir::{Extent, ShapedExt, SourcePosition, prelude::*};
use polyhex_llvm::has_c_signature;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int { bits: u32, unsigned: bool },
    Index,
    F16,
    BF16,
    F32,
    F64,
}

impl Scalar {
    fn of(scalar: Type) -> Option<Self> {
        Some(match (scalar.to_string().as_str(), scalar.bits()) {
            ("index", _) => Self::Index,
            ("f16", _) => Self::F16,
            ("bf16", _) => Self::BF16,
            ("f32", _) => Self::F32,
            ("f64", _) => Self::F64,
            (_, Some(bits @ (1 | 8 | 16 | 32 | 64))) if scalar.is_int() => {
                Self::Int { bits, unsigned: scalar.is_unsigned() }
            }
            _ => return None,
        })
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    pub fn bytes(self, index_bits: u32) -> usize {
        match self {
            Self::Int { bits, .. } => bits.div_ceil(8).next_power_of_two() as usize,
            Self::Index => index_bits as usize / 8,
            Self::F16 | Self::BF16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// An argument or a result.
#[derive(Clone, Debug, Default)]
pub struct Parameter {
    /// An argument's name in the source.
    pub name: Option<String>,
    /// As MLIR spells it, with a tensor as the memref that it becomes.
    pub mlir_type: String,
    /// The type itself, or a buffer's element, if it is a scalar that C has.
    pub scalar: Option<Scalar>,
    pub element_type: String,
    /// `None` unless this is a ranked buffer.
    pub shape: Option<Vec<Extent>>,
    /// Whether a dense row-major buffer has a layout that the type allows.
    pub may_be_dense: bool,
    pub alignment: Option<i64>,
    pub noalias: bool,
    pub is_tensor: bool,
    /// Whether the function only reads the buffer.
    pub read_only: bool,
    /// Whether the function uses this integer as a size or a position.
    pub is_extent: bool,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub position: Option<SourcePosition>,
    pub arguments: Vec<Parameter>,
    pub results: Vec<Parameter>,
    /// Pointers and sizes, rather than MLIR's descriptors.
    pub is_plain_c: bool,
    pub has_c_interface: bool,
}

pub fn public_functions(module: Op) -> Vec<Signature> {
    public_definitions(module).map(Signature::of).collect()
}

pub fn public_definitions(module: Op<'_>) -> impl Iterator<Item = Function<'_>> {
    let functions = module.children().filter_map(Function::of);
    functions.filter(|function| function.is_public() && !function.is_declaration())
}

impl Signature {
    /// With a `scalar` also for the integers of up to 64 bits that C lacks.
    pub fn with_odd_widths(mut self) -> Self {
        for parameter in self.arguments.iter_mut().chain(&mut self.results) {
            let Some((sign, bits)) = parameter.element_type.split_once('i') else { continue };
            if let ("" | "s" | "u", Ok(bits @ 1..=64)) = (sign, bits.parse()) {
                parameter.scalar.get_or_insert(Scalar::Int { bits, unsigned: sign == "u" });
            }
        }
        self
    }

    /// As MLIR's text refers to it, whatever its letters.
    pub fn symbol(&self) -> String {
        format!("@\"{}\"", self.name.bytes().map(|byte| format!("\\{byte:02x}")).join(""))
    }

    pub fn function_type(&self) -> String {
        self.spell(|parameter| parameter.mlir_type.clone())
    }

    /// What another module needs in order to call the compiled function.
    pub fn declaration(&self) -> String {
        let types = self.spell(|parameter| match (&parameter.shape, parameter.scalar) {
            (None, Some(Scalar::Int { unsigned: true, bits: ..32 })) => {
                format!("{} {{llvm.zeroext}}", parameter.mlir_type)
            }
            _ => parameter.mlir_type.clone(),
        });
        let interface =
            if self.has_c_interface { " attributes {llvm.emit_c_interface}" } else { "" };
        format!("func.func private {}{types}{interface}", self.symbol())
    }

    fn spell(&self, one: impl Fn(&Parameter) -> String) -> String {
        let list = |all: &[Parameter]| all.iter().map(&one).join(", ");
        format!("({}) -> ({})", list(&self.arguments), list(&self.results))
    }

    pub fn of(function: Function) -> Self {
        let argument = |value: Value| {
            let attr = |name| function.argument_attr(value.number(), name);
            let parameter = Parameter {
                name: argument_names::of(value),
                alignment: attr("llvm.align")
                    .and_then(AttributeExt::as_int)
                    .max(assumed_alignment(value)),
                noalias: attr("llvm.noalias").is_some(),
                read_only: match value.ty().is_tensor() {
                    true => {
                        attr("bufferization.writable").and_then(AttributeExt::as_bool) != Some(true)
                    }
                    false => value.ty().is_memref() && is_only_read(value),
                },
                is_extent: value.ty().is_index() || value.ty().is_int() && becomes_extent(value, 4),
                ..Parameter::of(value.ty())
            };
            parameter.extended(attr)
        };
        let result = |(number, of)| {
            let attrs = function.attr("res_attrs").and_then(AttributeExt::as_list);
            Parameter::of(of).extended(|name| {
                attrs.as_ref()?.get(number).copied().and_then(|own: Attribute| own.entry(name))
            })
        };
        Self {
            name: function.symbol().into(),
            position: function.location().position(),
            arguments: function.body().arguments().into_iter().map(argument).collect(),
            results: function.signature().1.into_iter().enumerate().map(result).collect(),
            is_plain_c: has_c_signature(function),
            has_c_interface: function.has_attr("llvm.emit_c_interface"),
        }
    }
}

impl Parameter {
    /// With the sign that its attributes, if any, extend it by.
    fn extended<'c>(mut self, attr: impl Fn(&'static str) -> Option<Attribute<'c>>) -> Self {
        if let Some(Scalar::Int { unsigned, .. }) = &mut self.scalar {
            *unsigned =
                attr("llvm.zeroext").is_some() || *unsigned && attr("llvm.signext").is_none();
        }
        self
    }

    fn of(of: Type) -> Self {
        let ranked_tensor = of.is_tensor() && !of.is_unranked();
        let of = if ranked_tensor {
            of.element().storage().memref_of(&of.shape())
        } else {
            of.storage()
        };
        let element = if of.is_memref() { of.element() } else { of };
        let dense =
            of.is_memref().then(|| element.memref_of(&of.shape()).strides_and_offset()).flatten();
        let allows = |own: &Extent, dense: &Extent| own.is_none() || own == dense;
        Self {
            name: None,
            mlir_type: of.to_string(),
            scalar: Scalar::of(element),
            element_type: element.to_string(),
            shape: of.is_memref().then(|| of.shape()),
            may_be_dense: of.memory_space().is_none()
                && of.strides_and_offset().zip(dense).is_some_and(
                    |((strides, offset), (dense, _))| {
                        allows(&offset, &Some(0))
                            && strides.iter().zip(&dense).all(|(own, dense)| allows(own, dense))
                    },
                ),
            alignment: None,
            noalias: false,
            is_tensor: ranked_tensor,
            read_only: false,
            is_extent: false,
        }
    }
}

/// An assumption under a condition asks nothing of the caller.
fn assumed_alignment(buffer: Value) -> Option<i64> {
    buffer
        .users()
        .into_iter()
        .filter(|user| user.is("memref.assume_alignment") && user.block() == buffer.block())
        .filter_map(|user| user.int_attr("alignment"))
        .max()
}

fn is_only_read(buffer: Value) -> bool {
    let mut pending = vec![buffer];
    while let Some(buffer) = pending.pop() {
        for user in buffer.users() {
            let Some(effects) = user.effects().filter(|_| !user.is_terminator()) else {
                return false;
            };
            let may_change = |effect: &polyhex_ir::Effect| {
                effect.kind != polyhex_ir::EffectKind::Read
                    && effect.on.is_none_or(|on| on == buffer)
            };
            let hides_buffer = user.region_count() > 0 && user.dialect() != "linalg"
                || user.is("memref.extract_aligned_pointer_as_index")
                || user.is("builtin.unrealized_conversion_cast")
                || user.dialect() == "bufferization"
                || matches!(user.name(), "memref.store" | "affine.store")
                    && user.operand(0) == buffer;
            if hides_buffer || effects.iter().any(may_change) {
                return false;
            }
            pending.extend(
                user.results()
                    .into_iter()
                    .filter(|result| result.ty().is_memref() || result.ty().is_unranked_memref()),
            );
        }
    }
    true
}

/// Whether the integer reaches an index or a loop bound within `steps` ops.
fn becomes_extent(value: Value, steps: u32) -> bool {
    value.uses().into_iter().any(|found| match found.user.name() {
        "arith.index_cast" | "arith.index_castui" | "index.casts" | "index.castu" | "func.call" => {
            true
        }
        "scf.for" | "ctl.for" => found.index < 3,
        _ => {
            steps > 0
                && found.user.dialect() == "arith"
                && becomes_extent(found.user.result(0), steps - 1)
        }
    })
}
