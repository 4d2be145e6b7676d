//! A module's imports, worked out from the names that its code uses.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::LINE_LENGTH;

/// Each name with what is imported and from where, in the order in which Ruff sorts them.
const STANDARD: &[(&str, &str, &str)] = &[
    ("Iterator", "Iterator", "collections.abc"),
    ("datetime", "datetime", "datetime"),
    ("Decimal", "Decimal", "decimal"),
    ("Any", "Any", "typing"),
];
const SPARK: &[(&str, &str, &str)] = &[
    ("Column", "Column", "pyspark.sql"),
    ("DataFrame", "DataFrame", "pyspark.sql"),
    ("F", "functions as F", "pyspark.sql"),
];
const ALIASED: &[(&str, &str, &str)] = &[("C", "columns as C", "..runtime"), ("V", "values as V", "..runtime")];

/// What the runtime's `__init__.py` exports.
static RUNTIME: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let init = include_str!("../../../../python/decant_runtime/__init__.py");
    init.split_once("__all__").map_or("", |(_, list)| list).split('"').skip(1).step_by(2).collect()
});

pub fn is_importable(name: &str) -> bool {
    name == "databases" || RUNTIME.contains(name) || STANDARD.iter().any(|(known, ..)| *known == name)
}

/// The names that code reads: not attributes, keywords of calls, or words in texts and comments.
fn names(code: &str) -> impl Iterator<Item = &str> {
    let bytes = code.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'#' => at += bytes[at..].iter().take_while(|byte| **byte != b'\n').count(),
                b'"' => {
                    while let Some(inside) = bytes.get(at) {
                        at += if *inside == b'\\' { 2 } else { 1 };
                        if *inside == b'"' {
                            break;
                        }
                    }
                }
                _ if is_word(byte) => {
                    at += bytes[at..].iter().take_while(|byte| is_word(byte)).count();
                    if !code[..start].ends_with('.') && bytes.get(at) != Some(&b'=') {
                        return Some(&code[start..at]);
                    }
                }
                _ => {}
            }
        }
        None
    })
}

pub fn mentions(code: &str, name: &str) -> bool {
    code.contains(name) && names(code).any(|found| found == name)
}

pub struct Imports<'a> {
    /// The modules of the project's library, and how to reach their package.
    pub library: (&'a BTreeSet<String>, &'a str),
}

impl Imports<'_> {
    pub fn of(&self, code: &str) -> String {
        let used: FxHashSet<&str> = names(code).collect();
        let mut text = String::new();
        for group in [STANDARD, SPARK] {
            let found: Vec<_> = group.iter().filter(|(name, ..)| used.contains(name)).collect();
            for run in found.chunk_by(|a, b| a.2 == b.2 && !b.1.contains(' ')) {
                text += &import(run[0].2, run.iter().map(|entry| entry.1).collect());
            }
            text += if found.is_empty() { "" } else { "\n" };
        }
        let (modules, package) = self.library;
        let library = import(package, modules.iter().map(String::as_str).filter(|name| used.contains(name)).collect());
        let mut plain: Vec<&str> = RUNTIME.iter().copied().filter(|name| used.contains(name)).collect();
        plain.sort_by_key(|name| {
            (name.chars().any(char::is_lowercase), !name.starts_with(char::is_uppercase), name.to_lowercase())
        });
        let mut runtime = vec![(plain.first().copied().unwrap_or_default(), import("..runtime", plain.clone()))];
        runtime.extend(
            ALIASED
                .iter()
                .filter(|(name, ..)| used.contains(name))
                .map(|(_, what, from)| (*what, import(from, vec![what]))),
        );
        runtime.sort_by_key(|(first, _)| (first.starts_with(char::is_lowercase), *first));
        let runtime: String = runtime.into_iter().map(|(_, line)| line).collect();
        if used.contains("databases") {
            text += "from .. import databases\n";
        }
        text + &if package == "." { runtime + &library } else { library + &runtime }
    }
}

fn import(from: &str, names: Vec<&str>) -> String {
    let line = format!("from {from} import {}\n", names.join(", "));
    match line.len() {
        _ if names.is_empty() => String::new(),
        length if length > usize::from(LINE_LENGTH) + 1 => format!("from {from} import ({},)\n", names.join(", ")),
        _ => line,
    }
}
