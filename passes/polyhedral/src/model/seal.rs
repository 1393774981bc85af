//! The `seal` attribute, by which a pass tells a tree that a pass wrote from one that was edited.
//!
//! It holds a digest of all that the tree's legality rests on: domains, source order, accesses
//! and the tree. It detects edits, and is no defence against forgery.

use super::{Scop, Spelling, tree_ops};
use crate::tree::Tree;
use std::collections::BTreeSet;
use std::fmt::Write;

/// Where a scop's tree comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is the source order, and the scheduler may replace it.
    Raised,
    /// It was checked against the dependences, and its flags are right.
    Checked,
    /// It is right by construction, and the source order may be no substitute for it.
    Final,
    /// A person wrote or changed it.
    Edited,
}

const SEALED: [(Origin, &str); 3] =
    [(Origin::Raised, "raised"), (Origin::Checked, "checked"), (Origin::Final, "final")];

impl Scop<'_> {
    /// Writes `tree` unchecked. Code generation believes its flags and marks.
    pub fn set_tree(&mut self, tree: Tree) {
        self.guard();
        self.write_tree(tree, Origin::Final, Spelling::Short);
    }

    pub(crate) fn write_tree(&mut self, mut tree: Tree, origin: Origin, spelling: Spelling) {
        tree.name_loops();
        tree_ops::write(self.op, &tree, &self.notation(), spelling);
        (self.tree, self.origin) = (tree, origin);
        self.op.remove_attr("seal");
        // The digest must be of the accesses as the next pass will find them.
        let digest = match self.edited {
            true => Scop::read_in(self.op, &self.ctx).ok().map(|fresh| fresh.digest()),
            false => Some(self.digest()),
        };
        if let (Some((_, word)), Some(digest)) =
            (SEALED.iter().find(|(sealed, _)| *sealed == origin), digest)
        {
            self.op.set_attr("seal", self.op.ctx().string_attr(&format!("{word} {digest}")));
        }
    }

    pub(super) fn sealed_origin(&self) -> Origin {
        let seal = self.op.str_attr("seal").and_then(|seal| seal.split_once(' '));
        let intact = seal.filter(|(_, digest)| *digest == self.digest());
        let origin = intact.and_then(|(word, _)| SEALED.iter().find(|(_, sealed)| *sealed == word));
        origin.map_or(Origin::Edited, |&(origin, _)| origin)
    }

    fn digest(&self) -> String {
        let mut digest = Fnv::default();
        for statement in &self.statements {
            let [domain, order] = ["domain", "order"].map(|name| statement.op.str_attr(name));
            let reorderable = statement.reduction.is_some_and(|reduction| reduction.reorderable);
            let _ = write!(digest, "{domain:?}{order:?}{}{reorderable}", statement.opaque);
            // As a set, because upstream's passes merge equal loads and drop unused ones.
            let live =
                statement.accesses.iter().filter(|access| !access.op.is_dead() && !access.local);
            let texts: BTreeSet<_> =
                live.map(|access| format!("{:?}{}", access.kind, access.relation)).collect();
            let _ = write!(digest, "{texts:?}");
        }
        let nodes = self.op.region(1).blocks().flat_map(|block| block.ops());
        for node in nodes.flat_map(|root| root.subtree()) {
            let _ = write!(digest, "{}{}", node.name(), node.children().count());
            for (name, value) in node.attrs() {
                let _ = write!(digest, "{name}{value}");
            }
        }
        format!("{:016x}", digest.0)
    }
}

/// FNV-1a. Unlike the standard library's hash, it is the same in every build.
struct Fnv(u64);

impl Default for Fnv {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Write for Fnv {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0 = text
            .bytes()
            .fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Ok(())
    }
}
