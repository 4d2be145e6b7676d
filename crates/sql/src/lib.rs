//! The SQL inside jobs: which tables it touches, and what it is in Spark SQL.
//!
//! Translation goes by an allow-list: a construct is printed only where its meaning in the source dialect is known
//! to be kept, and all else is refused by name. Column types are not known here, so the output is Spark SQL with a
//! few markers that the runtime's `spark_sql` module settles. That module's header lists them.

mod alter;
mod columns;
mod dates;
mod ddl;
mod expr;
mod functions;
mod holes;
mod masks;
mod query;
mod statement;
#[cfg(test)]
mod tests;
mod texts;
mod tokens;
mod translator;
mod types;

use decant_ir::{Dialect, Expr, Prim, Type};

pub use columns::columns;
pub use ddl::tables;
pub use tokens::split;

/// A part of SQL as a job concatenates it. Holes count from 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Hole(Type),
}

impl Piece {
    /// Those of a text that a job computes.
    pub fn all(text: &Expr) -> Vec<Piece> {
        let piece = |part: &Expr| part.as_text().map_or(Piece::Hole(Type::Text), |text| Piece::Text(text.to_owned()));
        text.as_prim(Prim::Concat).unwrap_or(std::slice::from_ref(text)).iter().map(piece).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    /// A hole that is a table or schema name, or a part of one.
    Spliced(usize),
}

/// One statement for the runtime's `spark_sql.execute`. Hole `i` is the marker `:v{i}`, and JDBC's `?` number `k`
/// (from 0) is `:p{k}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub parts: Vec<Part>,
    /// The holes that have a marker, in ascending order.
    pub bound: Vec<usize>,
}

/// A name without its quotes. A hole in it shows as `*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis {
    /// Exact where the SQL translates. Otherwise the names that stand where tables do.
    pub reads: Vec<TableName>,
    pub writes: Vec<TableName>,
    /// Whether it may change the database.
    pub changes: bool,
    /// The statements that mean something on Delta, or a phrase that names what is beyond the allow-list.
    /// The phrase holds no literal from the SQL.
    pub spark: Result<Vec<Statement>, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    pub key: Vec<String>,
    pub unique: Vec<Vec<String>>,
    /// What a Delta table would not reproduce, such as a trigger or a cascade.
    pub pins: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub spark_type: String,
    pub nullable: bool,
    /// Plain Spark SQL, without markers.
    pub default: Option<String>,
    /// Whether the database numbers it: serial, identity or auto_increment.
    pub generated: bool,
    /// The most characters that a text column holds.
    pub length: Option<u32>,
}

/// A result whose error names what is beyond the allow-list.
type Allowed<T> = Result<T, String>;

fn refuse<T>(what: impl Into<String>) -> Allowed<T> {
    Err(what.into())
}

/// Reads one or more statements. Prefer [`analyse_in`] where the name of the connection's database is known.
pub fn analyse(dialect: Dialect, pieces: &[Piece]) -> Analysis {
    analyse_in(dialect, None, pieces)
}

/// As [`analyse`]. SQL Server's `database.schema.table` translates only where it names this database.
pub fn analyse_in(dialect: Dialect, database: Option<&str>, pieces: &[Piece]) -> Analysis {
    let unknown = |why| Analysis { reads: Vec::new(), writes: Vec::new(), changes: true, spark: Err(why) };
    let (text, holes) = match holes::join(pieces) {
        Ok(joined) => joined,
        Err(why) => return unknown(why),
    };
    let Some(tokens) = tokens::read(dialect, &text) else {
        let changes = !text.trim_start().get(..6).is_some_and(|start| start.eq_ignore_ascii_case("select"));
        return Analysis { changes, ..unknown(tokens::UNPARSED.into()) };
    };
    let mut translator = translator::Translator::new(dialect, &holes);
    translator.database = database;
    let translated: Allowed<Vec<Vec<String>>> = tokens::statements(&tokens).map(|s| translator.statement(s)).collect();
    match translated {
        Ok(texts) => Analysis {
            changes: !translator.writes.is_empty(),
            reads: translator.reads,
            writes: translator.writes,
            spark: Ok(texts.iter().flatten().map(|text| holes::split(text)).collect()),
        },
        Err(why) => {
            let (reads, writes) = tokens::mentioned_tables(&tokens);
            Analysis { reads, writes, changes: tokens::statements(&tokens).any(tokens::may_change), spark: Err(why) }
        }
    }
}
