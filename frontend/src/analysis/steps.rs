//! Tells a run-time step along a row from the stride of a row.
//!
//! ```text
//! out[i] += in[i * factor + k] * taps[k]        in[i][k]   =>   in[i * factor + k]
//! ```
//!
//! The two have one form. The vectorizer makes versions for small steps only if it sees the product.

use super::{Analysis, Atom, Polynomial};
use crate::llvm::Opcode;
use itertools::Itertools;
use std::collections::BTreeSet;

impl Analysis<'_> {
    /// Joins the last two dimensions of each array that is read in steps as the results are written.
    pub fn restore_steps(&mut self) {
        let stores = self.accesses.iter().filter(|it| it.0.is(Opcode::LLVMStore));
        let stores = stores.map(|it| it.1.1.clone()).collect_vec();
        for (number, buffer) in self.buffers.iter_mut().enumerate() {
            let Some([.., step, _]) = buffer.strides.as_deref() else { continue };
            let step = step.clone();
            let own = self.accesses.values_mut().filter(|it| it.0 == number).map(|it| &mut it.1);
            let own = own.collect_vec();
            let follows = |load: &[_]| stores.iter().any(|store| steps_with(load, store));
            if buffer.is_written
                || step.as_constant().is_some()
                || !own.iter().all(|it| follows(it))
            {
                continue;
            }
            for subscripts in own {
                join(subscripts, |steps, within| steps * step.clone() + within);
            }
            join(&mut buffer.sizes, |steps, within| (steps - 1) * step.clone() + within);
            buffer.strides.iter_mut().for_each(|strides| join(strides, |_, one| one));
            buffer.strides.take_if(|strides| strides.len() == 1);
        }
    }
}

/// Whether a load takes a step for each element of a stored row. That is not so in a transposition,
/// whose last subscript is stored too, nor in a product of matrices, which reads each row many times.
fn steps_with(load: &[Polynomial], store: &[Polynomial]) -> bool {
    let ([.., steps, within], [.., along]) = (load, store) else { return false };
    let [steps, within, along] =
        [steps, within, along].map(|it| counters(std::slice::from_ref(it)));
    !steps.is_disjoint(&along)
        && within.is_disjoint(&counters(store))
        && counters(store).is_subset(&counters(load))
}

fn counters(subscripts: &[Polynomial]) -> BTreeSet<usize> {
    let atoms = subscripts.iter().flat_map(Polynomial::atoms);
    atoms.filter_map(|it| if let Atom::Counter(it) = it { Some(it.number) } else { None }).collect()
}

fn join(all: &mut Vec<Polynomial>, one: impl Fn(Polynomial, Polynomial) -> Polynomial) {
    let last = all.split_off(all.len() - 2);
    all.extend(last.into_iter().reduce(one));
}
