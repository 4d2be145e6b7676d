//! Maps: the script as columns, then a filter and one `select` for each output.

use std::collections::{BTreeMap, BTreeSet};

use decant_ir::passes::fold::count_reads;
use decant_ir::{Col, Expr, Map, OnError, Op, Output, Port};

use super::frame::Frame;
use super::steps::{self, Native, Step};
use super::{FlowWriter, is_random};
use crate::fields::Options;
use crate::python::{Lines, Py, snake};
use crate::spell::Speller;

/// A value that is read more than once becomes a column when it has more nodes than this.
const LARGEST_REPEATED: u32 = 16;

pub const SINGLE_PARTITION: &str = "It carries a value from each row to the next, so all rows pass through one partition. That limits how far it scales.";

/// Says for an output and a position in it whether anything reads that value.
type Liveness<'l> = &'l dyn Fn(usize, usize) -> bool;

impl<'a> FlowWriter<'_, 'a> {
    pub(super) fn map(&mut self, op: &'a Op, map: &'a Map, code: &mut Lines) {
        let mut frame = self.input(&op.inputs[0]);
        let live: Vec<Vec<bool>> = op
            .outputs
            .iter()
            .map(|port| port.columns.iter().map(|column| self.is_live(port, column)).collect())
            .collect();
        // A lookup leaves out the columns that nothing reads, and so must what only passes them on.
        let absent: Vec<&Col> = op.inputs[0].columns.iter().filter(|column| frame.find(column).is_none()).collect();
        let mut map = std::borrow::Cow::Borrowed(map);
        if !absent.is_empty() {
            let values = map.to_mut().outputs.iter_mut().flat_map(|output| &mut output.values);
            values
                .filter(|value| absent.iter().any(|column| count_reads(value, column) > 0))
                .for_each(|value| *value = Expr::null(decant_ir::Type::Unknown));
        }
        let (mut outputs, failure, speller) =
            self.prepare(op, &map, &mut frame, &|output, index| live[output][index], false, code);
        if is_random(op) && op.outputs.len() > 1 {
            let staged = Py::call("stage", [Py::atom("job"), frame.py()]);
            self.advance(&mut frame, &staged, code);
            frame.positioned = true;
        }
        if let Some(failure) = failure {
            outputs.iter_mut().for_each(|output| output.when = failure.clone().is_null().and(output.when.clone()));
            if let OnError::Reject(_) = map.on_error {
                let passed = op.inputs[0].columns.iter().map(|column| {
                    if absent.contains(&column) { Expr::null(decant_ir::Type::Unknown) } else { column.expr() }
                });
                outputs.push(Output {
                    when: failure.clone().is_null().negated(),
                    values: passed.chain([failure]).collect(),
                });
            }
        }

        let can_fail = |output: &Output| output.when.fallible() || output.values.iter().any(Expr::fallible);
        let wanted: Vec<(&Output, &Port)> =
            outputs.iter().zip(&op.outputs).filter(|(output, port)| self.is_read(port) || can_fail(output)).collect();
        if wanted.is_empty() && self.plan.port(&op.inputs[0]).after_failure | op.can_fail() {
            code.line(finish(&op.component, frame.py(), true));
        }
        for (index, (output, port)) in wanted.iter().enumerate() {
            if index + 1 == wanted.len() {
                self.release(&frame);
            }
            let (result, rows) = self.selected(&frame, &speller, output, port);
            if self.is_read(port) {
                self.output(op, port, result, rows, code);
            } else {
                code.line(finish(&op.component, rows, true));
            }
        }
    }

    /// Adds to the frame what the map's script computes. Gives the outputs, and why a row has failed, as native
    /// expressions, with a speller for them. If `all_columns`, every let becomes a column.
    pub(super) fn prepare(
        &mut self,
        op: &Op,
        map: &Map,
        frame: &mut Frame,
        live: Liveness<'_>,
        all_columns: bool,
        code: &mut Lines,
    ) -> (Vec<Output>, Option<Expr>, Speller<'a>) {
        let Some(Native { steps, outputs, failure }) = steps::native(map, &self.speller(frame), &self.job.ids) else {
            let (outputs, failure) = self.in_python(op, map, frame, code);
            return (outputs, failure, self.speller(frame));
        };
        let (mut steps, mut outputs) = (steps, outputs);
        let mut named = |name: &str, value: &mut Expr| {
            let column = self.job.ids.column_for(name, value);
            steps.push(Step::Let(column.clone(), std::mem::replace(value, column.expr())));
        };
        let mut failure = failure;
        failure.iter_mut().for_each(|failure| named("error", failure));
        if all_columns {
            outputs[0].values.iter_mut().filter(|value| !value.pure()).for_each(|value| named("computed", value));
        }

        let mut reads: BTreeMap<u32, usize> = BTreeMap::new();
        let roots = outputs.iter().flat_map(|output| output.values.iter().chain([&output.when]));
        let everything = steps
            .iter()
            .flat_map(Step::reads)
            .chain(roots)
            .chain(failure.iter().flat_map(|failure| [failure, failure]));
        everything.for_each(|expr| expr.each_column(&mut |column| *reads.entry(column.id).or_default() += 1));
        let unread = unread_failures(&steps, &outputs, failure.as_ref(), live);

        let mut speller = self.speller(frame);
        let mut batch: Vec<(Col, String, Py)> = Vec::new();
        let mut sizes: BTreeMap<u32, u32> = BTreeMap::new();
        for step in &steps {
            let needs_batch = |expr: &&Expr| {
                batch.iter().any(|(column, ..)| count_reads(expr, column) > 0)
                    || expr.any(&|part| part.as_column().is_some_and(|column| sizes.contains_key(&column.id)))
            };
            if !matches!(step, Step::Let(..)) || step.reads().iter().any(needs_batch) {
                self.add_columns(frame, &mut batch, code);
                speller.rows = Some(frame.py());
            }
            match step {
                Step::Let(column, value) => {
                    let mut size = value.size();
                    value
                        .each_column(&mut |read| size = size.saturating_add(sizes.get(&read.id).copied().unwrap_or(0)));
                    let repeated = reads.get(&column.id).is_some_and(|times| *times > 1) && size > LARGEST_REPEATED;
                    let spelt = speller.column(value);
                    let reference = if all_columns || repeated || !value.pure() {
                        let name = frame.add_as(column, &snake(&column.name));
                        batch.push((column.clone(), name.clone(), spelt));
                        Py::call("F.col", [Py::text(&name)])
                    } else if value.is_leaf() || !reads.contains_key(&column.id) {
                        spelt
                    } else {
                        let name = self.names.fresh(&column.name);
                        code.assign(&name, &spelt);
                        sizes.insert(column.id, size);
                        Py::atom(name)
                    };
                    speller.columns.insert(column.id, reference);
                }
                _ => self.ordered_step(op, step, frame, &mut speller, code),
            }
        }
        self.add_columns(frame, &mut batch, code);
        if !unread.is_empty() {
            let evaluated = Py::call(
                "evaluate",
                [frame.py()].into_iter().chain(unread.iter().map(|column| Py::text(frame.name(column)))),
            );
            self.advance(frame, &evaluated, code);
        }
        speller.rows = Some(frame.py());
        (outputs, failure, speller)
    }

    fn add_columns(&mut self, frame: &mut Frame, batch: &mut Vec<(Col, String, Py)>, code: &mut Lines) {
        if !batch.is_empty() {
            let extended = with_columns(&frame.py(), batch.drain(..).map(|(_, name, value)| (name, value)).collect());
            self.advance(frame, &extended, code);
        }
    }

    /// A draw or a window.
    fn ordered_step(&mut self, op: &Op, step: &Step, frame: &mut Frame, speller: &mut Speller<'a>, code: &mut Lines) {
        let rows = if frame.positioned { frame.py() } else { Py::call("positioned", [frame.py()]) };
        let source = frame.py();
        let mut add = |column: &Col| frame.add_as(column, &snake(&column.name));
        let extended = match step {
            Step::Draws(sequence, draws) => {
                let into = Py::dict(
                    draws.iter().map(|(column, when)| (add(column), speller.operand(when))).collect::<Vec<_>>(),
                );
                Options::after(speller, [Py::atom("job"), source, speller.value(&sequence[0])])
                    .value("start", Some(&sequence[1]))
                    .value("step", Some(&sequence[2]))
                    .with("into", Some(into))
                    .call("draw")
            }
            Step::Previous { column, first, value, when } => {
                let previous = Options::after(speller, [speller.column(value), speller.column(first)])
                    .with("where", when.value().is_none().then(|| speller.column(when)));
                with_columns(&rows, vec![(add(column), previous.call("groups.previous"))])
            }
            Step::Total { column, first, value } => {
                let total = Py::call(
                    "C.int32.add",
                    [Py::call("groups.sum_before", [speller.column(value)]), speller.operand(first)],
                );
                with_columns(&rows, vec![(add(column), total)])
            }
            Step::Let(..) => return,
        };
        if !matches!(step, Step::Draws(..)) {
            self.job.flag(&op.component, "single-partition", SINGLE_PARTITION);
        }
        self.advance(frame, &extended, code);
        frame.positioned = true;
        *speller = frame.reading(speller.clone());
    }

    /// The rows of one output.
    fn selected(&self, frame: &Frame, speller: &Speller<'_>, output: &Output, port: &Port) -> (Frame, Py) {
        let mut rows = match &output.when {
            when if when.as_bool() == Some(true) => frame.py(),
            when if when.pure() => frame.py().method("filter", [speller.column(when)]),
            when => Py::call("keep", [frame.py(), speller.column(when)]),
        };
        let is_left_out = |value: &Expr| value.is_null_constant() && value.ty() == decant_ir::Type::Unknown;
        let values: Vec<(&Col, &Expr)> =
            port.columns.iter().zip(&output.values).filter(|(_, value)| !is_left_out(value)).collect();
        let passed: BTreeSet<u32> = values
            .iter()
            .filter(|(column, value)| value.as_column() == Some(column))
            .map(|(column, _)| column.id)
            .collect();
        let mut result;
        let ids = values.iter().take(frame.columns.len()).map(|(column, _)| column.id);
        let all_stay = frame.columns.iter().map(|(id, _)| *id).eq(ids) && passed.len() >= frame.columns.len();
        if port.open || (all_stay && !frame.open) {
            // Only what changes needs saying.
            let (kept, mut dropped): (Vec<_>, Vec<_>) =
                frame.columns.iter().cloned().partition(|(id, _)| passed.contains(id));
            result = Frame { columns: kept, ..frame.clone() };
            let (mut set, mut added, mut renamed) = (Vec::new(), Vec::new(), Vec::new());
            for (column, value) in values.iter().filter(|(column, _)| !passed.contains(&column.id)) {
                let name = result.add(column);
                let is_moved = |(id, old): &(u32, String)| {
                    value.as_column().is_some_and(|from| from.id == *id) && !old.starts_with('_')
                };
                if let Some(old) = dropped.iter().position(is_moved) {
                    renamed.extend(Some((dropped.remove(old).1, Py::text(&name))).filter(|(old, _)| *old != name));
                } else if port.open && frame.is_free(&name) {
                    added.push((name, speller.column(value)));
                } else {
                    set.push((name, speller.column(value)));
                }
            }
            if !added.is_empty() {
                rows = Py::call("extend", [rows, Py::dict(added)]);
            }
            rows = with_columns(&rows, set);
            let dropped: Vec<Py> =
                dropped.iter().filter(|(_, name)| result.is_free(name)).map(|(_, name)| Py::text(name)).collect();
            rows = if dropped.is_empty() { rows } else { rows.method("drop", dropped) };
            rows = if renamed.is_empty() { rows } else { rows.method("withColumnsRenamed", [Py::dict(renamed)]) };
        } else {
            result = Frame { positioned: frame.positioned && self.plan.is_ordered(port), ..Frame::default() };
            let mut item = |(column, value): &(&Col, &Expr)| {
                let name = result.add(column);
                match value.as_column().filter(|from| frame.find(from).is_some()) {
                    Some(from) => frame.selected(from, &name),
                    None => speller.column(value).method("alias", [Py::text(&name)]),
                }
            };
            let items: Vec<Py> = values.iter().map(&mut item).collect();
            rows = rows.method("select", items.into_iter().chain(result.position()));
        }
        let unread = values.iter().filter(|(column, value)| value.fallible() && !self.is_live(port, column));
        let unread: Vec<Py> = unread.map(|(column, _)| Py::text(result.name(column))).collect();
        (result, if unread.is_empty() { rows } else { Py::call("evaluate", [rows].into_iter().chain(unread)) })
    }
}

pub fn finish(component: &str, rows: Py, can_fail: bool) -> Py {
    Py::call(
        "finish",
        [Py::atom("job"), Py::text(component), rows]
            .into_iter()
            .chain(can_fail.then(|| Py::keyword("can_fail", Py::bool(true)))),
    )
}

pub fn with_columns(rows: &Py, mut columns: Vec<(String, Py)>) -> Py {
    match columns.len() {
        0 => rows.clone(),
        1 => rows.method("withColumn", columns.drain(..).flat_map(|(name, value)| [Py::text(&name), value])),
        _ => rows.method("withColumns", [Py::dict(columns)]),
    }
}

/// The lets that can fail and that Spark would skip, as nothing that it computes reads them.
fn unread_failures(steps: &[Step], outputs: &[Output], failure: Option<&Expr>, live: Liveness<'_>) -> Vec<Col> {
    let mut read: BTreeSet<u32> = BTreeSet::new();
    let mark = |expr: &Expr, read: &mut BTreeSet<u32>| expr.each_column(&mut |column| _ = read.insert(column.id));
    for (index, output) in outputs.iter().enumerate() {
        let computed =
            output.values.iter().enumerate().filter(|(position, value)| value.fallible() || live(index, *position));
        computed.map(|(_, value)| value).chain([&output.when]).chain(failure).for_each(|expr| mark(expr, &mut read));
    }
    let mut unread = Vec::new();
    for step in steps.iter().rev() {
        if let Step::Let(column, value) = step
            && !read.contains(&column.id)
        {
            if !value.fallible() {
                continue;
            }
            unread.insert(0, column.clone());
        }
        step.reads().into_iter().for_each(|expr| mark(expr, &mut read));
    }
    unread
}
