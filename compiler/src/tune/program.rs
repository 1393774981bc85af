//! Puts scripts into the text of the input: as attributes in MLIR, and as pragmas in C.

use super::{
    attributes,
    scops::{Home, Scop},
};
use crate::{
    Error, Result, Source,
    c::CFile,
    diagnostics::inspect,
    explain::Script,
    interrupt::Scratch,
    source::{BYTE_ORDER_MARK, LITERAL_PREFIX},
};
use anyhow::Context;
use itertools::Itertools;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use polyhex_analysis::attributes::{LAYER_SCRIPTS, SCRIPT};
use polyhex_ir::{SourcePosition, prelude::*};
use std::{borrow::Cow, collections::BTreeMap, fs, path::Path};

/// The commands for some scops, by their place in the list of all.
pub type Scripts = BTreeMap<usize, Vec<String>>;

/// Scripts by where they go, and by their function.
type Placed = BTreeMap<(Home, String), Vec<String>>;

pub struct Program<'a> {
    /// Printed anew if its own text cannot be edited.
    source: Cow<'a, Source>,
    /// The scripts that it has already.
    given: Placed,
    /// Clang reads each version of a C file from here.
    folder: Scratch,
}

impl<'a> Program<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let folder = Scratch::new().context("cannot make a temporary folder")?;
        let mut program = Self { source: Cow::Borrowed(source), given: Placed::new(), folder };
        if source.c_file.is_some() {
            return Ok(program);
        }
        let context = crate::context();
        let mut module = source.parse(&context)?;
        let (functions, given) = inspect(&mut module, |root| {
            let defined =
                root.children().filter_map(Function::of).filter(|it| !it.is_declaration());
            let defined = defined.collect_vec();
            let names = defined.iter().map(|it| it.symbol().to_owned()).collect_vec();
            Ok((names, defined.into_iter().flat_map(given_scripts).collect()))
        })?;
        program.given = given;
        let is_editable = !source.is_bytecode()
            && (source.is_whole() || Path::new(&source.name).is_file())
            && functions.iter().all(|name| attributes::has_function(&source.bytes, name));
        if !is_editable {
            // Locations hold the names of arguments and layers.
            let flags = OperationPrintingFlags::new().enable_debug_info(true, false);
            let text = module.as_operation().to_string_with_flags(flags).map_err(Error::new)?;
            // The parser gives these names to the constants that it sets aside, in another order.
            let text = text.replace(LITERAL_PREFIX, "polyhex_constant_");
            program.source = Cow::Owned(Source::new(&source.name, text));
        }
        Ok(program)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Whether the loop is in the file itself, and starts its line.
    pub fn has_room_for_pragma(&self, at: &SourcePosition) -> bool {
        let above = SourcePosition { line: at.line - 1, ..at.clone() };
        let is_continued =
            at.line > 1 && self.source.line(&above).is_some_and(|it| it.trim_end().ends_with('\\'));
        let starts = |line: &str| line.len() - line.trim_start().len() + 1 == at.column;
        !is_continued && self.source.line(at).is_some_and(|line| starts(&line))
    }

    /// In MLIR it shares its large constants with the source, and each op stays on its line.
    pub fn for_trial(&self, scops: &[Scop], scripts: &Scripts) -> Result<Source> {
        let mut source = self.source().clone();
        source.bytes = self.edit(source.bytes, &self.place(scops, scripts), true)?;
        if source.c_file.is_some() { self.read_back(&source.bytes) } else { Ok(source) }
    }

    pub fn output(&self, scops: &[Scop], scripts: &Scripts) -> Result<Vec<u8>> {
        let name = &self.source.name;
        let mut text = match self.source.is_whole() {
            true => self.source.bytes.clone(),
            false => fs::read(name).with_context(|| format!("cannot read {name}"))?,
        };
        let mark = if self.source.is_marked { BYTE_ORDER_MARK } else { &[] };
        text.drain(..if text.starts_with(mark) { mark.len() } else { 0 });
        Ok([mark, &self.edit(text, &self.place(scops, scripts), false)?].concat())
    }

    /// `text` as a source in the place of this one.
    pub fn read_back(&self, text: &[u8]) -> Result<Source> {
        let Some(CFile { path: own, flags }) = &self.source.c_file else {
            return Ok(Source::new(&self.source.name, text));
        };
        let path = self.folder.path().join(own.file_name().unwrap_or_default());
        fs::write(&path, text).context("cannot write a temporary file")?;
        let beside = Path::new(".").join(own.parent().unwrap_or(own));
        let flags = ["-iquote".into(), beside.into()].into_iter().chain(flags.clone()).collect();
        let mut source = Source::read(&path)?;
        source.c_file = Some(CFile { path, flags });
        Ok(source)
    }

    /// The scripts alone, in the form of `explain --script`.
    pub fn listing(&self, scops: &[Scop], scripts: &Scripts) -> String {
        let placed = self.place(scops, scripts);
        let pragmas = pragmas(&placed).into_iter().map(|(at, script)| {
            format!(
                "// {}\n{}\n",
                at.to_string().replace(char::is_control, " "),
                script.as_pragma("")
            )
        });
        let attributes =
            function_attributes(&placed).into_iter().map(|((function, name), scripts)| {
                format!("// @{}\n{name} = {}\n", function.escape_debug(), value(name, &scripts, ""))
            });
        pragmas.chain(attributes).join("\n")
    }

    /// The new commands follow the given ones, which are about other scops.
    fn place(&self, scops: &[Scop], scripts: &Scripts) -> Placed {
        let mut placed = Placed::new();
        for (&index, commands) in scripts {
            let Scop { home, function, number, .. } = &scops[index];
            let is_kept = |(own, name): &(Home, String)| {
                own == home && (name == function || *own != Home::Function)
            };
            for (key, given) in self.given.iter().filter(|it| is_kept(it.0)) {
                placed.entry(key.clone()).or_insert_with(|| given.clone());
            }
            let script = placed.entry((home.clone(), function.clone())).or_default();
            script.push(format!("scop {number}"));
            script.extend_from_slice(commands);
        }
        placed
    }

    fn edit(&self, mut text: Vec<u8>, placed: &Placed, keeps_lines: bool) -> Result<Vec<u8>> {
        let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let line_end = if first_line.ends_with(b"\r") { "\r\n" } else { "\n" };
        for ((function, name), scripts) in function_attributes(placed) {
            attributes::set(
                &mut text,
                function,
                name,
                |indent| value(name, &scripts, indent).replace('\n', line_end),
                keeps_lines,
            )
            .ok_or_else(|| Error::new(format!("cannot find @{function} in the text")))?;
        }
        for (at, script) in pragmas(placed).into_iter().rev() {
            let lines = text.split_inclusive(|&byte| byte == b'\n');
            let start: usize = lines.take(at.line - 1).map(<[u8]>::len).sum();
            let indent = String::from_utf8_lossy(&text[start..start + at.column - 1]).into_owned();
            text.splice(
                start..start,
                format!("{indent}{}\n", script.as_pragma(&indent))
                    .replace('\n', line_end)
                    .into_bytes(),
            );
        }
        Ok(text)
    }
}

fn given_scripts(function: Function) -> Vec<((Home, String), Vec<String>)> {
    let lines = |script: Attribute| {
        let lines = script.as_list().unwrap_or(vec![script]);
        lines.into_iter().filter_map(|line| Some(line.as_str()?.to_owned())).collect()
    };
    let name = function.symbol().to_owned();
    let layers = function.attr(LAYER_SCRIPTS).and_then(|it| it.as_dictionary()).unwrap_or_default();
    let layers = layers
        .into_iter()
        .map(|(layer, it)| ((Home::Model(name.clone()), layer.into()), lines(it)));
    layers
        .chain(function.attr(SCRIPT).map(|it| ((Home::Function, name.clone()), lines(it))))
        .collect()
}

/// In the order of their lines.
fn pragmas(placed: &Placed) -> Vec<(&SourcePosition, Script)> {
    let pragmas = placed.iter().filter_map(|((home, function), commands)| match home {
        Home::Loop(at) => {
            Some((at, Script { function: function.clone(), commands: commands.clone() }))
        }
        _ => None,
    });
    pragmas.collect()
}

/// By function and name of the attribute.
fn function_attributes(placed: &Placed) -> BTreeMap<(&str, &'static str), Vec<Script>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for ((home, function), commands) in placed {
        let key = match home {
            Home::Function => (&function[..], SCRIPT),
            Home::Model(model) => (&model[..], LAYER_SCRIPTS),
            Home::Loop(_) => continue,
        };
        found
            .entry(key)
            .or_default()
            .push(Script { function: function.clone(), commands: commands.clone() });
    }
    found
}

fn value(name: &str, scripts: &[Script], indent: &str) -> String {
    if name == SCRIPT {
        return scripts[0].as_list(indent);
    }
    let inner = format!("{indent}  ");
    let entry = |it: &Script| format!("{inner}{} = {}", it.function, it.as_list(&inner));
    format!("{{\n{}\n{indent}}}", scripts.iter().map(entry).join(",\n"))
}
