//! Works out how a C function can be called on made-up data.
//!
//! A pointer has neither a size nor, in LLVM, an element type. Both are read from the function's
//! accesses, once its integer arguments have values.

use crate::{
    llvm::{Function, Opcode, Type, Unit, Value},
    prepare,
};
use itertools::Itertools;
use polyhex_ir::SourcePosition;
use std::collections::HashSet;

/// The elements of a buffer whose accesses have no bound.
const DEFAULT_ELEMENTS: u64 = 1 << 18;
const MOST_ELEMENTS: u64 = 1 << 27;

pub struct Prototype {
    pub name: String,
    pub position: Option<SourcePosition>,
    /// The error says why it cannot be called.
    pub parameters: Result<Vec<Parameter>, String>,
    /// In MLIR's syntax, as are the other types.
    pub result: Option<String>,
    /// Whether flags let some float be rounded otherwise.
    pub is_inexact: bool,
}

pub enum Parameter {
    /// `size` is the value of one that bounds a loop or is part of a subscript.
    Scalar {
        ty: String,
        size: Option<i64>,
        is_unsigned: bool,
    },
    Buffer {
        element: String,
        elements: u64,
        alignment: Option<u64>,
    },
}

/// Of the public functions. `size` gives the value of a size argument, from its
/// position and the depth of the function's loops. The unit is of no use afterwards.
pub fn prototypes(unit: &Unit, size: &dyn Fn(usize, usize) -> i64) -> Vec<Prototype> {
    let public =
        unit.definitions().into_iter().filter(|it| !it.is_internal() && it.name() != "main");
    public.map(|function| prototype(function, size)).collect()
}

fn prototype(original: Function, size: &dyn Fn(usize, usize) -> i64) -> Prototype {
    let (name, function) = (original.name(), original.copy().unwrap_or(original));
    let position = function.instructions().into_iter().find_map(Value::position);
    prepare::inline_helpers(function, |_, _, _| true);
    prepare::canonicalize(function, &[]);
    let flow = crate::flow::Flow::of(function);
    let depth = flow
        .iter()
        .flat_map(|it| it.loops().map(|own| it.loops_around(own).count()))
        .max()
        .unwrap_or(0);
    let arguments = function.arguments();
    let value = |(at, argument): (usize, &Value)| {
        is_size(*argument, flow.as_ref()).then(|| size(at, depth))
    };
    let sizes = arguments.iter().enumerate().map(value).collect_vec();
    prepare::set_arguments(function, &sizes);
    // ScalarEvolution counts a rotated loop's body, and not its last test.
    function.run(c"instsimplify,simplifycfg,loop(loop-rotate),instcombine<no-verify-fixpoint>");
    let accesses = function.describe_accesses();

    let parameter = |(at, &argument): (usize, &Value)| {
        let flag = |name| function.argument_flag(argument, name);
        match argument.ty() {
            Type::Int(_) | Type::Float(_) => Ok(Parameter::Scalar {
                ty: argument.ty().to_string(),
                size: sizes[at],
                is_unsigned: flag("zeroext").is_some(),
            }),
            Type::Pointer if flag("byval").or(flag("sret")).is_none() => {
                let own = accesses.iter().filter(|it| it.0 == at).collect_vec();
                let types = own.iter().map(|it| it.1.accessed_type()).unique().collect_vec();
                if types.contains(&Type::Pointer) {
                    return Err(format!("argument {at} points to pointers"));
                }
                let element = types
                    .into_iter()
                    .exactly_one()
                    .ok()
                    .filter(|it| it.bytes().is_some())
                    .unwrap_or(Type::Int(8));
                let bytes = u64::from(element.bytes().unwrap_or(1));
                let ends = own.iter().map(|it| {
                    it.2.max(0) as u64 + u64::from(it.1.accessed_type().bytes().unwrap_or(16))
                });
                let reach =
                    ends.max().map(|it| it.div_ceil(bytes)).filter(|&it| it <= MOST_ELEMENTS);
                let elements = reach
                    .unwrap_or(DEFAULT_ELEMENTS)
                    .max(argument.dereferenceable_bytes().div_ceil(bytes));
                Ok(Parameter::Buffer {
                    element: element.to_string(),
                    elements,
                    alignment: flag("align"),
                })
            }
            _ => Err(format!("argument {at} is neither a number nor a pointer to numbers")),
        }
    };
    let parameters = match function.result() {
        _ if function.is_variadic() => Err("it takes a variable number of arguments".into()),
        Type::Pointer | Type::Other => Err("its result is no number".into()),
        _ => arguments.iter().enumerate().map(parameter).collect(),
    };
    let result = function.result().bytes().map(|_| function.result().to_string());
    let is_inexact = function
        .instructions()
        .iter()
        .any(|it| it.fast_math_flags() != 0 && it.intrinsic().is_none());
    Prototype { name, position, parameters, result, is_inexact }
}

/// Whether an integer reaches a subscript, or the test that ends a loop, other than as data.
fn is_size(argument: Value, flow: Option<&crate::flow::Flow>) -> bool {
    let (mut pending, mut seen) = (
        Vec::from_iter(matches!(argument.ty(), Type::Int(16..)).then_some(argument)),
        HashSet::new(),
    );
    let ends_loop = |branch: Value| {
        let (flow, block) = flow.zip(flow.and_then(|it| it.block_of(branch)))?;
        let own = flow.nodes[block].inner_loop?;
        flow.nodes[block].successors.iter().find(|&&next| !flow.holds(own, next))
    };
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&it| seen.insert(it)) {
            if user.is(Opcode::LLVMGetElementPtr)
                || ends_loop(user).filter(|_| user.is(Opcode::LLVMBr)).is_some()
            {
                return true;
            }
            pending.extend(Some(user).filter(|it| matches!(it.ty(), Type::Int(_))));
        }
    }
    false
}
