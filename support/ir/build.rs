use anyhow::Result;
use polyhex_build::{compile_glue, llvm_prefix, out_dir};
use std::{fs, os::unix::fs::symlink};

fn main() -> Result<()> {
    let libraries = llvm_prefix().join("lib");
    let mut archives = Vec::new();
    for entry in fs::read_dir(&libraries)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("libMLIRCAPI") && name.ends_with(".a") {
            archives.push(format!("\"{}\"", entry.path().display()));
        } else if name.starts_with("libMLIR.so.") && !out_dir().join(&name).exists() {
            // Cargo puts this folder on the loader's path of every test that it runs.
            symlink(entry.path(), out_dir().join(name))?;
        }
    }
    archives.sort();
    // mlir-sys links libMLIR-C.so, which Debian lacks. A linker script stands in.
    let (archives, libraries) = (archives.join(" "), libraries.display());
    let shared = format!("\"{libraries}/libMLIR.so\" \"{libraries}/libLLVM.so\"");
    fs::write(out_dir().join("libMLIR-C.so"), format!("GROUP({archives} AS_NEEDED({shared}))\n"))?;
    compile_glue("polyhex_ir_glue", "glue/Ir.cpp")?;
    compile_glue("polyhex_data_glue", "glue/Data.cpp")?;
    compile_glue("polyhex_pass_glue", "glue/Pass.cpp")
}
