//! Fuses layers, by putting a tensor's formula in place of its loads.
//!
//! ```text
//! p[m, n] = sum a[m, k] * w[k, n]      =>    r[m, n] = max(sum a[m, k] * w[k, n] + b[n], 0)
//! r[m, n] = max(p[m, n] + b[n], 0)
//! ```
//!
//! Each node is computed in the outermost loop that can hold it. So a row's mean, put in place of its
//! load, is still computed once for each row, and normalization becomes one nest.

use super::{
    expr::{Id, Node},
    model::{Graph, Nest, TensorId, bytes_of},
};
use crate::shape::Size;
use indexmap::IndexSet;
use polyhex_ir::deeper;
use std::collections::{HashMap, HashSet};

/// The most nodes in a fused nest, and the most tensors that it reads.
const LARGEST_NEST: usize = 300;
const MOST_STREAMS: usize = 16;
/// What storing an element and loading it again costs, in additions.
const ROUND_TRIP: f64 = 4.0;

/// A load of the tensor in question.
struct Site {
    user: TensorId,
    nest: usize,
    load: Id,
    /// The loops that it runs in.
    loops: Vec<Id>,
}

pub type Users = HashMap<TensorId, IndexSet<TensorId>>;

pub fn users(graph: &Graph) -> Users {
    let mut users = Users::new();
    for layer in graph.layers() {
        graph
            .operands(layer)
            .into_iter()
            .for_each(|it| _ = users.entry(it).or_default().insert(layer));
    }
    users
}

pub fn fuse(graph: &mut Graph) {
    let (layers, mut users) = (graph.layers(), users(graph));
    let epilogues = epilogues(graph, &layers, &users);
    // From the last, so that the users of a tensor have been fused already.
    for tensor in layers.into_iter().rev() {
        if graph[tensor].is_result || graph.formula(tensor).is_none() {
            continue;
        }
        // What reads it could then leave a loop that may not run at all.
        let nest = &graph[tensor].nests[0];
        let is_ignored =
            |&it: &Id| graph.extent(it).extent().is_none() && !graph.uses(nest.value(), it);
        if nest.loops.iter().any(is_ignored) {
            continue;
        }
        let mut own = users.remove(&tensor).unwrap_or_default();
        let mut found = sites(graph, tensor, &own);
        let is_epilogue = epilogues.contains(&tensor);
        if let Some(copy) = read_from_copy(graph, tensor, &found, is_epilogue) {
            own = IndexSet::from([copy]);
            found = sites(graph, tensor, &own);
        }
        if !is_worth_inlining(graph, tensor, &found, is_epilogue) {
            continue;
        }
        let formula = graph[tensor].nests[0].clone();
        for &user in &own {
            graph.map_nests(user, |graph, root| {
                graph.rewrite(root, &mut |graph, id| {
                    graph.as_load(id).filter(|it| it.0 == tensor).and_then(|_| graph.expand(id))
                })
            });
        }
        // A layer is known by its costliest op, which comes first in its location.
        let is_costlier = !graph.reductions(&[formula.value()]).is_empty();
        for site in &found {
            let mut places = [graph[site.user].nests[site.nest].location, formula.location];
            places.rotate_left(is_costlier.into());
            graph[site.user].nests[site.nest].location = graph.ctx.fused_location(&places);
        }
        for operand in graph.operands(tensor) {
            let users = users.entry(operand).or_default();
            users.swap_remove(&tensor);
            users.extend(&own);
        }
    }
    graph.replace_nests(|graph, nest| vec![merge_loops(graph, nest)]);
}

/// The products, and the elementwise tensors that could be computed in their tiles.
fn epilogues(graph: &Graph, layers: &[TensorId], users: &Users) -> HashSet<TensorId> {
    let is_elementwise =
        |it| graph.formula(it).is_some_and(|nest| graph.reductions(&[nest.value()]).is_empty());
    let mut found = HashSet::new();
    for &layer in layers {
        let Some(nest) = graph.formula(layer) else { continue };
        let leads_here = |it: TensorId| {
            let is_next = |&user: &TensorId| {
                is_elementwise(user) && graph.elements(user) == graph.elements(it)
            };
            found.contains(&it) && users[&it].iter().all(is_next)
        };
        let is_found = match graph.product(nest.value()) {
            Some(_) => !graph.sums_in_memory(nest),
            None => graph.operands(layer).into_iter().any(leads_here),
        };
        found.extend(is_found.then_some(layer));
    }
    found
}

fn sites(graph: &Graph, tensor: TensorId, users: &IndexSet<TensorId>) -> Vec<Site> {
    fn visit(
        graph: &Graph,
        id: Id,
        mut loops: &[Id],
        hoists: bool,
        seen: &mut HashSet<Id>,
        found: &mut dyn FnMut(Id, &[Id]),
    ) {
        if !seen.insert(id) {
            return;
        }
        if hoists || graph.free(id).is_empty() {
            loops =
                &loops[..loops.iter().rposition(|&it| graph.uses(id, it)).map_or(0, |at| at + 1)];
        }
        found(id, loops);
        for child in graph.node(id).children() {
            let inner =
                graph.as_reduce(id).filter(|it| it.step == child).map_or(&[][..], |it| &it.loops);
            deeper(|| visit(graph, child, &[loops, inner].concat(), hoists, seen, found));
        }
    }
    let mut sites = Vec::new();
    for &user in users {
        for (at, nest) in graph[user].nests.iter().enumerate() {
            let hoists = graph.product_in(nest).is_none();
            visit(
                graph,
                nest.value(),
                &nest.loops,
                hoists,
                &mut HashSet::new(),
                &mut |load, loops| {
                    if matches!(graph.node(load), Node::Load(own, _) if *own == tensor) {
                        sites.push(Site { user, nest: at, load, loops: loops.to_vec() });
                    }
                },
            );
        }
    }
    sites
}

/// If one user is a padded copy or a result, lets the others read that, so that the tensor can be
/// computed straight into it.
fn read_from_copy(
    graph: &mut Graph,
    tensor: TensorId,
    sites: &[Site],
    is_epilogue: bool,
) -> Option<TensorId> {
    let shape = &graph[tensor].shape;
    let is_copy = |site: &&Site| {
        let (user, nest) = (&graph[site.user], &graph[site.user].nests[site.nest]);
        let at = graph.node(site.load).children();
        let is_fill = |it: &Nest| matches!(graph.node(it.value()), Node::Constant(_));
        // The others may come before whatever else the copy needs of the program.
        let is_known = |size: &Size| size.extent().is_some() || shape.contains(size);
        let roots: Vec<_> =
            user.nests.iter().flat_map(|it| [it.at(), &it.loops].concat()).collect();
        let needs_nothing = graph
            .subtrees(&roots)
            .into_iter()
            .all(|it| is_known(&graph.extent(it)) && !matches!(graph.node(it), Node::Outer(_)));
        nest.value() == site.load
            && at.len() == nest.loops.len()
            && nest.loops.iter().all(|it| at.contains(it))
            && at.iter().map(|&it| graph.extent(it)).eq(shape.iter().copied())
            && (at == nest.loops || !user.is_result && !is_epilogue)
            && site.nest + 1 == user.nests.len()
            && user.nests[..site.nest].iter().all(is_fill)
            && user.shape.iter().all(is_known)
            && needs_nothing
    };
    let copy = sites.iter().filter(|_| sites.len() > 1).find(is_copy)?;
    let (nest, own) = (graph[copy.user].nests[copy.nest].clone(), graph.node(copy.load).children());
    for site in sites.iter().filter(|site| site.user != copy.user) {
        graph.map_nests(site.user, |graph, root| {
            graph.rewrite(root, &mut |graph, id| {
                let (_, at) = graph.as_load(id).filter(|it| it.0 == tensor)?;
                let at = nest.at().iter().map(|&it| graph.substitute(it, &own, &at)).collect();
                Some(graph.load(copy.user, at))
            })
        });
    }
    Some(copy.user)
}

fn is_worth_inlining(graph: &Graph, tensor: TensorId, sites: &[Site], is_epilogue: bool) -> bool {
    let formula = &graph[tensor].nests[0];
    let nest_of = |site: &Site| &graph[site.user].nests[site.nest];
    let own = graph.subtrees(&[formula.value()]);
    let has_room = |site: &Site| {
        let roots = nest_of(site).roots();
        graph.subtrees(&roots).len() + own.len() * sites.len() <= LARGEST_NEST
            && graph.loads(&roots).len() <= MOST_STREAMS
    };
    let product_of = |site: &Site| graph.product_in(nest_of(site));
    // A large product is left as plain as the scheduler knows it.
    if !sites.iter().all(|it| has_room(it) && !graph.sums_in_memory(nest_of(it))) {
        return sites.iter().all(|it| has_room(it) && is_streamed_widening(graph, tensor, it));
    }
    let times =
        sites.iter().map(|it| graph.iterations(&it.loops)).sum::<f64>() / graph.elements(tensor);
    if graph.product(formula.value()).is_some() {
        return matches!(sites, [site] if times <= 1.0 && can_be_epilogue(graph, formula, nest_of(site), site));
    } else if !graph.reductions(&[formula.value()]).is_empty() {
        // A reduction inside another's loops would no longer have lanes of its own.
        let is_outside =
            |it: &Site| it.loops.iter().all(|variable| nest_of(it).loops.contains(variable));
        return times <= 1.0 && sites.iter().all(|it| product_of(it).is_none() && is_outside(it));
    }
    let is_summed = |site: &Site| site.loops.len() > nest_of(site).loops.len();
    let is_factor = sites.iter().any(|site| product_of(site).is_some() && is_summed(site));
    if times <= 1.0 {
        // A product's tile does it at no cost, and leaves a narrower tensor perhaps.
        let is_strided =
            |it: &Site| it.loops.last().is_some_and(|&lane| graph.load_stride(it.load, lane) > 1.0);
        return !is_epilogue || matches!(sites, [site] if !is_summed(site) && !is_strided(site));
    }
    let is_full = |&load: &Id| graph.iterations(graph.free(load)) >= graph.elements(tensor);
    let read: f64 = graph
        .loads(&[formula.value()])
        .iter()
        .filter(|it| is_full(it))
        .map(|&it| bytes_of(graph.ty(it)))
        .sum();
    let cost: f64 = own.iter().map(|&id| cost(graph, id)).sum();
    // Cheap steps add up, so another nest repeats only one that lets it read less.
    let is_in_one_nest =
        sites.iter().all(|it| (it.user, it.nest) == (sites[0].user, sites[0].nest));
    let written = bytes_of(graph[tensor].element);
    !is_epilogue
        && !is_factor
        && (read < written || read == written && is_in_one_nest)
        && (times - 1.0) * cost <= ROUND_TRIP
}

/// Whether the tensor widens a factor that a product reads once, as it does the weights of one token.
fn is_streamed_widening(graph: &Graph, tensor: TensorId, site: &Site) -> bool {
    let value = graph[tensor].nests[0].value();
    graph.iterations(&site.loops) <= graph.elements(tensor)
        && graph.reductions(&[value]).is_empty()
        && graph
            .main_load(value)
            .is_some_and(|it| bytes_of(graph.ty(it)) < bytes_of(graph.ty(value)))
}

fn cost(graph: &Graph, id: Id) -> f64 {
    match graph.node(id) {
        Node::Op(name, ..)
            if name.starts_with("math.") || name.contains("div") || name.contains("rem") =>
        {
            8.0
        }
        Node::Op(..) => 1.0,
        _ => 0.0,
    }
}

/// Whether `nest` would still be a product with the same lanes.
fn can_be_epilogue(graph: &Graph, product: &Nest, nest: &Nest, site: &Site) -> bool {
    let (Some((_, at)), Some(&lane)) = (graph.as_load(site.load), nest.loops.last()) else {
        return false;
    };
    let Some((&last, rows)) = at.split_last() else { return false };
    let (width, full) = (graph.iterations(&[lane]), graph.iterations(&product.loops[rows.len()..]));
    let is_linear = |&it: &Id| graph.terms(it).1.iter().all(|term| graph.is_variable(term.0));
    let is_contiguous =
        |&load: &Id| graph.is_constant(load) || graph.load_stride(load, lane) <= 1.0;
    !graph.sums_in_memory(product)
        && site.loops == nest.loops
        && graph.reductions(&nest.roots()).is_empty()
        && at.iter().all(is_linear)
        && graph.coefficient(last, lane) == 1
        && !rows.iter().any(|&it| graph.uses(it, lane))
        && width >= full.min(2.0 * graph.options.target.lanes(32) as f64)
        && graph.stride(site.user, nest.at(), lane) == 1.0
        && graph.loads(&nest.roots()).iter().all(is_contiguous)
}

/// Joins the loops that a reshape has split, where nothing needs them apart any more.
fn merge_loops<'c>(graph: &mut Graph<'c>, mut nest: Nest<'c>) -> Nest<'c> {
    let mut roots = nest.roots();
    nest.loops = graph.merge_loops(&nest.loops, &mut roots);
    let mut roots = roots.into_iter();
    nest.map(|old| roots.next().unwrap_or(old));
    nest.stores[0].value = graph.rewrite(nest.value(), &mut |graph, id| {
        let mut reduce = graph.as_reduce(id)?.clone();
        reduce.loops = graph.merge_loops(&reduce.loops, std::slice::from_mut(&mut reduce.step));
        Some(graph.reduce(reduce))
    });
    nest
}
