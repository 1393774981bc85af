//! Reads a verified `poly.scop`.

use super::{Origin, Parameter, Scop, Statement, accesses, reduction, tree_ops};
use crate::index::{Parameters, Widths};
use polyhex_dialect_poly::Notation;
use polyhex_ir::prelude::{Block, Op};
use polyhex_isl::{Ctx, Result, Set};

impl<'c> Scop<'c> {
    /// Reads `op` into an isl context of its own.
    pub fn read(op: Op<'c>) -> Result<Self> {
        Self::read_in(op, &Ctx::new())
    }

    pub fn read_in(op: Op<'c>, ctx: &Ctx) -> Result<Self> {
        let notation = Notation::of_scop(ctx, op);
        let named = notation.parameters().iter().zip(op.operands());
        let list = named.map(|(name, value)| Parameter { name: name.clone(), value }).collect();
        let mut parameters = Parameters::new(list, false, Widths::at(op));

        let ops = op.region(0).blocks().flat_map(Block::ops).filter(|op| op.is("poly.statement"));
        let mut statements =
            ops.map(|op| read_statement(op, &notation)).collect::<Result<Vec<_>>>()?;
        let (arrays, may_wrap) = accesses::collect(op, &mut statements, &mut parameters)?;
        for statement in &mut statements {
            statement.reduction = reduction::recognise(statement);
        }
        let mut scop = Self {
            op,
            ctx: ctx.clone(),
            parameters: parameters.list,
            arrays,
            statements,
            tree: tree_ops::read(op.region(1), &notation)?,
            origin: Origin::Edited,
            widths: parameters.widths,
            assumption: parameters.assumption,
            may_wrap,
            edited: false,
        };
        scop.origin = scop.sealed_origin();
        Ok(scop)
    }

    pub fn notation(&self) -> Notation {
        Notation::of_scop(&self.ctx, self.op)
    }
}

fn read_statement<'c>(op: Op<'c>, notation: &Notation) -> Result<Statement<'c>> {
    let domain: Set = notation.read(op.str_attr("domain").unwrap_or(""))?;
    Ok(Statement {
        op,
        name: domain.get_tuple_name()?.unwrap_or_default(),
        domain,
        order: op.str_attr("order").map(|order| notation.read(order)).transpose()?,
        accesses: Vec::new(),
        reduction: None,
        opaque: false,
    })
}
