//! Makes assembly that can stand in another module's, beside more of its kind.

use super::{Machine, Module, instruction::name_of};
use crate::Result;
use itertools::Itertools;
use llvm_sys::{LLVMLinkage, core::*};

/// These speak of the whole object, and so are the other module's to give.
const FILE_DIRECTIVES: [&str; 3] = [".file", ".attribute", ".ident"];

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
