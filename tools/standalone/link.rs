//! Links LLVM, MLIR and lld into the executable, for the feature `standalone`.
//!
//! Every crate asks for the shared libraries by name. Linker scripts of those names, which are found
//! first, list the archives instead. So only the last link differs from that of a plain build.

use polyhex_build::{compile_glue, llvm_prefix, out_dir};
use std::{error::Error, fs};

const BACK_ENDS: [&str; 3] = ["AArch64", "Hexagon", "X86"];
const BACK_END_PARTS: [&str; 6] =
    ["Target", "TargetInfo", "TargetMC", "AsmPrinter", "AsmParser", "Disassembler"];
const SYSTEM_ARCHIVES: &str = "-l:libstdc++.a -l:libz.a -l:libzstd.a";

pub fn statically() -> Result<(), Box<dyn Error>> {
    let libraries = llvm_prefix().join("lib");
    if !libraries.join("liblldELF.a").exists() {
        return Err("the wheel needs lld's libraries: install Debian's liblld-22-dev".into());
    }
    let mut archives = Vec::new();
    for entry in fs::read_dir(&libraries)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let is_ours = ["libMLIR", "libLLVM", "liblld"].iter().any(|it| name.starts_with(it));
        if is_ours && name.ends_with(".a") {
            archives.push(format!("\"{}\"", libraries.join(name).display()));
        }
    }
    archives.sort();
    let script = format!("GROUP({} {SYSTEM_ARCHIVES})\n", archives.join(" "));
    fs::write(out_dir().join("libMLIR.so"), script)?;
    for replaced in ["libMLIR-C.so", "libLLVM-22.so", "libstdc++.so"] {
        fs::write(out_dir().join(replaced), "/* libMLIR.so has it all. */\n")?;
    }
    fs::write(out_dir().join("Unused.inc"), unused_back_ends()?)?;
    Ok(compile_glue("polyhex_standalone_glue", "standalone/Standalone.cpp")?)
}

/// Empty initializers. lld and MLIR's GPU dialects call those of all back ends, which would double the size.
fn unused_back_ends() -> Result<String, Box<dyn Error>> {
    let list = fs::read_to_string(llvm_prefix().join("include/llvm/Config/Targets.def"))?;
    let names = list.lines().filter_map(|it| it.strip_prefix("LLVM_TARGET(")?.strip_suffix(')'));
    let define =
        |name| BACK_END_PARTS.map(|part| format!("void LLVMInitialize{name}{part}() {{}}\n"));
    Ok(names.filter(|name| !BACK_ENDS.contains(name)).flat_map(define).collect())
}
