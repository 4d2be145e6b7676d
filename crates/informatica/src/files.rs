//! Delimited flat files without quotes. A mapping holds no paths, so each file goes by the name of its instance.

use decant_ir::{
    Col, Content, Existing, Expr, Field, File, Layout, OnError, OpKind, Port, Prim, Read, Script, Source, TextSource,
    Type, Write,
};
use decant_source::canvas::{Canvas, only_defaults, unsupported};
use decant_source::xml::Element;

use crate::Result;
use crate::mapping::{Node, on_error};
use crate::ports::Kind;

const DEFAULTS: [(&str, &str); 7] = [
    ("DELIMITED", "YES"),
    ("QUOTE_CHARACTER", "NONE"),
    ("CONSECDELIMITERSASONE", "NO"),
    ("MULTIDELIMITERSASAND", "NO"),
    ("ROWDELIMITER", "0"),
    ("ROWDELIMITER", "10"),
    ("KEEPESCAPECHAR", "NO"),
];

/// These are read below, or only count in a file of fixed widths.
const HANDLED: [&str; 10] = [
    "CODEPAGE",
    "DELIMITERS",
    "SKIPROWS",
    "LINESEQUENTIAL",
    "NULLCHARTYPE",
    "NULL_CHARACTER",
    "PADBYTES",
    "REPEATABLE",
    "SHIFTSENSITIVEDATA",
    "STRIPTRAILINGBLANKS",
];

fn described<'e, 'a>(node: &Node<'e, 'a>) -> Result<(&'e Element<'a>, File, Layout)> {
    let format = node.definition.child("FLATFILE").filter(|_| node.definition.get("DATABASETYPE") == "Flat File");
    let format = format.ok_or_else(|| unsupported("a database"))?;
    only_defaults(format.attributes(), &DEFAULTS, &HANDLED)?;
    let encoding = Some(format.get("CODEPAGE")).filter(|name| ["MS1252", "UTF-8"].contains(name));
    let separator = match format.get("DELIMITERS") {
        r"\011" => "\t",
        one if one.len() == 1 => one,
        _ => return Err(unsupported("several delimiters")),
    };
    let encoding = Expr::text(encoding.ok_or_else(|| unsupported("this code page"))?);
    let file = File { path: Expr::text(node.instance.get("NAME")), encoding };
    Ok((format, file, Layout::Delimited { separator: Expr::text(separator), quoting: None }))
}

pub fn source(canvas: &mut Canvas, node: &Node<'_, '_>) -> Result<Port> {
    let (format, file, layout) = described(node)?;
    let mut fields = Vec::new();
    for field in node.ports() {
        let column = canvas.ids.column(field.get("NAME"), Kind::of(field)?.ty(), true);
        fields.push(Field { empty: Some(Expr::null(column.ty)), ..Field::new(column) });
    }
    let source = Source::Text(TextSource {
        content: Content::File(file),
        layout,
        row_separator: Expr::text("\n"),
        header: Expr::int(format.get("SKIPROWS").parse().unwrap_or(0)),
        footer: Expr::int(0),
        limit: None,
        skip_empty_rows: true,
        check_field_count: false,
        missing_ok: false,
        options: Default::default(),
    });
    let rows = canvas.port(node.instance.get("NAME"), fields.iter().map(|field| field.column.clone()).collect(), false);
    canvas.emit(OpKind::Read(Read { source, fields, on_error: OnError::Drop }), &[], std::slice::from_ref(&rows));
    canvas.assume("an empty or missing field is null, a blank line is no row, and numbers are spelt as in Java");
    Ok(rows)
}

/// `values` are those of the target's fields. A number is written with exactly its scale.
pub fn target(canvas: &mut Canvas, node: &Node<'_, '_>, input: &Port, values: Vec<Expr>) -> Result<()> {
    let (_, file, layout) = described(node)?;
    let column = |(field, value): (&Element<'_>, Expr)| {
        let is_text = value.ty() == Type::Text;
        let value = if is_text { value } else { value.into_text().apply(Prim::Parse, Type::BigDecimal) };
        canvas.column(field.get("NAME"), value, input)
    };
    let values: Vec<(Col, Expr)> = node.ports().zip(values).map(column).collect();
    let field = |(field, (column, _)): (&Element<'_>, &(Col, Expr))| Field {
        scale: (column.ty == Type::BigDecimal).then(|| field.get("SCALE").parse().unwrap_or(0)),
        ..Field::new(column.clone())
    };
    let write = Write {
        file,
        layout,
        fields: node.ports().zip(&values).map(field).collect(),
        row_separator: Expr::text("\n"),
        header: false,
        existing: Existing::Replace,
        create_folder: false,
        delete_if_empty: false,
        options: Default::default(),
    };
    let on_error = on_error(&Script::default(), &values);
    let rows = canvas.select(input, Script::default(), values, on_error);
    canvas.emit(OpKind::Write(write), &rows, &[]);
    canvas.assume("lines end as on Unix, negative halves round away from zero, and no number has over 15 digits");
    Ok(())
}
