//! Files that are not lines of text: lists of them, and the formats of documents.

use crate::{Col, Expr, Field, Name, TextForms};

/// A row for each file that the places hold. Those in folders are sorted by path, along with all found before.
#[derive(Clone, Debug)]
pub struct Listing {
    pub places: Vec<FilePlace>,
    pub files: bool,
    pub folders: bool,
    /// Whether the job fails when nothing at all is found.
    pub needs_one: bool,
    /// What each field holds.
    pub facts: Vec<FileFact>,
}

/// A file, or a folder of them. The patterns are regular expressions for whole names; an empty one is none.
#[derive(Clone, Debug)]
pub struct FilePlace {
    pub path: Expr,
    pub pattern: Option<Expr>,
    pub exclude: Option<Expr>,
    pub recursive: bool,
    /// Whether the job fails when nothing is found here.
    pub required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFact {
    Path,
    Name,
    Folder,
    /// `file` or `folder`.
    Kind,
    Exists,
    Hidden,
    Readable,
    Writable,
    Modified,
    Size,
    Extension,
    Uri,
    RootUri,
}

/// Where a document is.
#[derive(Clone, Debug)]
pub enum Document {
    File {
        path: Expr,
        /// Whether a missing file has no rows, rather than failing.
        missing_ok: bool,
        skip_empty: bool,
    },
    /// The text of a column of the input.
    Column(Col),
}

/// How a document gives records. Fields bind by position, and are text unless the format says otherwise.
#[derive(Clone, Debug)]
pub enum Format {
    /// Each JSONPath finds a list, and the lists are the columns. Lists of different lengths make a bad document,
    /// but an empty one is all nulls. Where nothing is found there is one record of nulls.
    JsonColumns {
        paths: Vec<Expr>,
        /// Whether an object that lacks the last name of a path gives a null, rather than nothing.
        absent_is_null: bool,
        /// Whether a path that finds no value makes a bad document.
        required: bool,
        /// Whether, among several records, those of only nulls are dropped.
        skip_null_records: bool,
    },
    /// A record for each element that the XPath `rows` finds.
    Xml {
        rows: Expr,
        values: Vec<XmlValue>,
        ignore_default_namespace: bool,
        ignore_comments: bool,
    },
    /// A record for each start, attribute, text and end, as a pull parser meets them.
    XmlEvents {
        facts: Vec<EventFact>,
        trim: bool,
        prefixes: bool,
    },
    Sheets(Sheets),
    /// Records of these widths in bytes. If `line_ends`, up to two bytes of line end follow each.
    FixedBytes {
        widths: Vec<u32>,
        line_ends: bool,
        header: bool,
        encoding: Expr,
    },
    /// One record, in which each field holds all of the file, as text or as bytes.
    Whole {
        encoding: Expr,
    },
    /// A Java properties file: a record of key and value for each entry.
    Properties,
    /// A dBase table. The port is open, and the fields only say which columns the job uses.
    Dbase {
        encoding: Expr,
    },
}

#[derive(Clone, Debug)]
pub struct XmlValue {
    /// An XPath from the record's element.
    pub path: Expr,
    /// Whether the first node is given as XML, rather than as its text.
    pub markup: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventFact {
    Number,
    /// The event's constant in StAX, and the name of that.
    Code,
    Kind,
    Line,
    Column,
    Element,
    Parent,
    Level,
    Path,
    ParentPath,
    Name,
    Value,
}

/// The rows of a workbook. Each cell is converted to the type of its field, with the field's format.
#[derive(Clone, Debug)]
pub struct Sheets {
    pub ranges: Vec<SheetRange>,
    pub skip_empty_rows: bool,
    pub stop_at_empty_row: bool,
    /// Whether a cell of another kind than its field is bad, but in a field of text.
    pub strict: bool,
    pub bad_cells: BadCells,
    /// Whether two further fields hold the name of the sheet and the number of the row, from 1.
    pub placed: bool,
    /// For fields without a format.
    pub forms: TextForms,
}

/// A sheet that the workbook lacks has no rows.
#[derive(Clone, Debug)]
pub struct SheetRange {
    /// Without it, each sheet.
    pub sheet: Option<Name>,
    /// The first cell, from 0.
    pub row: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadCells {
    Fail,
    Null,
    DropRow,
}

/// The sheet that rows are written to, as typed cells. Each has the format of its field.
#[derive(Clone, Debug)]
pub struct Sheet {
    pub name: Expr,
    /// Whether the file is `.xls`, rather than `.xlsx`.
    pub binary: bool,
    /// The first cell, from 0.
    pub row: u32,
    pub column: u32,
    /// The workbook that a new file starts from.
    pub template: Option<Expr>,
    pub existing: ExistingSheet,
    /// Whether rows that are appended to a sheet get no header.
    pub header_once: bool,
    pub activate: bool,
    pub fit_columns: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExistingSheet {
    Replace,
    Overwrite,
    Append,
}

/// A document that is made of the columns of one row.
#[derive(Clone, Debug)]
pub enum Composition {
    /// An object with these keys, in the order of a Java `HashMap`. Numbers and Booleans are bare, and `/` is escaped.
    /// A member of unknown type has the format for a date.
    JsonObject(Vec<(Expr, Field)>),
    /// An element of texts. A null is left out.
    XmlElement { name: Name, attributes: Vec<(Name, Col)>, children: Vec<XmlChild> },
}

#[derive(Clone, Debug)]
pub struct XmlChild {
    /// That of the element itself stands for its own text.
    pub name: Name,
    pub value: Col,
    pub attributes: Vec<(Name, Col)>,
}

impl Format {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Format::JsonColumns { .. } => "JSON",
            Format::Xml { .. } | Format::XmlEvents { .. } => "XML",
            Format::Sheets(_) => "sheets",
            Format::FixedBytes { .. } => "fixed records",
            Format::Whole { .. } => "whole file",
            Format::Properties => "properties",
            Format::Dbase { .. } => "dBase",
        }
    }
}
