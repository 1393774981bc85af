//! `--affine-to-scf`: lowers the `affine` dialect as it is written, in source order.
//!
//! ```text
//! affine.for i = 0 to min(n, 8) { a[2 * i] }    =>    scf.for i = 0 to minsi(n, 8) { a[muli(i, 2)] }
//! ```
//!
//! No `affine` op is left. Unlike upstream's `--lower-affine`, it divides the most negative value
//! correctly, and keeps each division as one op that later passes can read.

mod parallel;

use polyhex_analysis::affine::{Bound, apply_map, for_operands, test_set};
use polyhex_ir::prelude::*;

pub struct AffineToScf;

impl Pass for AffineToScf {
    const NAME: &'static str = "affine-to-scf";
    const SUMMARY: &'static str = "Lower affine loops, conditions and accesses as they are written";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        lower_all(&root.descendants());
        Ok(())
    }
}

/// Lowers the affine ops among `ops`.
pub fn lower_all(ops: &[Op]) {
    for &op in ops {
        if op.dialect() == "affine" && !op.is_terminator() {
            lower(op);
        }
    }
}

fn lower(op: Op) {
    let b = Builder::before(op);
    let map = || op.attr("map");
    match op.name() {
        "affine.apply" => op.replace(&apply_map(b, map(), &op.operands())),
        "affine.min" => op.replace(&[Bound::of(map(), op.operands()).least(b)]),
        "affine.max" => op.replace(&[Bound::of(map(), op.operands()).greatest(b)]),
        "affine.load" => lower_access(op, "memref.load", 1),
        "affine.store" => lower_access(op, "memref.store", 2),
        "affine.vector_load" | "affine.vector_store" if is_strided(op) => lower_to_transfer(op),
        "affine.vector_load" => lower_access(op, "vector.load", 1),
        "affine.vector_store" => lower_access(op, "vector.store", 2),
        "affine.prefetch" => lower_access(op, "memref.prefetch", 1),
        "affine.for" => lower_for(op),
        "affine.if" => lower_if(op),
        "affine.parallel" => parallel::lower_affine_parallel(op),
        "affine.linearize_index" => lower_linearize(op),
        "affine.delinearize_index" => lower_delinearize(op),
        "affine.dma_start" => lower_dma(op, "memref.dma_start", &["src_map", "dst_map", "tag_map"]),
        "affine.dma_wait" => lower_dma(op, "memref.dma_wait", &["tag_map"]),
        _ => {}
    }
}

/// The operands after the first `kept` are those of the map.
fn lower_access(op: Op, name: &str, kept: usize) {
    let b = Builder::before(op);
    let operands = op.operands();
    let indices = apply_map(b, op.attr("map"), &operands[kept..]);
    let attrs: Vec<_> = op.attrs().into_iter().filter(|&(name, _)| name != "map").collect();
    let lowered = b.op(name).operands(&operands[..kept]).operands(&indices).attrs(&attrs);
    op.replace(&lowered.results(&op.result_types()).build().results());
}

/// Whether an access is to a memref whose last stride `vector.load` and `vector.store` refuse.
fn is_strided(access: Op) -> bool {
    let memref = access.operand(usize::from(access.result_count() == 0));
    let strides = memref.ty().strides_and_offset().unwrap_or_default().0;
    strides.last().is_some_and(|&stride| stride != Some(1))
}

fn lower_to_transfer(access: Op) {
    let (b, operands) = (Builder::before(access), access.operands());
    let (stored, place) = operands.split_at(usize::from(access.result_count() == 0));
    let (memref, indices) = (place[0], apply_map(b, access.attr("map"), &place[1..]));
    let vector = stored.first().map_or_else(|| access.result(0).ty(), |value| value.ty());
    let dimensions: Vec<_> = (0..indices.len()).map(|at| format!("d{at}")).collect();
    let last = &dimensions[indices.len().saturating_sub(vector.rank())..];
    let map = format!("affine_map<({}) -> ({})>", dimensions.join(", "), last.join(", "));
    let transfer = if stored.is_empty() {
        let padding = b.poison(memref.ty().element());
        b.op("vector.transfer_read").operand_groups(&[&[memref], &indices, &[padding], &[]])
    } else {
        b.op("vector.transfer_write").operand_groups(&[stored, &[memref], &indices, &[]])
    };
    let transfer = transfer
        .attr("permutation_map", b.ctx().parse_attr(&map))
        .attr("in_bounds", b.ctx().array_attr(&vec![b.ctx().bool_attr(true); last.len()]));
    access.replace(&transfer.results(&access.result_types()).build().results());
}

fn lower_for(op: Op) {
    let b = Builder::before(op);
    let (lower, upper, initial) = for_operands(op);
    let bounds = [lower.greatest(b), upper.least(b), b.index(op.int_attr("step").unwrap_or(1))];
    replace_keeping_regions(op, "scf.for", &[&bounds[..], &initial].concat());
}

fn lower_if(op: Op) {
    let set = op.attr("condition").and_then(AttributeExt::as_integer_set);
    let holds = test_set(Builder::before(op), set, &op.operands());
    replace_keeping_regions(op, "scf.if", &[holds]);
}

fn replace_keeping_regions<'c>(op: Op<'c>, name: &str, operands: &[Value<'c>]) {
    // `affine.if` keeps its set among the discardable attributes.
    let attrs: Vec<_> =
        op.discardable_attrs().into_iter().filter(|&(name, _)| name != "condition").collect();
    let lowered = Builder::before(op).op(name).operands(operands).attrs(&attrs);
    let lowered = lowered.results(&op.result_types()).regions(op.region_count()).build();
    for (new, old) in lowered.regions().zip(op.regions()) {
        new.take_blocks(old);
        if let Some(end) = new.first().and_then(Block::terminator) {
            Builder::before(end).scf_yield(&end.operands());
            end.erase();
        }
    }
    op.replace(&lowered.results());
}

/// The sizes of all `rank` dimensions but the outermost.
fn inner_basis<'c>(op: Op<'c>, dynamic: &[Value<'c>], rank: usize) -> Vec<Value<'c>> {
    let list = op.ints_attr("static_basis").unwrap_or_default();
    let mut basis = Builder::before(op).mixed_indices(&list, dynamic);
    basis.split_off((basis.len() + 1).saturating_sub(rank).min(basis.len()))
}

fn lower_linearize(op: Op) {
    let b = Builder::before(op);
    let groups = op.operand_groups();
    let basis = inner_basis(op, &groups[1], groups[0].len());
    let flat = match groups[0].split_first() {
        Some((&first, rest)) => {
            rest.iter().zip(basis).fold(first, |flat, (&i, size)| b.addi(b.muli(flat, size), i))
        }
        None => b.index(0),
    };
    op.replace(&[flat]);
}

fn lower_delinearize(op: Op) {
    let b = Builder::before(op);
    let mut rest = op.operand(0);
    let mut indices = Vec::new();
    for size in inner_basis(op, &op.operands()[1..], op.result_count()).into_iter().rev() {
        let quotient = b.binary("arith.floordivsi", rest, size);
        indices.push(b.subi(rest, b.muli(quotient, size)));
        rest = quotient;
    }
    indices.push(rest);
    indices.reverse();
    op.replace(&indices[..op.result_count()]);
}

/// The operands are a memref and its map's operands for each of `maps`, then the length and strides.
fn lower_dma(op: Op, name: &str, maps: &[&str]) {
    let b = Builder::before(op);
    let operands = op.operands();
    let mut rest = &operands[..];
    let mut lowered = Vec::new();
    for map in maps.iter().map(|map| op.attr(map)) {
        let count = map.and_then(AttributeExt::as_affine_map).map_or(0, |map| map.operand_count());
        lowered.push([vec![rest[0]], apply_map(b, map, &rest[1..=count])].concat());
        rest = &rest[count + 1..];
    }
    // `memref.dma_start` takes the length before the tag.
    lowered.insert(if maps.len() == 1 { 1 } else { 2 }, rest[..1].to_vec());
    b.op(name).operands(&lowered.concat()).operands(&rest[1..]).build();
    op.erase();
}
