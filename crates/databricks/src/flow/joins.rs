//! Operators that join rows.

use decant_ir::{Expr, Keep, Lookup, Merge, Op, RangeLookup, Type};

use super::FlowWriter;
use super::frame::Frame;
use super::relational::key;
use crate::fields::Options;
use crate::python::{Lines, Py, snake};
use crate::spell::{Speller, type_name};

/// The new columns, each with the name of the one that it copies.
fn taken(take: Vec<(String, Py)>) -> Py {
    let keeps_names = take.iter().all(|(new, old)| Py::text(new) == *old);
    if keeps_names { Py::list(take.into_iter().map(|(_, name)| name)) } else { Py::dict(take) }
}

fn is_unknown(left: &Expr, right: &Expr) -> bool {
    [left.ty(), right.ty()].contains(&Type::Unknown)
}

impl FlowWriter<'_, '_> {
    pub(super) fn lookup(&mut self, op: &Op, lookup: &Lookup, frame: &mut Frame, code: &mut Lines) -> Py {
        let (port, mut reference) = (&op.outputs[0], self.input(&op.inputs[1]));
        // A key is only evaluated for the rows that reach the lookup.
        let guarded = |(value, _): &(Expr, Expr)| {
            if value.pure() {
                value.clone()
            } else {
                Expr::choose(lookup.when.clone(), value.clone(), Expr::null(value.ty()))
            }
        };
        let wanted: Vec<Expr> = lookup.keys.iter().map(guarded).chain([lookup.when.clone()]).collect();
        let wanted = self.plain_columns(op, frame, &wanted.iter().collect::<Vec<_>>(), code);
        let offered =
            self.plain_columns(op, &mut reference, &lookup.keys.iter().map(|(_, key)| key).collect::<Vec<_>>(), code);
        let (speller, other) = (self.speller(frame), self.speller(&reference));
        let on = Py::list(wanted.iter().zip(&offered).map(|(own, its)| {
            if is_unknown(own, its) && [own.ty(), its.ty()].contains(&Type::BigDecimal) {
                return Py::tuple([speller.comparable(own), other.comparable(its)]);
            }
            Py::tuple([key(frame, &speller, own), key(&reference, &other, its)])
        }));
        let mut take = Vec::new();
        let has_condition = lookup.condition.value().is_none();
        for (new, old) in lookup.take.iter().filter(|(new, _)| port.open || has_condition || self.is_live(port, new)) {
            let prefixed = format!("{}_{}", snake(&op.inputs[1].name), new.name);
            let name = if frame.is_free(&new.name) { frame.add(new) } else { frame.add_as(new, &prefixed) };
            take.push((name, Py::text(reference.name(old))));
        }
        let take = taken(take);
        // It is given the joined rows, as only they tell the types of both sides.
        let joined = Speller { rows: Some(Py::atom("joined")), ..self.speller(frame) };
        let condition = has_condition.then(|| Py::atom(format!("lambda joined: {}", joined.column(&lookup.condition))));
        let ordered = self.plan.is_ordered(port);
        let matches = match lookup.keep {
            Keep::First => "first",
            Keep::Last => "last",
            Keep::All => "all",
        };
        let found = lookup
            .matched
            .as_ref()
            .filter(|column| self.is_live(port, column))
            .map(|column| Py::text(&frame.add_as(column, &snake(&column.name))));
        let rows = Options::after(&speller, [frame.py(), reference.py()])
            .with("on", Some(on))
            .with("take", Some(take))
            .word("matches", matches, "")
            .word("how", if lookup.matched.is_some() { "left" } else { "inner" }, "")
            .with("found", found)
            .with("when", wanted.last().filter(|when| when.as_bool() != Some(true)).map(|when| speller.column(when)))
            .with("null_keys_match", (!lookup.null_keys_match).then(|| Py::bool(false)))
            .with("where", condition)
            .flag("align", lookup.keys.iter().any(|(own, its)| is_unknown(own, its)))
            .flag("open", port.open)
            .flag("ordered", ordered)
            .call("lookup");
        self.release(&reference);
        frame.positioned = if ordered { lookup.keep != Keep::All } else { frame.positioned || has_condition };
        rows
    }

    pub(super) fn range_lookup(&mut self, op: &Op, range: &RangeLookup, frame: &mut Frame) -> Py {
        let reference = self.take(&op.inputs[1]);
        let named = |column| Some(Py::text(reference.name(column)));
        Options::after(&self.job.speller(), [Py::atom("job"), frame.py(), reference.py()])
            .word("value", frame.name(&range.value), "")
            .with("low", named(&range.low.0))
            .with("high", named(&range.high.0))
            .with("inclusive", Some(Py::tuple([range.low.1, range.high.1].map(Py::bool))))
            .with("take", named(&range.take.1))
            .with("into", Some(Py::dict([(frame.add(&range.take.0), Py::text(&type_name(range.take.0.ty)))])))
            .call("range_lookup")
    }

    pub(super) fn merge(&mut self, op: &Op, merge: &Merge, left: &mut Frame, code: &mut Lines) -> Py {
        let (port, mut right) = (&op.outputs[0], self.input(&op.inputs[1]));
        let own = self.plain_columns(op, left, &merge.keys.iter().map(|(own, _)| &own.key).collect::<Vec<_>>(), code);
        let its = self.plain_columns(op, &mut right, &merge.keys.iter().map(|(_, its)| its).collect::<Vec<_>>(), code);
        let spelt = |frame: &Frame, value: &Expr| match value.ty() {
            Type::BigDecimal => self.speller(frame).comparable(value),
            _ => key(frame, &self.speller(frame), value),
        };
        let on = Py::list(own.iter().zip(&its).map(|(own, its)| Py::tuple([spelt(left, own), spelt(&right, its)])));
        let descending: Vec<bool> = merge.keys.iter().map(|(key, _)| key.descending).collect();
        let take = taken(merge.take.iter().map(|(new, old)| (left.add(new), Py::text(right.name(old)))).collect());
        let found = merge.found.iter().flatten().map(|column| Py::text(&left.add_as(column, &snake(&column.name))));
        let found: Vec<Py> = found.collect();
        let how = [["inner", "right"], ["left", "full"]][usize::from(merge.outer[0])][usize::from(merge.outer[1])];
        let rows = Options::after(&self.job.speller(), [Py::atom("job"), left.py(), right.py()])
            .with("on", Some(on))
            .with("take", Some(take))
            .word("how", how, "inner")
            .with("descending", descending.contains(&true).then(|| Py::list(descending.iter().copied().map(Py::bool))))
            .with("found", (!found.is_empty()).then(|| Py::tuple(found)))
            .flag("take_rest", merge.take_rest)
            .flag("pairwise", merge.pairwise)
            .flag("as_they_come", !merge.sorts)
            .flag("ordered", self.plan.is_ordered(port))
            .call("merge");
        self.release(&right);
        left.positioned = false;
        rows
    }
}
