//! Operators that group, order and multiply rows.

use decant_ir::{Aggregate, Expr, Grouping, Measure, Op, OpKind, Reduction, SortKey, Type};

use super::FlowWriter;
use super::frame::Frame;
use crate::fields::Options;
use crate::python::{Lines, Py};
use crate::spell::Speller;

/// A bare column goes by its name.
pub fn key(frame: &Frame, speller: &Speller<'_>, expr: &Expr) -> Py {
    expr.as_column().and_then(|column| frame.find(column)).map_or_else(|| speller.column(expr), Py::text)
}

impl FlowWriter<'_, '_> {
    pub(super) fn relational(&mut self, op: &Op, code: &mut Lines) {
        let (job, port) = (Py::atom("job"), &op.outputs[0]);
        let mut frame = self.input(&op.inputs[0]);
        let rows = match &op.kind {
            OpKind::Union { sources, interleaved } => return self.union(op, sources, *interleaved, code),
            OpKind::Deduplicate { keys, only_second } => return self.deduplicate(op, keys, *only_second, code),
            OpKind::Lookup(lookup) => self.lookup(op, lookup, &mut frame, code),
            OpKind::RangeLookup(range) => self.range_lookup(op, range, &mut frame),
            OpKind::Merge(merge) => self.merge(op, merge, &mut frame, code),
            OpKind::Window(window) => self.window(op, window, &mut frame, code),
            OpKind::Sample { size, seed } => {
                frame.positioned = true;
                Options::after(&self.job.speller(), [job, frame.py()])
                    .value("size", Some(size))
                    .value("seed", Some(seed))
                    .call("sample")
            }
            OpKind::Sort(keys) => self.sort(op, keys, &mut frame, code),
            OpKind::Aggregate(aggregate) => self.aggregate(op, aggregate, &mut frame, code),
            OpKind::Number(column) => {
                frame.positioned = true;
                Py::call("number", [job, frame.py(), Py::text(&frame.add(column))])
            }
            OpKind::Explode { list, item } => {
                let list = self.plain_columns(op, &mut frame, &[list], code).remove(0);
                let items = Py::call("F.explode", [self.speller(&frame).column(&list)]);
                let rows =
                    if std::mem::take(&mut frame.positioned) { Py::call("in_order", [frame.py()]) } else { frame.py() };
                rows.method("withColumn", [Py::text(&frame.add(item)), items])
            }
            _ => return,
        };
        self.release(&frame);
        self.output(op, port, frame, rows, code);
    }

    fn sort(&mut self, op: &Op, keys: &[SortKey], frame: &mut Frame, code: &mut Lines) -> Py {
        if !self.plan.is_ordered(&op.outputs[0]) || keys.is_empty() {
            return frame.py();
        }
        let values = self.plain_columns(op, frame, &keys.iter().map(|key| &key.key).collect::<Vec<_>>(), code);
        let speller = self.speller(frame);
        let ordering = |(key, value): (&SortKey, &Expr)| {
            let method = format!(
                "{}_nulls_{}",
                if key.descending { "desc" } else { "asc" },
                if key.nulls_first { "first" } else { "last" }
            );
            speller.comparable(value).method(&method, [])
        };
        frame.positioned = false;
        Py::call("sort", [frame.py()].into_iter().chain(keys.iter().zip(&values).map(ordering)))
    }

    fn deduplicate(&mut self, op: &Op, keys: &[Expr], only_second: bool, code: &mut Lines) {
        let mut frame = self.input(&op.inputs[0]);
        let keys = self.plain_columns(op, &mut frame, &keys.iter().collect::<Vec<_>>(), code);
        let speller = self.speller(&frame);
        let arguments: Vec<Py> =
            [frame.py()].into_iter().chain(keys.iter().map(|expr| key(&frame, &speller, expr))).collect();
        self.release(&frame);
        let variables: Vec<String> =
            op.outputs.iter().map(|port| self.name_output(port, Frame { positioned: true, ..frame.clone() })).collect();
        code.assign(
            variables.join(", "),
            &Options::after(&speller, arguments).flag("only_second", only_second).call("deduplicate"),
        );
    }

    fn union(&mut self, op: &Op, sources: &[Vec<Expr>], interleaved: bool, code: &mut Lines) {
        let port = &op.outputs[0];
        if port.open {
            let frames: Vec<Frame> = op.inputs.iter().map(|input| self.take(input)).collect();
            let parts = frames.iter().zip(&op.inputs).map(|(frame, input)| frame.as_stored(input));
            let mut result = if op.inputs[0].open { frames[0].clone() } else { Frame::of(&port.columns) };
            result.columns.retain(|(_, name)| !name.starts_with('_'));
            result.positioned = false;
            return self.output(op, port, result, Py::call("union_by_position", parts), code);
        }
        let (result, ordered) = (Frame::of(&port.columns), self.plan.is_ordered(port));
        let mut parts = Vec::new();
        for (input, values) in op.inputs.iter().zip(sources) {
            let mut frame = self.input(input);
            let values = self.plain_columns(op, &mut frame, &values.iter().collect::<Vec<_>>(), code);
            let speller = self.speller(&frame);
            let is_named_so = |(column, value): (&decant_ir::Col, &Expr)| {
                value.as_column().is_some_and(|from| frame.name(from) == result.name(column))
            };
            let item = |(column, value): (&decant_ir::Col, &Expr)| match value.as_column() {
                Some(from) => frame.selected(from, result.name(column)),
                None => speller.column(value).method("alias", [Py::text(result.name(column))]),
            };
            let as_it_is = frame.columns.len() == values.len()
                && port.columns.iter().zip(&values).all(is_named_so)
                && (ordered || !frame.positioned);
            let items = port.columns.iter().zip(&values).map(item).chain(frame.position().filter(|_| ordered));
            parts.push((if as_it_is { frame.py() } else { frame.py().method("select", items) }, frame));
        }
        parts.iter().for_each(|(_, frame)| self.release(frame));
        let rows = Options::after(&self.job.speller(), parts.into_iter().map(|(rows, _)| rows).collect::<Vec<_>>())
            .flag("interleaved", interleaved && ordered)
            .call("union");
        self.output(op, port, result, rows, code);
    }

    fn aggregate(&mut self, op: &Op, aggregate: &Aggregate, frame: &mut Frame, code: &mut Lines) -> Py {
        let arguments = self.plain_columns(
            op,
            frame,
            &aggregate.measures.iter().map(|measure| &measure.argument).collect::<Vec<_>>(),
            code,
        );
        let speller = self.speller(frame);
        let mut keys: Vec<Py> = aggregate.keys.iter().map(|column| Py::text(frame.name(column))).collect();
        let ordered = self.plan.is_ordered(&op.outputs[0]) && !keys.is_empty();
        let by_runs = aggregate.grouping == Grouping::Adjacent && !keys.is_empty();
        let helper = by_runs.then_some("_run").or(keys.is_empty().then_some("_all"));
        let rows = if by_runs {
            let runs = Py::call("runs", [Py::atom("job"), frame.py()].into_iter().chain(keys.clone()));
            keys.push(Py::text("_run"));
            runs
        } else if !frame.positioned && self.plan.is_ordered(&op.inputs[0]) {
            Py::call("positioned", [frame.py()])
        } else {
            frame.py()
        };
        frame.columns = aggregate.keys.iter().map(|column| (column.id, frame.name(column).to_owned())).collect();
        (frame.positioned, frame.open) = (ordered, false);
        let mut named = |(measure, argument): (&Measure, &Expr)| {
            reduced(&speller, measure, argument).method("alias", [Py::text(&frame.add(&measure.column))])
        };
        let mut measures: Vec<Py> = aggregate.measures.iter().zip(&arguments).map(&mut named).collect();
        if ordered {
            measures.push(Py::atom("F.min(ROW).alias(ROW)"));
        }
        if keys.is_empty() {
            // Grouping by nothing would give a row even when there are none.
            keys.push(Py::atom("F.lit(True).alias(\"_all\")"));
        }
        let groups = if measures.is_empty() {
            rows.method("select", keys).method("distinct", [])
        } else {
            rows.method("groupBy", keys).method("agg", measures)
        };
        helper.into_iter().fold(groups, |groups, helper| groups.method("drop", [Py::text(helper)]))
    }
}

pub fn reduced(speller: &Speller<'_>, measure: &Measure, argument: &Expr) -> Py {
    let (value, is_decimal) = (speller.column(argument), argument.ty() == Type::BigDecimal);
    let of = |function: &str| Py::call(function, [value.clone()]);
    let positional = |function: &str, skip_nulls: bool| {
        Options::after(speller, [value.clone()]).flag("skip_nulls", skip_nulls).call(function)
    };
    match &measure.function {
        Reduction::Count => of("F.count"),
        Reduction::CountDistinct { null_is_a_value } if *null_is_a_value && argument.nullable() => {
            Py::call("F.count_distinct", [of("F.struct")])
        }
        Reduction::CountDistinct { .. } => of("F.count_distinct"),
        Reduction::Sum => of(if is_decimal { "C.total" } else { "F.sum" }),
        Reduction::Min if is_decimal => Py::call("F.min_by", [value.clone(), speller.comparable(argument)]),
        Reduction::Max if is_decimal => Py::call("F.max_by", [value.clone(), speller.comparable(argument)]),
        Reduction::Min => of("F.min"),
        Reduction::Max => of("F.max"),
        Reduction::First { skip_nulls } => positional("groups.first", *skip_nulls),
        Reduction::Last { skip_nulls } => positional("groups.last", *skip_nulls),
        Reduction::SampleDeviation => of("F.stddev_samp"),
        Reduction::PopulationDeviation => of("F.stddev_pop"),
        Reduction::Percentile(percent) => Py::call("groups.percentile", [value.clone(), Py::number(percent)]),
        Reduction::NullAfterValue => of("groups.null_after_value"),
        Reduction::Join { separator, distinct } => Options::after(speller, [value.clone(), speller.value(separator)])
            .flag("distinct", *distinct)
            .call("groups.joined"),
    }
}
