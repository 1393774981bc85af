//! What only the source's text says of a loop: its counter's name, and the pragma above it.
//! Clang drops a pragma that it does not know.

use polyhex_ir::SourcePosition;
use std::{collections::HashMap, fs};

/// Each file's lines, read when first wanted.
pub struct Files {
    lines: HashMap<String, Vec<String>>,
    prefix_maps: Vec<(String, String)>,
}

impl Files {
    /// See [`crate::Settings::prefix_maps`].
    pub fn new(prefix_maps: &[(String, String)]) -> Self {
        Self { lines: HashMap::new(), prefix_maps: prefix_maps.into() }
    }

    fn lines(&mut self, name: &str) -> &[String] {
        self.lines.entry(name.into()).or_insert_with(|| {
            let unmap = |(real, shown): &(String, String)| {
                Some(format!("{real}{}", name.strip_prefix(shown)?))
            };
            let mut paths = self.prefix_maps.iter().rev().filter_map(unmap).chain([name.into()]);
            // A pipe can be read only once, and clang has done that.
            let path = paths.find(|it| fs::metadata(it).is_ok_and(|it| it.is_file()));
            let bytes = path.and_then(|it| fs::read(it).ok()).unwrap_or_default();
            String::from_utf8_lossy(&bytes).lines().map(String::from).collect()
        })
    }

    pub fn counter(&mut self, at: &SourcePosition) -> Option<String> {
        counter_name(self.lines(&at.file).get(at.line - 1)?, at.column).map(String::from)
    }

    /// The commands of the `#pragma polyhex` lines above a loop. The error says what is wrong with one.
    pub fn script(&mut self, at: &SourcePosition) -> Result<Option<String>, String> {
        let lines = self.lines(&at.file);
        let starts_line = |line: &String| line.len() - line.trim_start().len() + 1 == at.column;
        let Some(mut above) =
            lines.get(at.line - 1).filter(|it| starts_line(it)).and(lines.get(..at.line - 1))
        else {
            return Ok(None);
        };
        let mut scripts = Vec::new();
        while let Some((_, earlier)) = above.split_last() {
            let continued = earlier.iter().rev().take_while(|it| it.ends_with('\\')).count();
            let (rest, own) = above.split_at(earlier.len() - continued);
            let line = String::from_iter(own.iter().map(|it| it.strip_suffix('\\').unwrap_or(it)));
            match after(&line, "#").and_then(|it| after(it, "pragma")) {
                Some(pragma) => {
                    scripts.extend(after(pragma, "polyhex").map(read_script).transpose()?)
                }
                None if line.trim().is_empty() || after(&line, "//").is_some() => {}
                None => break,
            }
            above = rest;
        }
        scripts.reverse();
        Ok((!scripts.is_empty()).then(|| scripts.join("\n")))
    }
}

fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.trim_start().strip_prefix(word)
}

/// Reads `script("..." "...")`. Each string is a line of the script.
fn read_script(text: &str) -> Result<String, String> {
    let read = || {
        let (mut rest, mut lines) = (after(after(text, "script")?, "(")?, Vec::new());
        while let Some(string) = after(rest, "\"") {
            let (line, later) = string.split_once('"')?;
            lines.push(line.replace("\\n", "\n"));
            rest = later;
        }
        after(rest, ")").filter(|_| !lines.is_empty()).map(|_| lines.join("\n"))
    };
    read().ok_or_else(|| {
        "the pragma above this loop must be `#pragma polyhex script(\"...\")`".into()
    })
}

/// `for`, `while` or `do`, if that stands at the column.
pub fn loop_keyword(line: &str, column: usize) -> Option<&'static str> {
    let rest = line.get(column.checked_sub(1)?..)?;
    ["for", "while", "do"].into_iter().find(|word| rest.starts_with(word))
}

/// The variable that the `for` at the column sets first.
pub fn counter_name(line: &str, column: usize) -> Option<&str> {
    let clauses = after(after(line.get(column.checked_sub(1)?..)?, "for")?, "(")?;
    let (declared, _) = clauses.split(';').next()?.split_once('=')?;
    let mut words =
        declared.rsplit(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_is_what_the_first_clause_sets() {
        assert_eq!(counter_name("  for (size_t row = 0, k = 1; ; )", 3), Some("row"));
        assert_eq!(counter_name("for(float *p=a;p<e;p++)", 1), Some("p"));
        assert_eq!(counter_name("for (; i <= n; i++)", 1), None);
        assert_eq!(counter_name("while (n = next())", 1), None);
    }

    #[test]
    fn a_script_is_one_or_more_strings() {
        assert_eq!(
            read_script(r#" script ("tile i=4" "unroll i") // why"#).unwrap(),
            "tile i=4\nunroll i"
        );
        for bad in [" script()", " script(tile)", r#" script("tile)"#, r#" tile("i")"#] {
            assert!(read_script(bad).is_err(), "{bad}");
        }
    }
}
