//! Columns that depend on a row's place in its group.

use decant_ir::{Expr, Grouping, Op, Reduction, Type, Window, Windowed};

use super::FlowWriter;
use super::frame::Frame;
use super::map::SINGLE_PARTITION;
use super::relational::key;
use crate::fields::Options;
use crate::python::{Lines, Py};

impl FlowWriter<'_, '_> {
    pub(super) fn window(&mut self, op: &Op, window: &Window, frame: &mut Frame, code: &mut Lines) -> Py {
        let exprs = self.plain_columns(op, frame, &op.exprs(), code);
        let (keys, mut values) = (&exprs[..window.keys.len()], exprs[window.keys.len()..].iter());
        let speller = self.speller(frame);
        let keys: Vec<Py> = keys.iter().map(|value| key(frame, &speller, value)).collect();
        let mut columns = Vec::new();
        for (column, function) in &window.columns {
            let mut value = || values.next().cloned().unwrap_or_else(|| Expr::null(Type::Text));
            let spelt = match function {
                Windowed::Rank => Py::atom("groups.rank()"),
                Windowed::Size => Py::atom("groups.size()"),
                Windowed::Group => Py::atom("groups.identity()"),
                Windowed::Shifted(_, rows) => Py::call("groups.shifted", [speller.column(&value()), Py::number(rows)]),
                Windowed::Running(Reduction::Count, _) => Py::call("groups.count_so_far", [speller.column(&value())]),
                Windowed::Running(Reduction::Sum, _) => Py::call("groups.sum_so_far", [speller.comparable(&value())]),
                Windowed::Running(..) => Py::call("groups.last_so_far", [speller.column(&value())]),
            };
            columns.push((frame.add_as(column, &column.name), spelt));
        }
        if keys.is_empty() {
            self.job.flag(&op.component, "single-partition", SINGLE_PARTITION);
        }
        let is_read_twice = window.columns.iter().any(|(_, function)| matches!(function, Windowed::Group));
        let rows = Options::after(&speller, [Py::atom("job"), frame.py(), Py::list(keys.clone()), Py::dict(columns)])
            .flag("adjacent", window.grouping == Grouping::Adjacent && !keys.is_empty())
            .call("within_groups");
        frame.positioned = true;
        if is_read_twice { Py::call("stage", [Py::atom("job"), rows]) } else { rows }
    }
}
