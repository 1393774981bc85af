mod drawing;
mod html;

use crate::input::Input;
use polyhex::{
    Result, Source,
    explain::{Explanation, LoopReport, Note, NoteKind, Script, explain, scripts},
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
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let options = arguments.input.options()?;
    arguments.input.refuse_as_output(arguments.html.as_deref())?;
    let (context, source) = (polyhex::context(), arguments.input.read()?);
    let standard_output = Path::new("-");
    if arguments.script {
        let scripts = scripts(&mut source.parse(&context)?, &options)?;
        let text = match scripts.is_empty() {
            true => format!("// no loops of {} are scheduled\n", source.name),
            false => scripts.iter().map(attribute).collect::<Vec<_>>().join("\n"),
        };
        write_output(standard_output, text.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let explanation = explain(&mut source.parse(&context)?, &options, arguments.html.is_some())?;
    if let Some(path) = &arguments.html {
        write_output(path, html::page(source, &options, &explanation).as_bytes())?;
    }
    if arguments.html.as_deref() != Some(standard_output) {
        write_output(standard_output, text(source, &explanation).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// In MLIR's syntax, one command to a line.
fn attribute(script: &Script) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' | '\0'..='\x1f' => format!("\\{:02X}", c as u32),
        _ => c.to_string(),
    };
    let line =
        |command: &String| format!("  \"{}\"", command.chars().map(escaped).collect::<String>());
    let lines: Vec<_> = script.commands.iter().map(line).collect();
    format!("// @{}\npoly.script = [\n{}\n]\n", script.function.escape_debug(), lines.join(",\n"))
}

fn text(source: &Source, explanation: &Explanation) -> String {
    let mut lines = Vec::new();
    let mut add = |heading: String, notes: &[Note]| {
        lines.push(heading);
        lines.extend(notes.iter().map(|note| format!("  {:<7} {}", label(note.kind), note.text)));
    };
    let mut function = None;
    for report in &explanation.loops {
        if function.replace(&report.function) != Some(&report.function) {
            let gap = if report.position == explanation.loops[0].position { "" } else { "\n" };
            add(format!("{gap}@{}", report.function), &[]);
        }
        add(
            format!(
                "{}: {}{}",
                report.position,
                "  ".repeat(report.depth.min(12)),
                heading(source, report)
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
    lines.join("\n") + "\n"
}

/// The loop's source line, from the op's name on.
fn heading(source: &Source, report: &LoopReport) -> String {
    let line = source.line(&report.position).unwrap_or_default();
    let Some(start) = line.find(&report.op) else { return report.op.clone() };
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
