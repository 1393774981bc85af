//! How the planner writes its script.
//!
//! Each command runs on the planner's editor as soon as it is written. So later decisions can ask
//! for the loops that it made, and the finished editor is what the script would make of the scop.

use super::nest::{Loop, Nest};
use super::plan::Planner;
use crate::apply::affine::write_value;
use crate::apply::editor::{Path, Refusal, loop_of};
use crate::apply::hyperplane::Hyperplane;
use crate::apply::script::{MAX_NUMBER, parse_line};
use indexmap::IndexMap;
use itertools::Itertools;
use polyhex_isl::{Dim, Error, Result};

impl Planner<'_, '_> {
    pub fn run(&mut self, command: String) -> Result<()> {
        self.draft.editor.run(self.scop, &parse_line(&command).map_err(Refusal)?)
    }

    /// Runs a strategy, and takes its commands back if it gives up or one of them is refused.
    pub fn attempt(&mut self, strategy: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        let before = self.draft.clone();
        let succeeded = match strategy(self) {
            Err(Error::Invalid(_)) => false,
            other => other?,
        };
        if !succeeded {
            self.draft = before;
        }
        Ok(succeeded)
    }

    /// Whether the command could be carried out.
    pub fn try_to(&mut self, command: String) -> Result<bool> {
        self.attempt(|this| this.run(command).map(|()| true))
    }

    /// The name that the next command to copy the loop `name` will give the copy.
    pub fn copy_name(&self, name: &str, suffix: &str) -> String {
        self.draft.editor.unused_name(&format!("{name}.{suffix}"))
    }

    /// Returns the name of the loop over strips.
    pub fn strip_mine(&mut self, name: &str, size: i64) -> Result<String> {
        let strips = self.copy_name(name, "tile");
        self.run(format!("strip-mine {name}={size}")).map(|()| strips)
    }

    /// Nests the loops in this order, unless they are already.
    pub fn interchange(&mut self, names: &[&String]) -> Result<()> {
        let paths: Vec<_> = names.iter().map(|name| self.draft.editor.find(name)).try_collect()?;
        if paths.is_sorted() {
            Ok(())
        } else {
            self.run(format!("interchange {}", names.iter().join(" ")))
        }
    }

    /// Guards inside the loop keep it one loop, which threads can share.
    pub fn share_among_threads(&mut self, name: &str) -> Result<()> {
        self.run(format!("option {name} atomic"))?;
        self.run(format!("parallel {name}"))
    }

    pub fn statement_names(&self, statements: &[usize]) -> String {
        statements.iter().map(|&own| &self.scop.statements[own].name).join(" ")
    }

    /// `S0=[t, 2t + i] S1=[...]`
    pub fn values(&self, statements: &[usize], levels: &[&Hyperplane]) -> Result<String> {
        let list = |&statement: &usize| {
            let own = &self.scop.statements[statement];
            let values = levels.iter().map(|level| write_value(level.of(statement)?, &own.domain));
            Ok(format!("{}=[{}]", own.name, values.collect::<Result<Vec<_>>>()?.join(", ")))
        };
        Ok(statements.iter().map(list).collect::<Result<Vec<_>>>()?.join(" "))
    }

    /// What runs in turn in the nest's parent, with the statements of each.
    fn branches(&self, nest: &Nest) -> Result<Vec<(Path, Vec<usize>)>> {
        let editor = &self.draft.editor;
        let branches = editor.branches(&editor.body(nest.parent.as_deref())?).into_iter();
        branches.map(|path| editor.statements_at(&path).map(|held| (path, held))).collect()
    }

    /// The loops of the nest round `statement`, outermost first, down to the one over `iterator`.
    fn loops_down_to(&self, nest: &Nest, statement: usize, iterator: usize) -> Result<Vec<String>> {
        let editor = &self.draft.editor;
        let (mut names, mut path) = (Vec::new(), editor.body(nest.parent.as_deref())?);
        loop {
            let holds = |branch: &Path| {
                editor.statements_at(branch).is_ok_and(|all| all.contains(&statement))
            };
            let branch = editor.branches(&path).into_iter().find(holds);
            let Some(branch) = branch.filter(|branch| loop_of(editor.tree.at(branch)).is_some())
            else {
                return Err(Refusal("an iterator has no loop".into()));
            };
            names.push(editor.member(&branch).name.clone());
            if editor.value(&branch, statement)?.involves_dims(Dim::In, iterator, 1)? {
                return Ok(names);
            }
            path = [branch, vec![0]].concat();
        }
    }

    /// The name of the nest's loop over an iterator.
    pub fn loop_over(&self, nest: &Nest, statement: usize, iterator: usize) -> Result<String> {
        Ok(self.loops_down_to(nest, statement, iterator)?.pop().unwrap_or_default())
    }

    /// Splits each loop in the nest's parent that holds statements of several groups. Statements
    /// in no group count as one more.
    pub fn separate(&mut self, nest: &Nest, groups: &[Vec<usize>]) -> Result<()> {
        let mut commands = Vec::new();
        for (path, held) in self.branches(nest)? {
            let group_of = |own: &usize| groups.iter().position(|group| group.contains(own));
            let parts =
                held.into_iter().into_group_map_by(|own| group_of(own).unwrap_or(groups.len()));
            if let (Some(member), 2..) = (loop_of(self.draft.editor.tree.at(&path)), parts.len()) {
                let mut parts = parts.iter().sorted().map(|(_, part)| self.statement_names(part));
                commands.push(format!("fission {} {}", member.name, parts.join(" / ")));
            }
        }
        commands.into_iter().try_for_each(|command| self.run(command))
    }

    /// Makes the groups run one after the other in the nest's parent.
    pub fn arrange(&mut self, nest: &Nest, groups: &[Vec<usize>]) -> Result<()> {
        if groups.len() < 2 {
            return Ok(());
        }
        self.separate(nest, groups)?;
        let firsts = self.branches(nest)?.into_iter().filter_map(|(_, held)| held.first().copied());
        let (mut firsts, rank) = (firsts.collect_vec(), |own: &usize| {
            groups.iter().position(|group| group.contains(own))
        });
        if firsts.is_sorted_by_key(rank) {
            return Ok(());
        }
        firsts.sort_by_key(rank);
        let inside = nest.parent.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        self.run(format!("reorder {}{inside}", self.statement_names(&firsts)))
    }

    /// Makes `chosen` the one outermost loop of the nest's statements, which are neighbours and share
    /// no loop with others. Returns its name.
    pub fn make_outermost(&mut self, nest: &Nest, chosen: &Loop) -> Result<String> {
        let mut by_loop = IndexMap::<String, Vec<usize>>::new();
        for (&statement, &iterator) in &chosen.axis {
            by_loop.entry(self.loop_over(nest, statement, iterator)?).or_default().push(statement);
        }
        if by_loop.len() > 1 {
            self.separate(nest, &by_loop.into_values().collect_vec())?;
        }
        let mut names = Vec::new();
        for (_, held) in self.branches(nest)? {
            if let Some(&statement) = held.iter().find(|own| chosen.axis.contains_key(own)) {
                let mut loops = self.loops_down_to(nest, statement, chosen.axis[&statement])?;
                loops.rotate_right(1);
                self.interchange(&loops.iter().collect_vec())?;
                names.push(loops.swap_remove(0));
            }
        }
        if names.len() > 1 {
            self.run(format!("fuse {}", names.join(" ")))?;
        }
        let name = names.into_iter().next().unwrap_or_default();
        self.count_as(&name, &chosen.level).map(|()| name)
    }

    /// Gives the loop the values of `level`: by a shift if that is enough.
    pub fn count_as(&mut self, name: &str, level: &Hyperplane) -> Result<()> {
        let (editor, mut offsets) = (&self.draft.editor, Vec::new());
        let path = editor.find(name)?;
        let statements = editor.statements_at(&path)?;
        for &statement in &statements {
            let difference = level.of(statement)?.sub(&editor.value(&path, statement)?)?;
            match difference.get_constant_val()?.to_i64() {
                Some(offset) if difference.is_cst()? && offset.abs() <= MAX_NUMBER => {
                    offsets.push((&self.scop.statements[statement].name, offset))
                }
                _ => {
                    return self
                        .run(format!("remap {name} {}", self.values(&statements, &[level])?));
                }
            }
        }
        match offsets.iter().map(|(_, offset)| *offset).all_equal_value().ok() {
            Some(0) => Ok(()),
            Some(offset) => self.run(format!("shift {name}={offset}")),
            None => {
                let moved = offsets.iter().filter(|(_, offset)| *offset != 0);
                let moved = moved.map(|(own, offset)| format!("{own}={offset}")).join(" ");
                self.run(format!("shift {name} {moved}"))
            }
        }
    }

    /// The part of `nest` that runs in the loop `name`, if there is such a loop.
    pub fn part_in(&self, nest: &Nest, name: &str) -> Result<Option<Nest>> {
        let editor = &self.draft.editor;
        let Ok(path) = editor.find(name) else { return Ok(None) };
        nest.restricted(|part| editor.instances(&path, part.statement)).map(Some)
    }
}
