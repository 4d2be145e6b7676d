//! tMap. For each row: the main filter, the lookups in order, the variables from the top, then each output.

mod lookups;
mod tables;

use decant_ir::{Expr, Name, OnError, OpKind, Script, Stmt, Type};
use decant_java::{JType, Place};
use lookups::Joined;
pub use tables::mapping_shown;
use tables::{Table, Tables};

use super::{Converter, Role};
use crate::model::{Column, Link, LinkKind};
use crate::rows::{Member, Rows, column_type};
use crate::step::{Branch, Step, Values, link_name};
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tMap",
    role: Role::Rows,
    convert,
    doc: "Filters, variables, any number of lookups in every match mode, and all kinds of output and reject. A lookup that is reloaded for each row must come straight from a query, on tables that the flow does not change.",
}];

fn convert<'a>(step: &mut Step<'_, 'a>) -> Result<()> {
    step.settings.ignore(&[
        "MAP",
        "LINK_STYLE",
        "TEMPORARY_DATA_DIRECTORY",
        "PREVIEW",
        "LKUP_PARALLELIZE",
        "LEVENSHTEIN",
        "JACCARD",
        "ROWS_BUFFER_SIZE",
        "CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL",
        "ENABLE_AUTO_CONVERT_TYPE",
    ]);
    let (tables, input) = (Tables::of(step.node)?, step.input()?);
    let linked = |table: &&Table| output_link(step, table).is_some();
    let keep_missed = tables.outputs.iter().filter(linked).any(|table| table.reject_inner_join);
    let mut joined = Joined { rows: input, missed: Expr::bool(false), keep_missed };
    let mut lookups = Vec::new();
    for table in &tables.inputs {
        match step.inputs.iter().find(|(link, _)| link.label == table.name).map(|(link, rows)| (*link, rows.clone())) {
            Some((link, rows)) if link.kind == LinkKind::Lookup => lookups.push((table, link.label, rows)),
            Some((link, _)) => {
                if let Some(filter) = &table.filter {
                    let passes = step.expr(link.label, filter, JType::BOOLEAN)?;
                    joined.rows = step.extended(&joined.rows, passes, Vec::new());
                }
            }
            None => {}
        }
    }
    // Talend computes the variables for a row that an inner join has missed too, and so may fail or draw a number.
    let variables = || tables.variables.iter().flat_map(|table| &table.entries);
    joined.keep_missed |= variables().any(|entry| !is_plain(&entry.expression));
    for (table, label, rows) in &lookups {
        lookups::look_up(step, &mut joined, table, label, rows)?;
    }
    let has_inner_join = lookups.iter().any(|(table, ..)| table.inner_join);

    let (fields, mut body) = assign_variables(step, &tables)?;
    let (branches, links) = outputs(step, &tables, &joined.missed, has_inner_join, &mut body)?;
    let read_after: Vec<&Expr> =
        branches.iter().flat_map(|branch| branch.values.iter().map(|(_, value)| value).chain([&branch.when])).collect();
    let script = Script::with_fields(fields, body, &read_after);

    let errors = tables
        .outputs
        .iter()
        .find(|table| table.error_reject)
        .and_then(|table| Some((table, output_link(step, table)?)));
    let reason = step.job.ids.column("error", Type::Text, false);
    let on_error = match (step.settings.is_on_by_default("DIE_ON_ERROR"), errors) {
        (true, _) => OnError::Fail,
        (false, Some(_)) => OnError::Reject(reason.clone()),
        (false, None) => OnError::Drop,
    };
    let mut results = step.map(&joined.rows, script, branches, on_error.clone())?;
    if let Some((table, link)) = errors {
        let failed = if on_error == OnError::Fail {
            step.extended(&joined.rows, Expr::bool(false), vec![(reason.clone(), Expr::text(""))])
        } else {
            results.remove(links.len())
        };
        reject_errors(step, table, link, &failed, reason.expr())?;
    }
    send(step, &links, results)
}

/// Whether the Java only names a column or is empty.
fn is_plain(code: &str) -> bool {
    code.chars().all(|letter| letter.is_alphanumeric() || "_. ".contains(letter))
}

fn output_link<'s, 'a>(step: &Step<'s, 'a>, table: &Table) -> Option<&'s Link<'a>> {
    let name = if table.joined_to.is_empty() { &table.name } else { &table.joined_to };
    step.outgoing().map(|(_, link)| link).find(|link| link.label == name)
}

type Fields = Vec<(decant_ir::Col, Expr)>;

/// `Var` is one object for the whole flow, so a variable that is read before it is assigned holds the last row's value.
fn assign_variables<'a>(step: &mut Step<'_, 'a>, tables: &Tables) -> Result<(Fields, Vec<Stmt>)> {
    let (mut fields, mut body, mut names) = (Vec::new(), Vec::new(), Vec::new());
    let entries = || tables.variables.iter().flat_map(|table| &table.entries);
    for entry in entries() {
        let ty = Column::new(&entry.name, &entry.type_id, entry.nullable).ty()?;
        let local = step.column(&entry.name, ty);
        fields.push((local.clone(), ty.initial().convert(column_type(ty))));
        names.push((entry.name.clone().into(), Place::Local(local, ty)));
    }
    step.objects.push(("Var", names));
    for (entry, (local, _)) in entries().zip(&fields) {
        let value = step.column_value(&Column::new(&entry.name, &entry.type_id, entry.nullable), &entry.expression)?;
        if value.ty() != local.ty {
            return Err(unsupported(format_args!("the Object variable `{}`", entry.name)));
        }
        body.push(Stmt::Assign(local.clone(), value));
    }
    Ok((fields, body))
}

fn values<'a>(step: &mut Step<'_, 'a>, table: &Table, link: &Link<'a>) -> Result<Values<'a>> {
    let convert = step.settings.is_on("ENABLE_AUTO_CONVERT_TYPE");
    let mut values = Vec::new();
    for column in step.job.graph.schema(link) {
        let code = table.entries.iter().find(|entry| entry.name == column.name).map_or("", |entry| &entry.expression);
        let value = step.column_value(&column, code).map_err(|gap| {
            if convert && gap.code == "java-invalid" { unsupported("the option ENABLE_AUTO_CONVERT_TYPE") } else { gap }
        })?;
        values.push((column, value));
    }
    Ok(values)
}

/// The linked outputs in the order in which Talend fills them, each with its link.
fn outputs<'s, 'a>(
    step: &mut Step<'s, 'a>,
    tables: &Tables,
    missed: &Expr,
    has_inner_join: bool,
    body: &mut Vec<Stmt>,
) -> Result<(Vec<Branch<'a>>, Vec<&'s Link<'a>>)> {
    let mut ordered: Vec<&Table> = tables.outputs.iter().filter(|table| !table.error_reject).collect();
    ordered.sort_by_key(|table| (table.reject, table.reject_inner_join));
    let is_normal = |table: &Table| !table.reject && !table.reject_inner_join;
    // An output without a filter takes every row, linked or not, and then nothing is left to reject.
    let can_reject =
        ordered.iter().all(|table| !is_normal(table) || table.filter.is_some() || table.entries.is_empty());
    let has_reject = can_reject && ordered.iter().any(|table| table.reject && output_link(step, table).is_some());
    let mut untaken = missed.clone().negated();
    let (mut branches, mut links) = (Vec::new(), Vec::new());
    for table in ordered {
        let Some(link) = output_link(step, table) else { continue };
        let reached = match (table.reject && can_reject, table.reject_inner_join && has_inner_join) {
            _ if is_normal(table) => missed.clone().negated(),
            (true, true) => untaken.clone().or(missed.clone()),
            (true, false) => untaken.clone(),
            (false, true) => missed.clone(),
            (false, false) => Expr::bool(false),
        };
        let filter = table
            .filter
            .as_ref()
            .map_or(Ok(Expr::bool(true)), |filter| step.expr(link.label, filter, JType::BOOLEAN))?;
        let mut when = reached.and(filter);
        if is_normal(table) && has_reject {
            let taken = step.job.ids.column_for(format!("is {}", table.name), &when);
            body.push(Stmt::Assign(taken.clone(), std::mem::replace(&mut when, taken.expr())));
            untaken = untaken.and(when.clone().negated());
        }
        let name = link_name(link).map_or_else(|| step.inputs[0].1.port.name.clone(), Name::from);
        branches.push(Branch { name, when, values: values(step, table, link)? });
        links.push(link);
    }
    Ok((branches, links))
}

fn reject_errors<'a>(
    step: &mut Step<'_, 'a>,
    table: &Table,
    link: &Link<'a>,
    failed: &Rows<'a>,
    reason: Expr,
) -> Result<()> {
    step.objects.retain(|(name, _)| *name != "Var");
    let mut values = values(step, table, link)?;
    for (column, value) in &mut values {
        if ["errorMessage", "errorStackTrace"].contains(&column.name) && value.ty() == Type::Text {
            *value = reason.clone();
        } else if value.fallible() {
            return Err(unsupported("an expression that can fail in the table of errors"));
        }
    }
    let branch = Branch { name: link.label.into(), when: Expr::bool(true), values };
    let rows = step.map(failed, Script::default(), vec![branch], OnError::Fail)?.remove(0);
    ["errorMessage", "errorStackTrace"].into_iter().for_each(|column| step.inexact_text(&rows, column));
    step.send(&rows, |other| other.label == link.label);
    Ok(())
}

/// Sends each output down its link. Several mappings into one output take turns, row by row.
fn send<'a>(step: &mut Step<'_, 'a>, links: &[&Link<'a>], results: Vec<Rows<'a>>) -> Result<()> {
    for (index, link) in links.iter().enumerate() {
        let parts: Vec<&Rows<'a>> =
            links.iter().zip(&results).filter(|(other, _)| other.label == link.label).map(|(_, rows)| rows).collect();
        let rows = match parts.as_slice() {
            [only] => (*only).clone(),
            _ if links[..index].iter().any(|earlier| earlier.label == link.label) => continue,
            _ => {
                let column = |member: &Member<'a>| Member {
                    column: step.job.ids.column(member.declared.name, member.column.ty, true),
                    ..member.clone()
                };
                let merged = step.rows(parts[0].port.name.clone(), parts[0].members.iter().map(column).collect());
                let sources =
                    parts.iter().map(|rows| rows.port.columns.iter().map(|column| column.expr()).collect()).collect();
                let inputs: Vec<_> = parts.iter().map(|rows| rows.port.clone()).collect();
                step.emit(OpKind::Union { sources, interleaved: true }, inputs, [merged.port.clone()]);
                merged
            }
        };
        step.send(&rows, |other| other.label == link.label);
    }
    Ok(())
}
