mod drawing;
mod html;
mod ranking;

use crate::input::Input;
use polyhex::{
    Result, Source,
    explain::{Explanation, LoopReport, Note, NoteKind, Script, explain, scripts},
    ir::SourcePosition,
    write_output,
};
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

/// A loop's source line is cut to this many characters.
const LONGEST_HEADING: usize = 72;

/// Say what was done to each loop, or what stopped it
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Also write one page with the source, the schedule trees and the iteration spaces
    #[arg(long, value_name = "OUT.html")]
    html: Option<PathBuf>,
    /// Print the scheduler's decisions instead, as a `poly.script` attribute for each function
    #[arg(long, conflicts_with = "html")]
    script: bool,
    /// Report on every loop and op of a model, not only on its costliest layers
    #[arg(long, conflicts_with = "script")]
    all: bool,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let options = arguments.input.options()?;
    arguments.input.refuse_as_output(arguments.html.as_deref())?;
    let (context, source) = (polyhex::context(), arguments.input.read()?);
    let standard_output = Path::new("-");
    if arguments.script {
        let scripts: Vec<_> = match source.c_file {
            Some(_) => polyhex::c::scripts(source, &options)?.iter().map(pragma).collect(),
            None => {
                scripts(&mut source.parse(&context)?, &options)?.iter().map(attribute).collect()
            }
        };
        let text = match scripts.is_empty() {
            true => format!("// no loops of {} are scheduled\n", source.name),
            false => scripts.join("\n"),
        };
        write_output(standard_output, text.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let explanation = match source.c_file {
        Some(_) => polyhex::c::explain(source, &options, arguments.html.is_some())?,
        None => explain(&mut source.parse(&context)?, &options, arguments.html.is_some())?,
    };
    if let Some(path) = &arguments.html {
        write_output(path, html::page(source, &options, &explanation).as_bytes())?;
    }
    if arguments.html.as_deref() != Some(standard_output) {
        write_output(standard_output, text(source, &explanation, arguments.all).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn attribute(script: &Script) -> String {
    format!("// @{}\npoly.script = {}\n", script.function.escape_debug(), script.as_list(""))
}

/// To stand above the loop at `position`.
fn pragma((position, script): &(SourcePosition, Script)) -> String {
    let place = position.to_string().replace(char::is_control, " ");
    format!("// {place}\n{}\n", script.as_pragma(""))
}

fn note_line(note: &Note) -> String {
    format!("  {:<7} {}", label(note.kind), note.text)
}

fn text(source: &Source, explanation: &Explanation, all: bool) -> String {
    let rankings = ranking::worth_showing(explanation).map(|it| ranking::text(it, all));
    let mut parts = Vec::from_iter(rankings);
    let total = explanation.loops.len();
    let listed =
        if all { Vec::from_iter(&explanation.loops) } else { ranking::worth_listing(explanation) };
    parts.extend(Some(loops_text(source, explanation, &listed)).filter(|text| !text.is_empty()));
    if listed.len() < total {
        parts.push(format!("--all reports on each of the {total} loops and ops, and `polyhex bench --profile` measures the layers.\n"));
    }
    parts.join("\n")
}

fn loops_text(source: &Source, explanation: &Explanation, listed: &[&LoopReport]) -> String {
    let (mut lines, written) =
        (Vec::new(), Vec::from_iter(source.bytes.split(|&byte| byte == b'\n')));
    let mut add = |heading: String, notes: &[Note]| {
        lines.push(heading);
        lines.extend(notes.iter().map(note_line));
    };
    let mut function = None;
    for report in listed {
        if function.replace(&report.function) != Some(&report.function) {
            let gap = if report.position == listed[0].position { "" } else { "\n" };
            let sigil = if source.c_file.is_some() { "" } else { "@" };
            add(format!("{gap}{sigil}{}", report.function), &[]);
        }
        add(
            format!(
                "{}: {}{}",
                report.position,
                "  ".repeat(report.depth.min(12)),
                heading(source, &written, report)
            ),
            &report.notes,
        );
    }
    if explanation.loops.is_empty() {
        add(format!("{} has no loops", source.name), &[]);
    }
    for (position, note) in &explanation.elsewhere {
        let place = position.as_ref().map_or(source.name.clone(), ToString::to_string);
        add(format!("{place}: outside the loops"), std::slice::from_ref(note));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The loop's source line, from the op's name on.
fn heading(source: &Source, lines: &[&[u8]], report: &LoopReport) -> String {
    let is_ours = report.position.file == source.name && !source.is_bytecode();
    let line = lines.get(report.position.line.wrapping_sub(1)).filter(|_| is_ours);
    let line = String::from_utf8_lossy(line.copied().unwrap_or_default().trim_ascii_end());
    let at_column = report.position.column.checked_sub(1);
    let at_column =
        at_column.filter(|&at| line.get(at..).is_some_and(|it| it.starts_with(&report.op)));
    let Some(start) = at_column.or(line.find(&report.op)) else { return report.op.clone() };
    let line = line[start..].trim_end_matches(['{', ' ']).replace(char::is_control, " ");
    match line.char_indices().nth(LONGEST_HEADING) {
        Some((end, _)) => format!("{} ...", &line[..end]),
        None => line,
    }
}

fn label(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::Done => "done",
        NoteKind::Uses => "uses",
        NoteKind::Missed => "missed",
        NoteKind::Fact => "fact",
        NoteKind::Advice => "try",
    }
}
