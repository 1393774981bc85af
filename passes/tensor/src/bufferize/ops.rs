//! The ops that make, read and update tensors.

use super::{
    Bufferizer, chains,
    liveness::needs_only_sizes,
    storage::{Buffer, Tensor},
};
use crate::{
    check::refuse,
    generic::{self, Generic},
    shape::Size,
};
use polyhex_ir::prelude::*;

impl<'c> Bufferizer<'_, 'c> {
    /// Replaces an op that is no terminator, and binds the tensors that it gives.
    pub fn op(&mut self, op: Op<'c>) -> Result<()> {
        let b = Builder::before(op);
        let gives_tensor = op.result_types().into_iter().any(TypeExt::is_tensor);
        if op.is("vector.mask") {
            // It holds just one op, so what that needs goes before it.
            let mut readers = op
                .body()
                .body_ops()
                .filter(|&inner| !self.liveness.tensor_operands(inner).is_empty());
            return readers.next().map_or(Ok(()), |reader| self.reader(b, reader));
        } else if !gives_tensor && self.liveness.tensor_operands(op).is_empty() {
            return self.repeated_regions(op);
        }
        let tensor = match op.name() {
            "scf.for" | "scf.while" => return self.carrying_loop(b, op),
            _ if chains::is_branch(op) => return self.branch(op),
            "linalg.generic" => return self.generic(b, op),
            "arith.constant" => self.constant(b, op),
            "tensor.empty" | "tensor.splat" => self.uniform(b, op),
            "tensor.cast" => self.cast(b, op),
            "tensor.expand_shape" | "tensor.collapse_shape" => self.regroup(b, op),
            "tensor.reshape" => self.reshape(b, op),
            "tensor.extract_slice" => self.extract_slice(b, op),
            "tensor.insert_slice" => self.insert_slice(b, op),
            "bufferization.to_tensor" => self.read_memref(b, op),
            "ml_program.global_load" | "ml_program.global_load_const" => self.read_global(b, op),
            _ if chains::destination(op).is_some() => self.update(b, op),
            _ => return self.reader(b, op),
        };
        self.bind(op.result(0), tensor);
        op.erase();
        Ok(())
    }

    /// The ops that keep their other results.
    fn reader(&mut self, b: Builder<'c>, op: Op<'c>) -> Result<()> {
        match op.name() {
            "func.call" | "func.call_indirect" => self.call(b, op),
            "bufferization.to_buffer" => self.expose(b, op),
            "bufferization.materialize_in_destination" if op.result_count() == 0 => {
                self.write_memref(b, op)
            }
            "ml_program.global_store" => self.write_global(b, op),
            _ if needs_only_sizes(op) => op.replace(&[self.size(b, op)]),
            "tensor.dim" | "tensor.rank" | "tensor.extract" => {
                let splat = self.tensors[&op.operand(0)].splat.filter(|_| op.is("tensor.extract"));
                let result = splat.unwrap_or_else(|| {
                    let name = op.name().replace("extract", "load").replace("tensor", "memref");
                    let memref = self.readable(b, op.operand(0)).memref;
                    b.op(&name)
                        .operands(&[memref])
                        .operands(&op.operands()[1..])
                        .value(op.result(0).ty())
                });
                op.replace(&[result]);
            }
            "vector.transfer_read" => op.set_operand(0, self.readable(b, op.operand(0)).memref),
            "vector.gather" => op.set_operand(0, self.dense(b, op.operand(0)).memref),
            _ => return Err(refuse(op)),
        }
        Ok(())
    }

    fn size(&self, b: Builder<'c>, op: Op<'c>) -> Value<'c> {
        let sizes = &self.tensors[&op.operand(0)].sizes;
        if op.is("tensor.rank") {
            return b.index(sizes.len() as i64);
        }
        let dimension = op.operand(1);
        if let Some(size) = dimension.constant_int().and_then(|at| sizes.get(at as usize)) {
            return size.value(b);
        }
        (0..).zip(sizes).fold(b.index(0), |other, (at, size)| {
            b.select(b.cmpi(Predicate::Eq, dimension, b.index(at)), size.value(b), other)
        })
    }

    fn uniform(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let operands = op.operands();
        let (splat, sizes) = operands.split_at(op.is("tensor.splat").into());
        let sizes = Size::list(&op.result(0).ty().shape(), sizes);
        let mut tensor = Tensor { sizes, buffer: None, splat: splat.first().copied() };
        self.store_if_read_in_loop(b, op.result(0), &mut tensor);
        tensor
    }

    /// A store of an element or of a vector.
    fn update(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let at = chains::destination(op).expect("the op is an update");
        let (old, mut operands) = (op.operand(at), op.operands());
        let in_place =
            self.overwritable(op, at, &[]).filter(|it| it.is_dense() || !op.is("vector.scatter"));
        let buffer = in_place.unwrap_or_else(|| self.elsewhere(b, old, op.result(0), true));
        operands[at] = buffer.memref;
        let store = if op.is("tensor.insert") { b.op("memref.store") } else { b.op_like(op) };
        store.operands(&operands).build();
        Tensor::stored(buffer, self.tensor(old).sizes)
    }

    fn generic(&mut self, b: Builder<'c>, op: Op<'c>) -> Result<()> {
        let generic = Generic::of(op).ok_or_else(|| refuse(op))?;
        let (operands, body) = (op.operands(), op.body());
        if op.result_count() != operands.len() - generic.inputs {
            return Err(op.error("mixes tensors and memrefs"));
        }
        for (at, &input) in operands[..generic.inputs].iter().enumerate() {
            let alone = Some(input).filter(|input| !input.ty().is_memref());
            let scalar = self.tensors.get(&input).map_or(alone, |tensor| tensor.splat);
            if let Some(scalar) = scalar {
                body.argument(at).replace_uses(scalar);
            }
        }
        let splat = self.filler(b, &generic);
        if splat.is_some() && self.tensors[&operands[generic.inputs]].buffer.is_none() {
            let sizes = self.tensor(operands[generic.inputs]).sizes;
            let mut tensor = Tensor { sizes, buffer: None, splat };
            self.store_if_read_in_loop(b, op.result(0), &mut tensor);
            self.bind(op.result(0), tensor);
            op.erase();
            return Ok(());
        }
        let mut kept = Vec::new();
        for at in needed_inputs(&generic) {
            let is_tensor = self.tensors.contains_key(&operands[at]);
            kept.push((
                at,
                if is_tensor { self.readable(b, operands[at]).memref } else { operands[at] },
            ));
        }
        let inputs = kept.len();
        let outputs: Vec<_> =
            (generic.inputs..operands.len()).map(|at| self.output(b, &generic, at)).collect();
        for ((at, buffer), result) in (generic.inputs..).zip(outputs).zip(op.results()) {
            kept.push((at, buffer.memref));
            self.bind(
                result,
                Tensor { splat, ..Tensor::stored(buffer, self.tensor(operands[at]).sizes) },
            );
        }
        self.repeated_regions(op)?;
        let with_maps: Vec<_> =
            kept.iter().map(|&(at, memref)| (memref, generic.maps[at].clone())).collect();
        let iterators = op.attr("iterator_types").expect("a generic has iterators");
        let block =
            generic::without_body(b, &with_maps, inputs, iterators).region(0).add_block(&[]);
        for (at, _) in kept {
            let old = body.argument(at);
            old.replace_uses(block.add_argument(old.ty(), old.location()));
        }
        body.ops().for_each(|inner| inner.move_to_end(block));
        op.erase();
        Ok(())
    }

    /// The scalar with which a generic fills its one output, if that is all it does.
    fn filler(&self, b: Builder<'c>, generic: &Generic<'c>) -> Option<Value<'c>> {
        let body = generic.op.body();
        let scalar = *body.terminator()?.operands().first()?;
        let is_fill = generic.op.result_count() == 1 && generic.overwrites(generic.inputs);
        if !is_fill
            || !body
                .body_ops()
                .all(|inner| inner.is("arith.constant") && !inner.result(0).ty().is_tensor())
        {
            return None;
        }
        body.body_ops().for_each(|constant| b.adopt(constant));
        (!scalar.is_defined_in(generic.op)).then_some(scalar)
    }

    fn output(&mut self, b: Builder<'c>, generic: &Generic<'c>, at: usize) -> Buffer<'c> {
        let op = generic.op;
        let place = |at| Some(self.tensors.get(&op.operand(at))?.buffer?.place);
        // Each iteration reads such an input's element just before it overwrites that.
        let is_in_step = |input| {
            place(input) == place(at)
                && generic.maps[input] == generic.maps[at]
                && generic.visits_each_once(at)
        };
        let harmless: Vec<_> = (0..generic.inputs)
            .filter(|&input| !generic.reads(input) || is_in_step(input))
            .collect();
        self.overwritable(op, at, &harmless).unwrap_or_else(|| {
            self.elsewhere(
                b,
                op.operand(at),
                op.result(at - generic.inputs),
                !generic.overwrites(at),
            )
        })
    }
}

/// The inputs that are read, or that give the length of a loop.
fn needed_inputs(generic: &Generic) -> Vec<usize> {
    let mut is_needed: Vec<_> =
        (0..generic.maps.len()).map(|at| at >= generic.inputs || generic.reads(at)).collect();
    for level in 0..generic.loops() {
        if !generic.bounds_of(level).any(|(operand, _)| is_needed[operand]) {
            generic.bounds_of(level).take(1).for_each(|(operand, _)| is_needed[operand] = true);
        }
    }
    (0..generic.inputs).filter(|&at| is_needed[at]).collect()
}
