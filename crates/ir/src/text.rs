//! Rows as text: files, their layouts, and the form of each field.

use crate::{Col, Expr, Name, Type};

#[derive(Clone, Debug)]
pub struct File {
    pub path: Expr,
    /// A Java charset name.
    pub encoding: Expr,
}

#[derive(Clone, Debug)]
pub struct TextSource {
    pub content: Content,
    pub layout: Layout,
    /// `"\n"` stands for any of the usual line ends.
    pub row_separator: Expr,
    pub header: Expr,
    pub footer: Expr,
    pub limit: Option<Expr>,
    pub skip_empty_rows: bool,
    /// Whether a row with too few or too many fields is a bad row, rather than padded or cut.
    pub check_field_count: bool,
    /// Whether a missing file has no rows, rather than failing.
    pub missing_ok: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    File(File),
    Inline(Expr),
}

/// How the fields lie in a line. They bind by position.
#[derive(Clone, Debug)]
pub enum Layout {
    /// With `quoting`, a writer quotes every value.
    Delimited {
        separator: Expr,
        quoting: Option<Quoting>,
    },
    /// Each [`Field`] has a [`Width`].
    Fixed,
    WholeLine,
}

#[derive(Clone, Debug)]
pub struct Quoting {
    pub quote: Expr,
    /// A backslash, or else quotes are doubled.
    pub escape: Expr,
}

/// A column and its form as text.
#[derive(Clone, Debug)]
pub struct Field {
    pub column: Col,
    /// As the file's header shows it.
    pub name: Name,
    pub trim: bool,
    /// What an empty field is read as. Without it, text is empty and other types are null.
    pub empty: Option<Expr>,
    /// Whether an empty field makes a bad row.
    pub required: bool,
    /// Whether only the first character is read.
    pub one_character: bool,
    pub date: Option<DateFormat>,
    /// The places to which a decimal is rounded, halves up, when it is written.
    pub scale: Option<i32>,
    /// The thousands and the decimal separator. Either may be empty.
    pub separators: Option<(Expr, Expr)>,
    pub width: Option<Width>,
    /// What later steps take a text or a column of unknown type for, so that a trial can give them that.
    pub likely: Option<Type>,
}

impl Field {
    pub fn new(column: Col) -> Field {
        Field {
            name: column.name.clone(),
            column,
            trim: false,
            empty: None,
            required: false,
            one_character: false,
            date: None,
            scale: None,
            separators: None,
            width: None,
            likely: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct DateFormat {
    /// A mask of Java's `SimpleDateFormat`.
    pub mask: Expr,
    pub syntax: DateSyntax,
    /// Whether 30 February is a day in March.
    pub lenient: bool,
}

/// How much of a text a date mask must match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateSyntax {
    Whole,
    /// Trailing text is ignored.
    Prefix,
    /// Numbers are cut out at the offsets that they have in the mask; all else is ignored.
    Offsets,
}

impl DateSyntax {
    pub fn name(self) -> &'static str {
        match self {
            DateSyntax::Whole => "whole",
            DateSyntax::Prefix => "prefix",
            DateSyntax::Offsets => "offsets",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Width {
    /// Without it, the field takes the rest of the line.
    pub size: Option<Expr>,
    /// Written to fill the field, and stripped when it is read.
    pub padding: Option<Expr>,
    pub align: Side,
    /// Which part of a value that is too long is written. Without it, all.
    pub keep: Option<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Centre,
    Right,
}
