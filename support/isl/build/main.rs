//! Generates the safe isl API from isl's headers.
//!
//! isl marks every pointer as taken, kept or given. General binding generators drop those marks,
//! so this script reads the declarations itself, after the C preprocessor has expanded them.

mod emit;
mod header;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const HEADERS: &str = "aff ast ast_build constraint fixed_box flow id ilp local_space map options \
    point schedule schedule_node set space stride_info union_map union_set val";

fn main() {
    let prefix = polyhex_build::llvm_prefix();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let library = prefix.join("lib/libPollyISL.a");
    assert!(
        library.exists(),
        "{} is missing: install LLVM's Polly (Debian: libpolly-22-dev)",
        library.display()
    );

    let includes: Vec<String> =
        HEADERS.split_whitespace().map(|name| format!("#include <isl/{name}.h>\n")).collect();
    fs::write(out.join("isl.h"), includes.concat()).expect("OUT_DIR is writable");
    let clang = Command::new(prefix.join("bin/clang"))
        .args(["-E", "-P", "-x", "c", "-I"])
        .arg(prefix.join("include/polly"))
        .args(["-D__isl_give=GIVE", "-D__isl_take=TAKE", "-D__isl_keep=KEEP"])
        .arg(out.join("isl.h"))
        .output()
        .expect("LLVM's clang is missing (Debian: clang-22)");
    assert!(clang.status.success(), "{}", String::from_utf8_lossy(&clang.stderr));

    let api = header::parse(&String::from_utf8_lossy(&clang.stdout));
    fs::write(out.join("api.rs"), emit::api(&api)).expect("OUT_DIR is writable");

    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-changed={}", library.display());
    copy_repaired(&library, &prefix.join("bin"), &out);
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static=polyhex_repaired_isl");
}

/// Copies the library, with one call of its solver redirected to `src/repair.rs`.
fn copy_repaired(library: &Path, tools: &Path, out: &Path) {
    const COPY: &str = "libpolyhex_repaired_isl.a";
    const SOLVER: &str = "isl_tab_pip.c.o";
    const REDIRECT: &str = "--redefine-sym=isl_basic_set_sort_divs=polyhex_isl_sort_distinct_divs";
    fs::write(out.join(COPY), fs::read(library).expect("isl is readable"))
        .expect("OUT_DIR is writable");
    for (tool, arguments) in [
        ("llvm-ar", &["x", COPY, SOLVER][..]),
        ("llvm-objcopy", &[REDIRECT, SOLVER]),
        ("llvm-ar", &["rs", COPY, SOLVER]),
    ] {
        let status = Command::new(tools.join(tool)).args(arguments).current_dir(out).status();
        assert!(status.is_ok_and(|status| status.success()), "{tool} {arguments:?} failed");
    }
}
