fn main() -> anyhow::Result<()> {
    ["Scalar", "Tensor"].iter().try_for_each(|subject| {
        polyhex_build::compile_glue(&format!("polyhex_{subject}_glue"), &format!("{subject}.cpp"))
    })
}
