//! What is left to schedule inside the loops chosen so far.

use crate::apply::commands::respects;
use crate::apply::hyperplane::{Hyperplane, iterator, range};
use crate::tree::Tree;
use polyhex_isl::{Aff, Ctx, Dim, Map, Result, Set, UnionMap, UnionSet};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Nest {
    pub ctx: Ctx,
    /// The loop directly round the nest, by its name in the script.
    pub parent: Option<String>,
    /// In source order.
    pub parts: Vec<Part>,
    /// The dependences that no outer loop carries.
    pub edges: Vec<Edge>,
    /// An outer loop runs on several threads.
    pub threaded: bool,
    /// The nest is the inside of a tile that fits the cache.
    pub tiled: bool,
}

/// Instances of one statement.
#[derive(Clone)]
pub struct Part {
    pub statement: usize,
    pub domain: Set,
    /// The iterators that no outer loop fixes, in source order.
    pub open: Vec<usize>,
    /// What a loop over each iterator counts: the iterator, skewed like the tile round it.
    pub loop_values: Vec<Aff>,
    /// The values of the outer loops.
    pub outer: Vec<Aff>,
}

#[derive(Clone)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub relation: Map,
}

/// The iterator that each statement gives to a loop.
pub type Axis = BTreeMap<usize, usize>;

#[derive(Clone)]
pub struct Loop {
    pub axis: Axis,
    /// The iterators of `axis`, scaled and shifted where fusion needs it.
    pub level: Hyperplane,
}

impl Edge {
    /// The pairs of instances with the same value of `level`.
    pub fn ties(&self, level: &Hyperplane) -> Result<Map> {
        let value = |statement| Map::from_aff(level.of(statement)?);
        value(self.from)?.apply_range(&value(self.to)?.reverse()?)
    }

    /// `None` if there is no least distance.
    pub fn least_distance(&self, level: &Hyperplane) -> Result<Option<i64>> {
        Ok(range(&level.distances(self.from, self.to, &self.relation)?, 0)?.0)
    }
}

impl Nest {
    pub fn new(ctx: &Ctx, domains: &[Set], dependences: &UnionMap) -> Result<Self> {
        let mut parts = Vec::new();
        let mut by_name = BTreeMap::new();
        for (statement, domain) in domains.iter().enumerate() {
            by_name.insert(domain.get_tuple_name()?, statement);
            let open: Vec<_> = (0..domain.dim(Dim::Set)?).collect();
            let loop_values =
                open.iter().map(|&position| iterator(domain, position)).collect::<Result<_>>()?;
            parts.push(Part {
                statement,
                domain: domain.clone(),
                open,
                loop_values,
                outer: Vec::new(),
            });
        }
        let mut edges = Vec::new();
        for relation in dependences.coalesce()?.get_map_list()? {
            let end = |side| relation.get_tuple_name(side).map(|name| by_name.get(&name).copied());
            if let (Some(from), Some(to)) = (end(Dim::In)?, end(Dim::Out)?)
                && !relation.is_empty()?
            {
                edges.push(Edge { from, to, relation });
            }
        }
        edges.sort_by_key(|edge| (edge.from, edge.to));
        Ok(Self { ctx: ctx.clone(), parent: None, parts, edges, threaded: false, tiled: false })
    }

    pub fn statements(&self) -> Vec<usize> {
        self.parts.iter().map(|part| part.statement).collect()
    }

    pub fn part(&self, statement: usize) -> Option<&Part> {
        self.parts.iter().find(|part| part.statement == statement)
    }

    /// The most loops that any statement still needs.
    pub fn depth(&self) -> usize {
        self.parts.iter().map(|part| part.open.len()).max().unwrap_or(0)
    }

    pub fn only(&self, statements: &[usize]) -> Self {
        let mut nest = self.clone();
        nest.parts.retain(|part| statements.contains(&part.statement));
        nest.edges.retain(|edge| statements.contains(&edge.from) && statements.contains(&edge.to));
        nest
    }

    /// The nest with smaller domains. Statements that have no instances left drop out.
    pub fn restricted(&self, mut subset: impl FnMut(&Part) -> Result<Set>) -> Result<Self> {
        let mut nest = Self { parts: Vec::new(), edges: Vec::new(), ..self.clone() };
        for part in &self.parts {
            let domain = subset(part)?.coalesce()?;
            if !domain.is_empty()? {
                nest.parts.push(Part { domain, ..part.clone() });
            }
        }
        for edge in &self.edges {
            if let (Some(from), Some(to)) = (nest.part(edge.from), nest.part(edge.to)) {
                let relation = edge.relation.intersect_domain(&from.domain)?;
                let relation = relation.intersect_range(&to.domain)?;
                if !relation.is_empty()? {
                    nest.edges.push(Edge { relation, ..*edge });
                }
            }
        }
        Ok(nest)
    }

    pub fn hyperplane(&self, axis: &Axis) -> Hyperplane {
        let parts = self.parts.iter().filter(|part| axis.contains_key(&part.statement));
        let value = |part: &Part| (part.statement, part.loop_values[axis[&part.statement]].clone());
        Hyperplane(parts.map(value).collect())
    }

    /// One iteration of a loop that fixes no iterator, such as a loop over tiles.
    pub fn within(&self, level: &Hyperplane) -> Result<Self> {
        let mut nest = Self { edges: Vec::new(), ..self.clone() };
        for part in &mut nest.parts {
            part.outer.push(level.of(part.statement)?.clone());
        }
        for edge in &self.edges {
            let relation = edge.relation.intersect(&edge.ties(level)?)?;
            if !relation.is_empty()? {
                nest.edges.push(Edge { relation, ..*edge });
            }
        }
        Ok(nest)
    }

    /// One iteration of `outer`, which is called `name`.
    pub fn inside(&self, outer: &Loop, name: &str) -> Result<Self> {
        let mut nest = Self { parent: Some(name.to_owned()), ..self.within(&outer.level)? };
        for part in &mut nest.parts {
            part.open.retain(|iterator| outer.axis.get(&part.statement) != Some(iterator));
        }
        Ok(nest)
    }

    /// `level` may be the next loop: no dependence runs backwards in it.
    pub fn permits(&self, level: &Hyperplane) -> Result<bool> {
        for edge in &self.edges {
            if edge.least_distance(level)?.is_none_or(|distance| distance < 0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// As the next loop, `level` would carry no dependence.
    pub fn is_parallel(&self, level: &Hyperplane) -> Result<bool> {
        for edge in &self.edges {
            if !edge.relation.is_subset(&edge.ties(level)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn dependences(&self) -> Result<UnionMap> {
        let none = UnionMap::empty_ctx(&self.ctx)?;
        self.edges.iter().try_fold(none, |all, edge| all.add_map(&edge.relation))
    }

    /// `tree` runs the nest in an order that respects its dependences.
    pub fn allows(&self, tree: Tree) -> Result<bool> {
        let none = UnionSet::empty_ctx(&self.ctx)?;
        let instances = self.parts.iter().try_fold(none, |all, part| all.add_set(&part.domain))?;
        respects(tree, &instances, self.dependences()?)
    }

    /// The statements in groups that can run one after the other, as near to source order as the
    /// dependences allow. A cycle of dependences stays in one group, and so does each of `bonds`.
    pub fn components(&self, bonds: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let statements = self.statements();
        let count = statements.len();
        let position = |statement: usize| statements.binary_search(&statement).ok();
        let bonded = bonds.iter().flat_map(|bond| bond.windows(2));
        let links = bonded.flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]);
        let mut reaches = vec![vec![false; count]; count];
        for (from, to) in self.edges.iter().map(|edge| (edge.from, edge.to)).chain(links) {
            if let (Some(from), Some(to)) = (position(from), position(to)) {
                reaches[from][to] = true;
            }
        }
        for via in 0..count {
            reaches[via][via] = true;
            let onward = reaches[via].clone();
            for row in reaches.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&onward).for_each(|(known, new)| *known |= new);
            }
        }

        let mut waiting: Vec<usize> = (0..count).collect();
        let mut components = Vec::new();
        while let Some(&ready) =
            waiting.iter().find(|&&a| waiting.iter().all(|&b| !reaches[b][a] || reaches[a][b]))
        {
            let cycle = waiting.extract_if(.., |other| reaches[*other][ready]);
            components.push(cycle.map(|index| statements[index]).collect());
        }
        components
    }
}
