//! Rows from a query, and rows into a table.

use decant_ir::{Col, Op, Outcome, Read, Sql, TableWrite};

use super::FlowWriter;
use super::frame::Frame;
use crate::fields::Options;
use crate::python::{Lines, Py};
use crate::spell::type_name;

impl FlowWriter<'_, '_> {
    pub(super) fn query(&mut self, op: &Op, read: &Read, sql: &Sql, code: &mut Lines) {
        let (port, speller) = (&op.outputs[0], self.job.speller());
        let mut frame = Frame::of(&port.columns);
        let (connection, text) =
            (self.job.connection(sql.connection), self.job.sql(&speller, sql.connection, &sql.text, &port.name));
        let (job, component) = (Py::atom("job"), Py::text(&op.component));
        let fields = self.fields(&port.name, &read.fields, &frame);
        if let Some(input) = op.inputs.first() {
            let variable = |column: &Col| {
                let described = [frame.name(column), &type_name(column.ty)].map(Py::text);
                (column.name.clone(), Py::tuple(described))
            };
            let keys = self.take(input);
            let named = input.columns.iter().map(|column| {
                Py::call("F.col", [Py::text(keys.name(column))]).method("alias", [Py::text(frame.name(column))])
            });
            let renamed = input.columns.iter().any(|column| keys.name(column) != frame.name(column));
            let keys = if renamed { keys.py().method("select", named) } else { keys.py() };
            let variables = Py::dict(input.columns.iter().map(variable));
            let arguments = [job, component, connection, Py::lambda(&text), fields, keys, variables];
            frame.positioned = true;
            return self.output(op, port, frame, Py::call("read_sql_for_each", arguments), code);
        }
        let arguments = [job, component, connection, text, fields];
        let mut rows = Options::after(&speller, arguments).flag("by_name", port.open).call("read_sql");
        if self.job.is_changed_by(sql, self.flow) && !self.aligned.contains(&port.id) {
            (rows, frame.positioned) = (Py::call("stage", [Py::atom("job"), rows]), true);
        }
        self.output(op, port, frame, rows, code);
    }

    pub(super) fn write_table(&mut self, op: &Op, write: &TableWrite, code: &mut Lines) {
        let frame = self.take(&op.inputs[0]);
        let (target, dimension) = self.job.target(write, &|column| frame.name(column).to_owned());
        let arguments =
            [Py::atom("job"), Py::text(&op.component), frame.py(), self.job.connection(write.connection), target];
        if let Some(dimension) = dimension {
            return code.line(Py::call("load_dimension", arguments.into_iter().chain([dimension])));
        }
        let account = !write.counts.is_empty() || op.outputs.iter().any(|port| self.is_read(port));
        let call = Options::after(&self.job.speller(), arguments).flag("account", account).call("write_table");
        if !account {
            return code.line(call);
        }
        let written = self.names.fresh("written");
        code.assign(&written, &call);
        for (outcome, key) in &write.counts {
            let count = match outcome {
                Outcome::Inserted => "inserted",
                Outcome::Updated => "updated",
                Outcome::Deleted => "deleted",
                Outcome::Refused => "refused",
            };
            code.line(Py::call("job.put", [Py::text(key), Py::atom(format!("{written}.{count}"))]));
        }
        for (index, port) in op.outputs.iter().enumerate() {
            if self.is_read(port) {
                let mut frame = Frame { positioned: true, ..frame.clone() };
                let rows = match port.columns.last().filter(|_| index == 1) {
                    Some(reason) => Py::call("refused_rows", [Py::atom(&written), Py::text(&frame.add(reason))]),
                    None => Py::call("accepted_rows", [Py::atom(&written)]),
                };
                code.assign(self.name_output(port, frame), &rows);
            }
        }
    }
}
