//! Where rows come from.

use decant_ir::{Col, Content, Expr, Field, OnError, Op, Read, Source};

use super::FlowWriter;
use super::frame::Frame;
use crate::fields::{self, Options};
use crate::python::{Lines, Py};
use crate::spell::type_name;

fn types(frame: &Frame, columns: &[Col]) -> Py {
    Py::dict(columns.iter().map(|column| (frame.name(column), Py::text(&type_name(column.ty)))))
}

impl FlowWriter<'_, '_> {
    pub(super) fn fields(&self, called: &str, fields: &[Field], frame: &Frame) -> Py {
        let speller = self.job.speller();
        let list = Py::list(fields.iter().map(|field| fields::field(&speller, field, frame.name(&field.column))));
        self.job.constant(&format!("{called} fields"), list)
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

    pub(super) fn read(&mut self, op: &Op, read: &Read, code: &mut Lines) {
        let (port, speller) = (&op.outputs[0], self.job.speller());
        let frame = Frame::of(&port.columns);
        let (job, component) = (Py::atom("job"), Py::text(&op.component));
        let fields = || self.fields(&port.name, &read.fields, &frame);
        let bad_rows = match read.on_error {
            OnError::Fail => "fail",
            OnError::Drop => "drop",
            OnError::Reject(_) => "reject",
        };
        let (utf8, line_end, zero) = (Expr::text("UTF-8"), Expr::text("\n"), Expr::int(0));
        let rows = match &read.source {
            Source::Store { name } => Py::call("stored_rows", [job, Py::text(name), types(&frame, &port.columns)]),
            Source::Query(sql) => return self.query(op, read, sql, code),
            Source::Json { file, rows, fields: queries, missing_ok } => {
                Options::after(&speller, [job, component, speller.value(&file.path), fields()])
                    .value("rows", Some(rows))
                    .with("values", Some(Py::list(queries.iter().map(|query| speller.value(query)))))
                    .unless("encoding", &file.encoding, &utf8)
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
                            .unless("row_separator", &text.row_separator, &line_end)
                            .call("read_inline")
                    }
                    Content::File(file) => {
                        Options::after(&speller, [job, component, speller.value(&file.path), fields(), layout])
                            .unless("encoding", &file.encoding, &utf8)
                            .unless("row_separator", &text.row_separator, &line_end)
                            .unless("header", &text.header, &zero)
                            .unless("footer", &text.footer, &zero)
                            .value("limit", text.limit.as_ref())
                            .flag("skip_empty_rows", text.skip_empty_rows)
                            .flag("check_field_count", text.check_field_count)
                            .flag("missing_ok", text.missing_ok)
                            .word("bad_rows", bad_rows, "fail")
                            .call("read_text")
                    }
                }
            }
        };
        let (OnError::Reject(reason), [good, bad]) = (&read.on_error, op.outputs.as_slice()) else {
            return self.output(op, port, frame, rows, code);
        };
        let positioned = self.aligned.contains(&good.id);
        let (rows, rejects) = (if positioned { Py::call("positioned", [rows]) } else { rows }, Frame::of(&bad.columns));
        let split = Py::call("split_rejects", [rows, Py::text(rejects.name(reason))]);
        let variables =
            [(good, frame), (bad, rejects)].map(|(port, frame)| self.name_output(port, Frame { positioned, ..frame }));
        code.assign(variables.join(", "), &split);
    }
}
