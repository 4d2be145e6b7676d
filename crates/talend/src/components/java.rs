//! Hand-written Java, and job variables.

use decant_ir::effects::Effects;
use decant_ir::{Expr, OnError, OpKind, Script, Stmt};
use decant_java::{JType, Place};

use super::{Converter, Role};
use crate::Result;
use crate::rows::column_type;
use crate::step::{Branch, Step};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tJava",
        role: Role::Starts,
        convert: once,
        doc: "The Java that [the compiler](#java) takes. Always flagged for review.",
    },
    Converter {
        name: "tJavaRow",
        role: Role::Rows,
        convert: per_row,
        doc: "The Java that [the compiler](#java) takes. Always flagged for review.",
    },
    Converter {
        name: "tLibraryLoad",
        role: Role::Starts,
        convert: library,
        doc: "It does nothing. A component whose Java uses the library is a placeholder.",
    },
    Converter { name: "tSetGlobalVar", role: Role::Starts, convert: set_variables, doc: "Once, or for each row." },
];

fn code(step: &mut Step<'_, '_>) -> Result<Vec<Stmt>> {
    step.settings.ignore(&["IMPORT"]);
    let code = step.settings.raw("CODE");
    let stmts = step.java("", |java| java.statements(code))?;
    step.code = Some(code);
    step.flag("hand-written-code", "Its Java was translated by rule. Read the translation beside the original.");
    let only_prints = stmts.iter().all(|stmt| matches!(stmt, Stmt::Print { .. }));
    step.title(0, step.subject(None).unwrap_or_else(|| if only_prints { "print message" } else { "run code" }.into()));
    Ok(stmts)
}

/// tJava runs once, before the first row of a flow that it stands in.
fn once(step: &mut Step<'_, '_>) -> Result<()> {
    step.objects.clear();
    let stmts = code(step)?;
    step.before(stmts);
    step.act(Vec::new())
}

fn library(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["LIBRARY", "HOTLIBS", "IMPORT"]);
    step.act(Vec::new())
}

fn per_row(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, link) = (step.input()?, step.outgoing().next().map(|(_, link)| link));
    let (mut body, mut read_only, mut written) = (Vec::new(), Vec::new(), Vec::new());
    // Java may assign to the input row too, so the columns that it does are copied into locals.
    let text = step.settings.raw("CODE");
    for member in &input.members {
        let assigns = |rest: &str| {
            rest.trim_start()
                .trim_start_matches(['+', '-', '*', '/'])
                .strip_prefix('=')
                .is_some_and(|rest| !rest.starts_with('='))
        };
        let names = ["input_row", step.inputs[0].0.label].map(|row| format!("{row}.{}", member.declared.name));
        read_only.push((
            member.declared.name.into(),
            match names.iter().any(|name| text.split(name.as_str()).skip(1).any(assigns)) {
                true => {
                    let local = step.job.ids.column(member.declared.name, member.column.ty, !member.ty.is_primitive());
                    body.push(Stmt::Assign(local.clone(), member.column.expr()));
                    Place::Local(local, member.ty)
                }
                false => Place::Value(member.value()),
            },
        ));
    }
    // The output row is one object for the whole flow: a column that is not assigned keeps the value of the row before.
    let (mut fields, mut values) = (Vec::new(), Vec::new());
    for column in step.node.schema() {
        let ty = column.ty()?;
        let local = step.column(column.name, ty);
        fields.push((local.clone(), ty.initial().convert(column_type(ty))));
        values.push((column, local.expr()));
        written.push((column.name.into(), Place::Local(local, ty)));
    }
    step.objects.extend([
        (step.inputs[0].0.label, read_only.clone()),
        ("input_row", read_only),
        ("output_row", written.clone()),
    ]);
    step.objects.extend(link.map(|link| (link.label, written)));
    body.extend(code(step)?);
    step.count("NB_LINE", &[&input]);

    let effects = Effects::of(&body);
    let mut volatile = false;
    Stmt::walk_exprs(&body, &mut |expr| volatile |= expr.volatile());
    let acts = Stmt::any(&body, Stmt::has_effect);
    // Where the new row does not depend on the effects, Spark computes it and only the effects run row by row.
    let separable = effects.changed_by(&effects).is_none() && !volatile;
    if acts && (link.is_none() || separable) {
        step.emit(OpKind::Each(Script::with_fields(fields.clone(), body.clone(), &[])), [input.port.clone()], []);
        if link.is_none() {
            return Ok(());
        }
        body = Script::without_effects(&body);
    }
    let read_after: Vec<&Expr> = values.iter().map(|(_, value)| value).collect();
    let script = Script::with_fields(fields, body, &read_after);
    let branch = Branch { name: step.output_name(&input.port.name), when: Expr::bool(true), values };
    let rows = step.map(&input, script, vec![branch], OnError::Fail)?.remove(0);
    step.give(&rows);
    Ok(())
}

fn set_variables(step: &mut Step<'_, '_>) -> Result<()> {
    let mut stmts = Vec::new();
    for row in step.settings.table("VARIABLES") {
        let key = step.expr("KEY", row.get("KEY"), JType::String)?;
        let value = step.typed(key.as_text().unwrap_or("VALUE"), row.get("VALUE"))?;
        stmts.push(Stmt::SetGlobal { key, value: value.expr });
    }
    step.title(0, "set variables");
    step.act(stmts)
}
