//! `--fill-splat-globals`: a large constant that repeats one value takes no room in the object.
//!
//! ```text
//! global constant @c = dense<1.5>     =>    global @c = uninitialized; global @c.filled = 0
//! func @f { get_global @c ... }             func @f { if not @c.filled { fill @c; set @c.filled } ... }
//! ```
//!
//! Threads that fill it at the same time write the same values.

use crate::symbols::Names;
use indexmap::IndexSet;
use polyhex_analysis::bytes;
use polyhex_control::runtime::{Update, atomic};
use polyhex_ir::{MemRefTypeExt, constant_bytes, prelude::*};

const SMALLEST_BYTES: u64 = 1 << 20;

pub struct FillSplatGlobals;

impl Pass for FillSplatGlobals {
    const NAME: &str = "fill-splat-globals";
    const SUMMARY: &str = "Fill a large constant of one value at its first use, not in the object";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let (index_bits, mut names) = (bytes::index_bits(root), Names::of(root));
        for global in root.children().filter(|op| op.is("memref.global") && op.has_attr("constant"))
        {
            let is_private = global.str_attr("sym_visibility") == Some("private");
            let splat = global.attr("initial_value").and_then(AttributeExt::as_splat);
            if let Some((splat, of)) =
                splat.zip(global.attr("type").and_then(AttributeExt::as_type))
                && is_private
                && bytes::of_static_part(of, index_bits) >= SMALLEST_BYTES
            {
                if constant_bytes(splat).is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0)) {
                    // A variable of zeros takes no room as it is.
                    global.remove_attr("constant");
                } else if has_scalar_constants(of.element()) {
                    fill_at_first_use(root, global, splat, of, &mut names);
                }
            }
        }
        Ok(())
    }
}

fn has_scalar_constants(element: Type) -> bool {
    let is_signless = element.bits().is_some_and(|bits| element == element.ctx().int_type(bits));
    is_signless || element.is_index() || element.is_float() && element.bits() >= Some(16)
}

fn fill_at_first_use<'c>(
    root: Op<'c>,
    global: Op<'c>,
    splat: Attribute<'c>,
    of: Type<'c>,
    names: &mut Names,
) {
    let (ctx, name) = (root.ctx(), global.str_attr("sym_name").unwrap_or_default());
    let gets = root
        .descendants()
        .into_iter()
        .filter(|op| op.is("memref.get_global") && op.str_attr("name") == Some(name));
    let users: Option<IndexSet<_>> =
        gets.map(|get| get.ancestors().find_map(Function::of)).collect();
    let Some(users) = users else { return };
    global.remove_attr("constant");
    global.set_attr("initial_value", ctx.unit_attr());
    let (flag, word) = (names.fresh(&format!("{name}.filled")), ctx.int_type(32));
    crate::symbols::add_zeroed_word(Builder::after(global), &flag, word);
    for function in users {
        let b = Builder::at_start(function.body(), global.location());
        let get =
            |name, of| b.op("memref.get_global").attr("name", ctx.symbol_attr(name)).value(of);
        let (buffer, flag, zero) = (get(name, of), get(&flag, word.memref_of(&[])), b.zero(word));
        b.if_then(b.cmpi(Predicate::Eq, atomic(b, Update::Add, flag, zero), zero), |b| {
            let count = of.static_shape().unwrap_or_default().into_iter().product();
            let flat = b.reinterpret_cast(buffer, of.memref_shaped(&[Some(count)]), &[], &[], &[]);
            b.for_loop(b.index(0), b.index(count), b.index(1), &[], |b, at, _| {
                b.store(b.constant(of.element(), splat), flat, &[at]);
                vec![]
            });
            atomic(b, Update::Assign, flag, b.int(word, 1));
        });
    }
}
