//! Holes pass through the parser as words of a reserved form, wherever they stand: bare, in a name or in a literal.

use decant_ir::Type;

use crate::{Allowed, Part, Piece, Statement, TableName, refuse};

const WORD: &str = "decanthole";
/// Around the number of a hole in translated text. The printers let neither character through from the source.
const SPLICED: char = '\u{1}';
const BOUND: char = '\u{2}';

pub enum Segment<'a> {
    Text(&'a str),
    Hole(usize),
}

/// The text to parse, and the type of each hole.
pub fn join(pieces: &[Piece]) -> Allowed<(String, Vec<Type>)> {
    let (mut text, mut types) = (String::new(), Vec::new());
    for piece in pieces {
        match piece {
            Piece::Text(piece) => text.push_str(piece),
            Piece::Hole(hole) => {
                text.push_str(&format!("{WORD}{}x", types.len()));
                types.push(*hole);
            }
        }
    }
    if text.matches(WORD).count() != types.len() || text.contains([SPLICED, BOUND]) {
        return refuse("a reserved word or control character");
    }
    Ok((text, types))
}

pub fn within(text: &str) -> bool {
    text.contains(WORD)
}

pub fn segments(text: &str) -> Vec<Segment<'_>> {
    let mut found = Vec::new();
    for (index, part) in text.split(WORD).enumerate() {
        let hole = part.split_once('x').and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        let rest = match hole {
            Some((number, rest)) if index > 0 => {
                found.push(Segment::Hole(number));
                rest
            }
            _ => part,
        };
        if !rest.is_empty() {
            found.push(Segment::Text(rest));
        }
    }
    found
}

/// The hole that is the whole text.
pub fn alone(text: &str) -> Option<usize> {
    text.strip_prefix(WORD)?.strip_suffix('x')?.parse().ok()
}

pub fn replace(text: &str, with: impl Fn(usize) -> String) -> String {
    let each = |segment| match segment {
        Segment::Text(text) => text.to_owned(),
        Segment::Hole(number) => with(number),
    };
    segments(text).into_iter().map(each).collect()
}

/// The last two parts of a dotted name.
pub fn table_name(parts: &[&str]) -> TableName {
    let mut parts = parts.iter().rev().map(|part| replace(part, |_| "*".into()));
    TableName { name: parts.next().unwrap_or_default(), schema: parts.next() }
}

pub fn spliced(number: usize) -> String {
    format!("{SPLICED}{number}{SPLICED}")
}

pub fn bound(number: usize) -> String {
    format!(":v{BOUND}{number}{BOUND}")
}

/// Takes the marks of [`spliced`] and [`bound`] out of a translated text.
pub fn split(text: &str) -> Statement {
    let mut bound: Vec<usize> = text.split(BOUND).skip(1).step_by(2).filter_map(|n| n.parse().ok()).collect();
    bound.sort_unstable();
    bound.dedup();
    let part = |(index, part): (usize, &str)| match part.parse() {
        Ok(number) if index % 2 == 1 => Part::Spliced(number),
        _ => Part::Text(part.replace(BOUND, "")),
    };
    Statement { parts: text.split(SPLICED).enumerate().filter(|(_, part)| !part.is_empty()).map(part).collect(), bound }
}
