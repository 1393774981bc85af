//! isl's AST for a tree, as plain data from which IR can be built without any further failure.

use super::code::{Code, Flags, Instance, Loop};
use super::homes;
use super::storage::{self, Place, Storage, Subscript};
use crate::expression::{Atom, Expr, Names, Test, parameter_names};
use crate::model::{Origin, Scop};
use crate::tree::{LoopMark, Node, Tree};
use polyhex_ir::{Predicate, deeper};
use polyhex_isl::{
    AstBuild, AstExpr, AstHooks, AstNode, AstNodeType, Dim, Error, Id, NodeType, Result, Schedule,
    Set, UnionSet,
};

pub struct Program {
    pub code: Vec<Code>,
    pub storages: Vec<Storage>,
}

impl Program {
    /// `tree` has no expansion nodes.
    pub fn generate(scop: &Scop, tree: &Tree) -> Result<Self> {
        // A final tree may leave instances out. Any other runs just those of the source.
        let domain =
            if scop.origin == Origin::Final { scop.domain() } else { scop.source_instances() }?;
        let mut names = parameter_names(&scop.parameters);
        let mut storages = storage::plan(scop, tree, &domain, &names)?;

        let mut bands = Vec::new();
        let schedule = label_bands(tree, 0, None, &mut bands).to_isl(&domain)?;
        let schedule = group_thread_work(schedule, &bands)?;
        let deepest_band =
            bands.iter().map(|band| band.first_depth + band.flags.len()).max().unwrap_or(0);
        let ranks = scop.statements.iter().map(|statement| statement.op.body().argument_count());
        // The dot keeps the iterators apart from the parameters.
        let iterators = (0..deepest_band + ranks.max().unwrap_or(0))
            .map(|depth| Id::new(&scop.ctx, &format!("c.{depth}")));
        scop.ctx.set_ast_build_detect_min_max(1)?;
        let build =
            AstBuild::alloc(&scop.ctx)?.set_iterators(&iterators.collect::<Result<Vec<_>>>()?)?;

        let mut leaves = Leaves { scop, storages: &storages, found: Vec::new() };
        let root = build.node_from_schedule_with(&schedule, &mut leaves)?;
        let mut code = Vec::new();
        Reader { bands, open_bands: Vec::new(), leaves: leaves.found, names: &mut names }
            .read(&root, &mut code)?;
        homes::settle(&code, &mut storages)?;
        Ok(Self { code, storages })
    }
}

struct BandFlags {
    first_depth: usize,
    flags: Vec<Flags>,
}

impl BandFlags {
    fn is_threaded(&self) -> bool {
        self.flags.first().is_some_and(|flags| flags.mark == Some(LoopMark::Threads))
    }
}

/// Replaces all marks with one above each band, which holds its number in `bands`.
fn label_bands(
    tree: &Tree,
    depth: usize,
    mark: Option<LoopMark>,
    bands: &mut Vec<BandFlags>,
) -> Tree {
    let (depth_below, mark_below) = match &tree.node {
        Node::Mark(label) => {
            return label_bands(&tree.children[0], depth, LoopMark::parse(label).or(mark), bands);
        }
        Node::Band(band) => (depth + band.members.len(), None),
        Node::Sequence | Node::Set => (depth, None),
        _ => (depth, mark),
    };
    let children = tree
        .children
        .iter()
        .map(|child| label_bands(child, depth_below, mark_below, bands))
        .collect();
    let node = match &tree.node {
        Node::Context { assumed, .. } => Node::context(over_loops(assumed)),
        Node::Guard(set) => Node::Guard(over_loops(set)),
        other => other.clone(),
    };
    let labelled = Tree { node, children };
    let Node::Band(band) = &tree.node else { return labelled };
    let members = band.members.iter().enumerate();
    let flags = members.map(|(position, member)| Flags {
        independent: member.coincident,
        mark: mark.filter(|_| position == 0),
    });
    bands.push(BandFlags { first_depth: depth, flags: flags.collect() });
    labelled.under(Node::Mark((bands.len() - 1).to_string()))
}

/// isl's generator wants a tuple of outer loops, even where there is none.
fn over_loops(set: &Set) -> Set {
    let tuple = (set.is_params() == Ok(true)).then(|| set.from_params().ok());
    tuple.flatten().unwrap_or_else(|| set.clone())
}

/// Makes each iteration of a loop on threads one instance for the loops down to it. Otherwise isl
/// may move a part of it behind the loop, so that all iterations share their storage, and it takes
/// minutes to bound a wavefront of unknown size.
fn group_thread_work(mut schedule: Schedule, bands: &[BandFlags]) -> Result<Schedule> {
    let (mut pending, mut bodies) = (vec![(schedule.get_root()?, Vec::new())], Vec::new());
    while let Some((node, path)) = pending.pop() {
        match node.get_type()? {
            // isl forms no groups below these.
            NodeType::Extension => {}
            NodeType::Mark if bands[number_in(&node.mark_get_id()?)?].is_threaded() => {
                bodies.push([&path[..], &[0, 0]].concat())
            }
            _ => {
                for child in 0..node.n_children()? {
                    pending.push((node.child(child)?, [&path[..], &[child]].concat()));
                }
            }
        }
    }
    for (number, path) in bodies.iter().enumerate() {
        let body = path.iter().try_fold(schedule.get_root()?, |node, &child| node.child(child))?;
        schedule =
            body.group(&Id::new(schedule.ctx(), &format!("work.{number}"))?)?.get_schedule()?;
    }
    Ok(schedule)
}

/// Finds the statement at each leaf, and its temporaries' subscripts in terms of the loops there.
struct Leaves<'a, 'c> {
    scop: &'a Scop<'c>,
    storages: &'a [Storage],
    found: Vec<Leaf>,
}

struct Leaf {
    statement: usize,
    instances: UnionSet,
    places: Vec<Place<AstExpr>>,
}

impl AstHooks for Leaves<'_, '_> {
    fn at_each_domain(&mut self, node: AstNode, build: &AstBuild) -> Result<AstNode> {
        let call = node.user_get_expr()?.args()?;
        let name = call[0].get_id()?.name();
        let is_called = |statement: &crate::model::Statement| {
            statement.name == name && statement.domain.dim(Dim::Set) == Ok(call.len() - 1)
        };
        let statement = self.scop.statements.iter().position(is_called);
        let statement = statement.ok_or_else(|| {
            Error::Invalid(format!("the tree runs '{name}', which is not a statement"))
        })?;
        let places = storage::places(self.scop, statement, self.storages, build)?;
        self.found.push(Leaf { statement, instances: build.get_schedule()?.domain()?, places });
        node.set_annotation(&Id::new(&self.scop.ctx, &(self.found.len() - 1).to_string())?)
    }
}

struct Reader<'a> {
    bands: Vec<BandFlags>,
    open_bands: Vec<usize>,
    leaves: Vec<Leaf>,
    names: &'a mut Names,
}

fn number_in(id: &Id) -> Result<usize> {
    id.name()
        .trim_start_matches("c.")
        .parse()
        .map_err(|_| Error::Invalid(format!("unexpected name '{}' in isl's AST", id.name())))
}

impl Reader<'_> {
    fn read(&mut self, node: &AstNode, out: &mut Vec<Code>) -> Result<()> {
        deeper(|| match node.get_type()? {
            AstNodeType::Block => {
                node.block_get_children()?.iter().try_for_each(|child| self.read(child, out))
            }
            AstNodeType::Mark => {
                self.open_bands.push(number_in(&node.mark_get_id()?)?);
                self.read(&node.mark_get_node()?, out)?;
                self.open_bands.pop();
                Ok(())
            }
            AstNodeType::If => {
                let (mut then, mut otherwise) = (Vec::new(), Vec::new());
                let test = Test::read(&node.if_get_cond()?, self.names)?;
                self.read(&node.if_get_then_node()?, &mut then)?;
                if node.if_has_else_node()? {
                    self.read(&node.if_get_else_node()?, &mut otherwise)?;
                }
                out.push(Code::If(test, then, otherwise));
                Ok(())
            }
            AstNodeType::For => self.read_loop(node, out),
            AstNodeType::User => {
                self.read_instance(node).map(|instance| out.push(Code::Run(instance)))
            }
        })
    }

    fn read_loop(&mut self, node: &AstNode, out: &mut Vec<Code>) -> Result<()> {
        let iterator = node.for_get_iterator()?.get_id()?;
        let (depth, lower) =
            (number_in(&iterator)?, Expr::read(&node.for_get_init()?, self.names)?);
        if node.for_is_degenerate()? {
            self.names.insert(iterator.name(), lower);
            return self.read(&node.for_get_body()?, out);
        }
        let induction = Expr::from(Atom::Loop(depth));
        self.names.insert(iterator.name(), induction.clone());
        let upper = match Test::read(&node.for_get_cond()?, self.names)? {
            Test::Compare(Predicate::Slt, left, upper) if left == induction => upper,
            Test::Compare(Predicate::Sle, left, last) if left == induction => {
                last.plus(Expr::int(1))
            }
            _ => return Err(Error::Invalid("a loop has no upper bound".into())),
        };
        let step = Expr::read(&node.for_get_inc()?, self.names)?.constant;
        let mut bands = self.open_bands.iter().map(|&band| &self.bands[band]);
        let flags = bands
            .find_map(|band| band.flags.get(depth.checked_sub(band.first_depth)?))
            .copied()
            .unwrap_or_default();
        let mut body = Vec::new();
        self.read(&node.for_get_body()?, &mut body)?;
        out.push(Code::Loop(Loop { depth, lower, upper, step, flags, body }));
        Ok(())
    }

    fn read_instance(&self, node: &AstNode) -> Result<Instance> {
        let Leaf { statement, instances, places } =
            &self.leaves[number_in(&node.get_annotation()?)?];
        let read = |expr: &AstExpr| Expr::read(expr, self.names);
        let place = |place: &Place<AstExpr>| {
            let subscripts = place.subscripts.iter().map(|subscript| match subscript {
                Subscript::Computed(expr) => read(expr).map(Subscript::Computed),
                Subscript::AsWritten(dimension) => Ok(Subscript::AsWritten(*dimension)),
            });
            Ok(Place {
                access: place.access,
                storage: place.storage,
                subscripts: subscripts.collect::<Result<_>>()?,
            })
        };
        Ok(Instance {
            statement: *statement,
            instances: instances.clone(),
            iterators: node.user_get_expr()?.args()?[1..]
                .iter()
                .map(read)
                .collect::<Result<_>>()?,
            places: places.iter().map(place).collect::<Result<_>>()?,
        })
    }
}
