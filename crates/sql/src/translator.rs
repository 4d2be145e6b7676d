//! The state of one translation, and how names and literals are printed.

use decant_ir::{Dialect, Type};
use sqlparser::ast::{Ident, ObjectName};
use sqlparser::keywords::ALL_KEYWORDS;

use crate::tokens::{listed, note};
use crate::{Allowed, TableName, holes, refuse};

/// What is known of a value's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unknown,
    Null,
    Bool,
    Int,
    Decimal,
    Float,
    /// A number of some type.
    Number,
    /// A quoted literal, which takes the type that its place asks for.
    Literal,
    Text,
    Date,
    Timestamp,
}

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Kind::Int | Kind::Decimal | Kind::Float | Kind::Number)
    }

    pub fn is_text(self) -> bool {
        matches!(self, Kind::Literal | Kind::Text)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Kind::Date | Kind::Timestamp)
    }
}

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Atom,
}

/// A translated expression.
#[derive(Clone)]
pub struct Sql {
    pub text: String,
    pub kind: Kind,
    pub level: Level,
}

impl Sql {
    pub fn atom(text: impl Into<String>, kind: Kind) -> Sql {
        Sql { text: text.into(), kind, level: Level::Atom }
    }

    pub fn test(text: String) -> Sql {
        Sql { text, kind: Kind::Bool, level: Level::Comparison }
    }

    /// The text, in parentheses if it holds together less tightly than this.
    pub fn at(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }
}

/// What the expressions of one SELECT use, to tell whether its grouping is one that Spark accepts.
#[derive(Default)]
pub struct Usage {
    pub aggregates: bool,
    /// The columns outside aggregates, in lower case.
    pub columns: Vec<String>,
}

pub struct Translator<'a> {
    pub dialect: Dialect,
    pub database: Option<&'a str>,
    pub holes: &'a [Type],
    pub reads: Vec<TableName>,
    pub writes: Vec<TableName>,
    /// The common table expressions in scope.
    pub common: Vec<String>,
    /// The statement's tables that go by their own name: that name, and the full one.
    pub unaliased: Vec<(String, String)>,
    /// The qualifiers that lost a schema or a hole.
    pub shortened: Vec<String>,
    /// All that columns have been given, as printed and in lower case.
    pub qualifiers: Vec<String>,
    pub usage: Usage,
    /// After a SELECT that takes columns from any row of a group: what it can be ordered by.
    pub orderable: Option<Vec<String>>,
    depth: usize,
}

const MOST_DEPTH: usize = 100;

impl<'a> Translator<'a> {
    pub fn new(dialect: Dialect, holes: &'a [Type]) -> Self {
        Translator {
            dialect,
            database: None,
            holes,
            reads: Vec::new(),
            writes: Vec::new(),
            common: Vec::new(),
            unaliased: Vec::new(),
            shortened: Vec::new(),
            qualifiers: Vec::new(),
            usage: Usage::default(),
            orderable: None,
            depth: 0,
        }
    }

    /// Runs one level further down the tree.
    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Allowed<T>) -> Allowed<T> {
        if self.depth == MOST_DEPTH {
            return refuse("nesting of this depth");
        }
        self.depth += 1;
        let done = work(self);
        self.depth -= 1;
        done
    }

    /// Whether text compares without regard to case and trailing spaces.
    pub fn collates(&self) -> bool {
        matches!(self.dialect, Dialect::MySql | Dialect::SqlServer)
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.dialect, Dialect::Postgres | Dialect::Redshift)
    }

    /// Whether only the core of standard SQL is translated.
    pub fn core_only(&self) -> bool {
        matches!(self.dialect, Dialect::Db2 | Dialect::Teradata | Dialect::Snowflake | Dialect::Other)
    }

    pub fn read(&mut self, parts: &[&str]) -> Allowed<String> {
        note(&mut self.reads, holes::table_name(parts));
        self.marker(parts)
    }

    pub fn written(&mut self, parts: &[&str]) -> Allowed<String> {
        note(&mut self.writes, holes::table_name(parts));
        self.marker(parts)
    }

    fn marker(&self, parts: &[&str]) -> Allowed<String> {
        // PostgreSQL reaches no database but its own.
        let is_own =
            self.is_postgres() || self.database.zip(parts.first()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        if parts.len() > if is_own { 3 } else { 2 } {
            return refuse("a table of another database");
        }
        let parts = &parts[parts.len().saturating_sub(2)..];
        if self.is_catalogue(parts) {
            return refuse("the database's own catalogue");
        }
        if parts.iter().any(|part| part.is_empty() || part.starts_with('#') || part.contains(['{', '}', '.', '@'])) {
            return refuse("a temporary, linked or oddly named table");
        }
        Ok(format!("{{{}}}", holes::replace(&parts.join("."), holes::spliced)))
    }

    fn is_catalogue(&self, parts: &[&str]) -> bool {
        let prefixes = match self.dialect {
            Dialect::Postgres | Dialect::Redshift => "pg_ stl_ stv_ svl_ svv_",
            Dialect::Oracle => {
                "v$ gv$ dba_ all_tab all_obj all_ind all_con user_tab user_obj user_ind user_con user_seq"
            }
            Dialect::SqlServer => "sysobjects syscolumns sysindexes",
            _ => "sqlite_",
        };
        let schemas = "information_schema pg_catalog performance_schema mysql sys sysibm syscat dbc";
        let name = parts.last().map(|name| name.to_lowercase()).unwrap_or_default();
        prefixes.split(' ').any(|prefix| name.starts_with(prefix)) || matches!(parts, [s, _] if listed(s, schemas))
    }

    /// The name by which columns refer to a table that has no alias.
    pub fn own_name(&mut self, parts: &[&str]) -> Allowed<String> {
        let own = without_holes(parts.last().unwrap_or(&""));
        self.unaliased.push((own.to_lowercase(), parts.join(".").to_lowercase()));
        name(&own)
    }

    /// The table part of `catalog.schema.table.column`.
    pub fn qualifier(&mut self, parts: &[&str]) -> Allowed<String> {
        let last = parts.last().unwrap_or(&"");
        let own = without_holes(last);
        if parts.len() > 1 || holes::within(last) {
            self.shortened.push(own.to_lowercase());
        }
        self.qualifiers.push(name(&own)?.to_lowercase());
        name(&own)
    }

    /// Ends a statement. A shortened qualifier must still tell its table from the others.
    pub fn check_qualifiers(&mut self) -> Allowed<()> {
        let (tables, mut shortened) = (std::mem::take(&mut self.unaliased), std::mem::take(&mut self.shortened));
        shortened.dedup();
        for qualifier in shortened {
            let mut matches = tables.iter().filter(|(own, _)| *own == qualifier).map(|(_, full)| full);
            let first = matches.next();
            if first.is_none() || matches.any(|other| Some(other) != first) {
                return refuse("a qualifier that does not tell one table");
            }
        }
        Ok(())
    }
}

fn without_holes(text: &str) -> String {
    holes::replace(text, |_| "_".into())
}

pub fn parts(name: &ObjectName) -> Allowed<Vec<&str>> {
    let parts: Option<_> = name.0.iter().map(|part| part.as_ident().map(|part| part.value.as_str())).collect();
    parts.map_or_else(|| refuse("a computed name"), Ok)
}

/// Keywords of some dialect that Spark reads as names wherever they stand.
const HARMLESS: &str = "id name value type status code description year month day key state source version location";

/// The name of a column or an alias.
pub fn name(text: &str) -> Allowed<String> {
    if holes::within(text) {
        return refuse("a variable in place of a column or a clause");
    }
    if text.contains("${") {
        return refuse("a name that Spark would substitute");
    }
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && (ALL_KEYWORDS.binary_search(&text.to_ascii_uppercase().as_str()).is_err() || listed(text, HARMLESS));
    Ok(if plain { text.to_owned() } else { format!("`{}`", text.replace('`', "``")) })
}

pub fn names<'n>(idents: impl IntoIterator<Item = &'n Ident>) -> Allowed<String> {
    commas(idents, |ident| name(&ident.value))
}

pub fn commas<T>(items: impl IntoIterator<Item = T>, print: impl FnMut(T) -> Allowed<String>) -> Allowed<String> {
    Ok(items.into_iter().map(print).collect::<Allowed<Vec<_>>>()?.join(", "))
}

/// A Spark literal. Spark substitutes `${…}` even inside one, so that brace is written as an escape.
pub fn quoted(text: &str) -> String {
    let mut out = String::from("'");
    for c in text.chars() {
        match c {
            '\'' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            c if c.is_control() || (c == '{' && out.ends_with('$')) => out.push_str(&format!("\\u{:04X}", c as u32)),
            c => out.push(c),
        }
    }
    out + "'"
}
