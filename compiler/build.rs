use anyhow::{Result, ensure};
use polyhex_build::{compile_glue, llvm_prefix, out_dir, set_rpath};
use std::{env, process::Command};

const HEXAGON_FLAGS: &[&str] =
    &["-c", "--target=hexagon-unknown-linux-musl", "-mv60", "-G0", "-ffreestanding", "-fno-pic"];
const AARCH64_FLAGS: &[&str] = &["-c", "--target=aarch64-linux-gnu", "-ffreestanding"];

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
    compile_glue("polyhex_source_glue", "glue/Source.cpp")?;
    compile_glue("polyhex_lsp_glue", "glue/Lsp.cpp")?;
    compile_glue("polyhex_hexagon_loops_glue", "glue/HexagonLoops.cpp")?;
    compile_glue("polyhex_hexagon_addresses_glue", "glue/HexagonAddresses.cpp")?;
    // Not `rustc-cdylib-link-arg`, which Cargo would hand on to the libraries of our users.
    println!("cargo:rustc-link-arg=-Wl,-soname,libpolyhex.so");
    println!("cargo:rerun-if-changed=runtime");
    for (machine, flags) in
        [("host", &["-c", "-fPIC"][..]), ("hexagon", HEXAGON_FLAGS), ("aarch64", AARCH64_FLAGS)]
    {
        compile_c(&format!("runtime/{machine}.c"), flags, &format!("{machine}_runtime.o"))?;
        compile_c("runtime/harness.c", flags, &format!("{machine}_harness.o"))?;
    }
    compile_c("runtime/call.c", HEXAGON_FLAGS, "hexagon_call.o")?;
    compile_c("runtime/call.c", AARCH64_FLAGS, "aarch64_call.o")?;
    compile_c("runtime/host_print.c", &["-c", "-fPIC", "-fvisibility=hidden"], "host_print.o")?;
    compile_c("runtime/guest.c", &["-c", "-fPIC"], "host_guest.o")?;
    // The C library's `_start` and `atexit`, which its shared object lacks.
    let start = ["-r", "-l:Scrt1.o", "-Wl,-u,atexit", "-Wno-unused-command-line-argument"];
    compile_c("-l:libc_nonshared.a", &start, "host_start.o")?;
    compile_c("runtime/host_calls/server.c", &["-s"], "host_call_server")
}

fn compile_c(source: &str, flags: &[&str], output: &str) -> Result<()> {
    let status = Command::new(llvm_prefix().join("bin/clang"))
        .args(flags)
        .args(["-O2", "-ffunction-sections", source, "-o"])
        .arg(out_dir().join(output))
        .status()?;
    ensure!(status.success(), "clang could not compile {source}");
    Ok(())
}
