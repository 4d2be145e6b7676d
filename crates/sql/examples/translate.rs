//! Translates SQL for the differential tests: a JSON array of cases in, an array of results out.
//!
//! A case is `[dialect, pieces]`, where a piece is text, `0` for an integer variable or `null` for a text variable.

use decant_ir::{Dialect, Type};
use decant_sql::{Part, Piece, Statement, analyse};
use serde_json::{Value, json};

fn main() -> serde_json::Result<()> {
    let cases: Vec<(String, Vec<Value>)> = serde_json::from_reader(std::io::stdin().lock())?;
    let results: Vec<Value> = cases.iter().map(|(dialect, pieces)| translate(dialect, pieces)).collect();
    serde_json::to_writer(std::io::stdout().lock(), &results)
}

fn translate(dialect: &str, pieces: &[Value]) -> Value {
    use Dialect::*;
    let known = [Postgres, MySql, SqlServer, Oracle, Db2, Teradata, Snowflake, Redshift, Sqlite];
    let dialect = known.into_iter().find(|known| json!(known) == dialect).unwrap_or(Other);
    let piece = |piece: &Value| match piece {
        Value::String(text) => Piece::Text(text.clone()),
        Value::Number(_) => Piece::Hole(Type::Int32),
        _ => Piece::Hole(Type::Text),
    };
    let part = |part: &Part| match part {
        Part::Text(text) => json!(text),
        Part::Spliced(hole) => json!(hole),
    };
    let parts = |statement: &Statement| statement.parts.iter().map(part).collect::<Vec<_>>();
    match analyse(dialect, &pieces.iter().map(piece).collect::<Vec<_>>()).spark {
        Ok(statements) => json!({ "statements": statements.iter().map(parts).collect::<Vec<_>>() }),
        Err(why) => json!({ "refused": why }),
    }
}
