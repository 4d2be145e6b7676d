//! Where rows come from.

use decant_ir::{
    Col, Content, Document, Expr, Field, File, Format, LineEnds, LineFilter, OnError, Op, Port, Read, Source,
    TextForms, TextSource, Type,
};

use super::FlowWriter;
use super::frame::Frame;
use crate::fields::{self, Options, documents};
use crate::python::{Lines, Py};
use crate::spell::type_name;

fn types(frame: &Frame, columns: &[Col]) -> Py {
    Py::dict(columns.iter().map(|column| (frame.name(column), Py::text(&type_name(column.ty)))))
}

impl FlowWriter<'_, '_> {
    pub(super) fn fields(&self, called: &str, fields: &[Field], frame: &Frame) -> Py {
        let speller = self.job.speller();
        let list = Py::list(fields.iter().map(|field| fields::field(&speller, field, frame.name(&field.column))));
        // A type checker cannot tell what an empty constant holds.
        if fields.is_empty() { list } else { self.job.constant(&format!("{called} fields"), list) }
    }

    pub(super) fn values(&mut self, op: &Op, rows: &[Vec<Expr>], times: &Expr, code: &mut Lines) {
        let (port, speller) = (&op.outputs[0], self.job.speller());
        let frame = Frame::of(&port.columns);
        let rows = Py::list(rows.iter().map(|row| Py::list(row.iter().map(|value| speller.value(value)))));
        let call = Options::after(&speller, [Py::atom("job"), types(&frame, &port.columns), rows]).unless(
            "times",
            times,
            &Expr::int(1),
        );
        self.output(op, port, frame, call.call("constant_rows"), code);
    }

    pub(super) fn forms(&self, forms: &TextForms) -> Py {
        self.job.constant("text forms", fields::forms(forms))
    }

    fn stored(&self, name: &str, read: &Read, port: &Port) -> Py {
        let (job, speller) = (Py::atom("job"), self.job.speller());
        if !port.open {
            return Py::call("stored_rows", [job, Py::text(name), types(&Frame::of(&port.columns), &port.columns)]);
        }
        let used: Vec<Col> = read.fields.iter().map(|field| field.column.clone()).collect();
        let frame = Frame::of(&used);
        let likely = |field: &Field| {
            let known = Some(field.column.ty).filter(|ty| *ty != Type::Unknown);
            (frame.name(&field.column), Py::text(&type_name(field.likely.or(known).unwrap_or(Type::Text))))
        };
        let arguments = [job, Py::text(name), Py::dict(read.fields.iter().map(likely))];
        Options::after(&speller, arguments).flag("open", true).call("stored_rows")
    }

    fn text<'s, 'p>(&self, call: Options<'s, 'p>, text: &TextSource, file: &File) -> Options<'s, 'p> {
        let (options, speller, zero) = (&text.options, self.job.speller(), Expr::int(0));
        let filter = |filter: &LineFilter| {
            Options::after(&speller, [speller.value(&filter.text)])
                .with("position", filter.position.map(Py::number))
                .flag("keep", filter.keep)
                .call("LineFilter")
        };
        call.unless("encoding", &file.encoding, &Expr::text("UTF-8"))
            .flag("marked", options.marked)
            .with("packing", options.packing.as_ref().map(fields::variant))
            .unless("row_separator", &text.row_separator, &Expr::text("\n"))
            .choice("line_ends", options.line_ends, LineEnds::Any)
            .flag("continued", options.continued)
            .unless("header", &text.header, &zero)
            .flag("filled_header", options.filled_header)
            .unless("footer", &text.footer, &zero)
            .value("limit", text.limit.as_ref())
            .flag("skip_empty_rows", text.skip_empty_rows)
            .with("filters", (!options.filters.is_empty()).then(|| Py::list(options.filters.iter().map(filter))))
            .flag("empty_is_null", options.empty_is_null)
            .flag("blank_is_empty", options.blank_is_empty)
            .flag("numbered", options.numbered)
            .flag("check_field_count", text.check_field_count)
            .flag("missing_ok", text.missing_ok)
    }

    pub(super) fn read(&mut self, op: &Op, read: &Read, code: &mut Lines) {
        let (port, mut speller) = (&op.outputs[0], self.job.speller());
        match &read.source {
            Source::Query(sql) => return self.query(op, read, sql, code),
            Source::Store { name } => {
                return self.output(op, port, Frame::of(&port.columns), self.stored(name, read, port), code);
            }
            _ => {}
        }
        let input = op.inputs.first().map(|input| self.take(input));
        let mut frame = input.clone().unwrap_or_else(|| Frame::of(&port.columns));
        let cell = |(id, name): &(u32, String)| (*id, Py::atom(format!("row[{}]", Py::text(name))));
        speller.values.extend(input.iter().flat_map(|input| &input.columns).map(cell));
        let mut named = frame.clone();
        for field in read.fields.iter().filter(|field| frame.find(&field.column).is_none()) {
            named.add(&field.column);
        }
        if input.is_some() {
            frame = Frame { positioned: false, ..named.clone() };
        }
        let (job, component) = (Py::atom("job"), Py::text(&op.component));
        let fields = || self.fields(&port.name, &read.fields, &named);
        let bad_rows = match read.on_error {
            OnError::Fail => "fail",
            OnError::Drop => "drop",
            OnError::Reject(_) => "reject",
        };
        let given = input.as_ref().map_or_else(Py::none, Frame::py);
        let for_each = |rows: Py| match input {
            Some(_) => Py::call(
                "for_each",
                [Py::atom("job"), given.clone(), fields(), Py::atom(format!("lambda row: {rows}"))],
            ),
            None => rows,
        };
        let format = |format: &Format| {
            let spelt = documents::format(&speller, format, &|forms| self.forms(forms));
            self.job.constant(&format!("{} format", port.name), spelt)
        };
        let rows = match &read.source {
            Source::Query(_) | Source::Store { .. } => return,
            Source::Composed(composition) => {
                frame.positioned = input.as_ref().is_some_and(|input| input.positioned);
                let name = Py::text(frame.name(&read.fields[0].column));
                given.method(
                    "withColumn",
                    [name, documents::composition(&speller, composition, &|column| frame.name(column).to_owned())],
                )
            }
            Source::Collection(from) => {
                let empty = Expr::text("");
                let login =
                    Options::after(&speller, [&from.host, &from.port, &from.user].map(|value| speller.value(value)));
                let login = login.unless("password", &from.password, &empty).call("Login");
                Options::after(
                    &speller,
                    [job, component, fields(), login, speller.value(&from.database), speller.value(&from.name)],
                )
                .with(
                    "paths",
                    (!from.paths.is_empty()).then(|| Py::list(from.paths.iter().map(|path| speller.value(path)))),
                )
                .unless("query", &from.query, &empty)
                .unless("projection", &from.projection, &empty)
                .flag("pipeline", from.is_pipeline)
                .unless("login_database", &from.login_database, &empty)
                .call("read_collection")
            }
            Source::Files(listing) => for_each(documents::listing(&speller, [job, component], listing, fields())),
            Source::Document { document: Document::File { path, missing_ok, skip_empty }, format: form } => for_each(
                Options::after(&speller, [job, component, speller.value(path), fields(), format(form)])
                    .flag("missing_ok", *missing_ok)
                    .flag("skip_empty", *skip_empty)
                    .call(if matches!(form, Format::Dbase { .. }) { "read_dbase" } else { "read_document" }),
            ),
            Source::Document { document: Document::Column(column), format: form } => Options::after(
                &speller,
                [job, component, given.clone(), Py::text(frame.name(column)), fields(), format(form)],
            )
            .word("bad_rows", bad_rows, "fail")
            .call("parse_documents"),
            Source::Json { file, rows, fields: queries, missing_ok } => {
                Options::after(&speller, [job, component, speller.value(&file.path), fields()])
                    .value("rows", Some(rows))
                    .with("values", Some(Py::list(queries.iter().map(|query| speller.value(query)))))
                    .unless("encoding", &file.encoding, &Expr::text("UTF-8"))
                    .flag("missing_ok", *missing_ok)
                    .word("bad_rows", bad_rows, "fail")
                    .call("read_json")
            }
            Source::Text(text) => {
                let layout = fields::layout(&speller, &text.layout);
                match &text.content {
                    Content::Inline(content) => {
                        let content = self.job.constant(&format!("{} text", port.name), speller.value(content));
                        Options::after(&speller, [job, component, content, fields(), layout])
                            .unless("row_separator", &text.row_separator, &Expr::text("\n"))
                            .call("read_inline")
                    }
                    Content::File(file) => {
                        let call =
                            Options::after(&speller, [job, component, speller.value(&file.path), fields(), layout]);
                        for_each(self.text(call, text, file).word("bad_rows", bad_rows, "fail").call("read_text"))
                    }
                }
            }
        };
        let (OnError::Reject(reason), [good, bad]) = (&read.on_error, op.outputs.as_slice()) else {
            return self.output(op, port, frame, rows, code);
        };
        let positioned = self.aligned.contains(&good.id);
        let rows = if positioned { Py::call("positioned", [rows]) } else { rows };
        let mut rejects = if op.inputs.is_empty() { Frame::of(&bad.columns) } else { frame.clone() };
        if rejects.find(reason).is_none() {
            rejects.add(reason);
        }
        let split = Py::call("split_rejects", [rows, Py::text(rejects.name(reason))]);
        let variables =
            [(good, frame), (bad, rejects)].map(|(port, frame)| self.name_output(port, Frame { positioned, ..frame }));
        code.assign(variables.join(", "), &split);
    }
}
