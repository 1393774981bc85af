fn main() -> anyhow::Result<()> {
    println!("cargo:rerun-if-changed=Rewrite.h");
    ["Scalar", "Tensor"].iter().try_for_each(|subject| {
        polyhex_build::compile_glue(&format!("polyhex_{subject}_glue"), &format!("{subject}.cpp"))
    })
}
