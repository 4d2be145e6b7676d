//! Rows as text: files, their layouts, and the form of each field.

use crate::{Col, Expr, Name, Sheet, Type};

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
    pub options: TextOptions,
}

#[derive(Clone, Debug, Default)]
pub struct TextOptions {
    pub line_ends: LineEnds,
    /// Whether a byte order mark decides the encoding.
    pub marked: bool,
    /// Whether empty lines that are skipped do not count towards the header either.
    pub filled_header: bool,
    /// Whether a line with too few fields goes on in the next.
    pub continued: bool,
    pub empty_is_null: bool,
    /// Whether a field of only white space is empty text.
    pub blank_is_empty: bool,
    pub filters: Vec<LineFilter>,
    pub packing: Option<Packing>,
    /// Whether the last field is not in the file, but holds the number of the row, from 1.
    pub numbered: bool,
}

/// How carriage returns and line feeds end lines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LineEnds {
    #[default]
    Any,
    /// A file whose lines end in just one is bad.
    Pairs,
    /// Each ends a line of its own.
    Single,
    /// Two in a row are one end, whichever they are.
    Greedy,
}

/// Drops the lines after the header that hold the text. If some filters `keep`, one of those must match.
#[derive(Clone, Debug)]
pub struct LineFilter {
    pub text: Expr,
    /// Where the text must stand, from 0. There, case is ignored.
    pub position: Option<u32>,
    pub keep: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packing {
    /// An archive, of which the first entry counts.
    Zip,
    Gzip,
}

/// How values are shown whose type only the run knows: masks of Java's `DecimalFormat` and `SimpleDateFormat`.
#[derive(Clone, Debug)]
pub struct TextForms {
    pub integer: Name,
    pub float: Name,
    pub decimal: Name,
    pub date: Name,
    /// For false and for true.
    pub booleans: [Name; 2],
}

#[derive(Clone, Debug)]
pub enum Content {
    File(File),
    Inline(Expr),
}

/// How the fields lie in a line. They bind by position.
#[derive(Clone, Debug)]
pub enum Layout {
    Delimited {
        separator: Expr,
        quoting: Option<Quoting>,
    },
    /// Each [`Field`] has a [`Width`].
    Fixed,
    /// The start, from 0, and the length of each field. Only for reading.
    Slices(Vec<(u32, u32)>),
    WholeLine,
    /// An XML document with an element for each row, on a line of its own. Only for writing.
    Elements {
        root: Name,
        row: Name,
        namespace: Option<Name>,
        /// The names of the fields that are attributes.
        attributes: Vec<Name>,
        omit_empty: bool,
    },
    /// Cells of a workbook. Only for writing; [`crate::Existing::Append`] keeps the other sheets.
    Sheet(Sheet),
}

#[derive(Clone, Debug)]
pub struct Quoting {
    pub quote: Expr,
    /// A backslash, or else quotes are doubled.
    pub escape: Expr,
    pub after_quote: AfterQuote,
    pub quoted: Quoted,
}

impl Quoting {
    pub fn new(quote: Expr, escape: Expr) -> Quoting {
        Quoting { quote, escape, after_quote: AfterQuote::Lost, quoted: Quoted::All }
    }
}

/// What a reader makes of text between a closing quote and the next separator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterQuote {
    Lost,
    /// It is part of the field, which loses its first and its last character.
    Kept,
    /// Its start is taken for a separator.
    Next,
}

/// Which values a writer quotes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoted {
    All,
    /// Those that are not empty.
    Filled,
    /// Those, and the headings, that hold the separator or the quote.
    Needed,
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
    /// The mask of a typed cell, which may hold a number or a date.
    pub format: Option<Expr>,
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
            format: None,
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
