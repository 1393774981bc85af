//! Turns a branch that only loads into selects, where the loads cannot fault.
//!
//! ```text
//! h[x] = if (c) { a } else { h[x - 1] }    =>    t = h[x - 1];  h[x] = c ? a : t
//! ```

use super::model::{Access, Block, Graph, Loop, Rewriter, Stmt};

/// `nest` without those branches at the top of its body.
pub fn speculate_loads(graph: &mut Graph, nest: &Loop) -> Loop {
    let certain = Vec::from_iter(nest.body.stmts.iter().filter_map(Stmt::access).map(|it| it.0));
    let (mut body, mut rewriter) = (Block::default(), Rewriter::default());
    for stmt in &nest.body.stmts {
        let is_safe = |inner: &Stmt| match inner {
            Stmt::Load { access, .. } => {
                certain.iter().any(|other| lies_below(graph, access, other))
            }
            _ => false,
        };
        match stmt {
            Stmt::If(branch)
                if branch.then.stmts.iter().chain(&branch.otherwise.stmts).all(is_safe) =>
            {
                let [then, otherwise] = [&branch.then, &branch.otherwise]
                    .map(|side| body.append(rewriter.block(graph, side)));
                let condition = rewriter.value(graph, branch.condition);
                for (&result, (a, b)) in branch.results.iter().zip(then.into_iter().zip(otherwise))
                {
                    rewriter.bind(result, graph.select(condition, a, b));
                }
            }
            _ => rewriter.stmt(graph, stmt, &mut body),
        }
    }
    body.yields = rewriter.values(graph, &nest.body.yields);
    Loop { body, ..nest.clone() }
}

/// Whether each subscript of `access` lies between zero and that of `other`, in the same memory.
fn lies_below(graph: &Graph, access: &Access, other: &Access) -> bool {
    let is_between = |(&own, &limit): (&_, &_)| {
        let distance = graph.linear(limit).offset_from(&graph.linear(own));
        own == limit
            || graph.facts(own).min >= 0 && distance.is_some_and(|it| (0..1 << 16).contains(&it))
    };
    access.memory == other.memory && access.subscripts.iter().zip(&other.subscripts).all(is_between)
}
