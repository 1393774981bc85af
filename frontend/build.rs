fn main() -> anyhow::Result<()> {
    polyhex_build::set_rpath();
    polyhex_build::compile_glue("polyhex_expansions_glue", "glue/Expansions.cpp")?;
    polyhex_build::compile_glue("polyhex_frontend_glue", "glue/Llvm.cpp")
}
