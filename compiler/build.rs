use anyhow::{Result, ensure};
use polyhex_build::{compile_glue, llvm_prefix, out_dir, set_rpath};
use std::{env, process::Command};

const HEXAGON_FLAGS: &[&str] =
    &["--target=hexagon-unknown-linux-musl", "-mv60", "-G0", "-ffreestanding", "-fno-pic"];

fn main() -> Result<()> {
    // Linked statically, each tool has hundreds of megabytes, and the plugin a second MLIR.
    println!("cargo:rerun-if-env-changed=MLIR_SYS_LINK_SHARED");
    ensure!(
        env::var("MLIR_SYS_LINK_SHARED").is_ok_and(|value| value == "1"),
        "polyhex needs the shared libMLIR: set MLIR_SYS_LINK_SHARED=1, and run `cargo clean`, \
         since mlir-sys does not notice the change"
    );
    println!("cargo:rustc-env=POLYHEX_LLVM_PREFIX={}", llvm_prefix().display());
    set_rpath();
    compile_glue("polyhex_driver_glue", "glue/Driver.cpp")?;
    compile_glue("polyhex_module_glue", "glue/Module.cpp")?;
    compile_glue("polyhex_lsp_glue", "glue/Lsp.cpp")?;
    compile_glue("polyhex_hexagon_loops_glue", "glue/HexagonLoops.cpp")?;
    // Not `rustc-cdylib-link-arg`, which Cargo would hand on to the libraries of our users.
    println!("cargo:rustc-link-arg=-Wl,-soname,libpolyhex.so");
    println!("cargo:rerun-if-changed=runtime");
    compile_c("runtime/hexagon.c", HEXAGON_FLAGS, "hexagon_runtime.o")?;
    compile_c("runtime/host.c", &["-fPIC"], "host_runtime.o")?;
    compile_c("runtime/harness.c", HEXAGON_FLAGS, "hexagon_harness.o")?;
    compile_c("runtime/harness.c", &["-fPIC"], "host_harness.o")
}

fn compile_c(source: &str, flags: &[&str], object: &str) -> Result<()> {
    let status = Command::new(llvm_prefix().join("bin/clang"))
        .args(flags)
        .args(["-O2", "-ffunction-sections", "-c", source, "-o"])
        .arg(out_dir().join(object))
        .status()?;
    ensure!(status.success(), "clang could not compile {source}");
    Ok(())
}
