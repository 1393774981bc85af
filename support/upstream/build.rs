fn main() -> anyhow::Result<()> {
    println!("cargo:rerun-if-changed=Conversion.h");
    ["Scalar", "Tensor", "Tosa"].iter().try_for_each(|subject| {
        polyhex_build::compile_glue(&format!("polyhex_{subject}_glue"), &format!("{subject}.cpp"))
    })
}
