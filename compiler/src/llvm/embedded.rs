//! Makes assembly that can stand in another module's, beside more of its kind.

use super::{Machine, Module, instruction::name_of, take_message};
use crate::{Error, Result};
use itertools::Itertools;
use llvm_sys::{LLVMLinkage, core::*, ir_reader::LLVMParseIRInContext2, linker::LLVMLinkModules2};
use std::ptr;

/// These speak of the whole object, and so are the other module's to give.
const FILE_DIRECTIVES: [&str; 3] = [".file", ".attribute", ".ident"];

/// Each block has the address that `malloc` gave right before it. `WORD` stands for `size_t`.
const ALLOCATORS: &str = "
declare ptr @malloc(WORD)
declare void @free(ptr)

define ptr @own.aligned_alloc(WORD %alignment, WORD %size) nounwind uwtable {
  %mask = sub WORD %alignment, 1
  %margin = add WORD %mask, 8
  %total = call WORD @llvm.uadd.sat.WORD(WORD %size, WORD %margin)
  %raw = call ptr @malloc(WORD %total)
  %failed = icmp eq ptr %raw, null
  br i1 %failed, label %none, label %some
none:
  ret ptr null
some:
  %latest = getelementptr i8, ptr %raw, WORD %margin
  %kept = xor WORD %mask, -1
  %block = call ptr @llvm.ptrmask.p0.WORD(ptr %latest, WORD %kept)
  %slot = getelementptr i8, ptr %block, WORD -8
  store ptr %raw, ptr %slot, align 1
  ret ptr %block
}

define ptr @own.malloc(WORD %size) nounwind uwtable {
  %block = call ptr @own.aligned_alloc(WORD 16, WORD %size)
  ret ptr %block
}

define void @own.free(ptr %block) nounwind uwtable {
  %is_null = icmp eq ptr %block, null
  br i1 %is_null, label %none, label %some
none:
  ret void
some:
  %slot = getelementptr i8, ptr %block, WORD -8
  %raw = load ptr, ptr %slot, align 1
  call void @free(ptr %raw)
  ret void
}";

/// Does without `aligned_alloc`: a program may have its own `malloc` and `free`, and not that.
/// No block may pass between the module and its caller.
pub fn allocate_with_malloc(module: &Module) -> Result<()> {
    unsafe {
        let declared = |name: &str| {
            module.functions().find(|&it| LLVMIsDeclaration(it) != 0 && name_of(it) == name)
        };
        let Some(aligned) = declared("aligned_alloc") else { return Ok(()) };
        let bits = LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetParam(aligned, 0)));
        for function in ["aligned_alloc", "malloc", "free"].into_iter().filter_map(declared) {
            let own = format!("own.{}", name_of(function));
            LLVMSetValueName2(function, own.as_ptr().cast(), own.len());
        }
        let text = ALLOCATORS.replace("WORD", &format!("i{bits}"));
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            text.as_ptr().cast(),
            text.len(),
            c"".as_ptr(),
        );
        let (mut allocators, mut message) = (ptr::null_mut(), ptr::null_mut());
        let context = LLVMGetModuleContext(module.raw);
        let failed = LLVMParseIRInContext2(context, buffer, &mut allocators, &mut message) != 0;
        LLVMDisposeMemoryBuffer(buffer);
        if failed {
            return Err(Error::new(take_message(message)));
        }
        LLVMSetDataLayout(allocators, LLVMGetDataLayoutStr(module.raw));
        match LLVMLinkModules2(module.raw, allocators) {
            0 => Ok(()),
            _ => Err(Error::new("cannot add the kernel's allocator")),
        }
    }
}

/// Each symbol becomes local, and each name gets `entry` in it, which is that of the one to call.
pub fn assembly(module: &Module, machine: &Machine, entry: &str) -> Result<String> {
    for (number, symbol) in module.symbols().enumerate() {
        unsafe {
            let name = name_of(symbol);
            if LLVMIsDeclaration(symbol) != 0 || name.starts_with("llvm.") {
                continue;
            }
            LLVMSetLinkage(symbol, LLVMLinkage::LLVMInternalLinkage);
            if name != entry {
                let own = format!("{entry}.{number}");
                LLVMSetValueName2(symbol, own.as_ptr().cast(), own.len());
            }
        }
    }
    let text = String::from_utf8_lossy(&machine.emit(module, true)?).into_owned();
    let words = text
        .split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && !"._".contains(letter));
    let text = String::from_iter(words.map(|word| match word.strip_prefix(".L") {
        Some(label) => format!(".L{entry}.{label}"),
        None => word.into(),
    }));
    let is_own = |line: &&str| {
        line.split_whitespace().next().is_some_and(|it| !FILE_DIRECTIVES.contains(&it))
    };
    Ok(format!("\t.pushsection .text\n{}\n\t.popsection\n", text.lines().filter(is_own).join("\n")))
}

/// The functions that such assembly calls by a name of C's.
pub fn callees(assembly: &str) -> impl Iterator<Item = &str> {
    let words = assembly.split_whitespace().tuple_windows();
    let targets = words.filter(|(op, _)| ["callq", "jmp", "bl", "b", "call", "jump"].contains(op));
    let names = targets.map(|(_, target)| target.trim_end_matches("@PLT"));
    names.filter(|name| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'))
}
