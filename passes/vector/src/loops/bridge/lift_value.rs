//! Reads pure values into the model.

use polyhex_analysis::flags::has_fast_math;
use polyhex_ir::prelude::*;

use super::{
    Lifter,
    admit::{axis_of, is_scalar},
    names::binary_opcode,
};
use crate::loops::model::{
    self as model, Combiner, FloatOrder, Foreign, Id, Node, Opcode, Scalar, Ty,
};

/// How far the definitions of values outside a nest are followed.
const OUTER_DEPTH: u32 = 12;

impl<'c> Lifter<'c> {
    pub(super) fn ty(&mut self, ty: Type<'c>) -> Ty {
        Ty::of(match ty.bits() {
            None => Scalar::Index,
            Some(bits) if ty.is_int() => Scalar::Int(bits),
            Some(bits) => {
                let known = &mut self.tables.float_types;
                if !known.contains(&ty) {
                    known.push(ty);
                }
                Scalar::Float {
                    bits,
                    kind: known.iter().position(|&other| other == ty).unwrap_or(0),
                }
            }
        })
    }

    pub(super) fn value(&mut self, value: Value<'c>) -> Id {
        self.outer_value(value, 0)
    }

    /// Integer arithmetic outside the nest is read too, for what it says of ranges and addresses.
    pub(super) fn outer_value(&mut self, value: Value<'c>, depth: u32) -> Id {
        if let Some(&id) = self.ids.get(&value) {
            return id;
        }
        let follows = depth < OUTER_DEPTH && value.ty().is_int_or_index();
        let transparent = |op: &Op<'c>| {
            let integers = op
                .operands()
                .iter()
                .all(|operand| is_scalar(operand.ty()) && !operand.ty().is_float());
            let is_dim =
                op.is("memref.dim") && op.operand(0).ty().is_memref() && axis_of(*op).is_some();
            is_dim || op.dialect() == "arith" && op.is_pure() && op.result_count() == 1 && integers
        };
        let counted =
            For::of_induction(value).filter(|nest| value.ty().is_index() && !nest.is_unsigned());
        let id = if let Some(op) = value.definer().filter(|op| follows && transparent(op)) {
            self.pure(op, depth + 1)
        } else if let Some(nest) = counted.filter(|_| follows)
            && let Some(step) = nest.step().constant_int().filter(|&step| step > 0)
        {
            let [lower, upper] =
                [nest.lower(), nest.upper()].map(|bound| self.outer_value(bound, depth + 1));
            let induction = self.graph.induction(lower, upper, step);
            self.tables.outer_counters.insert(induction, value);
            self.graph.outer_counters.insert(induction);
            induction
        } else {
            let (position, ty) = (self.tables.values.insert_full(value).0, self.ty(value.ty()));
            self.graph.intern(Node::Outer(position), ty)
        };
        self.ids.insert(value, id);
        id
    }

    pub(super) fn pure(&mut self, op: Op<'c>, depth: u32) -> Id {
        let ty = self.ty(op.result(0).ty());
        if op.is("memref.dim") {
            return self.size(op.operand(0), axis_of(op).unwrap_or(0), depth);
        }
        if let Some(value) = op.result(0).constant_int() {
            return self.graph.int(value, ty);
        }
        let mut operands: Vec<Id> =
            op.operands().into_iter().map(|value| self.outer_value(value, depth)).collect();
        let graph = &mut self.graph;
        if let Some(predicate) = Predicate::of(op) {
            let (predicate, swapped) = comparison(predicate);
            operands.rotate_left(swapped.into());
            return graph.compare(predicate, operands[0], operands[1]);
        }
        let divisor = operands
            .get(1)
            .and_then(|&id| graph.as_int(id))
            .filter(|&by| by > 0 && ty == Ty::INDEX);
        match (op.name(), divisor) {
            ("arith.floordivsi", Some(divisor)) => graph.floor_div(operands[0], divisor),
            ("arith.ceildivsi", Some(divisor))
                if graph.facts(operands[0]).min > i64::from(i32::MIN) =>
            {
                let before = graph.offset(operands[0], -1);
                let quotient = graph.floor_div(before, divisor);
                graph.offset(quotient, 1)
            }
            _ => {
                let opcode = self.opcode(op);
                self.graph.op(opcode, &operands, ty)
            }
        }
    }

    pub(super) fn opcode(&mut self, op: Op<'c>) -> Opcode {
        let integer = binary_opcode(op).filter(|_| !op.result(0).ty().is_float());
        match (op.name(), integer) {
            (_, Some(opcode)) => opcode,
            ("math.absi", _) => Opcode::Abs,
            ("arith.select", _) => Opcode::Select,
            ("arith.extsi" | "arith.trunci" | "arith.index_cast", _) => Opcode::CastS,
            ("arith.extui" | "arith.index_castui", _) => Opcode::CastU,
            _ => Opcode::Foreign(self.foreign(op)),
        }
    }

    fn foreign(&mut self, op: Op<'c>) -> Foreign {
        let attributes = op.attrs().into_iter().map(|(name, value)| format!(" {name}={value}"));
        let key = op.name().to_owned() + &attributes.collect::<String>();
        let template = *self.template_keys.entry(key).or_insert_with(|| {
            self.tables.templates.push(op);
            self.tables.templates.len() - 1
        });
        let subtracts = op.is("arith.subf");
        let combiner = Combiner::of(op);
        let exact = matches!(combiner, Some(Combiner::MinimumF | Combiner::MaximumF));
        let quick = ["math.absf", "math.fma", "math.copysign", "math.ctlz", "math.ctpop"];
        Foreign {
            template,
            elementwise: op.is_elementwise() && matches!(op.dialect(), "arith" | "math"),
            slow: op.is_integer_division()
                || matches!(op.name(), "arith.divf" | "arith.remf")
                || op.dialect() == "math" && !quick.contains(&op.name()),
            combiner: combiner.or(subtracts.then_some(Combiner::AddF)),
            subtracts,
            order: float_order(op),
            reorders: exact || has_fast_math(op, "reassoc"),
            steps: crate::legalize::floats::Steps::of(op, &self.options),
        }
    }
}

/// The model's predicate, and whether it takes the operands the other way round.
fn comparison(predicate: Predicate) -> (model::Predicate, bool) {
    match predicate {
        Predicate::Eq => (model::Predicate::Eq, false),
        Predicate::Ne => (model::Predicate::Ne, false),
        Predicate::Slt | Predicate::Sgt => (model::Predicate::Slt, predicate == Predicate::Sgt),
        Predicate::Sle | Predicate::Sge => (model::Predicate::Sle, predicate == Predicate::Sge),
        Predicate::Ult | Predicate::Ugt => (model::Predicate::Ult, predicate == Predicate::Ugt),
        Predicate::Ule | Predicate::Uge => (model::Predicate::Ule, predicate == Predicate::Uge),
    }
}

/// MLIR numbers `ogt`, `oge`, `olt` and `ole` from 2, and their unordered kin from 9.
fn float_order(op: Op) -> Option<FloatOrder> {
    let predicate = op
        .int_attr("predicate")
        .filter(|it| op.is("arith.cmpf") && matches!(it, 2..=5 | 9..=12))?;
    let (holds_for_nan, relation) = (predicate >= 9, (predicate - 2) % 7);
    let ignores_sign_of_zero = has_fast_math(op, "nsz");
    Some(FloatOrder {
        is_less: relation >= 2,
        is_strict: relation % 2 == 0,
        holds_for_nan,
        ignores_sign_of_zero,
    })
}
