//! AST generation with callbacks, which see the context in which each node is generated.

use crate::ctx::Raw;
use crate::{AstBuild, AstNode, Ctx, Error, Id, Result, Schedule};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;

/// Callbacks of [`AstBuild::node_from_schedule_with`]. An error ends the generation.
pub trait AstHooks {
    /// Called for each statement. The result takes its place.
    fn at_each_domain(&mut self, node: AstNode, _build: &AstBuild) -> Result<AstNode> {
        Ok(node)
    }

    /// Called before a loop's body is generated. The result is the loop's annotation.
    fn before_each_for(&mut self, build: &AstBuild) -> Result<Id> {
        Id::new(build.ctx(), "for")
    }

    /// Called for each finished loop. The result takes its place.
    fn after_each_for(&mut self, node: AstNode, _build: &AstBuild) -> Result<AstNode> {
        Ok(node)
    }
}

type NodeHook = unsafe extern "C" fn(node: Raw, build: Raw, user: Raw) -> Raw;
type IdHook = unsafe extern "C" fn(build: Raw, user: Raw) -> Raw;

unsafe extern "C" {
    fn isl_ast_build_copy(build: Raw) -> Raw;
    fn isl_ast_build_set_at_each_domain(build: Raw, hook: Option<NodeHook>, user: Raw) -> Raw;
    fn isl_ast_build_set_before_each_for(build: Raw, hook: Option<IdHook>, user: Raw) -> Raw;
    fn isl_ast_build_set_after_each_for(build: Raw, hook: Option<NodeHook>, user: Raw) -> Raw;
}

struct Session<'a> {
    ctx: &'a Ctx,
    hooks: &'a mut dyn AstHooks,
    error: Option<Error>,
    panic: Option<Box<dyn Any + Send>>,
}

impl AstBuild {
    pub fn node_from_schedule_with(
        &self,
        schedule: &Schedule,
        hooks: &mut dyn AstHooks,
    ) -> Result<AstNode> {
        let mut session = Session { ctx: &self.ctx, hooks, error: None, panic: None };
        // SAFETY: the one use of `build` ends before `session` is read again.
        let build = unsafe { with_hooks(&self.ctx, self.raw, (&raw mut session).cast()) }?;
        let node = build.node_from_schedule(schedule);
        if let Some(panic) = session.panic {
            resume_unwind(panic);
        }
        session.error.map_or(node, Err)
    }
}

/// A copy of `build` that reports to `session`, or to nobody if that is null.
///
/// # Safety
///
/// `build` must be a live build in `ctx`. Any `session` must be a `Session` that is left to the
/// copy while that generates code.
unsafe fn with_hooks(ctx: &Ctx, build: Raw, session: Raw) -> Result<AstBuild> {
    let on = !session.is_null();
    unsafe {
        let build = isl_ast_build_copy(build);
        let build = isl_ast_build_set_at_each_domain(build, on.then_some(at_domain), session);
        let build = isl_ast_build_set_before_each_for(build, on.then_some(before_for), session);
        let build = isl_ast_build_set_after_each_for(build, on.then_some(after_for), session);
        AstBuild::from_raw(ctx, build)
    }
}

/// Runs one hook. It gets a build without hooks, which is safe to keep after the session.
///
/// # Safety
///
/// `session` must be the one given to [`with_hooks`], and `build` live. No panic leaves this.
unsafe fn call(
    session: Raw,
    build: Raw,
    hook: impl FnOnce(&mut dyn AstHooks, &AstBuild) -> Result<Raw>,
) -> Raw {
    let session = unsafe { &mut *session.cast::<Session>() };
    let run = || hook(session.hooks, &unsafe { with_hooks(session.ctx, build, null_mut()) }?);
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(result)) => return result,
        Ok(Err(error)) => session.error = Some(error),
        Err(panic) => session.panic = Some(panic),
    }
    null_mut()
}

/// # Safety
///
/// `session` must be the one given to [`with_hooks`], and `raw` a node that the caller gives away.
unsafe fn own_node(session: Raw, raw: Raw) -> AstNode {
    AstNode { raw, ctx: unsafe { &*session.cast::<Session>() }.ctx.clone() }
}

/// # Safety
///
/// That of [`own_node`] and [`call`].
unsafe extern "C" fn at_domain(node: Raw, build: Raw, session: Raw) -> Raw {
    unsafe {
        let node = own_node(session, node);
        call(session, build, |hooks, build| Ok(hooks.at_each_domain(node, build)?.copy_raw()))
    }
}

/// # Safety
///
/// That of [`call`].
unsafe extern "C" fn before_for(build: Raw, session: Raw) -> Raw {
    unsafe { call(session, build, |hooks, build| Ok(hooks.before_each_for(build)?.copy_raw())) }
}

/// # Safety
///
/// That of [`own_node`] and [`call`].
unsafe extern "C" fn after_for(node: Raw, build: Raw, session: Raw) -> Raw {
    unsafe {
        let node = own_node(session, node);
        call(session, build, |hooks, build| Ok(hooks.after_each_for(node, build)?.copy_raw()))
    }
}
