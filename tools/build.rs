#[path = "standalone/link.rs"]
mod link;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rustc-env=POLYHEX_LLVM_PREFIX={}", polyhex_build::llvm_prefix().display());
    match cfg!(feature = "standalone") {
        true => link::statically()?,
        false => polyhex_build::set_rpath(),
    }
    Ok(())
}
