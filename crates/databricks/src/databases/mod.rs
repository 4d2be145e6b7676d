//! Databases: which ones the jobs use, where each is placed, and the code that reaches them.

mod module;
mod placement;
mod spelling;

use decant_ir::{Connection, ConnectionId, Dialect, Expr, Job, Prim};
use decant_sql::{Analysis, Piece};

pub use placement::{Database, DatabaseSettings, Databases, Placement, uses};

/// As `decant.toml` and the runtime spell it.
fn dialect_name(dialect: Dialect) -> String {
    format!("{dialect:?}").to_lowercase()
}

/// Connections that agree in this are to the same database.
fn source(job: &Job, connection: &Connection) -> String {
    let host = job.described(&connection.host).trim().to_lowercase();
    let host = if ["127.0.0.1", "(local)", "."].contains(&host.as_str()) { "localhost" } else { &host };
    let name = bare(&job.described(&connection.database)).trim().to_lowercase().replace('\\', "/");
    format!("{}://{host}/{name}", dialect_name(connection.dialect))
}

/// A database's name ends its JDBC address, so people add options to it. This is the name without them.
fn bare(name: &str) -> &str {
    name.split(['?', ';']).next().unwrap_or(name)
}

fn parts(text: &Expr) -> &[Expr] {
    text.as_prim(Prim::Concat).unwrap_or(std::slice::from_ref(text))
}

/// The values that the job splices into the text.
fn holes(text: &Expr) -> impl Iterator<Item = &Expr> {
    parts(text).iter().filter(|part| part.as_text().is_none())
}

fn analyse(job: &Job, connection: ConnectionId, text: &Expr) -> Analysis {
    let connection = &job.connections[connection.0];
    decant_sql::analyse_in(connection.dialect, Some(bare(&job.described(&connection.database))), &Piece::all(text))
}
