//! Makes upstream's dialects and passes, and ours, known to MLIR.

use crate::{Error, Result};
use melior::{Context, dialect::DialectRegistry, pass::PassManager, utility};
use polyhex_ir::{Pass, Registrar};
use std::sync::Mutex;

/// A registry of all upstream dialects, and of `poly`, `ctl` and `hvx`.
pub fn dialect_registry() -> DialectRegistry {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    for dialect in polyhex_pipeline::dialects() {
        dialect.insert_dialect(&registry);
    }
    registry
}

/// Adds all upstream passes, and ours, to MLIR's process-wide registry. It may be called again.
pub fn register_passes() {
    utility::register_all_passes();
    polyhex_pipeline::register_passes();
}

/// A context that knows the dialects of [`dialect_registry`].
pub fn context() -> Context {
    Context::new_with_registry(&dialect_registry(), false)
}

/// Makes the dialects of [`dialect_registry`] known to a context of the caller's, and loads `poly`,
/// `ctl` and `hvx`, so that their ops can be built.
///
/// ```
/// let context = polyhex::melior::Context::new();
/// polyhex::register_dialects(&context);
/// assert!(context.is_registered_operation("ctl.break"));
/// ```
pub fn register_dialects(context: &Context) {
    context.append_dialect_registry(&dialect_registry());
    for dialect in polyhex_pipeline::dialects() {
        dialect.load_dialect(context);
    }
}

/// Adds a pass of the caller's to MLIR's process-wide registry, for [`crate::run_passes`] and as a
/// flag of [`crate::opt_main`]. It fails if the name is taken.
///
/// MLIR reads the registry without a lock, so call this before another thread compiles.
///
/// ```
/// use polyhex::{Source, ir::prelude::*};
///
/// struct ForbidCalls;
///
/// impl Pass for ForbidCalls {
///     const NAME: &str = "forbid-calls";
///     const SUMMARY: &str = "Refuse a module that has a call";
///
///     fn run(root: Op, _: &PassOptions) -> Result<()> {
///         let call = root.descendants().into_iter().find(|op| op.is("func.call"));
///         call.map_or(Ok(()), |call| Err(call.error("is not allowed")))
///     }
/// }
///
/// polyhex::register_pass::<ForbidCalls>()?;
/// assert!(polyhex::register_pass::<ForbidCalls>().is_err());
///
/// let context = polyhex::context();
/// let source = Source::new("f.mlir", "func.func @f() { call @f() : () -> () return }");
/// let error = polyhex::run_passes(&mut source.parse(&context)?, "forbid-calls").unwrap_err();
/// assert_eq!(error.to_string(), "f.mlir:1:18: error: 'func.call' op is not allowed");
/// # Ok::<(), polyhex::Error>(())
/// ```
pub fn register_pass<P: Pass>() -> Result<()> {
    static REGISTRY: Mutex<()> = Mutex::new(());
    let _alone = REGISTRY.lock();
    register_passes();
    let is_flag_character = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if P::NAME.is_empty() || !P::NAME.chars().all(is_flag_character) {
        return Err(Error::new(format!(
            "'{}' is no name for a pass: use letters, digits and dashes",
            P::NAME
        )));
    }
    // MLIR ends the process when a name comes twice, and its C API can only ask by parsing.
    let context = Context::new_with_threading(false);
    let manager = PassManager::new(&context);
    if utility::parse_pass_pipeline(
        manager.as_operation_pass_manager(),
        &format!("any({})", P::NAME),
    )
    .is_ok()
    {
        return Err(Error::new(format!("there is already a pass named '{}'", P::NAME)));
    }
    Registrar::new(&polyhex_pipeline::dialects()).add::<P>();
    Ok(())
}
