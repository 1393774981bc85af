//! Sets an attribute of a function in MLIR text. Printing the module instead would lose its comments
//! and the names of its values.

use std::{iter, ops::Range};

struct Token {
    at: Range<usize>,
    /// The brackets round it. A bracket is not inside itself.
    depth: usize,
}

/// Words, strings and single marks.
fn tokens(text: &[u8]) -> impl Iterator<Item = Token> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$@%#!".contains(byte);
    let (mut end, mut depth) = (0, 0usize);
    iter::from_fn(move || {
        let mut rest = text[end..].trim_ascii_start();
        while rest.starts_with(b"//") {
            rest = rest[rest.iter().position(|&byte| byte == b'\n')?..].trim_ascii_start();
        }
        let length = match rest {
            [] => return None,
            [b'"', ..] => string_length(rest)?,
            [b'@', b'"', ..] => 1 + string_length(&rest[1..])?,
            [b'-', b'>', ..] | [b'<' | b'>', b'=', ..] => 2,
            _ => rest.iter().take_while(|byte| is_letter(byte)).count().max(1),
        };
        let start = text.len() - rest.len();
        end = start + length;
        let is_one_of = |marks: &[u8]| length == 1 && marks.contains(&rest[0]);
        depth = depth.saturating_sub(is_one_of(b")]}>").into());
        let token = Token { at: start..end, depth };
        depth += usize::from(is_one_of(b"([{<"));
        Some(token)
    })
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// The bytes that a word or a string stands for.
fn unquoted(token: &[u8]) -> Vec<u8> {
    let [b'"', inside @ .., b'"'] = token else { return token.into() };
    let mut rest = inside;
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|it| it as u8);
    let next = || {
        let (byte, length) = match *rest {
            [b'\\', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                (16 * high + low, 3)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            _ => (*rest.first()?, 1),
        };
        rest = &rest[length..];
        Some(byte)
    };
    iter::from_fn(next).collect()
}

/// Gives `function` the attribute `name`. `value` gets the indentation of the function's line. With
/// `keeps_lines`, all that follows stays on its line. `None` if there is no such `func.func` with a body.
pub fn set(
    text: &mut Vec<u8>,
    function: &str,
    name: &str,
    value: impl Fn(&str) -> String,
    keeps_lines: bool,
) -> Option<()> {
    let (indent, Edit { replaced, before, after }) = find(text, function, name)?;
    let mut new = format!("{before}{}{after}", value(&indent));
    if keeps_lines {
        let lines = text[replaced.clone()].iter().filter(|&&byte| byte == b'\n').count();
        new = new.replace(['\r', '\n'], " ") + &"\n".repeat(lines);
    }
    text.splice(replaced, new.into_bytes());
    Some(())
}

/// Whether [`set`] can find `function`.
pub fn has_function(text: &[u8], function: &str) -> bool {
    find(text, function, "").is_some()
}

/// What stands round the new value.
struct Edit {
    replaced: Range<usize>,
    before: String,
    after: &'static str,
}

fn find(text: &[u8], function: &str, name: &str) -> Option<(String, Edit)> {
    let is = |token: &Token, word: &str| text[token.at.clone()] == *word.as_bytes();
    let spells = |token: &Token, sigil: &str, word: &str| {
        text[token.at.clone()]
            .strip_prefix(sigil.as_bytes())
            .is_some_and(|it| unquoted(it) == word.as_bytes())
    };
    let mut tokens = tokens(text);
    let keyword = loop {
        let keyword = tokens.find(|token| token.depth <= 1 && is(token, "func.func"))?;
        if spells(&tokens.find(|token| text[token.at.start] == b'@')?, "@", function) {
            break keyword;
        }
    };
    let line = text[..keyword.at.start].rsplit(|&byte| byte == b'\n').next()?;
    let indent = line.iter().take_while(|byte| byte.is_ascii_whitespace());
    let indent = String::from_iter(indent.map(|&byte| char::from(byte)));
    let insert =
        |at: usize, before, after| Some((indent.clone(), Edit { replaced: at..at, before, after }));

    let first =
        tokens.find(|it| it.depth == keyword.depth && (is(it, "{") || is(it, "attributes")))?;
    if is(&first, "{") {
        return insert(first.at.start, format!("attributes {{{name} = "), "} ");
    }
    let open = tokens.next()?;
    let inside = Vec::from_iter(tokens.take_while(|token| token.depth > open.depth));
    let mut entries = inside.split(|token| token.depth == open.depth + 1 && is(token, ","));
    match entries.find(|entry| entry.first().is_some_and(|key| spells(key, "", name))) {
        Some(entry) => {
            let replaced = entry[0].at.start..entry[entry.len() - 1].at.end;
            Some((indent, Edit { replaced, before: format!("{name} = "), after: "" }))
        }
        None => match inside.last() {
            Some(last) => insert(last.at.end, format!(", {name} = "), ""),
            None => insert(open.at.end, format!("{name} = "), ""),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str) -> Option<String> {
        let mut text = text.as_bytes().to_vec();
        set(&mut text, "f", "a.b", |_| "1".into(), true)?;
        String::from_utf8(text).ok()
    }

    #[test]
    fn an_attribute_is_added_or_replaced() {
        let others = "// func.func @f() {\nfunc.func @fg() {\"func.func @f {\"}\n";
        for (old, new) in [
            ("@f(%x: i8 {a.b}) -> t<{2}> {}", "@f(%x: i8 {a.b}) -> t<{2}> attributes {a.b = 1} {}"),
            ("private @\"f\"() attributes {} {}", "private @\"f\"() attributes {a.b = 1} {}"),
            ("@\"\\66\"() {}", "@\"\\66\"() attributes {a.b = 1} {}"),
            ("@f() attributes {c = [a.b]} {}", "@f() attributes {c = [a.b], a.b = 1} {}"),
            ("@f() attributes {a.b = [\"]\",\n2], c} {}", "@f() attributes {a.b = 1\n, c} {}"),
        ] {
            let [old, new] = [old, new].map(|it| format!("{others}func.func {it}"));
            assert_eq!(edited(&old), Some(new));
        }
        assert_eq!(edited(others), None);
    }
}
