//! Says what became of each loop of a C file.

use super::{
    CFile,
    kernel::{self, Kernels},
};
use crate::{
    Options, Result, Source,
    explain::{self as mlir, Explanation, LoopReport, Note, NoteKind, Script},
};
use itertools::Itertools;
use melior::ir::Module;
use polyhex_frontend::{Fate, Nest, Outcome, Settings, loop_keyword};
use polyhex_ir::SourcePosition;

/// Advice in MLIR's terms, and the same in C's.
const IN_C: [(&str, &str); 3] = [
    ("--fast-math, or fastmath<reassoc> on the op,", "--fast-math"),
    ("--fast-math, or fastmath<afn> on the op,", "--fast-math"),
    ("{llvm.noalias}", "restrict"),
];

/// Like [`mlir::explain`], for a C source.
pub fn explain(source: &Source, options: &Options, with_schedules: bool) -> Result<Explanation> {
    let mut studied = Vec::new();
    let mut study = |nest: &Nest, module: &mut Module, options: &Options| {
        studied.push((nest.position.clone(), mlir::explain(module, options, with_schedules)?));
        Ok(())
    };
    let outcomes = observe(source, options, &kernel::settings(Some(&options.target)), &mut study)?;
    studied.retain(|(position, _)| is_taken(&outcomes, position));
    let nests = Vec::from_iter(studied.into_iter().map(|it| it.1));

    let mut loops = Vec::<LoopReport>::new();
    for Outcome { function, position, depth, fate } in outcomes {
        let Some(position) = position else { continue };
        let note = |kind, text: String| Note { kind, text };
        let own = nests.iter().flat_map(|it| &it.loops).filter(|it| it.position == position);
        let in_c = |it: &Note| {
            note(
                it.kind,
                IN_C.iter().fold(it.text.clone(), |text, (old, new)| text.replace(old, new)),
            )
        };
        let mut notes = Vec::from_iter(own.flat_map(|it| &it.notes).map(in_c));
        // Layers are for models.
        notes.retain(|it| !it.text.starts_with(mlir::PART_OF));
        match fate {
            Fate::Left { why, .. } => {
                notes = vec![note(NoteKind::Missed, format!("left to clang: {}", why.reason))];
                notes.extend(why.advice.map(|it| note(NoteKind::Advice, it.into())));
            }
            Fate::Starts { conditions } if !conditions.is_empty() => {
                let text = format!(
                    "a test before it sees that {}; else clang's code runs",
                    conditions.join(", and ")
                );
                notes.push(note(NoteKind::Fact, text));
            }
            Fate::Unrolled => {
                notes = vec![note(
                    NoteKind::Done,
                    "unrolled, so that each stage has a constant span".into(),
                )];
            }
            _ => {}
        }
        notes.sort_by_key(|it| it.kind);
        let notes = notes.into_iter().unique_by(|it| it.text.clone()).collect();
        let keyword = source.line(&position).and_then(|line| loop_keyword(&line, position.column));
        loops.push(LoopReport {
            position,
            function,
            op: keyword.unwrap_or("a loop").into(),
            depth,
            notes,
        });
    }
    for function in loops.chunk_by_mut(|a, b| a.function == b.function) {
        function.sort_by(|a, b| a.position.cmp(&b.position));
    }
    // The copies of an unrolled loop mostly fare alike.
    loops.dedup_by(|a, b| {
        (&a.function, &a.position, &a.notes) == (&b.function, &b.position, &b.notes)
    });
    let schedules = nests.into_iter().flat_map(|it| it.schedules).collect();
    Ok(Explanation { rankings: Vec::new(), loops, elsewhere: Vec::new(), schedules })
}

/// The scheduler's decisions for each kernel, with the place of its first loop.
pub fn scripts(source: &Source, options: &Options) -> Result<Vec<(SourcePosition, Script)>> {
    let mut found = Vec::new();
    let mut study = |nest: &Nest, module: &mut Module, options: &Options| {
        found.extend(nest.position.clone().zip(mlir::scripts(module, options)?.pop()));
        Ok(())
    };
    let settings = Settings { names_loops: true, ..kernel::settings(Some(&options.target)) };
    let outcomes = observe(source, options, &settings, &mut study)?;
    found.retain(|(position, _)| is_taken(&outcomes, &Some(position.clone())));
    Ok(found)
}

/// The kernels that have no script, each with its C function and the place of its first loop.
pub(crate) fn open_nests(
    source: &Source,
    options: &Options,
) -> Result<Vec<(String, SourcePosition, Source, Options)>> {
    let mut found = Vec::new();
    let mut study = |nest: &Nest, _: &mut Module, options: &Options| {
        let kernel = (Source::new(&nest.symbol, &nest.mlir[..]), options.clone());
        found.extend(nest.position.clone().filter(|_| !nest.has_script).zip(Some(kernel)));
        Ok(())
    };
    let settings = Settings { names_loops: true, ..kernel::settings(Some(&options.target)) };
    let outcomes = observe(source, options, &settings, &mut study)?;
    let in_function = |(position, (kernel, options)): (SourcePosition, _)| {
        let own = outcomes.iter().find(|it| it.position.as_ref() == Some(&position))?;
        matches!(own.fate, Fate::Starts { .. })
            .then(|| (own.function.clone(), position, kernel, options))
    };
    Ok(found.into_iter().filter_map(in_function).collect())
}

fn observe(
    source: &Source,
    options: &Options,
    settings: &Settings,
    observer: &mut dyn FnMut(&Nest, &mut Module, &Options) -> Result<()>,
) -> Result<Vec<Outcome>> {
    let mut kernels = Kernels::new(options.clone());
    kernels.observer = Some(observer);
    CFile::of(source)?.study(options, kernels, settings)
}

fn is_taken(outcomes: &[Outcome], position: &Option<SourcePosition>) -> bool {
    outcomes.iter().any(|it| it.position == *position && matches!(it.fate, Fate::Starts { .. }))
}
