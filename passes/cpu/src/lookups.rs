//! `--cpu-select-lookups`: a gather from a small table becomes permutes of the registers that hold it.
//!
//! ```text
//! vector.gather %table[%i] : memref<256xi8>    =>    %i < 128 ? permute(t0, t1, %i) : permute(t2, t3, %i)
//! ```

use crate::registers::{intrinsic, per_register};
use polyhex_analysis::{TARGET_OPTIONS, Target, lifetime::is_live_in, options_of};
use polyhex_ir::prelude::*;

pub struct SelectLookups;

impl Pass for SelectLookups {
    const NAME: &str = "cpu-select-lookups";
    const SUMMARY: &str = "Look small tables up in registers, with AVX-512's permutes";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let target = options_of(root, given)?.target;
        for gather in root.descendants().into_iter().filter(|op| op.is("vector.gather")) {
            if let Some(found) = look_up(gather, &target) {
                gather.replace(&[found]);
            }
        }
        Ok(())
    }
}

fn look_up<'c>(gather: Op<'c>, target: &Target) -> Option<Value<'c>> {
    let [table, first, offsets, mask, others] = gather.operands()[..] else { return None };
    let (b, of, bits) = (Builder::before(gather), others.ty(), others.ty().bits()?);
    let (&[entries], lanes, each) =
        (&table.ty().static_shape()?[..], of.lanes()?, target.lanes(bits))
    else {
        return None;
    };
    let is_readable =
        table.ty().is_memref() && table.ty().has_identity_layout() && is_live_in(gather, table);
    (is_readable && (1..=target.permuted_entries(bits)).contains(&entries) && lanes % each == 0)
        .then_some(())?;

    let (register, integers) = (of.with_lanes(each), of.with_lanes(each).with_bits(bits));
    let part = |start: i64| {
        let exists = b.create_mask(b.index((entries - start).max(0)), each);
        b.bitcast(
            b.masked_load(table, &[b.index(start.min(entries - 1))], exists, b.zero(register)),
            integers,
        )
    };
    let pair = 2 * each as i64;
    let pairs = Vec::from_iter(
        (0..entries).step_by(pair as usize).map(|start| [part(start), part(start + each as i64)]),
    );
    let narrow = |value: Value<'c>| b.resize(value, value.ty().with_bits(bits), true);
    let positions = b.addi(narrow(offsets), b.broadcast(narrow(first), lanes));
    let name = format!(
        "llvm.x86.avx512.vpermi2var.{}.512",
        ["qi", "hi", "d", "q"][(bits / 8).ilog2() as usize]
    );
    let found = per_register(b, lanes / each, [positions], |[positions]| {
        let permuted =
            |&[low, high]: &[Value<'c>; 2]| intrinsic(b, &name, &[low, positions, high], integers);
        (1..pairs.len()).fold(permuted(&pairs[0]), |earlier, number| {
            let is_later = b.cmpi(Predicate::Uge, positions, b.int(integers, number as i64 * pair));
            b.select(is_later, permuted(&pairs[number]), earlier)
        })
    });
    Some(b.select(mask, b.bitcast(found, of), others))
}
