//! Code that would leave a handle dangling gets a diagnostic. The rustdoc of `with_module` shows
//! what does not compile.

use polyhex::{
    Source,
    ir::{self, prelude::*, with_module},
    melior::{Context, ir::Module},
};
use std::sync::Once;

const TWO_FUNCTIONS: &str = "
    func.func @f() -> i32 {
      %one = arith.constant 1 : i32
      cf.br ^exit
    ^exit:
      return %one : i32
    }
    func.func @g() { return }";

fn parse(context: &Context) -> Module<'_> {
    Source::new("two.mlir", TWO_FUNCTIONS).parse(context).unwrap()
}

/// Makes the mistake that its option names.
struct Blunder;

impl Pass for Blunder {
    const NAME: &str = "blunder";
    const SUMMARY: &str = "";
    const OPTIONS: &[PassOption] = &[PassOption { name: "erase", default: "", help: "" }];

    fn run(root: Op, options: &PassOptions) -> ir::Result<()> {
        let first = || root.body().first().unwrap();
        match options.text("erase").unwrap() {
            "root" => root.erase(),
            "neighbour" => root.next().into_iter().for_each(Op::erase),
            "outer-block" => root.block().erase(),
            "used-value" => first().body().first().unwrap().erase(),
            "used-block" => first().body().next().unwrap().erase(),
            "holder-of-root" => {
                let function = first();
                function.erase();
                root.move_to_end(function.body());
            }
            other => unreachable!("{other}"),
        }
        Ok(())
    }
}

/// The error of `passes`. The module must still be safe to free.
fn refusal(passes: &str) -> String {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| polyhex::register_pass::<Blunder>().unwrap());
    polyhex::run_passes(&mut parse(&polyhex::context()), passes).unwrap_err().to_string()
}

// One test, since no pass may be registered while another thread looks one up.
#[test]
fn passes_leave_no_handle_dangling() {
    for passes in [
        "blunder{erase=root}",
        "blunder{erase=holder-of-root}",
        "func.func(blunder{erase=root})",
        "func.func(blunder{erase=neighbour})",
        "func.func(blunder{erase=outer-block})",
    ] {
        assert!(refusal(passes).contains("only what is inside the root"), "{passes}");
    }
    assert!(refusal("blunder{erase=used-value}").contains("`func.return` uses an erased value"));
    assert!(refusal("blunder{erase=used-block}").contains("a branch goes to an erased block"));

    // Passes on another context, ours and upstream's, free nothing that the outer work has erased.
    with_module(&mut parse(&polyhex::context()), |outer| {
        let erased = outer.body().last().unwrap();
        erased.erase();
        polyhex::run_passes(&mut parse(&polyhex::context()), "simplify,canonicalize").unwrap();
        assert!(erased.is_erased() && erased.str_attr("sym_name") == Some("g"));
        Ok(())
    })
    .unwrap();
}

/// melior puts no bound on a diagnostic handler, so a handle can slip in through one.
#[test]
fn a_nested_session_cannot_erase_an_outer_op() {
    with_module(&mut parse(&polyhex::context()), |outer| {
        let function = outer.body().last().unwrap();
        let context = polyhex::context();
        let mut was_refused = false;
        let handler = context.attach_diagnostic_handler(|_| {
            was_refused = std::panic::catch_unwind(|| function.erase()).is_err();
            true
        });
        with_module(&mut parse(&context), |inner| {
            inner.location().remark("calls the handler");
            Ok(())
        })?;
        context.detach_diagnostic_handler(handler);
        assert!(was_refused && function.parent() == Some(outer));
        Ok(())
    })
    .unwrap();
}

#[test]
fn the_outermost_op_has_no_neighbours() {
    let neighbours = |module: Op| Ok(module.previous().or(module.next()).is_some());
    assert_eq!(with_module(&mut parse(&polyhex::context()), neighbours), Ok(false));
}
