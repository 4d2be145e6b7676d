//! Where the rows of a flow come from, and where they go.

mod documents;

pub use documents::*;

use crate::{Content, Expr, Field, File, Layout, Name, OnError, Sql, TextForms, TextSource};

/// A query may have an input. It then runs once for each distinct row of that, with each column set as the job
/// variable of its name, and its rows carry those columns too.
///
/// So may a source of files or documents. It runs for each row in turn, its paths may read the row's columns, and its
/// rows have those columns before the fields.
#[derive(Clone, Debug)]
pub struct Read {
    pub source: Source,
    pub fields: Vec<Field>,
    pub on_error: OnError,
}

#[derive(Clone, Debug)]
pub enum Source {
    Text(TextSource),
    /// One row for each node that `rows` selects. Both it and the `fields` are JSONPath.
    Json {
        file: File,
        rows: Expr,
        fields: Vec<Expr>,
        missing_ok: bool,
    },
    Files(Listing),
    Collection(Box<Collection>),
    Document {
        document: Document,
        format: Format,
    },
    /// One field of text for each row of the input.
    Composed(Composition),
    /// Fields bind by position. On an open port they bind by name, and only say which columns the job uses.
    Query(Sql),
    /// Rows that earlier flows of this run have kept. Fields bind by name.
    Store {
        name: Name,
    },
}

/// The documents of a MongoDB collection that a query finds. A text that is not given is empty.
#[derive(Clone, Debug)]
pub struct Collection {
    /// Or a whole URI.
    pub host: Expr,
    pub port: Expr,
    pub user: Expr,
    pub password: Expr,
    pub login_database: Expr,
    pub database: Expr,
    pub name: Expr,
    pub query: Expr,
    pub projection: Expr,
    pub is_pipeline: bool,
    /// One such as `$.a[0].b` for each field. Without any, the one field is the document's JSON.
    pub paths: Vec<Expr>,
}

/// A path that is a column gives a file for each of its values. That column is not written.
#[derive(Clone, Debug)]
pub struct Write {
    pub file: File,
    pub layout: Layout,
    pub fields: Vec<Field>,
    pub row_separator: Expr,
    /// Written only to a file that is empty.
    pub header: bool,
    pub existing: Existing,
    pub create_folder: bool,
    pub delete_if_empty: bool,
    pub options: WriteOptions,
}

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub without_rows: WithoutRows,
    /// Whether the header is written again after the rows.
    pub footer: bool,
    /// Text that ends the file.
    pub closing: Option<Expr>,
    /// With these, all columns of an open port are written, in their order.
    pub others: Option<TextForms>,
    pub packing: Option<crate::Packing>,
    /// Follows the stem of an archive's name in the name of its entry.
    pub entry_suffix: Option<Expr>,
}

/// What is written when there are no rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WithoutRows {
    #[default]
    Header,
    EmptyFile,
    /// A file that is there stays as it is.
    Nothing,
}

/// What becomes of a file that is there already.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Existing {
    Replace,
    Append,
    Fail,
}

#[derive(Clone, Debug)]
pub struct Log {
    pub fields: Vec<Field>,
    pub style: LogStyle,
}

#[derive(Clone, Debug)]
pub enum LogStyle {
    /// A line for each row, as it passes.
    Lines { separator: Expr, prefix: Name, header: bool, show_names: bool },
    /// One table, after the last row.
    Table { title: Name },
    /// A table of names and values for each row, as it passes.
    Cards { title: Name },
    /// An entry in the job's log, not on the console, for each of the first `limit` rows. Without fields, it holds
    /// all columns.
    Entries { message: Expr, show_names: bool, limit: Option<u32> },
}

impl Read {
    /// The first is the path, if it reads a file. The places of a list, and paths from the input, are left out.
    pub fn exprs(&self) -> Vec<&Expr> {
        let paths = match &self.source {
            Source::Text(TextSource { content: Content::File(file), .. }) | Source::Json { file, .. } => {
                vec![&file.path]
            }
            Source::Document { document: Document::File { path, .. }, .. } => vec![path],
            Source::Query(sql) => return sql.exprs(),
            Source::Collection(from) => [&from.host, &from.port, &from.user, &from.password, &from.login_database]
                .into_iter()
                .chain([&from.database, &from.name, &from.query, &from.projection])
                .chain(&from.paths)
                .collect(),
            Source::Text(_)
            | Source::Files(_)
            | Source::Document { .. }
            | Source::Composed(_)
            | Source::Store { .. } => Vec::new(),
        };
        paths.into_iter().filter(|path| !path.reads_columns()).collect()
    }

    pub(crate) fn kind(&self) -> String {
        match &self.source {
            Source::Text(_) => "text".to_owned(),
            Source::Json { .. } => "JSON".to_owned(),
            Source::Collection(_) => "collection".to_owned(),
            Source::Files(_) => "file names".to_owned(),
            Source::Document { format, .. } => format.name().to_owned(),
            Source::Composed(_) => "composed text".to_owned(),
            Source::Query(sql) => format!("connection {}", sql.connection.0),
            Source::Store { name } => format!("store {name}"),
        }
    }
}

impl Write {
    pub fn exprs(&self) -> Vec<&Expr> {
        vec![&self.file.path]
    }
}
