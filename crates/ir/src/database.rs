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
    Vertica,
    /// Also HSQLDB.
    H2,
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
    /// A JDBC address that only the run knows, and that then stands for the host, the port and the database.
    pub address: Option<Expr>,
    /// SQL that each session starts with.
    pub setup: Option<Expr>,
    pub conventions: Conventions,
    /// Without it, each operator and command commits for itself.
    pub session: Option<Session>,
    /// What the job does here that only the old database can, and that no statement in the IR shows.
    pub pins: Vec<String>,
}

/// How the source tool passes names and values to a database.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conventions {
    /// Jobs declare no types for columns. A query's integers and whole decimals of up to 18 digits come as `Int64`,
    /// its floats and other decimals of up to 15 digits as `Float64`, and its dates as `Timestamp`.
    pub untyped: bool,
    /// Empty text is bound as null.
    pub empty_is_null: bool,
    /// The names of written tables and columns count as unquoted, unless they have quotes or need them.
    pub bare_names: bool,
    /// A truth is written as `Y` or `N`.
    pub yes_no: bool,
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
            address: None,
            setup: None,
            conventions: Conventions::default(),
            session,
            pins,
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        let always = [&self.host, &self.port, &self.database, &self.user, &self.password, &self.options];
        let given = [&self.schema, &self.address, &self.setup].into_iter().flatten();
        always.into_iter().chain(given).chain(self.session.iter().map(|session| &session.name)).collect()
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
    pub feed: Feed,
    /// The most rows that one run of the query gives. Null or 0 sets no limit.
    pub limit: Option<Expr>,
}

/// What a query does with the rows of its input, if it has one.
#[derive(Clone, Debug, PartialEq)]
pub enum Feed {
    /// See [`crate::Read`].
    Variables,
    /// It runs once, with all values of all rows bound to its `?`s. It fails if there are none.
    AllRows,
    /// It runs for each row, with the row's values bound.
    EachRow,
    /// It runs for each row with these bound, and its rows follow that row's columns. If `outer`, a row for which
    /// it gives nothing goes on with nulls. If it `acts`, one run cannot stand for another with the same values.
    Joined { parameters: Vec<Col>, outer: bool, acts: bool },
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
/// refused, which have the reason as a further, last column. In the mode [`WriteMode::Keyed`] it refuses none.
#[derive(Clone, Debug)]
pub struct TableWrite {
    pub connection: ConnectionId,
    /// Empty for the connection's own.
    pub schema: Expr,
    pub table: Expr,
    pub columns: Vec<TableColumn>,
    /// Whether each column of open rows goes to the table's column of its name, listed or not.
    pub all_columns: bool,
    /// In the first output of an insert: the number that the table's generated column gave the row.
    pub generated_key: Option<Col>,
    pub prepare: Prepare,
    pub mode: WriteMode,
    /// Whether an update refuses a row whose key is not in the table.
    pub must_match: bool,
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
    Keyed(Box<Keyed>),
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: Name,
    /// The column of the rows that fills it.
    pub source: Option<Col>,
    /// SQL that the database evaluates for the column, in which `?` is the value of `source`.
    pub sql: Option<Expr>,
    pub stored: Stored,
    /// A float is rounded half-even to so many places.
    pub places: Option<u32>,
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

/// Finds each row's natural key in the table, adds it if it is missing, and gives the row its surrogate key. Numbers
/// are indexes into [`TableWrite::columns`].
#[derive(Clone, Debug, PartialEq)]
pub struct Keyed {
    /// Counts on from the table's highest value, unless the database fills it.
    pub surrogate: usize,
    /// Holds the surrogate key in the first output.
    pub result: Col,
    /// Columns that get the time at which their row is inserted.
    pub inserted_at: Vec<usize>,
    pub versions: Option<Versions>,
}

/// A row meets the version of its key that is valid at its date. A change in a column overwrites that version, unless
/// the column is listed here.
#[derive(Clone, Debug, PartialEq)]
pub struct Versions {
    pub number: usize,
    pub start: usize,
    pub end: usize,
    /// These five are dates, and may read the row.
    pub at: Expr,
    pub first_start: Expr,
    pub later_start: Expr,
    pub closed_end: Expr,
    pub open_end: Expr,
    /// Whether a version without a start is valid from the beginning of time, rather than never.
    pub open_start: bool,
    /// A change closes the version and opens the next.
    pub versioned: Vec<usize>,
    /// A change is written over all versions of the key.
    pub everywhere: Vec<usize>,
    pub updated_at: Vec<usize>,
    /// True in a new version, and false in one that has been closed.
    pub is_last: Vec<usize>,
    /// The surrogate key of a row for what is unknown, which is added if the table lacks it.
    pub unknown: i64,
    /// Whether a version that has been overwritten then meets its key's rows of any date, as in a cache.
    pub remembers: bool,
}

impl Versions {
    pub fn dates(&self) -> [&Expr; 5] {
        [&self.at, &self.first_start, &self.later_start, &self.closed_end, &self.open_end]
    }
}

impl TableColumn {
    /// One that is inserted and updated, in the type that its source has.
    pub fn new(name: impl Into<Name>, source: Option<Col>) -> TableColumn {
        TableColumn {
            name: name.into(),
            stored: Stored::Plain(Type::Unknown),
            source,
            sql: None,
            places: None,
            native: String::new(),
            primary: false,
            required: false,
            generated: false,
            key: false,
            null_matches: false,
            insert: true,
            update: true,
        }
    }
}

impl Sql {
    pub fn new(connection: ConnectionId, text: Expr) -> Sql {
        Sql { connection, text, feed: Feed::Variables, limit: None }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        [&self.text].into_iter().chain(&self.limit).collect()
    }
}

impl TableWrite {
    /// An insert that fails at a row which the table refuses.
    pub fn new(connection: ConnectionId, schema: Expr, table: Expr, columns: Vec<TableColumn>) -> TableWrite {
        TableWrite {
            connection,
            schema,
            table,
            columns,
            all_columns: false,
            generated_key: None,
            prepare: Prepare::Nothing,
            mode: WriteMode::Insert,
            must_match: false,
            strict: true,
            counts: Vec::new(),
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        let versions = if let WriteMode::Keyed(keyed) = &self.mode { keyed.versions.as_ref() } else { None };
        [&self.schema, &self.table].into_iter().chain(versions.into_iter().flat_map(Versions::dates)).collect()
    }

    pub fn columns_read(&self) -> Vec<&Col> {
        let changed_at = if let WriteMode::Dimension(dimension) = &self.mode { &dimension.changed_at } else { &None };
        self.columns.iter().filter_map(|column| column.source.as_ref()).chain(changed_at).collect()
    }
}
