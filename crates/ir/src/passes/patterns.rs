//! Names, for the report, the patterns of row-by-row tools that take another form on a set-based target.

use super::plan::Plan;
use crate::{Flow, Job, Name, Op, OpKind, Review, Source, TableWrite, WriteMode};

fn source_of(flow: &Flow, port: u32) -> Option<&Op> {
    flow.ops.iter().find(|op| op.outputs.iter().any(|output| output.id == port))
}

/// The operator and all that its rows have passed through.
fn upstream<'f>(flow: &'f Flow, op: &'f Op) -> Vec<&'f Op> {
    let mut found = vec![op];
    for index in 0.. {
        let Some(next) = found.get(index) else { break };
        let sources: Vec<&Op> = next.inputs.iter().filter_map(|port| source_of(flow, port.id)).collect();
        sources.into_iter().for_each(|source| {
            found.extend((!found.iter().any(|known| std::ptr::eq(*known, source))).then_some(source))
        });
    }
    found
}

/// The text of the query that a component's lookup reads, if it has one of its own.
fn looked_up(job: &Job, flow: &Flow, op: &Op) -> Option<String> {
    let reference = source_of(flow, op.inputs.get(1).filter(|_| matches!(op.kind, OpKind::Lookup(_)))?.id)?;
    upstream(flow, reference).into_iter().filter(|own| own.component == op.component).find_map(|own| match &own.kind {
        OpKind::Read(crate::Read { source: Source::Query(sql), .. }) => Some(job.described(&sql.text).to_lowercase()),
        _ => None,
    })
}

/// The port on which the operator's rows last left a filter.
fn branch(flow: &Flow, op: &Op) -> Option<u32> {
    let port = op.inputs.first()?.id;
    let source = source_of(flow, port)?;
    let filters = matches!(&source.kind, OpKind::Map(map) if map.outputs.iter().any(|one| one.when.value().is_none()));
    if filters { Some(port) } else { branch(flow, source) }
}

/// The insert that gives a new version to the rows whose old one this update closes.
fn new_version<'f>(flow: &'f Flow, op: &Op, update: &TableWrite) -> Option<&'f Op> {
    let changed = branch(flow, op).filter(|_| update.mode == WriteMode::Update)?;
    flow.ops.iter().find(|other| {
        matches!(&other.kind, OpKind::WriteTable(insert) if insert.mode == WriteMode::Insert && insert.table == update.table)
            && upstream(flow, other).iter().any(|own| own.inputs.iter().any(|port| port.id == changed))
    })
}

fn of_flow(job: &Job, flow: &Flow, found: &mut Vec<(Name, &'static str, String)>) {
    let plan = std::cell::LazyCell::new(|| Plan::of(flow));
    let queries: Vec<(&Op, String)> = flow.ops.iter().filter_map(|op| Some((op, looked_up(job, flow, op)?))).collect();
    for (op, _) in &queries {
        found.push((op.component.clone(), "lookup-as-join", "Its lookup for each row is one join.".to_owned()));
    }
    for op in &flow.ops {
        match &op.kind {
            OpKind::Sort(_) if !plan.is_ordered(&op.outputs[0]) => {
                found.push((
                    op.component.clone(),
                    "sort-removed",
                    "Nothing depends on this order, so it sorts nothing.".to_owned(),
                ));
            }
            OpKind::WriteTable(write)
                if !queries.is_empty() && matches!(write.mode, WriteMode::Insert | WriteMode::Update) =>
            {
                found.extend(new_version(flow, op, write).map(|insert| {
                    let message = format!(
                        "It closes the versions that {} replaces. Each is one write of all rows.",
                        insert.component
                    );
                    (op.component.clone(), "type-2-dimension", message)
                }));
                let (table, before) = (job.described(&write.table).to_lowercase(), upstream(flow, op));
                let decides = |(lookup, query): &&(&Op, String)| {
                    query.contains(&table) && before.iter().any(|own| std::ptr::eq(*own, *lookup))
                };
                found.extend(queries.iter().find(decides).map(|(lookup, _)| {
                    let message = format!("{} looks up the table that this writes. The lookup is one join, and this one write of all rows.", lookup.component);
                    (op.component.clone(), "lookup-then-write", message)
                }));
            }
            _ => {}
        }
    }
}

pub fn name(job: &mut Job) {
    let mut found = Vec::new();
    job.flows().into_iter().for_each(|flow| of_flow(job, flow, &mut found));
    for (name, code, message) in found {
        if let Some(component) =
            job.component_mut(&name).filter(|component| component.patterns.iter().all(|known| known.code != code))
        {
            component.patterns.push(Review { code, message });
        }
    }
}
