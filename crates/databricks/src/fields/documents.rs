//! Lists of files and the formats of documents, as the runtime takes them.

use decant_ir::{
    BadCells, Col, Composition, Expr, Field, FilePlace, Format, Layout, Listing, Name, Op, OpKind, Read, SheetRange,
    Source, TextForms, Write, XmlChild, XmlValue,
};

use super::{Options, field, variant};
use crate::python::Py;
use crate::spell::Speller;

/// What the operator needs beside PySpark, as requirements.
pub fn packages(op: &Op) -> &'static [&'static str] {
    match &op.kind {
        OpKind::Read(Read { source: Source::Document { format: Format::Xml { .. }, .. }, .. }) => &["lxml>=5"],
        OpKind::Read(Read { source: Source::Document { format: Format::Sheets(_), .. }, .. }) => &[CALAMINE],
        OpKind::Read(Read { source: Source::Collection(_), .. }) => &["pymongo>=4.6"],
        OpKind::Write(Write { layout: Layout::Sheet(sheet), .. }) if sheet.binary => &[CALAMINE, "xlwt>=1.3"],
        OpKind::Write(Write { layout: Layout::Sheet(_), .. }) => &["openpyxl>=3.1"],
        _ => &[],
    }
}

const CALAMINE: &str = "python-calamine>=0.4";

pub fn listing(speller: &Speller<'_>, [job, component]: [Py; 2], listing: &Listing, fields: Py) -> Py {
    let place = |place: &FilePlace| {
        Options::after(speller, [speller.value(&place.path)])
            .value("pattern", place.pattern.as_ref())
            .value("exclude", place.exclude.as_ref())
            .flag("recursive", place.recursive)
            .flag("required", place.required)
            .call("Place")
    };
    let kinds = match (listing.files, listing.folders) {
        (true, true) => "both",
        (false, true) => "folders",
        (_, false) => "files",
    };
    let facts = Py::list(listing.facts.iter().map(variant));
    Options::after(speller, [job, component, Py::list(listing.places.iter().map(place)), fields, facts])
        .word("kinds", kinds, "files")
        .flag("needs_one", listing.needs_one)
        .call("find_files")
}

pub fn format(speller: &Speller<'_>, format: &Format, forms: &dyn Fn(&TextForms) -> Py) -> Py {
    let utf8 = Expr::text("UTF-8");
    match format {
        Format::JsonColumns { paths, absent_is_null, required, skip_null_records } => {
            Options::after(speller, [Py::list(paths.iter().map(|path| speller.value(path)))])
                .flag("absent_is_null", *absent_is_null)
                .flag("required", *required)
                .flag("skip_null_records", *skip_null_records)
                .call("JsonColumns")
        }
        Format::Xml { rows, values, ignore_default_namespace, ignore_comments } => {
            let value = |value: &XmlValue| {
                let path = speller.value(&value.path);
                if value.markup { Py::call("Markup", [path]) } else { path }
            };
            Options::after(speller, [speller.value(rows), Py::list(values.iter().map(value))])
                .flag("ignore_default_namespace", *ignore_default_namespace)
                .flag("ignore_comments", *ignore_comments)
                .call("XmlRecords")
        }
        Format::XmlEvents { facts, trim, prefixes } => Options::after(speller, [Py::list(facts.iter().map(variant))])
            .flag("trim", *trim)
            .flag("prefixes", *prefixes)
            .call("XmlEvents"),
        Format::Sheets(sheets) => {
            let range = |range: &SheetRange| {
                Options::after(speller, Vec::from_iter(range.sheet.as_deref().map(Py::text)))
                    .number("row", range.row)
                    .number("column", range.column)
                    .call("SheetRange")
            };
            Options::after(speller, [Py::list(sheets.ranges.iter().map(range)), forms(&sheets.forms)])
                .flag("skip_empty_rows", sheets.skip_empty_rows)
                .flag("stop_at_empty_row", sheets.stop_at_empty_row)
                .flag("strict", sheets.strict)
                .choice("bad_cells", sheets.bad_cells, BadCells::Fail)
                .flag("placed", sheets.placed)
                .call("Sheets")
        }
        Format::FixedBytes { widths, line_ends, header, encoding } => {
            Options::after(speller, [Py::list(widths.iter().map(Py::number))])
                .flag("line_ends", *line_ends)
                .flag("header", *header)
                .unless("encoding", encoding, &utf8)
                .call("FixedBytes")
        }
        Format::Whole { encoding } => Options::after(speller, []).unless("encoding", encoding, &utf8).call("WholeFile"),
        Format::Properties => Py::call("Properties", []),
        Format::Dbase { encoding } => speller.value(encoding),
    }
}

/// `name` gives the name of a column in the DataFrame.
pub fn composition(speller: &Speller<'_>, composition: &Composition, name: &dyn Fn(&Col) -> String) -> Py {
    let attributes = |members: &[(Name, Col)]| {
        (!members.is_empty()).then(|| Py::dict(members.iter().map(|(key, column)| (key, Py::text(&name(column))))))
    };
    match composition {
        Composition::JsonObject(members) => {
            let member = |(key, value): &(Expr, Field)| {
                let own = name(&value.column);
                Py::tuple([
                    speller.value(key),
                    field(speller, &Field { name: own.as_str().into(), ..value.clone() }, &own),
                ])
            };
            Py::call("json_object", [Py::list(members.iter().map(member))])
        }
        Composition::XmlElement { name: root, attributes: own, children } => {
            let child = |child: &XmlChild| {
                let named = [Py::text(&child.name), Py::text(&name(&child.value))];
                Py::call("Child", named.into_iter().chain(attributes(&child.attributes)))
            };
            Py::call(
                "xml_element",
                [Py::text(root), Py::list(children.iter().map(child))].into_iter().chain(attributes(own)),
            )
        }
    }
}
