//! LLVM's process-wide state: its back ends, and the options that do not travel in LLVM IR.

use melior::StringRef;
use mlir_sys::MlirStringRef;
use std::{env, sync::Once};

/// The `llc` line of `docs/command.md` repeats these.
const HEXAGON_SETTINGS: &[(&str, &str)] = &[
    // That pass miscompiles multiply-and-shift, and reads past buffers.
    ("hexagon-vector-combine", "false"),
    // LLVM's own HVX vectorizer ignores dependence distances.
    ("hexagon-autohvx", "false"),
    // lld cannot link small data.
    ("hexagon-small-data-threshold", "0"),
    // QEMU 7.2 may give a load the old value after a store in its own packet (`:mem_noshuf`).
    ("slot1-store-slot0-load", "false"),
    // That pass only merges scalar bit fields, and takes quadratic time.
    ("hexagon-insert", "false"),
    // That pass fills the memory on vectors that trade places in a loop. Our vectorizer does its job.
    ("opt-disable", "hexagon-vlcr"),
    // That pass gets a CRC wrong that takes fewer steps than it has bits.
    ("opt-disable", "hexagon-loop-idiom"),
    // After many copies of register pairs, that pass loses track of a register that a loop carries.
    ("rdf-opt", "false"),
    // Constant propagation may give an instruction a register that it cannot encode.
    ("disable-hcp", "true"),
    // That pass, which spills a vector to read its words, puts the store between two phis.
    ("hexagon-opt-vextract", "false"),
    // Favouring stores of new values, the scheduler may crash on a load of a register pair.
    ("disable-hexagon-nv-schedule", "true"),
    // Merged stores of lanes build a register, which then gets only half of its most frequent word.
    ("combiner-store-merging", "false"),
    // That pass moves a copy of a register pair into one branch, though the other reads it too.
    ("disable-postra-machine-sink", "true"),
    // A block's list of live registers may lack a pair that an outer loop carries, which is then renamed over.
    ("break-anti-dependencies", "none"),
];

unsafe extern "C" {
    fn polyhexSetLlvmOption(name: MlirStringRef, value: MlirStringRef) -> bool;
}

/// As a command line has them.
pub fn hexagon_options() -> impl Iterator<Item = String> {
    HEXAGON_SETTINGS.iter().map(|(name, value)| format!("-{name}={value}"))
}

pub fn initialize() {
    macro_rules! call {
        ($($function:ident)*) => {$({
            unsafe extern "C" {
                fn $function();
            }
            unsafe { $function() }
        })*};
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        call!(LLVMInitializeX86TargetInfo LLVMInitializeX86Target LLVMInitializeX86TargetMC);
        call!(LLVMInitializeX86AsmPrinter LLVMInitializeX86AsmParser);
        call!(LLVMInitializeAArch64TargetInfo LLVMInitializeAArch64Target LLVMInitializeAArch64TargetMC);
        call!(LLVMInitializeAArch64AsmPrinter LLVMInitializeAArch64AsmParser);
        call!(LLVMInitializeHexagonTargetInfo LLVMInitializeHexagonTarget LLVMInitializeHexagonTargetMC);
        call!(LLVMInitializeHexagonAsmPrinter LLVMInitializeHexagonAsmParser);
        call!(LLVMInitializeHexagonDisassembler);
        HEXAGON_SETTINGS.iter().for_each(|(name, value)| set(name, value));
        if env::var_os("POLYHEX_VERIFY_MACHINE_CODE").is_some_and(|value| value == "1") {
            set("verify-machineinstrs", "true");
        }
    });
}

fn set(name: &str, value: &str) {
    let [option, value] = [name, value].map(|text| StringRef::new(text).to_raw());
    // SAFETY: both strings outlive the call, which `initialize` makes before any compilation.
    assert!(unsafe { polyhexSetLlvmOption(option, value) }, "LLVM has no option {name}");
}

#[cfg(test)]
mod tests {
    fn settings() -> Vec<String> {
        super::hexagon_options().collect()
    }

    #[test]
    fn the_manuals_llc_line_has_exactly_these_options() {
        let lines = include_str!("../../../docs/command.md").lines();
        let commands: Vec<_> = lines.filter(|line| line.starts_with("$ llc ")).collect();
        let options = settings().join(" ");
        let expected =
            format!("$ llc -relocation-model=pic {options} -filetype=obj sobel.ll -o sobel.o");
        assert_eq!(commands, [expected]);
    }

    #[test]
    fn the_manual_explains_each() {
        let page = include_str!("../../../docs/embedding.md");
        for setting in settings() {
            assert!(page.contains(&format!("| `{setting}` |")), "{setting}");
        }
    }
}
