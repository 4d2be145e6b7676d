//! The lookups of a tMap.

use decant_ir::{Col, Expr, Keep, Lookup, OpKind, Type};
use decant_java::{JType, Place, Typed};

use super::tables::Table;
use crate::components::order::hash_key;
use crate::rows::{Member, Rows};
use crate::step::Step;
use crate::{Result, unsupported};

/// The main rows, with the lookups that they have been through.
pub struct Joined<'a> {
    pub rows: Rows<'a>,
    /// Whether an inner join has found nothing for the row.
    pub missed: Expr,
    /// Whether such rows still matter. If not, they are dropped at once.
    pub keep_missed: bool,
}

/// Puts the lookup's columns in scope: null, or zero for a primitive, unless `found` holds.
fn bring_in<'a>(step: &mut Step<'_, 'a>, label: &'a str, taken: &[Member<'a>], found: &Expr) {
    let value = |member: &Member<'a>| {
        let value = Expr::choose(found.clone(), member.column.expr(), Expr::null(member.column.ty));
        let value = if member.ty.is_primitive() { value.or_else(member.ty.initial()) } else { value };
        (member.declared.name.into(), Place::Value(Typed::new(value, member.ty)))
    };
    step.objects.push((label, taken.iter().map(value).collect()));
}

/// The rows of all reloads. The `keys` that are added match each main row to those of its own.
fn reload<'a>(
    step: &mut Step<'_, 'a>,
    joined: &mut Joined<'a>,
    table: &Table,
    reference: &Rows<'a>,
    keys: &mut Vec<(Expr, Expr)>,
) -> Result<Rows<'a>> {
    let (reached, mut added, mut variables) = (joined.missed.clone().negated(), Vec::new(), Vec::new());
    for entry in &table.variables {
        let name = step.expr(&table.name, &entry.name, JType::String)?;
        let name = name.as_text().ok_or_else(|| unsupported("a computed name for a reloaded lookup's variable"))?;
        let value = step.typed(&table.name, &entry.expression)?.expr;
        let value = Expr::choose(reached.clone(), value.clone(), Expr::null(value.ty()));
        let column = step.job.ids.column_for(format!("{} {name}", table.name), &value);
        variables.push((name.into(), column.expr()));
        added.push((column, value));
    }
    let values: Vec<Expr> = added.iter().map(|(column, _)| column.expr()).collect();
    if !added.is_empty() {
        joined.rows = step.extended(&joined.rows, Expr::bool(true), added);
        let message = "Its lookup's query runs once for each distinct key, which is slow, on Delta above all. \
                       Prefer to load the lookup once.";
        step.flag("statement-per-row", message);
    }
    let rows = step.repeated(reference, &joined.rows, reached, variables)?;
    keys.extend(values.into_iter().zip(rows.port.columns[reference.port.columns.len()..].iter().map(Col::expr)));
    Ok(rows)
}

pub fn look_up<'a>(
    step: &mut Step<'_, 'a>,
    joined: &mut Joined<'a>,
    table: &Table,
    label: &'a str,
    reference: &Rows<'a>,
) -> Result<()> {
    let mut keys = Vec::new();
    for entry in table.entries.iter().filter(|entry| !entry.expression.is_empty()) {
        let Some(member) = reference.find(&entry.name) else { continue };
        // A null finds nothing in a primitive column, rather than failing.
        let value = step.expr(&format!("{label}.{}", entry.name), &entry.expression, member.ty.boxed())?;
        if value.ty() != member.column.ty {
            return Err(unsupported(format_args!("the Object key `{}`", entry.name)));
        }
        keys.push((hash_key(step, value), hash_key(step, member.column.expr())));
    }
    let has_keys = !keys.is_empty();
    let keep = match table.matching.as_str() {
        "ALL_MATCHES" | "ALL_ROWS" => Keep::All,
        "" if !has_keys => Keep::All,
        "FIRST_MATCH" => Keep::First,
        _ => Keep::Last,
    };
    if table.on_disk && has_keys {
        step.flag("row-order", "With a lookup on disk, Talend gives the rows sorted by its key. Here they keep their order. Sort them if it matters.");
    }

    let reloaded = table.reloaded.then(|| reload(step, joined, table, reference, &mut keys)).transpose()?;
    let reference = reloaded.as_ref().unwrap_or(reference);

    let drop_at_once = table.inner_join && !joined.keep_missed;
    let taken = |member: &Member<'a>| Member {
        column: step.job.ids.column(member.declared.name, member.column.ty, member.column.nullable || !drop_at_once),
        ..member.clone()
    };
    let taken: Vec<Member<'a>> = reference.members.iter().map(taken).collect();
    let matched =
        (!drop_at_once).then(|| step.job.ids.column(format!("{} found", reference.port.name), Type::Bool, false));
    let added: Vec<_> = taken.iter().map(|member| member.column.clone()).chain(matched.clone()).collect();
    let rows = step.following(&joined.rows, &added);
    let reached = joined.missed.clone().negated();
    let take =
        taken.iter().zip(&reference.members).map(|(to, from)| (to.column.clone(), from.column.clone())).collect();
    let lookup = Lookup {
        condition: Expr::bool(true),
        keys,
        null_keys_match: true,
        when: reached.clone(),
        keep,
        take,
        matched: matched.clone(),
    };
    step.emit(OpKind::Lookup(lookup), [joined.rows.port.clone(), reference.port.clone()], [rows.port.clone()]);
    joined.rows = rows;
    bring_in(step, label, &taken, &Expr::bool(true));

    let mut found = matched.map_or(Expr::bool(true), |matched| matched.expr());
    if let Some(filter) = &table.filter {
        // Talend tests the filter on the blank row of a miss too, unless the join is inner or has several matches.
        let tested = if table.inner_join || keep == Keep::All { found.clone() } else { reached };
        let passes = tested.clone().and(step.expr(label, filter, JType::BOOLEAN)?);
        if drop_at_once {
            joined.rows = step.extended(&joined.rows, passes, Vec::new());
        } else {
            let accepted = step.job.ids.column(format!("{} accepted", reference.port.name), Type::Bool, false);
            joined.rows = step.extended(&joined.rows, Expr::bool(true), vec![(accepted.clone(), passes)]);
            if !has_keys && !table.inner_join {
                // Without keys, a candidate that fails the filter gives no row at all.
                joined.rows = step.extended(&joined.rows, accepted.expr().or(tested.negated()), Vec::new());
            } else {
                bring_in(step, label, &taken, &accepted.expr());
            }
            found = accepted.expr();
        }
    }
    if table.inner_join {
        joined.missed = joined.missed.clone().or(found.negated());
    }
    Ok(())
}
