//! One entry from MLIR into Rust: it catches panics, and keeps erased IR alive until it ends.
//!
//! A session is one run of a pass, a verifier, a folder or [`with_module`]. Sessions nest, and three
//! rules keep a handle from dangling:
//!
//! - No handle leaves its session, whose work must accept any lifetime.
//! - No handle enters another session. A pass, verifier or folder is a plain function, and the
//!   closure of [`with_module`] is `Send`, which no handle is. So the IR of two sessions never mixes,
//!   and upstream passes that run on another module meanwhile free nothing that a handle leads to.
//! - A session erases and moves only what lies inside its root, and a verifier or folder nothing.
//!   The root and all around it belong to the caller.

use crate::{Block, Failed, LocationExt, Op, Region, Result, sys};
use melior::ir::Module;
use mlir_sys::*;
use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

const NOT_OWNED: &str = "only what is inside the root can be moved or erased";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Permission {
    /// For verifiers and folders, whose caller holds on to the ops that they see.
    Read,
    Rewrite,
}

#[derive(Clone, Copy)]
struct Session {
    root: MlirOperation,
    permission: Permission,
    /// Whether no IR lies around the root and no session around this one, which spares a search.
    is_alone: bool,
}

thread_local! {
    static INNERMOST: Cell<Option<Session>> = const { Cell::new(None) };
    /// The innermost session's erased IR: ops in the first block, then whole blocks.
    static ERASED: Cell<Option<MlirRegion>> = const { Cell::new(None) };
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `work` on a module outside any pass. Errors go to the context's diagnostic handler.
///
/// `work` runs on this thread. It is `Send` so that it cannot hold a handle of another module:
///
/// ```compile_fail,E0277
/// # use polyhex_ir::{melior::ir::Module, with_module};
/// fn nest(outer: &mut Module, text: &str) {
///     let _ = with_module(outer, |outer| {
///         let context = polyhex_ir::melior::Context::new();
///         let mut inner = Module::parse(&context, text).unwrap();
///         with_module(&mut inner, |_| Ok(outer.body().ops().for_each(|op| op.erase())))
///     });
/// }
/// ```
pub fn with_module<T>(
    module: &mut Module,
    work: impl for<'c> FnOnce(Op<'c>) -> Result<T> + Send,
) -> Result<T> {
    with_module_and(module, &mut (), |module, ()| work(module))
}

/// Like [`with_module`], for work that needs `state` that is not `Send`. Being `'static`, the state
/// holds no handle either.
pub fn with_module_and<S: 'static, T>(
    module: &mut Module,
    state: &mut S,
    work: impl for<'c> FnOnce(Op<'c>, &mut S) -> Result<T> + Send,
) -> Result<T> {
    // SAFETY: the module is borrowed mutably, so nothing else reaches its ops.
    unsafe { enter(module.as_operation().to_raw(), Permission::Rewrite, |root| work(root, state)) }
}

/// Runs one level of a recursion whose depth depends on the input, on a larger stack if need be.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}

/// A panic that crosses C aborts the process, so it becomes a diagnostic here.
///
/// # Safety
///
/// `root` must be live, and only `work` may change it meanwhile. `work` must hold no handle.
pub(crate) unsafe fn enter<T>(
    root: MlirOperation,
    permission: Permission,
    work: impl for<'c> FnOnce(Op<'c>) -> Result<T>,
) -> Result<T> {
    silence_panics_in_sessions();
    let root = Op::wrap(root);
    let location = root.location();
    let is_alone = INNERMOST.get().is_none() && root.parent().is_none();
    let outer = INNERMOST.replace(Some(Session { root: root.raw, permission, is_alone }));
    let outer_erased = ERASED.take();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(root)));
    INNERMOST.set(outer);
    let freed = ERASED.replace(outer_erased).map_or(Ok(()), |erased| free(Region::wrap(erased)));
    let internal = |cause| Err(location.error(format!("internal error in polyhex: {cause}")));
    match (outcome, freed) {
        (Err(_), _) => internal(PANIC.take()),
        (Ok(Err(Failed)), _) => Err(Failed),
        (Ok(_), Err(still_used)) => internal(still_used),
        (Ok(done), Ok(())) => done,
    }
}

fn silence_panics_in_sessions() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match INNERMOST.get() {
            None => previous(info),
            Some(_) => PANIC.set(format!(
                "{} ({})",
                info.payload_as_str().unwrap_or("a check failed"),
                info.location().map(ToString::to_string).unwrap_or_default()
            )),
        }));
    });
}

/// Frees erased IR, unless live IR still uses it: then it leaks, and the error names one use.
fn free(erased: Region) -> Result<(), String> {
    let mut blocks: Vec<Block> = erased.blocks().collect();
    while let Some(block) = blocks.pop() {
        let results = block.ops().flat_map(Op::results);
        if let Some(used) = block.arguments().into_iter().chain(results).find(|v| v.is_used()) {
            return Err(format!("`{}` uses an erased value", used.users()[0].name()));
        }
        if block.predecessors().any(|from| outermost_region(from) != Some(erased)) {
            return Err("a branch goes to an erased block".into());
        }
        blocks.extend(block.ops().flat_map(Op::regions).flat_map(Region::blocks));
    }
    // SAFETY: the session's handles are gone, and no op refers to the region's values or blocks.
    unsafe { mlirRegionDestroy(erased.raw) };
    Ok(())
}

/// `None` for a block of live IR, which lies in an op that has no block.
fn outermost_region(block: Block) -> Option<Region> {
    let outermost = block.parent().and_then(|op| op.ancestors().last());
    outermost.map_or(Some(block), Op::block_if_any).map(Block::region)
}

fn erased<'c>() -> Region<'c> {
    Region::wrap(ERASED.get().unwrap_or_else(|| {
        let region = unsafe { mlirRegionCreate() };
        Region::wrap(region).add_block(&[]);
        ERASED.set(Some(region));
        region
    }))
}

pub(crate) fn holds_erased(region: Region) -> bool {
    ERASED.get().is_some_and(|erased| erased.ptr == region.raw.ptr)
}

/// Panics unless the innermost session may move or erase `block`, and the ops in it.
#[track_caller]
pub(crate) fn assert_owns_block(block: Block) {
    let session = INNERMOST.get().expect("a handle exists only in a session");
    assert!(session.permission == Permission::Rewrite, "a verifier or folder changes the IR");
    let is_inside = |op: Op| Op::wrap(session.root).contains(op) || op.is_erased();
    assert!(
        session.is_alone || block.parent().map_or_else(|| holds_erased(block.region()), is_inside),
        "{NOT_OWNED}"
    );
}

/// Panics unless the innermost session may move or erase `op`.
#[track_caller]
pub(crate) fn assert_owns(op: Op) {
    assert_owns_block(op.block_if_any().expect(NOT_OWNED));
}

pub(crate) fn erase_op(op: Op) {
    assert_owns(op);
    unsafe { sys::polyhexDropReferences(op.raw) };
    op.move_to_end(erased().entry());
}

pub(crate) fn erase_block(block: Block) {
    assert_owns_block(block);
    block.ops().for_each(|op| unsafe { sys::polyhexDropReferences(op.raw) });
    block.move_to_end(erased());
}
