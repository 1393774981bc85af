//! Constants, and the globals that start with them.

use super::{llvm, memref};
use crate::{
    FaultKind, Machine,
    code::{Instruction, compute, instruction},
    fault::{Halt, Step},
    memory::{Element, Owner},
    shape,
    translate::Translator,
    value::{Array, Lane, Value},
};
use polyhex_ir::{Attribute, AttributeExt, Op, Type, TypeExt, constant_bytes};
use std::{cell::OnceCell, rc::Rc};

/// Puts a constant of one word into the function's frame, where it costs no step.
pub fn preset_constant<'c>(t: &mut Translator<'c>, op: Op<'c>) -> bool {
    let mut bits = || match op.name() {
        "arith.constant" | "index.constant" | "index.bool.constant" | "llvm.mlir.constant" => {
            let element = t.element(op.result(0).ty()).filter(|element| element.bits <= 64)?;
            let bytes = t.result(op).is_scalar().then(|| constant_bytes(op.attr("value")?))??;
            Some(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)) & element.mask())
        }
        "index.sizeof" => Some(t.semantics.index_bits.into()),
        "func.constant" => Some(*t.symbols.functions.get(op.str_attr("value")?)? as u64),
        _ => None,
    };
    bits().map(|bits| t.preset(op.result(0), Lane::new(bits))).is_some()
}

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let of = op.result(0).ty();
    if op.is("ub.poison") {
        t.element(of).filter(|_| !of.is_memref())?;
        let (shape, poison) = (of.static_shape()?, Lane::poison(t.poison(op)));
        return compute(t.result(op), move |m| m.splat(&shape, poison));
    }
    let data = Data::new(t, op.attr("value")?, of)?;
    // A wide lane belongs to one machine, so only narrow ones can be kept.
    let kept = OnceCell::<Rc<Array>>::new();
    compute(t.result(op), move |m| match kept.get() {
        Some(array) => Ok(array.clone()),
        None if data.element.bits > 64 => data.array(m).map(Rc::new),
        None => data.array(m).map(|array| kept.get_or_init(|| Rc::new(array)).clone()),
    })
}

/// The bytes of a constant, which become lanes only if it is used.
pub struct Data {
    bytes: Vec<u8>,
    /// The bytes of each element.
    stride: usize,
    shape: Vec<i64>,
    element: Element,
}

impl Data {
    pub fn new(t: &Translator, constant: Attribute, of: Type) -> Option<Self> {
        let (element, shape) = (t.element(of)?, of.static_shape()?);
        let stride = if of.element().is_index() { 8 } else { element.bits.div_ceil(8) as usize };
        let bytes = constant_bytes(constant.as_splat().unwrap_or(constant))?;
        let is_whole =
            [1, shape::count(&shape)].map(|n| n.saturating_mul(stride)).contains(&bytes.len());
        is_whole.then_some(Self { bytes, stride, shape, element })
    }

    pub fn array(&self, m: &Machine) -> Step<Array> {
        if self.bytes.len() == self.stride {
            return m.splat(&self.shape, m.lane_of(&self.bytes, self.element));
        }
        let mut lanes = m.reserve(shape::count(&self.shape))?;
        lanes.extend(self.bytes.chunks(self.stride).map(|bytes| m.lane_of(bytes, self.element)));
        Ok(Array { shape: self.shape.clone(), lanes })
    }
}

pub type Initializer = Box<dyn Fn(&mut Machine) -> Step<Value>>;

pub struct Global {
    name: String,
    initializer: Option<Initializer>,
}

impl Global {
    pub fn new<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Self {
        let initializer = match op.dialect() {
            "memref" => memref_global(t, op),
            "ml_program" => tensor_global(t, op),
            _ => llvm::global(t, op),
        };
        Self { name: op.str_attr("sym_name").unwrap_or("").into(), initializer }
    }

    /// The instruction that gives the global which the attribute `name` of `op` names.
    pub fn getter<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
        let number = *t.symbols.globals.get(op.str_attr(name)?)?;
        compute(t.result(op), move |m| {
            if let Some(made) = &m.globals[number] {
                return Ok(made.clone());
            }
            let program = m.program.clone();
            let Self { name, initializer } = &program.0.globals[number];
            let lacks = || Halt::new(FaultKind::Lacking, format_args!("the data of @{name}"));
            let made = initializer.as_ref().ok_or_else(lacks)?(m)?;
            Ok(m.globals[number].insert(made).clone())
        })
    }

    /// The instruction of an `ml_program.global_store`.
    pub fn setter<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
        let (number, value) = (*t.symbols.globals.get(op.str_attr("global")?)?, t.operands(op)[0]);
        instruction(move |m| {
            m.globals[number] = Some(m.get(value));
            Ok(())
        })
    }
}

fn tensor_global(t: &Translator, op: Op) -> Option<Initializer> {
    let data = Data::new(t, op.attr("value")?, op.attr("type")?.as_type()?)?;
    Some(Box::new(move |m| data.array(m).map(Into::into)))
}

fn memref_global<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Initializer> {
    let (of, initial) = (op.attr("type")?.as_type()?, op.attr("initial_value")?);
    let data = match initial == op.ctx().unit_attr() {
        true => None,
        false => Some(Data::new(t, initial, of)?),
    };
    let (allocator, sizes) =
        (memref::Allocator::new(t, op, of, Owner::Global)?, of.static_shape()?);
    let is_constant = op.has_attr("constant");
    Some(Box::new(move |m| {
        let memref = allocator.allocate(m, sizes.clone())?;
        if let Some(data) = &data {
            memref.write_all(m, data.element, &data.array(m)?)?;
        }
        if is_constant {
            memref.buffer.0.borrow_mut().owner = Owner::Constant;
        }
        Ok(memref.into())
    }))
}
