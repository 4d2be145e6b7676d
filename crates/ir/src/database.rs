//! Databases, and what jobs do in them.

use serde::Serialize;

use crate::{Col, Expr, Name, Type};

/// The product, which decides what its SQL means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    /// Also MariaDB.
    MySql,
    SqlServer,
    Oracle,
    Db2,
    Teradata,
    Snowflake,
    Redshift,
    Sqlite,
    /// Any other that has a JDBC driver.
    Other,
}

/// How a job logs in to a database. All values are text, and may read the job's parameters.
#[derive(Clone, Debug)]
pub struct Connection {
    /// The component that holds these settings.
    pub component: Name,
    pub dialect: Dialect,
    pub host: Expr,
    pub port: Expr,
    /// The database's name, Oracle's SID or service, or SQLite's file.
    pub database: Expr,
    pub is_service: bool,
    /// Where a table without a schema is looked for, unless that is the product's default.
    pub schema: Option<Expr>,
    pub user: Expr,
    pub password: Expr,
    /// The JDBC driver's options.
    pub options: Expr,
    /// Without it, each operator and command commits for itself.
    pub session: Option<Session>,
    /// What the job does here that only the old database can, and that no statement in the IR shows.
    pub pins: Vec<String>,
}

/// A connection that several components use.
#[derive(Clone, Debug)]
pub struct Session {
    pub name: Expr,
    /// Whether the jobs of one run that give this name share it.
    pub shared: bool,
    pub auto_commit: bool,
}

impl Connection {
    /// With nothing but a host and a name.
    pub fn new(component: Name, dialect: Dialect, host: Expr, database: Expr) -> Connection {
        let [port, user, password, options] = [""; 4].map(Expr::text);
        let (schema, session, pins) = (None, None, Vec::new());
        Connection {
            component,
            dialect,
            host,
            port,
            database,
            is_service: false,
            schema,
            user,
            password,
            options,
            session,
            pins,
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        let always = [&self.host, &self.port, &self.database, &self.user, &self.password, &self.options];
        always.into_iter().chain(&self.schema).chain(self.session.iter().map(|session| &session.name)).collect()
    }
}

/// An index into [`crate::Job::connections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectionId(pub usize);

/// Text in the connection's dialect, usually a concatenation of constants and values.
#[derive(Clone, Debug)]
pub struct Sql {
    pub connection: ConnectionId,
    pub text: Expr,
}

/// A statement of a job that acts on a database.
#[derive(Clone, Debug)]
pub struct Command {
    pub component: Name,
    pub connection: ConnectionId,
    pub kind: CommandKind,
}

#[derive(Clone, Debug)]
pub enum CommandKind {
    /// `parameters` are bound to its `?`s. Unless it is `strict`, a refusal by the database is only logged.
    Execute {
        text: Expr,
        parameters: Vec<Expr>,
        strict: bool,
    },
    Commit,
    Rollback,
    /// What is not committed is lost, as far as the product loses it.
    Close,
}

/// Writes rows to a table, with the outcome of taking them one by one.
///
/// The operator has no output, or two with the input's columns: the rows that the table took, and those that it
/// refused, which have the reason as a further, last column.
#[derive(Clone, Debug)]
pub struct TableWrite {
    pub connection: ConnectionId,
    /// Empty for the connection's own.
    pub schema: Expr,
    pub table: Expr,
    pub columns: Vec<TableColumn>,
    pub prepare: Prepare,
    pub mode: WriteMode,
    /// Whether a row that the table refuses fails the job.
    pub strict: bool,
    /// Job variables to set to the number of rows with each outcome.
    pub counts: Vec<(Outcome, Name)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Inserted,
    Updated,
    Deleted,
    Refused,
}

/// What is done to the table before the first row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prepare {
    Nothing,
    Create,
    CreateMissing,
    Replace,
    /// By a `DELETE`.
    Clear,
    Truncate,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WriteMode {
    Insert,
    Update,
    Upsert,
    InsertMissing,
    Delete,
    Dimension(Box<Dimension>),
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: Name,
    /// The column of the rows that fills it.
    pub source: Option<Col>,
    /// SQL that the database evaluates for the column, in which `?` is the value of `source`.
    pub sql: Option<Expr>,
    pub stored: Stored,
    /// The type in the database's own words.
    pub native: String,
    /// These three hold if the write creates the table.
    pub primary: bool,
    pub required: bool,
    pub generated: bool,
    /// Whether rows are matched by it, and then whether null matches null.
    pub key: bool,
    pub null_matches: bool,
    pub insert: bool,
    pub update: bool,
}

/// What a column of a table can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    Plain(Type),
    /// A day, without its time.
    Date,
    /// At most so many characters, and if `padded` exactly so many.
    Text {
        length: u32,
        padded: bool,
    },
}

/// A slowly changing dimension. Numbers are indexes into [`TableWrite::columns`], whose keys tell which rows are
/// versions of one another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimension {
    /// Counts on from the table's highest value.
    pub surrogate: Option<usize>,
    /// Type 1: a change is written over all versions, or over the current one only.
    pub overwrite: Vec<usize>,
    pub only_current: bool,
    /// Type 2: a change closes the current version and opens a new one.
    pub versioned: Vec<usize>,
    pub start: Option<usize>,
    /// The column of the rows that dates a change. Without it, the time of the load does.
    pub changed_at: Option<Col>,
    pub end: Option<usize>,
    /// What `end` holds in a current version, if not null.
    pub open_end: Option<Expr>,
    pub active: Option<usize>,
    pub version: Option<usize>,
    /// Type 3: each column with the one that keeps its value from before the last change.
    pub previous: Vec<(usize, usize)>,
}

impl Sql {
    pub fn exprs(&self) -> Vec<&Expr> {
        vec![&self.text]
    }
}

impl TableWrite {
    pub fn exprs(&self) -> Vec<&Expr> {
        vec![&self.schema, &self.table]
    }

    pub fn columns_read(&self) -> Vec<&Col> {
        let changed_at = if let WriteMode::Dimension(dimension) = &self.mode { &dimension.changed_at } else { &None };
        self.columns.iter().filter_map(|column| column.source.as_ref()).chain(changed_at).collect()
    }
}
