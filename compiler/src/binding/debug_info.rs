//! The declared types of C functions, from the debug information in the text of clang's LLVM IR.
//!
//! LLVM's own types have no signs, no `const`, and nothing behind a pointer.

use polyhex_ir::Extent;
use std::collections::HashMap;

pub struct Definition<'a> {
    pub name: &'a str,
    pub line: usize,
    /// The error says why it cannot be called.
    pub types: Result<Types<'a>, &'static str>,
}

pub struct Types<'a> {
    /// `None` if it is neither a number nor a pointer to numbers.
    pub parameters: Vec<(Option<&'a str>, Option<CType<'a>>)>,
    pub result: Option<Option<CType<'a>>>,
}

/// A number, or a pointer to numbers or to arrays of them.
#[derive(Default)]
pub struct CType<'a> {
    /// Of the number, without typedefs.
    pub name: &'a str,
    /// DWARF's, such as `DW_ATE_signed`.
    pub encoding: &'a str,
    pub bytes: usize,
    /// For a pointer, the sizes of the arrays that it points to.
    pub rows: Option<Vec<Extent>>,
    /// Of what it points to.
    pub is_const: bool,
    pub is_restrict: bool,
}

/// The public functions of a module.
pub fn definitions(module: &str) -> Vec<Definition<'_>> {
    let nodes = module.lines().filter(|line| line.starts_with('!'));
    let nodes = Nodes(nodes.filter_map(|line| line.split_once(" = ")).collect());
    module.lines().filter_map(|line| nodes.definition(line.strip_prefix("define ")?)).collect()
}

/// The text of each node, by its `!number`.
struct Nodes<'a>(HashMap<&'a str, &'a str>);

/// One value of a node such as `!DIBasicType(name: "int", size: 32)`.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = node.split_once('(')?.1.strip_suffix(')')?.split(", ");
    fields.find_map(|it| it.strip_prefix(name)?.strip_prefix(": ")).map(|it| it.trim_matches('"'))
}

impl<'a> Nodes<'a> {
    fn follow(&self, node: &str, name: &str) -> Option<&'a str> {
        self.0.get(field(node, name)?).copied()
    }

    /// The nodes of the list in a field, with `None` for a `null`.
    fn list(&self, node: &str, name: &str) -> Vec<Option<&'a str>> {
        let items = self.follow(node, name).and_then(|it| it.strip_prefix("!{")?.strip_suffix('}'));
        items.unwrap_or("").split_terminator(", ").map(|it| self.0.get(it).copied()).collect()
    }

    /// `header` is like `i32 @f(ptr %0) #0 !dbg !19 {`.
    fn definition(&self, header: &'a str) -> Option<Definition<'a>> {
        let (linkage, symbol) = header.split_once('@')?;
        let function = *self.0.get(header.split_once(" !dbg ")?.1.split(' ').next()?)?;
        if ["internal ", "available_externally "].iter().any(|it| linkage.contains(it)) {
            return None;
        }
        let (name, types) =
            (field(function, "name")?, self.list(self.follow(function, "type")?, "types"));
        let (result, parameters) = types.split_first()?;
        let variables = self.list(function, "retainedNodes");
        let parameter = |(at, of): (usize, &Option<&'a str>)| {
            let is_own = |it: &&&str| field(it, "arg") == Some(&(at + 1).to_string());
            let name = variables.iter().flatten().find(is_own).and_then(|it| field(it, "name"));
            (name, of.and_then(|of| self.c_type(of, CType::default())))
        };
        let types = match parameters.last() {
            _ if !symbol.starts_with(&format!("{name}(")) => Err("its symbol has another name"),
            _ if linkage.contains("cc ") => Err("it has another calling convention"),
            Some(None) => Err("it takes a variable number of arguments"),
            Some(_) if !function.contains("DIFlagPrototyped") => Err("it has no prototype"),
            _ => Ok(Types {
                parameters: parameters.iter().enumerate().map(parameter).collect(),
                result: result
                    .filter(|it| !self.is_void(it))
                    .map(|it| self.c_type(it, CType::default())),
            }),
        };
        Some(Definition { name, line: field(function, "line")?.parse().ok()?, types })
    }

    fn is_void(&self, node: &str) -> bool {
        field(node, "tag") == Some("DW_TAG_typedef")
            && self.follow(node, "baseType").is_none_or(|base| self.is_void(base))
    }

    /// `outer` has what the nodes on the way to this one have said.
    fn c_type(&self, node: &'a str, mut outer: CType<'a>) -> Option<CType<'a>> {
        if node.starts_with("!DIBasicType") {
            let (name, encoding) = (field(node, "name")?, field(node, "encoding")?);
            let bits: usize = field(node, "size")?.parse().ok()?;
            return Some(CType { name, encoding, bytes: bits / 8, ..outer });
        }
        match (field(node, "tag")?.strip_prefix("DW_TAG_")?, &mut outer.rows) {
            ("typedef" | "volatile_type" | "enumeration_type", _) => {}
            ("const_type", rows) => outer.is_const = rows.is_some(),
            ("restrict_type", _) => outer.is_restrict = true,
            ("pointer_type", rows @ None) => *rows = Some(Vec::new()),
            ("array_type", Some(rows)) if !node.contains("DIFlagVector") => {
                let count = |range: Option<&str>| field(range?, "count")?.parse::<u32>().ok();
                rows.extend(
                    self.list(node, "elements").into_iter().map(|it| count(it).map(i64::from)),
                );
            }
            _ => return None,
        }
        self.c_type(self.follow(node, "baseType")?, outer)
    }
}
