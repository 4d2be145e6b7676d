//! tJoin and tIntervalMatch.

use decant_ir::{Expr, Keep, Lookup, OnError, OpKind, RangeLookup, Script, Type};
use decant_java::JType;

use super::{Converter, Role};
use crate::model::LinkKind;
use crate::rows::{Member, Rows, blank};
use crate::step::{Branch, Step};
use crate::{Result, invalid};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tJoin",
        role: Role::Rows,
        convert: join,
        doc: "Left and inner joins with their rejects. The last row of a key matches.",
    },
    Converter {
        name: "tIntervalMatch",
        role: Role::Rows,
        convert: interval_match,
        doc: "With Talend's binary search among ranges that overlap.",
    },
];

fn reference<'a>(step: &Step<'_, 'a>) -> Option<Rows<'a>> {
    step.inputs.iter().find(|(link, _)| link.kind == LinkKind::Lookup).map(|(_, rows)| rows.clone())
}

/// A column of the lookup, which a setting may name with its link: `row2.id`.
fn looked_up<'r, 'a>(reference: &'r Rows<'a>, name: &str) -> Result<&'r Member<'a>> {
    reference.member(name.rsplit('.').next().unwrap_or(name))
}

fn join(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, schema) = (step.input()?, step.node.schema());
    let (key_rows, inner) = (step.settings.table("JOIN_KEY"), step.settings.is_on("USE_INNER_JOIN"));
    let mut wanted = step.settings.table("LOOKUP_COLS");
    if !step.settings.is_on("USE_LOOKUP_COLS") {
        wanted.clear();
    }
    let reference = reference(step);
    let matched = step.job.ids.column("matched", Type::Bool, false);
    let (mut take, mut values) = (Vec::new(), Vec::new());
    // Columns that do not come from the lookup are copied by position, not by name.
    for (index, column) in schema.iter().enumerate() {
        let from_lookup = reference.as_ref().zip(wanted.iter().find(|row| row.get("OUTPUT_COLUMN") == column.name));
        let value = match (from_lookup, input.members.get(index)) {
            (Some((reference, row)), _) => {
                let member = looked_up(reference, row.get("LOOKUP_COLUMN"))?;
                let taken =
                    Member { column: step.job.ids.column(column.name, member.column.ty, true), ..member.clone() };
                take.push((taken.column.clone(), member.column.clone()));
                match column.ty()? {
                    ty if ty.is_primitive() => {
                        Expr::choose(matched.expr(), step.assigned(&taken, column)?, ty.initial())
                    }
                    _ => step.assigned(&Member { ty: taken.ty.boxed(), ..taken }, column)?,
                }
            }
            (None, Some(member)) => step.assigned(member, column)?,
            (None, None) => blank(column.ty()?),
        };
        values.push((*column, value));
    }
    let (joined, found) = match &reference {
        Some(reference) => {
            let mut keys = Vec::new();
            for row in &key_rows {
                let key = looked_up(reference, row.get("LOOKUP_COLUMN"))?;
                keys.push((step.assigned(input.member(row.get("INPUT_COLUMN"))?, &key.declared)?, key.column.expr()));
            }
            let added: Vec<_> = take.iter().map(|(column, _)| column.clone()).chain([matched.clone()]).collect();
            let joined = step.following(&input, &added);
            let lookup = Lookup {
                condition: Expr::bool(true),
                keys,
                null_keys_match: true,
                when: Expr::bool(true),
                keep: Keep::Last,
                take,
                matched: Some(matched.clone()),
            };
            step.emit(OpKind::Lookup(lookup), [input.port.clone(), reference.port.clone()], [joined.port.clone()]);
            (joined, if inner { matched.expr() } else { Expr::bool(true) })
        }
        None => (input.clone(), Expr::bool(true)),
    };
    let mut branches =
        vec![Branch { name: step.output_name(&input.port.name), when: found.clone(), values: values.clone() }];
    if let Some(link) = step.link("REJECT") {
        let by_name =
            |name: &str| values.iter().find(|(column, _)| column.name == name).map(|(_, value)| value.clone());
        let values =
            step.copied_or(&Rows { members: Vec::new(), ..input.clone() }, &step.job.graph.schema(link), by_name)?;
        branches.push(Branch {
            name: step.second_name("REJECT", &input.port.name, "unmatched"),
            when: found.negated(),
            values,
        });
    }
    let outputs = step.map(&joined, Script::default(), branches, OnError::Fail)?;
    step.give(&outputs[0]);
    outputs.iter().skip(1).for_each(|rejects| step.reject(rejects));
    Ok(())
}

fn interval_match(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, schema) = (step.input()?, step.node.schema());
    let reference = reference(step).ok_or_else(|| invalid("it has no lookup"))?;
    let setting = |name| looked_up(&reference, step.settings.raw(name)).cloned();
    let (value, low, high, result) = (
        input.member(step.settings.raw("MAIN_COLUMN"))?,
        setting("LOOKUP_MIN")?,
        setting("LOOKUP_MAX")?,
        setting("LOOKUP_COLUMN")?,
    );
    if [&low, &high].iter().any(|bound| bound.column.ty != value.column.ty)
        || matches!(value.ty, JType::BigDecimal | JType::Bytes)
    {
        return Err(crate::unsupported("bounds of another type than the value, or decimal or binary ones"));
    }
    let found = Member {
        column: step.job.ids.column("LOOKUP", result.column.ty, true),
        ty: result.ty.boxed(),
        ..result.clone()
    };
    let matched = step.following(&input, std::slice::from_ref(&found.column));
    let range = RangeLookup {
        value: value.column.clone(),
        low: (low.column, step.settings.is_on_by_default("LOOKUP_MIN_BOUNDS")),
        high: (high.column, step.settings.is_on("LOOKUP_MAX_BOUNDS")),
        take: (found.column.clone(), result.column),
    };
    step.emit(OpKind::RangeLookup(range), [input.port.clone(), reference.port.clone()], [matched.port.clone()]);
    let target =
        schema.iter().find(|column| column.name == "LOOKUP").ok_or_else(|| invalid("it has no column LOOKUP"))?;
    let result = match target.ty()? {
        ty if ty.is_primitive() => found.value().cast(ty.boxed(), &step.origin("LOOKUP"))?.or_else(blank(ty)),
        _ => step.assigned(&found, target)?,
    };
    let values = step.copied_or(&input, &schema, |name| (name == "LOOKUP").then(|| result.clone()))?;
    let rows = step.select(&matched, Expr::bool(true), values)?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}
