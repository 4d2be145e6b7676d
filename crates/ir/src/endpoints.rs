//! Where the rows of a flow come from, and where they go.

use crate::{Content, Expr, Field, File, Layout, Name, OnError, Sql, TextSource};

/// A query may have an input. It then runs once for each distinct row of that, with each column set as the job
/// variable of its name, and its rows carry those columns too.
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
    /// Fields bind by position. On an open port they bind by name, and only say which columns the job uses.
    Query(Sql),
    /// Rows that earlier flows of this run have kept. Fields bind by name.
    Store {
        name: Name,
    },
}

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
}

impl Read {
    /// The first is the path, if it reads a file.
    pub fn exprs(&self) -> Vec<&Expr> {
        match &self.source {
            Source::Text(TextSource { content: Content::File(file), .. }) | Source::Json { file, .. } => {
                vec![&file.path]
            }
            Source::Query(sql) => sql.exprs(),
            Source::Text(_) | Source::Store { .. } => Vec::new(),
        }
    }

    pub(crate) fn kind(&self) -> String {
        match &self.source {
            Source::Text(_) => "text".to_owned(),
            Source::Json { .. } => "JSON".to_owned(),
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
