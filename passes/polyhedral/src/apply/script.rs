//! The syntax of scripts: commands such as `tile i=32 j=32`, one a line or between `;`.
//!
//! After its verb a command has plain names, then names with numbers, then statements with a list
//! of expressions each, as in `S0=[t, 2t + i]`.

use itertools::Itertools;
use polyhex_analysis::limits::{MAX_VECTOR_ELEMENTS, MOST_INTERLEAVED};
use std::{
    fs::File,
    io::{self, Read},
};

const MAX_BYTES: usize = 64 << 10;

/// Larger tile sizes and factors serve no purpose, and would overflow loop bounds.
pub const MAX_NUMBER: i64 = 1 << 20;

/// A loop or statement, with the number after its `=`.
pub type Sized = (String, i64);

/// Statements, each with the values that it gives to some loops.
pub type Values = Vec<(String, Vec<String>)>;

pub struct Line {
    pub text: String,
    pub command: Command,
    /// The loop by which the command finds its scop.
    pub first_loop: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// The commands that follow are for this scop alone.
    Scop(usize),
    Tile(Vec<Sized>),
    TileAlong(Vec<Sized>, Values),
    RegisterTile(Vec<Sized>),
    Interchange(Vec<String>),
    /// Adds multiples of other loops to a loop.
    Skew(String, Vec<Sized>),
    Shift(Sized),
    ShiftStatements(String, Vec<Sized>),
    Reverse(String),
    Rebase(String),
    Remap(String, Values),
    Embed(Vec<String>, Values),
    Fuse(Vec<String>),
    FuseGreedily(Option<String>),
    /// Cuts before the named statements, or everywhere.
    Fission(String, Vec<String>),
    FissionInto(String, Vec<Vec<String>>),
    FissionMaximally(Option<String>),
    /// Statements, and the loop whose body they are in.
    Reorder(Vec<String>, Option<String>),
    Split(String),
    Collapse(Vec<String>),
    Unroll(String),
    UnrollBy(Sized),
    UnrollAndJam(Sized),
    /// A loop, and how far each of its iterations trails the one before.
    Jam(Sized),
    Isolate(Vec<String>),
    /// A loop and a load.
    Pivot(String, String),
    /// A loop, a statement, and the values that its iterators reach at large sizes.
    Version(String, String, Vec<Sized>),
    Microkernel(Vec<String>),
    /// A loop and a load.
    Pack(String, String),
    /// A loop and a load, and the column loop with its lanes.
    PackFactor(String, String, Sized, Fields),
    /// An access, and a loop with a number of rows.
    Window(String, Option<Sized>),
    Overlap(Sized),
    HoistExtensions,
    Vectorize(Sized),
    Interleave(Sized),
    Parallel(String),
    Mark(String, String),
    Separate(Vec<String>),
    Atomic(Vec<String>),
}

/// How `pack-factor` fills a word. Without a keyword, bytes keep their sign, and wider numbers are not joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fields {
    AsTheyAre,
    UnsignedBytes,
    SignedBytes,
    Pairs,
}

impl Fields {
    const KEYWORDS: [(Self, &str); 3] =
        [(Self::UnsignedBytes, "unsigned"), (Self::SignedBytes, "signed"), (Self::Pairs, "pairs")];

    pub fn keyword(self) -> Option<&'static str> {
        Self::KEYWORDS.iter().find(|row| row.0 == self).map(|row| row.1)
    }

    fn parse(words: &[String]) -> Option<Self> {
        match words {
            [] => Some(Self::AsTheyAre),
            [word] => Self::KEYWORDS.iter().find(|row| row.1 == word).map(|row| row.0),
            _ => None,
        }
    }
}

const USAGE: [(&str, &str); 35] = [
    ("tile", "LOOP=SIZE...' or 'tile LOOP=SIZE... STATEMENT=[VALUE, ...]..."),
    ("register-tile", "LOOP=SIZE..."),
    ("strip-mine", "LOOP=SIZE"),
    ("interchange", "LOOP LOOP..."),
    ("skew", "LOOP OTHER=FACTOR..."),
    ("shift", "LOOP=OFFSET' or 'shift LOOP STATEMENT=OFFSET..."),
    ("reverse", "LOOP"),
    ("rebase", "LOOP"),
    ("remap", "LOOP STATEMENT=[VALUE]..."),
    ("embed", "LOOP... STATEMENT=[VALUE, ...]..."),
    ("fuse", "LOOP LOOP..."),
    ("fuse-greedy", "[LOOP]"),
    ("fission", "LOOP [STATEMENT...]' or 'fission LOOP STATEMENT... / STATEMENT..."),
    ("fission-max", "[LOOP]"),
    ("reorder", "STATEMENT STATEMENT... [in LOOP]"),
    ("split", "LOOP"),
    ("collapse", "LOOP LOOP..."),
    ("unroll", "LOOP[=FACTOR]"),
    ("unroll-and-jam", "LOOP=FACTOR"),
    ("jam", "LOOP[=LAG]"),
    ("isolate", "LOOP..."),
    ("pivot", "LOOP LOAD"),
    ("version", "LOOP STATEMENT ITERATOR=VALUE..."),
    ("microkernel", "ROW COLUMN REDUCTION..."),
    ("pack", "LOOP LOAD"),
    ("pack-factor", "LOOP LOAD [unsigned|signed|pairs] COLUMN=LANES"),
    ("window", "ACCESS [LOOP=ROWS]"),
    ("overlap", "LOOP=ROWS"),
    ("hoist-extensions", ""),
    ("scop", "NUMBER"),
    ("vectorize", "LOOP[=LANES]"),
    ("interleave", "LOOP=COPIES"),
    ("parallel", "LOOP"),
    ("mark", "LOOP LABEL"),
    ("option", "LOOP... separate|atomic"),
];

/// Reads no more of a file than [`parse`] needs in order to refuse it.
pub fn read(path: &str) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.contains(&0) {
        return Err(io::Error::other("it is not text in UTF-8: save it as that"));
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

pub fn parse(script: &str) -> Result<Vec<Line>, String> {
    if script.len() > MAX_BYTES {
        return Err(format!("the script is longer than the limit of {} KiB", MAX_BYTES >> 10));
    }
    let lines = script
        .trim_start_matches('\u{feff}')
        .split(['\n', '\r'])
        .map(|line| line.split('#').next().unwrap_or(""));
    let commands =
        lines.flat_map(|line| line.split(';')).map(str::trim).filter(|text| !text.is_empty());
    commands.map(parse_line).collect()
}

pub fn parse_line(text: &str) -> Result<Line, String> {
    let (command, first_name) = command(text).map_err(|error| format!("in '{text}': {error}"))?;
    let first_loop = match &command {
        Command::Scop(_) => None,
        Command::Reorder(_, inside) => inside.clone(),
        Command::Window(_, rows) => rows.clone().map(|(name, _)| name),
        _ => first_name,
    };
    Ok(Line { text: text.to_owned(), command, first_loop })
}

/// The command, and the first name in it.
fn command(text: &str) -> Result<(Command, Option<String>), String> {
    use Command::*;
    let joined = text.split('=').map(str::trim).join("=");
    let (joined, values) = without_values(&joined)?;
    let mut words =
        joined.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
    let verb = words.next().unwrap_or("");
    let Some((_, usage)) = USAGE.iter().find(|(known, _)| *known == verb) else {
        return Err(format!(
            "unknown command; there are {}",
            USAGE.iter().map(|(known, _)| known).join(", ")
        ));
    };

    let words = words.collect_vec();
    let (names, numbered) =
        words.split_at(words.iter().take_while(|word| !word.contains('=')).count());
    let names = names.iter().map(|&name| name.to_owned()).collect_vec();
    let numbered = numbered.iter().map(|word| number(word)).collect::<Result<Vec<_>, _>>()?;
    if !matches!(verb, "skew" | "shift" | "jam" | "version")
        && numbered.iter().any(|&(_, size)| size < 1)
    {
        return Err("sizes must be positive".to_owned());
    }
    let first_name = names.first().or(numbered.first().map(|(name, _)| name)).cloned();
    let misspelled = || format!("write '{}'", format!("{verb} {usage}").trim_end());
    let command = match (verb, &names[..], &numbered[..]) {
        ("tile", [], [_, ..]) if !values.is_empty() => TileAlong(numbered, values),
        ("remap", [name], []) if !values.is_empty() => Remap(name.clone(), values),
        ("embed", [_, ..], []) if !values.is_empty() => Embed(names, values),
        _ if !values.is_empty() => return Err(misspelled()),
        ("scop", [number], []) => Scop(number.parse().map_err(|_| misspelled())?),
        ("tile", [], [_, ..]) | ("strip-mine", [], [_]) => Tile(numbered),
        ("register-tile", [], [_, ..]) => RegisterTile(numbered),
        ("interchange", [_, _, ..], []) => Interchange(names),
        ("skew", [name], [_, ..]) => Skew(name.clone(), numbered),
        ("shift", [], [only]) => Shift(only.clone()),
        ("shift", [name], [_, ..]) => ShiftStatements(name.clone(), numbered),
        ("reverse", [name], []) => Reverse(name.clone()),
        ("rebase", [name], []) => Rebase(name.clone()),
        ("fuse", [_, _, ..], []) => Fuse(names),
        ("fuse-greedy", [] | [_], []) => FuseGreedily(names.first().cloned()),
        ("fission", [name, groups @ ..], []) if groups.iter().any(|word| word == "/") => {
            FissionInto(name.clone(), groups.split(|word| word == "/").map(Vec::from).collect())
        }
        ("fission", [name, cuts @ ..], []) => Fission(name.clone(), cuts.to_vec()),
        ("fission-max", [] | [_], []) => FissionMaximally(names.first().cloned()),
        ("reorder", [statements @ .., word, name], []) if word == "in" => {
            Reorder(statements.to_vec(), Some(name.clone()))
        }
        ("reorder", [_, _, ..], []) => Reorder(names, None),
        ("split", [name], []) => Split(name.clone()),
        ("collapse", [_, _, ..], []) => Collapse(names),
        ("unroll", [name], []) => Unroll(name.clone()),
        ("unroll", [], [only]) => UnrollBy(only.clone()),
        ("unroll-and-jam", [], [only]) => UnrollAndJam(only.clone()),
        ("isolate", [_, ..], []) => Isolate(names),
        ("jam", [name], []) => Jam((name.clone(), 0)),
        ("jam", [], [only]) => Jam(only.clone()),
        ("pivot", [name, load], []) => Pivot(name.clone(), load.clone()),
        ("version", [name, statement], [_, ..]) => {
            Version(name.clone(), statement.clone(), numbered)
        }
        ("microkernel", [_, _, _, ..], []) => Microkernel(names),
        ("pack", [name, load], []) => Pack(name.clone(), load.clone()),
        ("window", [access], [] | [_]) => Window(access.clone(), numbered.first().cloned()),
        ("overlap", [], [only]) => Overlap(only.clone()),
        ("hoist-extensions", [], []) => HoistExtensions,
        ("vectorize", [name], []) => Vectorize((name.clone(), 0)),
        ("vectorize", [], [(_, lanes)]) | ("pack-factor", _, [(_, lanes)])
            if *lanes > MAX_VECTOR_ELEMENTS.into() =>
        {
            return Err(format!("that is more than the limit of {MAX_VECTOR_ELEMENTS} lanes"));
        }
        ("vectorize", [], [only]) => Vectorize(only.clone()),
        ("pack-factor", [name, load, flags @ ..], [columns]) => {
            let fields = Fields::parse(flags).ok_or_else(misspelled)?;
            PackFactor(name.clone(), load.clone(), columns.clone(), fields)
        }
        ("interleave", [], [(_, copies)]) if *copies > MOST_INTERLEAVED => {
            return Err(format!("that is more than the limit of {MOST_INTERLEAVED} copies"));
        }
        ("interleave", [], [only]) => Interleave(only.clone()),
        ("parallel", [name], []) => Parallel(name.clone()),
        ("mark", [name, label], []) if polyhex_dialect_poly::is_label(label) => {
            Mark(name.clone(), label.clone())
        }
        ("option", [_, .., option], []) if option == "separate" => {
            Separate(names[..names.len() - 1].to_vec())
        }
        ("option", [_, .., option], []) if option == "atomic" => {
            Atomic(names[..names.len() - 1].to_vec())
        }
        _ => return Err(misspelled()),
    };
    Ok((command, first_name))
}

/// Takes each `STATEMENT=[VALUE, ...]` off the end of `text`.
fn without_values(mut text: &str) -> Result<(&str, Values), String> {
    let mut values = Vec::new();
    while let Some((before, list)) = text.rsplit_once("=[") {
        let list = list.trim_end().strip_suffix(']').ok_or("a list of values must end in ']'")?;
        let (rest, statement) = before.rsplit_once(char::is_whitespace).unwrap_or(("", before));
        values.insert(0, (statement.to_owned(), list.split(',').map(str::to_owned).collect()));
        text = rest;
    }
    Ok((text, values))
}

fn number(word: &str) -> Result<Sized, String> {
    let parsed = word
        .split_once('=')
        .and_then(|(name, number)| Some((name.to_owned(), number.parse::<i64>().ok()?)));
    let valid = parsed
        .filter(|(name, number)| !name.is_empty() && (-MAX_NUMBER..=MAX_NUMBER).contains(number));
    valid.ok_or_else(|| {
        format!("'{word}' is not NAME=NUMBER, with a number of at most {MAX_NUMBER}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_comments_and_spacing() {
        let commands =
            parse("\u{feff}tile i = 4, j=8 # why; not\r\n\n reverse i.tile;unroll j").unwrap();
        let commands = commands.into_iter().map(|line| line.command).collect_vec();
        let tile = Command::Tile(vec![("i".into(), 4), ("j".into(), 8)]);
        assert_eq!(
            commands,
            [tile, Command::Reverse("i.tile".into()), Command::Unroll("j".into())]
        );
    }

    #[test]
    fn any_three_arguments_parse_or_give_a_message() {
        let words = [
            "",
            "i",
            "i=2",
            "=",
            "i=",
            "=3",
            "i=-1",
            "i=99999999999999999999",
            "é\"",
            "a=b=c",
            "atomic",
            "S=[i]",
            "=[",
        ];
        for (verb, _) in USAGE {
            for arguments in itertools::repeat_n(words, 3).multi_cartesian_product() {
                match parse(&format!("{verb} {}", arguments.join(" "))) {
                    Ok(commands) => assert_ne!(commands[0].first_loop.as_deref(), Some("")),
                    Err(message) => assert!(message.starts_with(&format!("in '{verb}"))),
                }
            }
        }
    }
}
