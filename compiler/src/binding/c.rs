//! The interfaces of a C file's functions.
//!
//! A parameter `float a[n][4]` takes an array of that shape, or with more rows. `float *a` takes any.

use super::{
    Public,
    debug_info::{self, CType, Definition, Types},
    interface::{Interface, Operand},
    requirement::{Form, Need, Requirement, Symbol},
};
use crate::{
    Options, Result,
    c::CFile,
    signature::{Parameter, Scalar, Signature},
};
use polyhex_ir::SourcePosition;

const DEBUG_INFO: [&str; 5] = ["-S", "-emit-llvm", "-g", "-Xclang", "-disable-llvm-passes"];
/// The source again, with macros and constant sizes worked out. Only it has the sizes of array parameters.
const REPRINT: [&str; 7] =
    ["-fsyntax-only", "-Xclang", "-ast-print", "-Xclang", "-o", "-Xclang", "-"];
const QUALIFIERS: [&str; 5] = ["const", "restrict", "__restrict", "static", "volatile"];

pub fn functions(file: &CFile, options: &Options) -> Result<Vec<Public>> {
    let (module, source) = (file.print(options, &DEBUG_INFO)?, file.print(options, &REPRINT)?);
    let public = |Definition { name, line, types }| {
        let position = SourcePosition { file: file.path.display().to_string(), line, column: 1 };
        let is_header = |text: &&str| {
            !text.starts_with(' ')
                && text.ends_with('{')
                && [' ', '*'].iter().any(|before| text.contains(&format!("{before}{name}(")))
        };
        let header = source.lines().find(is_header).unwrap_or("");
        (
            name.into(),
            types
                .map_err(String::from)
                .and_then(|it| interface(name, it, header, &source, position)),
        )
    };
    let definitions = debug_info::definitions(&module).into_iter();
    Ok(definitions.filter(|it| it.name != "main").map(public).collect())
}

fn interface(
    name: &str,
    types: Types,
    header: &str,
    source: &str,
    position: SourcePosition,
) -> Result<Interface, String> {
    let argument = |(at, (name, of)): (usize, &(Option<&str>, Option<CType>))| {
        of.as_ref().and_then(|of| operand(*name, of)).ok_or_else(|| {
            let name = name.map_or(at.to_string(), |name| format!("'{name}'"));
            format!("argument {name} is neither a number nor a pointer to numbers")
        })
    };
    let result = |of: Option<CType>| {
        of.filter(|of| of.rows.is_none())
            .and_then(|of| operand(None, &of))
            .ok_or("its result is no number")
    };
    let (arguments, passed): (Vec<_>, _) =
        types.parameters.iter().enumerate().map(argument).collect::<Result<_, _>>()?;
    let (results, returned) = types.result.map(result).into_iter().collect::<Result<_, _>>()?;
    let needs = (0..arguments.len()).flat_map(|at| declared_sizes(&arguments, at, header, source));
    let requirements = needs.map(|need| Requirement(need, Some(position.clone()))).collect();
    let callee = Signature {
        name: name.into(),
        position: Some(position),
        arguments: passed,
        results: returned,
        is_plain_c: true,
        has_c_interface: false,
    };
    Ok(Interface { callee, arguments, results, requirements, lends_results: false })
}

/// What the binding takes, and what the entry passes.
fn operand(name: Option<&str>, of: &CType) -> Option<(Operand, Parameter)> {
    let bits = 8 * of.bytes as u32;
    let integer = |unsigned| (format!("i{bits}"), Some(Scalar::Int { bits, unsigned }));
    let (kind, (mlir_type, scalar)) = match (of.encoding.strip_prefix("DW_ATE_")?, of.bytes) {
        _ if of.name.contains("_BitInt") => return None,
        ("boolean", _) => ("bool", ("i1".into(), Some(Scalar::Int { bits: 1, unsigned: true }))),
        // Its sign depends on the target, and its arrays are mostly bytes.
        _ if of.name == "char" && of.rows.is_some() => ("integer", integer(false)),
        ("signed" | "signed_char", ..=8) => ("signed", integer(false)),
        ("unsigned" | "unsigned_char", ..=8) => ("unsigned", integer(true)),
        ("float", 2) if of.rows.is_some() => {
            (if of.name == "__bf16" { "bfloat" } else { "float" }, Default::default())
        }
        ("float", 4) => ("float", ("f32".into(), Some(Scalar::F32))),
        ("float", 8) => ("float", ("f64".into(), Some(Scalar::F64))),
        ("complex_float", 8 | 16) if of.rows.is_some() => ("complex", Default::default()),
        _ => return None,
    };
    let operand = Operand {
        name: name.map(String::from),
        spelling: format!("{}{}", of.name, if of.rows.is_some() { " *" } else { "" }),
        kind,
        bytes: of.bytes,
        shape: of.rows.as_ref().map(|rows| [&[None], &rows[..]].concat()),
        is_flat: of.rows.as_ref().is_some_and(Vec::is_empty),
        is_written: of.rows.is_some() && !of.is_const,
        is_exclusive: of.is_restrict,
        ..Operand::default()
    };
    let passed = match of.rows {
        // It reads the start of the descriptor, and is passed as a bare pointer.
        Some(_) => Parameter {
            mlir_type: "memref<i8>".into(),
            shape: Some(Vec::new()),
            ..Parameter::default()
        },
        None => Parameter { mlir_type, scalar, ..Parameter::default() },
    };
    Some((operand, passed))
}

/// What the brackets after a parameter's name ask, where they hold a sum of numbers and parameters.
fn declared_sizes(arguments: &[Operand], argument: usize, header: &str, source: &str) -> Vec<Need> {
    let Operand { name: Some(name), shape: Some(shape), .. } = &arguments[argument] else {
        return Vec::new();
    };
    // The first size of `float (*a)[n]` is not stated.
    let rows = ["*", " "].iter().find_map(|it| header.split_once(&format!("{it}{name})[")));
    let (brackets, first) = match (brackets_of(name, header, source), rows) {
        (Some(brackets), _) => (brackets, 0),
        (None, rows) => (rows.map_or("", |(_, rest)| rest), 1),
    };
    let need = |(dimension, text)| {
        let size = sum(text, arguments)?;
        Some(match dimension {
            0 => {
                let index = Form { constant: size.constant.checked_sub(1)?, ..size.clone() };
                Need::Holds { argument, dimension, index, trips: vec![size] }
            }
            _ => Need::Equal {
                one: Symbol::Size(argument, dimension).into(),
                other: size,
                trips: Vec::new(),
            },
        })
    };
    (first..shape.len()).zip(sizes(brackets)).filter_map(need).collect()
}

/// What follows the first `[` of `name` in a declaration, or of the `typedef` that is its type.
fn brackets_of<'a>(name: &str, declaration: &'a str, source: &'a str) -> Option<&'a str> {
    if let Some((_, rest)) = declaration.split_once(&format!(" {name}[")) {
        return Some(rest);
    }
    let own = parts(declaration).find_map(|it| it.strip_suffix(name)?.strip_suffix(' '))?;
    let alias = own.rsplit(' ').find(|it| !QUALIFIERS.contains(it))?;
    let is_alias =
        |part: &str| part.split('[').next().is_some_and(|it| it.ends_with(&format!(" {alias}")));
    // Only what comes earlier, so that a repeated `typedef` makes no cycle.
    let earlier = source.split_once(declaration)?.0;
    let defines = |line: &&str| line.starts_with("typedef ") && parts(line).any(is_alias);
    brackets_of(alias, earlier.lines().find(defines)?, earlier)
}

/// The declarators of a line, with their types.
fn parts(declaration: &str) -> impl Iterator<Item = &str> {
    declaration.split([',', ';', '(', ')'])
}

/// The `a` and `b` of `a][b], ...`. It stops at a size with brackets of its own.
fn sizes(brackets: &str) -> Vec<&str> {
    let (mut sizes, mut rest) = (Vec::new(), Some(brackets));
    while let Some((size, after)) = rest.and_then(|it| it.split_once(']')) {
        sizes.push(size);
        rest = after.strip_prefix('[').filter(|_| !size.contains('['));
    }
    sizes
}

/// Of text such as `restrict n - (m + 2)`.
fn sum(text: &str, arguments: &[Operand]) -> Option<Form> {
    let is_qualifier = |word: &&str| QUALIFIERS.contains(word);
    let words = Vec::from_iter(["+"].into_iter().chain(text.split(' ').skip_while(is_qualifier)));
    // The signs of the parentheses that are open.
    let (mut form, mut signs) = (Form::from(0), vec![1]);
    for term in words.chunks(2) {
        let (sign, word) = match term {
            ["+", word] => (1, *word),
            ["-", word] => (-1, *word),
            _ => return None,
        };
        let (sign, opened) = (sign * signs.last()?, word.trim_start_matches('('));
        let bare = opened.trim_end_matches(')');
        signs.resize(signs.len() + word.len() - opened.len(), sign);
        signs.truncate(signs.len().checked_sub(opened.len() - bare.len())?);
        let is_named = |it: &Operand| it.shape.is_none() && it.name.as_deref() == Some(bare);
        let term: Form = match arguments.iter().position(is_named) {
            Some(at) if arguments[at].kind == "unsigned" => {
                Symbol::Unsigned(at, arguments[at].bytes).into()
            }
            Some(at) => Symbol::Value(at).into(),
            None => i64::from(bare.parse::<u32>().ok()?).into(),
        };
        form = form.plus(&term, sign)?;
    }
    Some(form)
}
