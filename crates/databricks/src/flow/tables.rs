//! Rows from a query, and rows into a table.

use decant_ir::passes::repeated;
use decant_ir::{Col, Expr, Feed, Keyed, Op, Outcome, Read, Sql, TableWrite, Type, WriteMode};

use super::FlowWriter;
use super::frame::Frame;
use crate::fields::Options;
use crate::python::{Lines, Py};
use crate::spell::type_name;

impl FlowWriter<'_, '_> {
    pub(super) fn query(&mut self, op: &Op, read: &Read, sql: &Sql, code: &mut Lines) {
        let (port, speller) = (&op.outputs[0], self.job.speller());
        let mut frame = Frame::of(&port.columns);
        if matches!(sql.feed, Feed::Joined { .. }) {
            frame = self.input(&op.inputs[0]);
            let own = read.fields.iter().filter(|field| port.columns.contains(&field.column));
            own.for_each(|field| _ = frame.add(&field.column));
        }
        // The fields that later steps name of open rows are not in the port.
        let mut named = frame.clone();
        for field in read.fields.iter().filter(|field| frame.find(&field.column).is_none()) {
            named.columns.extend(Frame::of(std::slice::from_ref(&field.column)).columns);
        }
        let (connection, text) =
            (self.job.connection(sql.connection), self.job.sql(&speller, sql.connection, &sql.text, &port.name));
        let (job, component) = (Py::atom("job"), Py::text(&op.component));
        let fields = if read.fields.is_empty() { Py::list([]) } else { self.fields(&port.name, &read.fields, &named) };
        if let Some(input) = op.inputs.first().filter(|_| sql.feed == Feed::Variables) {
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
        let input = op.inputs.first().map(|port| (port, self.take(port)));
        let arguments =
            [job, component, connection, text, fields].into_iter().chain(input.iter().map(|(_, rows)| rows.py()));
        let by_name =
            port.open && read.fields.iter().all(|field| !port.columns.contains(&field.column) || input.is_none());
        let mut call = Options::after(&speller, arguments.collect::<Vec<_>>());
        if let Some((port, rows)) = &input {
            let bound = if let Feed::Joined { parameters, .. } = &sql.feed {
                Some(parameters)
            } else {
                Some(&port.columns).filter(|_| !port.open)
            };
            let names = |columns: &[Col]| Py::list(columns.iter().map(|column| Py::text(rows.name(column))));
            let decimals: Vec<Col> =
                bound.unwrap_or(&port.columns).iter().filter(|column| column.ty == Type::BigDecimal).cloned().collect();
            let varies = repeated::changing(&self.job.job.described(&sql.text)).is_some();
            call = call
                .with("parameters", bound.map(|columns| names(columns)))
                .with("decimals", (!decimals.is_empty()).then(|| names(&decimals)))
                .flag("outer", matches!(sql.feed, Feed::Joined { outer: true, .. }))
                .flag("acts", matches!(sql.feed, Feed::Joined { acts: true, .. }))
                .flag("repeat", varies && sql.feed != Feed::AllRows);
        }
        let function = match sql.feed {
            Feed::Variables => "read_sql",
            Feed::AllRows => "read_sql_with",
            Feed::EachRow => "read_sql_per_row",
            Feed::Joined { .. } => "join_sql",
        };
        let mut rows = call.flag("by_name", by_name).value("limit", sql.limit.as_ref()).call(function);
        frame.positioned = false;
        if self.job.is_changed_by(sql, self.flow) && !self.aligned.contains(&port.id) {
            (rows, frame.positioned) = (Py::call("stage", [Py::atom("job"), rows]), true);
        }
        self.output(op, port, frame, rows, code);
    }

    fn load_keyed(&mut self, op: &Op, write: &TableWrite, keyed: &Keyed, code: &mut Lines) {
        let mut frame = self.input(&op.inputs[0]);
        let dates: Vec<_> = keyed.versions.iter().flat_map(|versions| versions.dates()).collect();
        let first = |date: &Expr| dates.iter().position(|other| *other == date).unwrap_or_default();
        let distinct: Vec<&Expr> =
            dates.iter().enumerate().filter(|(index, date)| first(date) == *index).map(|(_, date)| *date).collect();
        let columns = self.plain_columns(op, &mut frame, &distinct, code);
        self.release(&frame);
        let speller = self.speller(&frame);
        let name = |index: usize| Py::text(&write.columns[index].name);
        let names = |indexes: &[usize]| (!indexes.is_empty()).then(|| Py::list(indexes.iter().copied().map(name)));
        let versions = keyed.versions.as_ref().map(|versions| {
            let date = |index: usize| {
                distinct.iter().position(|date| *date == dates[index]).map(|place| speller.column(&columns[place]))
            };
            Options::after(&speller, [versions.number, versions.start, versions.end].map(name))
                .with("at", date(0))
                .with("first_start", date(1))
                .with("later_start", date(2).filter(|_| versions.later_start != versions.at))
                .with("closed_end", date(3).filter(|_| versions.closed_end != versions.at))
                .with("open_end", date(4))
                .flag("open_start", versions.open_start)
                .with("versioned", names(&versions.versioned))
                .with("everywhere", names(&versions.everywhere))
                .with("updated_at", names(&versions.updated_at))
                .with("is_last", names(&versions.is_last))
                .with("unknown", (versions.unknown != 0).then(|| Py::number(versions.unknown)))
                .flag("remembers", versions.remembers)
                .call("Versions")
        });
        let (target, _) = self.job.target(write, &|column| frame.name(column).to_owned());
        let arguments =
            [Py::atom("job"), Py::text(&op.component), frame.py(), self.job.connection(write.connection), target];
        let call = Options::after(&speller, arguments)
            .with("surrogate", Some(name(keyed.surrogate)))
            .with("into", Some(Py::text(&frame.add(&keyed.result))))
            .with("inserted_at", names(&keyed.inserted_at))
            .with("versions", versions)
            .call("load_keyed");
        match op.outputs.first().filter(|port| self.is_read(port)) {
            Some(port) => code.assign(self.name_output(port, Frame { positioned: true, ..frame }), &call),
            None => code.line(call),
        }
    }

    pub(super) fn write_table(&mut self, op: &Op, write: &TableWrite, code: &mut Lines) {
        if let WriteMode::Keyed(keyed) = &write.mode {
            return self.load_keyed(op, write, keyed, code);
        }
        let frame = self.take(&op.inputs[0]);
        let (target, dimension) = self.job.target(write, &|column| frame.name(column).to_owned());
        let mut arguments =
            [Py::atom("job"), Py::text(&op.component), frame.py(), self.job.connection(write.connection), target];
        if let Some(dimension) = dimension {
            return code.line(Py::call("load_dimension", arguments.into_iter().chain([dimension])));
        }
        if let Some((key, taken)) =
            write.generated_key.as_ref().zip(op.outputs.first().filter(|port| self.is_read(port)))
        {
            let mut frame = Frame { positioned: true, ..frame };
            let into = Py::keyword("into", Py::text(&frame.add(key)));
            return code.assign(
                self.name_output(taken, frame),
                &Py::call("insert_keyed", arguments.into_iter().chain([into])),
            );
        }
        // All rows go on or none, so the write need not tell them apart.
        if let [taken, refused] = op.outputs.as_slice()
            && (write.strict && write.counts.is_empty() && self.is_read(taken) && !self.is_read(refused))
        {
            let staged = self.name_output(taken, Frame { positioned: true, ..frame.clone() });
            code.assign(&staged, &Py::call("stage", [Py::atom("job"), frame.py()]));
            arguments[2] = Py::atom(staged);
            return code.line(Py::call("write_table", arguments));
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
