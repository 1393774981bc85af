//! Says, for each loop of the source, what the pipeline did with it or what stopped it.
//!
//! The real pipeline runs, with pauses to read the IR. The passes' own remarks give the reasons.

mod back_end;
mod estimate;
mod instructions;
mod library;
mod loops;
mod ranking;
pub(crate) mod remarks;
mod runs;
mod scalarized;
mod scops;
mod scripts;

pub use polyhex_polyhedral::study::{Arrow, DependenceKind, Grid, Picture, SourceLoop};
pub(crate) use ranking::PART_OF;
pub use scripts::{Script, scripts};

use crate::{Error, Layer, Options, Result, Severity, layer::SourceLayers, run_passes};
use estimate::Estimator;
use loops::Loops;
use melior::ir::Module;
use polyhex_ir::{Op, SourcePosition, with_module_and};
use polyhex_llvm::layers::Steps;
use scalarized::VectorWork;
use scops::Studies;

#[derive(Clone, Debug)]
pub struct Explanation {
    /// One for each public function.
    pub rankings: Vec<Ranking>,
    /// In source order.
    pub loops: Vec<LoopReport>,
    /// Remarks on code in no loop.
    pub elsewhere: Vec<(Option<SourcePosition>, Note)>,
    /// Empty unless asked for.
    pub schedules: Vec<Schedule>,
}

/// A function's layers by their estimated time, the costliest first.
#[derive(Clone, Debug)]
pub struct Ranking {
    pub function: String,
    pub layers: Vec<LayerReport>,
}

#[derive(Clone, Debug)]
pub struct LayerReport {
    pub layer: Layer,
    /// The later layers with the same op, shapes and time.
    pub equal: Vec<SourcePosition>,
    /// Of the function's time, for it and the equal ones together.
    pub share: f64,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub struct LoopReport {
    pub position: SourcePosition,
    pub function: String,
    /// Such as `affine.for`.
    pub op: String,
    /// The number of loops around it.
    pub depth: usize,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    /// An optimization that was made.
    Done,
    /// The vector instructions that it became.
    Uses,
    /// An optimization that was not made, and why.
    Missed,
    /// Something that holds of the loop, such as a dependence.
    Fact,
    /// What the user can change.
    Advice,
}

/// One `poly.scop`, as it goes to code generation.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub position: SourcePosition,
    /// The tree in the poly dialect.
    pub tree: String,
    /// The name of each statement in the tree, and its place in the source.
    pub statements: Vec<(String, Option<SourcePosition>)>,
    pub pictures: Vec<Picture>,
}

/// Compiles `module` as far as the LLVM dialect, and reports on its loops.
///
/// ```
/// use polyhex::{Options, Source, explain::explain};
///
/// let source = Source::new("sums.mlir", "
///     func.func @prefix_sums(%x: memref<100xi32>) {
///       affine.for %i = 1 to 100 {
///         %before = affine.load %x[%i - 1] : memref<100xi32>
///         %own = affine.load %x[%i] : memref<100xi32>
///         %sum = arith.addi %before, %own : i32
///         affine.store %sum, %x[%i] : memref<100xi32>
///       }
///       return
///     }");
/// let context = polyhex::context();
/// let report = explain(&mut source.parse(&context)?, &Options::default(), false)?;
/// let dependence = "line 4 reads what line 7 wrote 1 iteration earlier";
/// assert!(report.loops[0].notes.iter().any(|note| note.text.contains(dependence)));
/// # Ok::<(), polyhex::Error>(())
/// ```
pub fn explain(
    module: &mut Module,
    options: &Options,
    with_schedules: bool,
) -> Result<Explanation> {
    options.check().map_err(Error::new)?;
    run_passes(module, "")?;
    let mut loops = read(module, Loops::of)?;
    let (layers, mut drafts) = (read(module, SourceLayers::of)?, Vec::new());
    let (mut studies, mut schedules) = (Studies::default(), Vec::new());
    let (target, mut work) = (&options.target, VectorWork::default());
    for pass in polyhex_pipeline::passes(options) {
        let name = pass.split('{').next().unwrap_or_default();
        match name {
            "poly-to-scf" => read_with(module, &mut studies, |module, studies| {
                schedules = studies.conclude(module, &mut loops, with_schedules)
            })?,
            "affine-to-poly" => read(module, |module| loops.note_uncounted(module))?,
            "vectorize-loops" => {
                read(module, |module| scalarized::note_missing_floats(module, options, &mut loops))?
            }
            "free-library-names" => read(module, |module| {
                let steps = Steps::new(module);
                let mut estimator = Estimator::new(module, &steps, target);
                work.waiting = library::note_calls(module, &mut estimator, options, &mut loops);
                drafts = ranking::draft(module, &mut estimator, &layers, &mut loops);
                scalarized::note_back_end(module, target, &mut loops);
            })?,
            "scf-to-cf" => read(module, |module| instructions::list(module, target, &mut loops))?,
            _ => {}
        }
        let (diagnostics, remarks) = remarks::collect(module, |module| run_passes(module, &pass));
        let said = diagnostics?.into_iter().filter(|said| said.severity != Severity::Note);
        let missed = said.map(|said| (said.position, NoteKind::Missed, said.message));
        for (position, kind, text) in missed.chain(remarks) {
            // A loop that the scheduler added is placed at the statement that it serves.
            let is_added = name == "vectorize-loops"
                && position
                    .as_ref()
                    .is_some_and(|at| loops.owner(at).is_some_and(|owner| owner.position != *at));
            loops.note(
                position.as_ref(),
                kind,
                if is_added { format!("copying an operand: {text}") } else { text },
            );
        }
        if name == "affine-to-poly" {
            read_with(module, &mut studies, |module, studies| {
                studies.begin(module, options, &mut loops)
            })?;
        } else if name == "vectorize-loops" {
            work = read(module, |module| VectorWork::of(module, &loops))?;
        }
    }
    let (loops, elsewhere) = loops.finish(options, &work);
    Ok(Explanation { rankings: ranking::finish(drafts, &loops), loops, elsewhere, schedules })
}

fn read<T>(module: &mut Module, reader: impl FnOnce(Op) -> T + Send) -> Result<T> {
    read_with(module, &mut (), |module, ()| reader(module))
}

fn read_with<S: 'static, T>(
    module: &mut Module,
    state: &mut S,
    reader: impl FnOnce(Op, &mut S) -> T + Send,
) -> Result<T> {
    with_module_and(module, state, |module, state| Ok(reader(module, state)))
        .map_err(|_| Error::new("internal error in polyhex: cannot explain this module"))
}

/// "line 7", for a sentence.
fn line(position: Option<&SourcePosition>) -> String {
    position.map_or("an unknown line".to_owned(), |position| format!("line {}", position.line))
}
