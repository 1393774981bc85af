//! Takes the data of large globals past LLVM, straight from their attributes to the object file.
//!
//! LLVM gets each as memory that something else initializes, in a section of its own that takes no
//! room in the file. The data is then appended to the object, and the section's header points there.

use super::{
    Module,
    elf::{self, Elf},
};
use crate::{Error, Result, Target, diagnostics::inspect};
use llvm_sys::{core::*, prelude::*};
use polyhex_ir::{borrow_constant_bytes, prelude::*};
use polyhex_target::Architecture;
use std::{borrow::Cow, collections::HashMap, ffi::CString, slice};

unsafe extern "C" {
    fn polyhexKeepGlobal(global: LLVMValueRef);
    fn polyhexSetLargeCodeModel(global: LLVMValueRef);
}

/// In bytes. LLVM's optimizer may make use of the values of a smaller one.
const SMALLEST: usize = 8 << 10;
const ALIGNMENT: u32 = 64;
/// An ELF file of the plain kind has under 65,280 sections.
const MOST_GLOBALS: usize = 60_000;
/// x86 code reaches 2 GiB with 32-bit offsets. If there is more data than this, it uses 64-bit ones.
const MOST_NEAR_BYTES: u64 = 1 << 30;
/// A section whose name starts so takes no room. The rest of the name is what it is called in the end.
const EMPTY_SECTION: &str = ".bss";
/// Holds a global's `value` during the translation.
const WITHHELD: &str = "polyhex.withheld";

struct Global<'m> {
    symbol: String,
    section: String,
    is_constant: bool,
    data: Cow<'m, [u8]>,
}

/// The data borrows from a module's context.
#[derive(Default)]
pub struct LargeGlobals<'m> {
    globals: Vec<Global<'m>>,
    is_far: bool,
}

impl<'m> LargeGlobals<'m> {
    /// Takes the values from the large globals of a module in the LLVM dialect, until [`restore`].
    pub(super) fn withhold(source: &mut melior::ir::Module<'m>, target: &Target) -> Result<Self> {
        let mut globals = inspect(source, |root| {
            let large = root.children().filter_map(|op| Some((op, plain_data(op)?)));
            let withhold = |(op, data): (Op, Cow<[u8]>)| {
                rename_attribute(op, "value", WITHHELD);
                let data: Cow<'m, [u8]> = match data {
                    // SAFETY: the context owns an attribute's bytes, and lives for `'m`.
                    Cow::Borrowed(it) => {
                        unsafe { slice::from_raw_parts(it.as_ptr(), it.len()) }.into()
                    }
                    Cow::Owned(bytes) => bytes.into(),
                };
                let symbol = op.str_attr("sym_name").unwrap_or_default().into();
                Global {
                    symbol,
                    section: String::new(),
                    is_constant: op.has_attr("constant"),
                    data,
                }
            };
            Ok(large.take(MOST_GLOBALS).map(withhold).collect::<Vec<_>>())
        })?;
        let total: u64 = globals.iter().map(|global| global.data.len() as u64).sum();
        // AArch64 code reaches 4 GiB, and Hexagon has no more in all.
        let most_gib = match target.architecture {
            Architecture::X86 => None,
            _ => Some(if target.index_bits == 32 { 2 } else { 3 }),
        };
        if let Some(most) = most_gib.filter(|most| total > most << 30) {
            restore(source)?;
            return Err(Error::new(format!(
                "the constants take more than the limit of {most} GiB on {}: pass some as arguments",
                target.name
            )));
        }
        let is_far = most_gib.is_none() && total > MOST_NEAR_BYTES;
        for (number, global) in globals.iter_mut().enumerate() {
            let kind = if global.is_constant { "rodata" } else { "data" };
            global.section = format!(".{}{kind}.polyhex.{number}", if is_far { "l" } else { "" });
        }
        Ok(Self { globals, is_far })
    }

    /// Gives each its section, in the translated module.
    pub(super) fn reserve(&self, module: &Module) {
        for Global { symbol, section, is_constant, .. } in &self.globals {
            let section = CString::new(format!("{EMPTY_SECTION}{section}")).unwrap_or_default();
            unsafe {
                let global =
                    LLVMGetNamedGlobalWithLength(module.raw, symbol.as_ptr().cast(), symbol.len());
                LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global)));
                LLVMSetExternallyInitialized(global, 1);
                LLVMSetSection(global, section.as_ptr());
                LLVMSetAlignment(global, LLVMGetAlignment(global).max(ALIGNMENT));
                if !is_constant {
                    // The optimizer would cut a variable into those of its parts that are used.
                    polyhexKeepGlobal(global);
                }
                if self.is_far {
                    polyhexSetLargeCodeModel(global);
                }
            }
        }
    }

    /// The pieces of the whole object, given the one that LLVM wrote.
    pub fn append_to(self, object: Vec<u8>) -> Vec<Cow<'m, [u8]>> {
        let mut waiting: HashMap<_, _> = self
            .globals
            .into_iter()
            .map(|it| (format!("{EMPTY_SECTION}{}", it.section), it))
            .collect();
        let (mut end, mut elf, mut pieces) = (object.len(), Elf(object), Vec::new());
        for section in elf.sections() {
            let Some(global) = waiting.remove(elf.name(section)) else { continue };
            assert_eq!(elf.get(section, elf::SIZE), global.data.len() as u64, "a global's size");
            let start = end.next_multiple_of(ALIGNMENT as usize);
            let written = if global.is_constant { 0 } else { elf::WRITTEN };
            let far = if self.is_far { elf::X86_LARGE } else { 0 };
            elf.set(section, elf::NAME, elf.get(section, elf::NAME) + EMPTY_SECTION.len() as u64);
            elf.set(section, elf::TYPE, elf::PROGRAM_BITS);
            elf.set(section, elf::FLAGS, elf::ALLOCATED | written | far);
            elf.set(section, elf::OFFSET, start as u64);
            pieces.push(vec![0; start - end].into());
            end = start + global.data.len();
            pieces.push(global.data);
        }
        pieces.insert(0, elf.0.into());
        pieces
    }
}

/// Gives the globals their values back.
pub(super) fn restore(source: &mut melior::ir::Module) -> Result<()> {
    inspect(source, |root| {
        root.children().for_each(|op| rename_attribute(op, WITHHELD, "value"));
        Ok(())
    })
}

fn rename_attribute(op: Op, from: &str, to: &str) {
    if let Some(value) = op.attr(from) {
        op.set_attr(to, value);
        op.remove_attr(from);
    }
}

/// The data of an ordinary large global, if its attribute has the bytes that it has in memory.
fn plain_data(op: Op<'_>) -> Option<Cow<'_, [u8]>> {
    let value =
        op.attr("value").filter(|it| op.is("llvm.mlir.global") && it.as_splat().is_none())?;
    let linkage = op.attr("linkage")?.to_string();
    let is_ordinary =
        ["<private>", "<internal>", "<external>"].iter().any(|it| linkage.ends_with(it))
            && !["section", "thread_local_", "comdat"].iter().any(|name| op.has_attr(name));
    let tensor = Some(melior::ir::AttributeLike::r#type(&value))
        .filter(|it| is_ordinary && it.is_tensor())?;
    let bits = tensor.element().bits().filter(|bits| [1, 8, 16, 32, 64].contains(bits))?;
    let shape = tensor.static_shape()?;
    let bytes = shape.iter().product::<i64>() as usize * bits.div_ceil(8) as usize;
    let is_nested_array = !op.attr("global_type")?.to_string().contains("vector");
    (bytes >= SMALLEST && is_nested_array).then_some(())?;
    borrow_constant_bytes(value).filter(|data| data.len() == bytes)
}
