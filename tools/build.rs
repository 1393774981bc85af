fn main() {
    polyhex_build::set_rpath();
    println!("cargo:rustc-env=POLYHEX_LLVM_PREFIX={}", polyhex_build::llvm_prefix().display());
}
