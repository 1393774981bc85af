//! What a region computes with its integers and pointers, which memory it touches, and what must
//! hold at run time for that reading to be right.
//!
//! | file | finds |
//! | --- | --- |
//! | `forms` | each integer and pointer as a polynomial, and what that takes for granted |
//! | `conditions` | each comparison as a test on those |
//! | `counting` | induction variables and trip counts |
//! | `uses` | what the kernel must compute, and the loads that the guard does instead |
//! | `sets` | with isl, the least and the greatest value of an expression |
//! | `scans` | the tables of subscripts whose ends the guard finds |
//! | `shape`, `buffers`, `steps` | the arrays behind the pointers, and the part of each that is touched |

mod buffers;
mod conditions;
mod counting;
mod forms;
mod polynomial;
mod scans;
mod sets;
mod shape;
mod steps;
mod uses;

pub use buffers::{Buffer, Storage};
pub use counting::Counted;
pub use forms::Forms;
pub use polynomial::{Atom, Monomial, Polynomial, SMALL, Symbol, Test};
pub use scans::Scans;
pub use uses::{Definition, Uses};

use crate::{Result, flow::LoopId, llvm::Value, region::Region};
use indexmap::{IndexMap, IndexSet};
use sets::Sets;
use std::collections::HashMap;

pub struct Analysis<'a> {
    pub forms: Forms<'a>,
    pub uses: Uses,
    pub buffers: Vec<Buffer>,
    /// For each load and store of the kernel, its buffer and its subscripts.
    pub accesses: HashMap<Value, (usize, Vec<Polynomial>)>,
    /// For each counted loop, how many values its counter takes in all.
    pub extents: IndexMap<LoopId, Polynomial>,
    /// The kernel may run if these hold.
    pub tests: IndexSet<Test>,
    pub scans: Scans,
    pub checks_overlap: bool,
}

impl<'a> Analysis<'a> {
    pub fn of(region: &'a Region<'a>, index_bits: u32) -> Result<Self> {
        // A test of a counter is best read as affine, unless it counts on wrapping, as
        // `(unsigned)(x - 1) < width` does.
        Self::with(Forms::new(region, index_bits, true)).or_else(|refusal| match refusal.is_wrap {
            true => Self::with(Forms::new(region, index_bits, false)),
            false => Err(refusal),
        })
    }

    fn with(mut forms: Forms<'a>) -> Result<Self> {
        let mut uses = Uses::of(&mut forms)?;
        let mut sets = Sets::new(&mut forms)?;
        let extents = sets.extents()?;
        uses.needs.iter().try_for_each(|(block, need)| sets.require_range(*block, need))?;
        let buffers::Arrays { buffers, accesses, spans } = buffers::find(&mut sets, &uses)?;
        let checks_overlap = buffers::require_apart(&mut sets, &spans)?;
        let (tests, scans) = (sets.all_tests()?, sets.scans);
        // Some may have been moved ahead of the region meanwhile.
        uses.results.retain(|&result| forms.region.contains(result));
        Ok(Self { forms, uses, buffers, accesses, extents, tests, scans, checks_overlap })
    }
}
