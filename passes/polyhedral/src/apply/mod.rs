//! `--poly-transform`, and the code that applies every script, be it a user's or the scheduler's.
//!
//! ```text
//! script text  →  commands  →  editor  →  check of the tree  →  scop
//! ```
//!
//! Commands change only an [`Editor`], and the scop changes once the whole tree has been checked
//! against the dependences. So a script may fuse first and shift afterwards.

pub mod accesses;
pub mod affine;
mod bands;
pub mod commands;
pub mod editor;
mod extension;
mod factor_layout;
pub mod factor_pack;
mod factor_statements;
pub mod factors;
mod fusion;
pub mod hyperplane;
mod loops;
mod microkernel;
pub mod operands;
mod overlap;
mod pack_layout;
mod packing;
pub mod script;
pub mod splitting;
mod storage;
pub mod tile_parts;
mod tile_sums;
pub mod window;

use crate::budget;
use crate::legality;
use crate::model::{Origin, Scop, scops};
use crate::tree::Tree;
use editor::Editor;
use itertools::Itertools;
use polyhex_analysis::attributes::{LAYER, LAYER_SCRIPTS, SCRIPT};
use polyhex_ir::prelude::*;
use script::Command;

/// On a scop: the commands that made its tree.
const APPLIED_ATTRIBUTE: &str = "poly.applied";

pub struct PolyTransform;

impl Pass for PolyTransform {
    const NAME: &'static str = "poly-transform";
    const SUMMARY: &'static str = "Rewrite schedule trees by a script, and check them";
    const OPTIONS: &'static [PassOption] = &[
        PassOption {
            name: "script",
            default: "",
            help: "Commands between semicolons, such as 'tile i=32 j=32; vectorize j'",
        },
        PassOption { name: "file", default: "", help: "A file of commands, one a line" },
        PassOption {
            name: "function",
            default: "",
            help: "Apply script and file to this function only",
        },
    ];

    fn run(root: Op, options: &PassOptions) -> Result<()> {
        // Those commands were for a tree that is gone.
        scops(root).into_iter().for_each(|scop| scop.remove_attr(APPLIED_ATTRIBUTE));
        let functions =
            std::iter::once(root).chain(root.descendants()).filter_map(Function::of).collect_vec();
        functions.iter().try_for_each(|&function| hand_to_layers(function, &functions))?;
        for function in functions.iter().filter(|function| function.has_attr(SCRIPT)) {
            let script = lines_of(function.op(), SCRIPT).ok_or_else(|| {
                function.error(format!("needs a string, or a list of them, as its '{SCRIPT}'"))
            })?;
            run_script(function.op(), &script.join("\n"))?;
            function.remove_attr(SCRIPT);
        }

        let [script, file, only] =
            ["script", "file", "function"].map(|name| options.text(name).unwrap_or(""));
        let unreadable = |error| root.location().error(format!("cannot read {file}: {error}"));
        let from_file =
            if file.is_empty() { String::new() } else { script::read(file).map_err(unreadable)? };
        let chosen = functions
            .iter()
            .find(|function| function.symbol() == only)
            .map(|function| function.op());
        let place = if only.is_empty() { Some(root) } else { chosen };
        run_script(
            place.ok_or_else(|| root.location().error(format!("there is no function '{only}'")))?,
            &format!("{from_file}\n{script}"),
        )
    }
}

/// The layers of a model are not in its source, so their scripts come from its own function.
fn hand_to_layers<'c>(model: Function<'c>, functions: &[Function<'c>]) -> Result<()> {
    let Some(scripts) = model.attr(LAYER_SCRIPTS) else { return Ok(()) };
    let malformed = || model.error(format!("needs a dictionary as its '{LAYER_SCRIPTS}'"));
    for (name, script) in scripts.as_dictionary().ok_or_else(malformed)? {
        let layer = functions.iter().find(|it| it.has_attr(LAYER) && it.symbol() == name);
        let missing = || {
            model.error(format!(
                "has a script for '{name}', which is none of its layers with these options"
            ))
        };
        layer.ok_or_else(missing)?.set_attr(SCRIPT, script);
    }
    model.remove_attr(LAYER_SCRIPTS);
    Ok(())
}

/// The strings of an attribute that is one string or a list.
fn lines_of<'c>(op: Op<'c>, name: &str) -> Option<Vec<&'c str>> {
    let attribute = op.attr(name)?;
    attribute.as_list().unwrap_or(vec![attribute]).into_iter().map(|line| line.as_str()).collect()
}

/// The scops in `root` that normally run, in the order in which the command `scop` counts them.
pub fn scheduled_scops(root: Op) -> Vec<Op> {
    scops(root).into_iter().filter(|op| !op.has_attr("as_written")).collect()
}

/// The script that gives the scops of `function` the trees that they have.
pub fn applied_script(function: Op) -> Vec<String> {
    let mut script = Vec::new();
    for (number, scop) in scheduled_scops(function).into_iter().enumerate() {
        if let Some(commands) = lines_of(scop, APPLIED_ATTRIBUTE) {
            let place = scop.location().position().map(|at| format!("  # line {}", at.line));
            script.push(format!("scop {number}{}", place.unwrap_or_default()));
            script.extend(commands.into_iter().map(str::to_owned));
        }
    }
    script
}

/// Makes `tree` the scop's, with the storage that the editor's commands ask for. The tree is the
/// editor's, and has passed [`Editor::check`].
pub fn install(scop: &mut Scop, editor: &Editor, tree: Tree) -> Result<()> {
    let (op, ctx) = (scop.op, scop.op.ctx());
    let failed = |error| op.location().error(format!("cannot apply the schedule: {error}"));
    editor.storage.install(scop, tree).map_err(failed)?;
    let commands = editor.script.iter().map(|text| ctx.string_attr(text)).collect_vec();
    op.set_attr(APPLIED_ATTRIBUTE, ctx.array_attr(&commands));
    Ok(())
}

/// One scop while a script works on it.
struct Subject<'c> {
    scop: Scop<'c>,
    editor: Editor,
    changed: bool,
}

/// Each command applies to the scop that `scop` chose, or to every scop that has its first loop.
fn run_script(root: Op, script: &str) -> Result<()> {
    let lines = script::parse(script).map_err(|error| root.location().error(error))?;
    if lines.is_empty() {
        return Ok(());
    }
    let mut subjects =
        scheduled_scops(root).into_iter().map(Subject::read).collect::<Result<Vec<_>>>()?;
    let mut chosen = 0..subjects.len();
    for line in &lines {
        let refused =
            |at: Op, why: String| at.location().error(format!("in '{}': {why}", line.text));
        if subjects.is_empty() {
            return Err(refused(root, "there is no scop; --affine-to-poly makes them".into()));
        }
        if let Command::Scop(number) = line.command {
            let missing = format!("the scops here are numbered from 0 to {}", subjects.len() - 1);
            subjects.get_mut(number).ok_or_else(|| refused(root, missing))?.changed = true;
            chosen = number..number + 1;
            continue;
        }
        let (subjects, mut applied) = (&mut subjects[chosen.clone()], false);
        for subject in subjects.iter_mut() {
            if line.first_loop.as_ref().is_none_or(|name| subject.editor.find(name).is_ok()) {
                match line.command {
                    Command::HoistExtensions => subject.hoist_extensions()?,
                    _ => subject.changed = true,
                }
                let Subject { scop, editor, .. } = subject;
                let outcome = scop.ctx.with_budget(budget::CHECK, || editor.run(scop, line));
                outcome.map_err(|why| refused(scop.op, why.to_string()))?;
                applied = true;
            }
        }
        if let (false, Some(name)) = (applied, &line.first_loop) {
            let known = subjects.iter().flat_map(|own| own.editor.loop_names()).unique().join(", ");
            return Err(refused(root, format!("no scop has a loop '{name}'; there are {known}")));
        }
    }
    subjects.into_iter().filter(|subject| subject.changed).try_for_each(Subject::finish)
}

impl<'c> Subject<'c> {
    fn read(op: Op<'c>) -> Result<Self> {
        let failed = |error| op.location().error(format!("cannot read this scop: {error}"));
        let scop = Scop::read(op).map_err(failed)?;
        let editor = scop.ctx.with_budget(budget::CHECK, || Editor::new(&scop)).map_err(failed)?;
        Ok(Self { scop, editor, changed: false })
    }

    /// Makes the statements of extension nodes ordinary ones. The tree's order becomes the source
    /// order, so it is checked, and the scop guarded, first.
    fn hoist_extensions(&mut self) -> Result<()> {
        if !self.scop.tree.has_extension() {
            return Ok(());
        }
        let (op, ctx) = (self.scop.op, self.scop.ctx.clone());
        let failed =
            |error| op.location().error(format!("cannot hoist the extension nodes: {error}"));
        if self.scop.origin == Origin::Edited {
            legality::check_extensions(&self.scop)?;
            self.checked(self.scop.tree.clone())?;
        }
        let hoist = || {
            let tree = self.scop.tree.without_groups()?;
            let (tree, domain) = tree.without_extensions(&self.scop.source_instances()?)?;
            let times = tree.flatten(&domain)?;
            if self.scop.needs_guard() {
                self.scop.guard();
            }
            self.scop.adopt_order(&times)?;
            self.scop.tree = tree;
            Editor::new(&self.scop)
        };
        self.editor = ctx.with_budget(budget::CHECK, hoist).map_err(failed)?;
        self.changed = true;
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        let at = self.scop.op.location();
        let assembled = self.scop.ctx.with_budget(budget::CHECK, || self.editor.assemble());
        let tree =
            assembled.map_err(|error| at.error(format!("cannot build the schedule: {error}")))?;
        let tree = self.checked(tree)?;
        install(&mut self.scop, &self.editor, tree)
    }

    /// `tree` with its flags set, if it is legal.
    fn checked(&self, mut tree: Tree) -> Result<Tree> {
        legality::check_unrolling(&self.scop, &tree)?;
        match self.scop.ctx.with_budget(budget::CHECK, || self.editor.check(&self.scop, &mut tree))
        {
            Ok(None) => Ok(tree),
            Ok(Some(violation)) => Err(violation.report(&self.scop)),
            Err(error) => {
                Err(self.scop.op.location().error(format!("cannot check the schedule: {error}")))
            }
        }
    }
}
