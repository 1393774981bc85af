//! Runs each of our passes on a module as each step of the pipeline leaves it.

use crate::{isolate::Watch, outcome::run};
use polyhex::{
    Options, Source, Target,
    melior::{
        Context,
        ir::{Module, Operation},
    },
};
use std::{fs, path::Path};

pub const TARGETS: [&str; 2] = ["x86-64-v3", "hexagon-v66"];

/// The passes of `support/upstream`, which C++ registers.
const GLUED: [&str; 1] = ["math-to-libm-calls"];

/// Tries each part of the file that is valid IR. After the first step, `one_in` thins the passes out.
pub fn try_file(context: &Context, path: &Path, target: &str, one_in: u32, watch: &Watch) {
    let registered = polyhex_pipeline::register_passes().registered().iter();
    let ours = registered.map(|(name, ..)| *name).filter(|name| !name.starts_with("polyhex-"));
    let ours: Vec<_> = ours.chain(GLUED).collect();
    let steps = polyhex_pipeline::passes(&Options::new(Target::new(target, 128).unwrap()));
    let mut random = fastrand::Rng::with_seed(crate::setting("FUZZ_SEED").unwrap_or(0));

    for part in fs::read_to_string(path).unwrap().split("// -----") {
        let source = Source::new(path.display().to_string(), part);
        let Ok(mut module) = source.parse(context) else { continue };
        let mut seen = String::new();
        for (number, step) in steps.iter().enumerate() {
            let announce = |pass: &str| {
                let name = path.file_name().unwrap().display();
                watch.step(&format!("{name} for {target}, --{pass} at step {number}"))
            };
            announce(step);
            if !run(&mut module, step, watch) {
                break;
            }
            let text = module.as_operation().to_string();
            if text == seen {
                continue;
            }
            watch.input(&text);
            seen = text;
            for pass in ours.iter().filter(|_| number == 0 || random.u32(..one_in) == 0) {
                announce(pass);
                run(
                    &mut Module::from_operation(Operation::clone(&module.as_operation())).unwrap(),
                    pass,
                    watch,
                );
            }
        }
    }
}
