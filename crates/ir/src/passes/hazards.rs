//! Finds what only works because the source tool takes each row to its end before it reads the next.

use super::plan::{Demand, Plan, acts_per_row};
use super::repeated;
use crate::effects::{Effects, Place};
use crate::{Flow, Gap, Grouping, Job, Name, Op, OpKind, Status, Stmt};

enum Finding {
    Gap(Gap),
    Risk(&'static str, String),
}

/// Flags the components whose result may depend on such interleaving, and refuses those whose result does.
pub fn review(job: &mut Job) {
    let mut findings = Vec::new();
    for flow in job.flows() {
        let plan = Plan::of(flow);
        shared_variables(job, flow, &plan, &mut findings);
        group_order(flow, &plan, &mut findings);
        interleaving(flow, &plan, &mut findings);
        findings.extend(flow.ops.iter().filter_map(|op| {
            let message = format!("Its query runs again for each row, and {}.", repeated::obstacle(job, flow, op)?);
            Some((op.component.clone(), Finding::Gap(Gap::new("shared-row-state", message))))
        }));
    }
    for (name, finding) in findings {
        match (job.component_mut(&name), finding) {
            (Some(component), Finding::Gap(gap)) => component.refuse(Status::Manual, gap),
            (Some(component), Finding::Risk(code, message)) => component.flag(code, message),
            (None, _) => {}
        }
    }
}

fn segment(op: &Op, plan: &Plan) -> Option<usize> {
    op.inputs.first().map(|port| plan.port(port).segment)
}

/// A variable that one component changes for each row, and that another reads for each row.
fn shared_variables(job: &Job, flow: &Flow, plan: &Plan, findings: &mut Vec<(Name, Finding)>) {
    let effects_of = |op: &Op| {
        let mut effects = op.script().map(|script| Effects::reaching(&script.body, job)).unwrap_or_default();
        let reads_once = matches!(op.kind, OpKind::Read(_)) && op.inputs.is_empty();
        if !reads_once && !matches!(op.kind, OpKind::Write(_) | OpKind::WriteTable(_)) {
            op.exprs().into_iter().for_each(|expr| effects.add_expr(expr));
        }
        effects
    };
    let effects: Vec<(&Op, Effects)> = flow.ops.iter().map(|op| (op, effects_of(op))).collect();
    for (writer, written) in effects.iter().filter(|(_, effects)| !effects.writes.is_empty()) {
        for (reader, read) in effects.iter().filter(|(reader, _)| reader.component != writer.component) {
            let both_take_turns = matches!((&reader.kind, &writer.kind), (OpKind::Each(_), OpKind::Each(_)));
            let (read_in, written_in) = (segment(reader, plan), segment(writer, plan));
            let shared = read.changed_by(written).filter(|place| match place {
                Place::Sequence(_) => read_in == written_in,
                _ => read_in >= written_in,
            });
            if let Some(place) = shared.filter(|_| !both_take_turns) {
                let message = format!(
                    "It reads {place} for each row while {} changes it for each row. Pass the value as a column.",
                    writer.component
                );
                findings.push((reader.component.clone(), Finding::Gap(Gap::new("shared-row-state", message))));
            }
        }
    }
}

fn group_order(flow: &Flow, plan: &Plan, findings: &mut Vec<(Name, Finding)>) {
    for op in &flow.ops {
        if let OpKind::Aggregate(aggregate) = &op.kind
            && aggregate.grouping == Grouping::Unordered
            && !aggregate.keys.is_empty()
            && plan.port(&op.outputs[0]).demand == Demand::Values
            && !only_looked_up_by_key(flow, op)
        {
            let message = "The original gives its groups in hash order, here they come in the order of their first \
                           rows, and a later step (a sequence, a first or last row, a loop) depends on that order. \
                           Sort the groups if it matters.";
            findings.push((op.component.clone(), Finding::Risk("group-order", message.to_owned())));
        }
    }
}

/// Whether the groups only serve a lookup on as many keys as they have, so that none can hide another.
fn only_looked_up_by_key(flow: &Flow, aggregate: &Op) -> bool {
    let OpKind::Aggregate(grouped) = &aggregate.kind else { return false };
    let mut port = &aggregate.outputs[0];
    loop {
        let mut readers = flow.ops.iter().filter(|op| op.inputs.iter().any(|input| input.id == port.id));
        match (readers.next().map(|op| (op, &op.kind)), readers.next()) {
            (Some((op, OpKind::Map(_))), None) if op.component == aggregate.component => port = &op.outputs[0],
            (Some((op, OpKind::Lookup(lookup))), None) => {
                return op.inputs[1].id == port.id && lookup.keys.len() >= grouped.keys.len();
            }
            _ => return false,
        }
    }
}

/// Two components that act on each row of one loop, with something between them that renumbers the rows.
fn interleaving(flow: &Flow, plan: &Plan, findings: &mut Vec<(Name, Finding)>) {
    let acting: Vec<&Op> = flow.ops.iter().filter(|op| acts_per_row(op)).collect();
    let only_prints = |op: &Op| {
        op.script().is_none_or(|script| {
            !Stmt::any(&script.body, |stmt| stmt.has_effect() && !matches!(stmt, Stmt::Print { .. }))
        })
    };
    for (index, later) in acting.iter().enumerate() {
        let place = plan.port(&later.inputs[0]);
        let apart = |earlier: &&&Op| {
            let other = plan.port(&earlier.inputs[0]);
            other.segment == place.segment && other.ordered_by != place.ordered_by
        };
        let Some(earlier) = acting[..index].iter().find(apart) else { continue };
        let what = if only_prints(earlier) || only_prints(later) { "console lines" } else { "effects" };
        let message = format!(
            "The original takes turns, row by row, between this and {}. Here the {what} of one come after all those \
             of the other. Check that nothing relies on the mix.",
            earlier.component
        );
        findings.push((later.component.clone(), Finding::Risk("interleaving", message)));
    }
}
