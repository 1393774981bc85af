fn main() {
    polyhex_build::set_rpath();
}
