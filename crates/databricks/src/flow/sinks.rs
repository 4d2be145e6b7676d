//! Where rows go.

use decant_ir::{Existing, Expr, Layout, Log, LogStyle, Op, OpKind, Script, WithoutRows, Write};

use super::FlowWriter;
use super::map::finish;
use super::script::{declare_state, read_row};
use crate::fields::{self, Options};
use crate::python::{Lines, Py};

pub fn is_sink(op: &Op) -> bool {
    matches!(op.kind, OpKind::Write(_) | OpKind::Log(_) | OpKind::Each(_) | OpKind::Store { .. } | OpKind::End)
        || (matches!(op.kind, OpKind::WriteTable(_)) && op.outputs.is_empty())
}

/// Entries in the job's log take no turns with the console.
fn only_logs(op: &Op) -> bool {
    matches!(op.kind, OpKind::Log(Log { style: LogStyle::Entries { .. }, .. }))
}

impl<'a> FlowWriter<'_, 'a> {
    pub(super) fn sinks(&mut self, sinks: &[&'a Op], code: &mut Lines) {
        let (on_driver, mut on_spark): (Vec<&Op>, Vec<&Op>) =
            sinks.iter().partition(|op| matches!(op.kind, OpKind::Log(_) | OpKind::Each(_)) && !only_logs(op));
        // A file can wait for the flow to succeed, and a table cannot.
        on_spark.sort_by_key(|op| matches!(op.kind, OpKind::WriteTable(_)));
        let mut all = |code: &mut Lines| {
            on_spark.iter().for_each(|op| self.sink(op, None, code));
            match on_driver.as_slice() {
                [] => {}
                [only] => self.sink(only, None, code),
                several => {
                    let mut phases: Vec<usize> = several.iter().map(|op| self.phase(op)).collect();
                    phases.sort_unstable();
                    phases.dedup();
                    code.block("with in_turns(job)", |code| {
                        several.iter().for_each(|op| {
                            self.sink(op, phases.iter().position(|phase| *phase == self.phase(op)), code)
                        });
                    });
                }
            }
        };
        if sinks.len() > 1 && sinks.iter().any(|op| matches!(op.kind, OpKind::Write(_))) {
            code.block("with all_or_nothing(job)", all);
        } else {
            all(code);
        }
    }

    /// Steps that see rows in one order take turns. A table is printed when the whole loop of its rows is over.
    fn phase(&self, op: &Op) -> usize {
        let place = self.plan.port(&op.inputs[0]);
        if decant_ir::passes::plan::acts_per_row(op) {
            return place.ordered_by;
        }
        let others = self.flow.ops.iter().filter(|op| is_sink(op)).map(|op| self.plan.port(&op.inputs[0]));
        others
            .filter(|other| other.segment == place.segment)
            .map(|other| other.ordered_by)
            .max()
            .unwrap_or(place.ordered_by)
    }

    /// `phase` is given where the sink takes turns with others.
    fn sink(&mut self, op: &'a Op, phase: Option<usize>, code: &mut Lines) {
        let port = &op.inputs[0];
        let frame = self.input(port);
        let is_introduced = self.flow.ops.iter().any(|other| other.component == op.component && !is_sink(other));
        if !is_introduced {
            self.job.introduce(&op.component, code);
        }
        let later = phase.filter(|phase| *phase > 0).map(Py::number);
        match &op.kind {
            OpKind::Write(write) => code.line(self.write_file(op, write)),
            OpKind::WriteTable(write) => self.write_table(op, write, code),
            OpKind::Log(log) => code.line(self.log(op, log, later)),
            OpKind::Store { name, replace } => code.line(
                Options::after(&self.job.speller(), [Py::atom("job"), Py::text(name), frame.as_stored(port)])
                    .flag("replace", *replace)
                    .call("store"),
            ),
            OpKind::Each(script) => self.each(op, script, phase.map(|_| later), code),
            _ => {
                let plan = self.plan.port(port);
                code.line(finish(&op.component, frame.as_declared(port), plan.after_failure && plan.evaluations == 0));
            }
        }
    }

    fn write_file(&self, op: &Op, write: &Write) -> Py {
        let (frame, speller) = (self.input(&op.inputs[0]), self.job.speller());
        let fields = self.fields(&op.inputs[0].name, &write.fields, &frame);
        let (options, named_by) = (&write.options, write.file.path.as_column());
        let (rows, path) = match named_by {
            Some(_) => (Py::atom("part"), Py::atom("path")),
            None => (frame.py(), speller.value(&write.file.path)),
        };
        let positional =
            [Py::atom("job"), Py::text(&op.component), rows, path, fields, fields::layout(&speller, &write.layout)];
        let call = Options::after(&speller, positional)
            .with("others", options.others.as_ref().map(|forms| self.forms(forms)))
            .unless("encoding", &write.file.encoding, &Expr::text("UTF-8"))
            .with("packing", options.packing.as_ref().map(fields::variant))
            .value("entry_suffix", options.entry_suffix.as_ref())
            .unless("row_separator", &write.row_separator, &Expr::text("\n"))
            .flag("header", write.header)
            .flag("footer", options.footer)
            .value("closing", options.closing.as_ref())
            .choice("existing", write.existing, Existing::Replace)
            .choice("without_rows", options.without_rows, WithoutRows::Header)
            .with("create_folder", (!write.create_folder).then(|| Py::bool(false)))
            .flag("delete_if_empty", write.delete_if_empty)
            .call(if matches!(write.layout, Layout::Sheet(_)) { "write_sheet" } else { "write_text" });
        let Some(column) = named_by else { return call };
        let each = Py::atom(format!("lambda part, path: {call}"));
        Py::call("write_each", [Py::atom("job"), frame.py(), Py::text(frame.name(column)), each])
    }

    fn log(&self, op: &Op, log: &Log, phase: Option<Py>) -> Py {
        let (frame, speller) = (self.input(&op.inputs[0]), self.job.speller());
        let style = match &log.style {
            LogStyle::Entries { message, show_names, limit } => {
                let shown = log.fields.iter().map(|field| (&field.name, Py::text(frame.name(&field.column))));
                return Options::after(&speller, [Py::atom("job"), Py::text(&op.component), frame.py()])
                    .with("shown", (!log.fields.is_empty()).then(|| Py::dict(shown)))
                    .unless("message", message, &Expr::text(""))
                    .with("show_names", (!show_names).then(|| Py::bool(false)))
                    .with("limit", limit.map(Py::number))
                    .call("log_rows");
            }
            LogStyle::Table { title } => Py::call("Table", [Py::text(title)]),
            LogStyle::Cards { title } => Py::call("Cards", [Py::text(title)]),
            LogStyle::Lines { separator, prefix, header, show_names } => {
                Options::after(&speller, [speller.value(separator)])
                    .word("prefix", prefix, "")
                    .flag("header", *header)
                    .flag("show_names", *show_names)
                    .call("Lines")
            }
        };
        let fields = self.fields(&op.inputs[0].name, &log.fields, &frame);
        Options::after(&speller, [Py::atom("job"), Py::text(&op.component), frame.py(), fields, style])
            .with("phase", phase)
            .call("show")
    }

    /// `turn` is given where the script takes turns with other steps, and holds its phase unless that is the first.
    fn each(&mut self, op: &Op, script: &'a Script, turn: Option<Option<Py>>, code: &mut Lines) {
        let frame = self.input(&op.inputs[0]);
        let function = turn.as_ref().map(|_| self.names.fresh(&format!("on {} row", op.inputs[0].name)));
        let mut body = self.job.body(self.names.clone());
        let reads = read_row(&mut body, &frame, &script.body);
        let all = reads.len() == frame.columns.len();
        let rows = if all {
            frame.py()
        } else {
            frame.py().method("select", reads.iter().map(|name| Py::text(name)).chain(frame.position()))
        };
        declare_state(&mut body, &script.state, code);
        match function.zip(turn) {
            None => code.block(format_args!("for row in {}", Py::call("each_row", [Py::atom("job"), rows])), |code| {
                body.write_all(&script.body, &[], code)
            }),
            Some((function, phase)) => {
                code.block(format_args!("def {function}(row: Row) -> None"), |code| {
                    script
                        .state
                        .iter()
                        .for_each(|(local, _)| code.line(format_args!("nonlocal {}", body.declare(local))));
                    body.write_all(&script.body, &[], code);
                });
                code.line(
                    Options::after(&body.speller, [Py::atom("job"), rows, Py::atom(function)])
                        .with("phase", phase)
                        .call("take_turn"),
                );
            }
        }
        *self.names = body.names;
    }
}
