//! Finds the generated loops whose iterations can each have their own storage.
//!
//! isl may generate one iteration of a band member in several places, as when it moves a statement
//! of the last iteration behind the loop. Storage in the loop's body would not reach it.

use super::code::{Code, Instance};
use super::storage::Storage;
use polyhex_ir::deeper;
use polyhex_isl::{Result, UnionSet};
use std::collections::BTreeMap;

/// Lowers each storage's `home_depth` until all uses in one iteration are under one generated loop.
pub fn settle(code: &[Code], storages: &mut [Storage]) -> Result<()> {
    for (number, storage) in storages.iter_mut().enumerate() {
        while storage.home_depth > 0 {
            let mut search = Homes {
                storage: number,
                depth: storage.home_depth,
                loops: 0,
                uses: BTreeMap::new(),
            };
            search.visit(code, 0);
            if search.uses.len() <= 1 || are_apart(search.uses.values(), storage)? {
                break;
            }
            storage.home_depth -= 1;
        }
    }
    Ok(())
}

struct Homes<'a> {
    storage: usize,
    depth: usize,
    /// The number of loops so far, by which they are told apart. Zero is the whole program.
    loops: usize,
    uses: BTreeMap<usize, Vec<&'a Instance>>,
}

impl<'a> Homes<'a> {
    fn visit(&mut self, codes: &'a [Code], home: usize) {
        for code in codes {
            match code {
                Code::Loop(inner) => {
                    self.loops += 1;
                    let home = if inner.depth < self.depth { self.loops } else { home };
                    deeper(|| self.visit(&inner.body, home));
                }
                Code::If(_, then, otherwise) => [then, otherwise]
                    .into_iter()
                    .for_each(|branch| deeper(|| self.visit(branch, home))),
                Code::Run(instance)
                    if instance.places.iter().any(|place| place.storage == self.storage) =>
                {
                    self.uses.entry(home).or_default().push(instance);
                }
                Code::Run(_) => {}
            }
        }
    }
}

fn are_apart<'a>(
    homes: impl Iterator<Item = &'a Vec<&'a Instance>>,
    storage: &Storage,
) -> Result<bool> {
    let empty = UnionSet::empty_ctx(storage.prefix.ctx())?;
    let mut seen = empty.clone();
    for uses in homes {
        let mut instances = uses.iter().map(|instance| &instance.instances);
        let own = instances.try_fold(empty.clone(), |all, more| {
            all.union(&more.apply(&storage.prefix)?)?.coalesce()
        })?;
        if !seen.is_disjoint(&own)? {
            return Ok(false);
        }
        seen = seen.union(&own)?;
    }
    Ok(true)
}
