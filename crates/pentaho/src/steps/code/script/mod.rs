//! Modified JavaScript Value.

mod added;
pub mod compatible;
mod dates;
mod results;
mod scope;

use std::cell::RefCell;

use decant_ir::effects::Effects;
use decant_ir::{Expr, OpKind, Prim, Script, Stmt, Type};
use decant_javascript::terms::Terms;
use decant_javascript::{Compiler, Js, program};

use self::scope::{ERROR, Scope};
use crate::meta::{Meta, type_named};
use crate::rows::{Rows, Value};
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["ScriptValueMod"],
    convert,
    cosmetic: &["optimizationLevel", "jsScript_name"],
    doc: "Statements, own functions, JSON, Kettle's added functions, compatibility mode, `trans_Status`, `putRow` and \
          Java's value classes and calendars. Not E4X, files, `fireToDB` or the engine's own objects. Always flagged for review.",
}];

/// A field that the step reads back from a variable.
pub struct Output {
    variable: &'static str,
    name: &'static str,
    ty: Type,
    meta: Meta,
    replaces: bool,
}

fn outputs(step: &Step<'_>, edit: &mut Edit<'_, '_>) -> Result<Vec<Output>> {
    let output = |line: crate::settings::Settings<'_>| {
        let variable = line.given("name").ok_or_else(|| invalid("one of its fields has no name"))?;
        let (renamed, replaces) = (line.given("rename").unwrap_or(variable), line.flag("replace"));
        let ty = type_named(line.get("type"))?.ok_or_else(|| invalid(format_args!("`{variable}` has no type")))?;
        let name = if replaces && edit.has(variable) { variable } else { renamed };
        let meta = if replaces { edit.get(name)?.meta } else { Meta::of(ty) };
        let meta = Meta { nanoseconds: line.get("type") == "Timestamp", ..super::sized(meta, line, "") };
        Ok(Output { variable, name, ty, meta, replaces })
    };
    step.all("fields/field").into_iter().map(output).collect()
}

fn convert(step: &Step<'_>) -> Result<()> {
    step.error_code.set("SCR-001");
    // The scripts for each row, for the start and for the end. Kettle never runs the others.
    let mut code = [step.get("script"), "", ""];
    for script in step.all("jsScripts/jsScript") {
        let text = script.get("jsScript_script");
        let role = script.number("jsScript_type").and_then(|role| code.get_mut(usize::try_from(role).ok()?));
        role.filter(|_| step.get("script").is_empty()).into_iter().for_each(|role| *role = text);
    }
    code.iter().for_each(|code| step.reading.redactor.learn_from(code));
    let (each, start, end) = (program(code[0])?, program(code[1])?, program(code[2])?);

    let mut input = step.input()?;
    let (size, mut place) = (input.open.is_none().then_some(input.fields.len()), None);
    if each.mentions("getProcessCount") {
        let (numbered, number) = step.numbered(&input);
        (input, place) = (numbered, Some(number));
    }
    let helpers: Vec<_> = input.columns().into_iter().rev().take(usize::from(place.is_some())).collect();
    let mut edit = step.edit(input);
    let outputs = outputs(step, &mut edit)?;
    let is_compatible = step.flag_or("compatible", true);
    if is_compatible && edit.fields.iter().any(|(_, field)| field.meta.nanoseconds) {
        return Err(invalid("compatibility mode takes no Timestamp field"));
    }
    let scope = Scope::new(step, RefCell::new(edit), &outputs, (size, place), is_compatible, &each)?;
    let origin = step.origin("script");
    let mut js = Compiler::new(&step.reading.ids, &scope, &step.reading.redactor, origin.clone());
    js.start(&start)?;
    scope.in_rows.set(true);
    let (mut script, mut results) = js.each_row(&each, &mut |js| finish(js, &scope, code[0]))?;
    scope.in_rows.set(false);
    Compiler::new(&step.reading.ids, &scope, &step.reading.redactor, origin).start(&end)?;
    js.flags.iter().for_each(|flag| step.review(flag.code, &flag.message));
    super::hand_written(step, "JavaScript", &[code[1], code[0], code[2]]);

    let (written_back, lists) = (scope.written_back.take(), scope.lists.clone());
    let mut edit = scope.edit.into_inner();
    let empty = |list: &decant_ir::Col| Stmt::Assign(list.clone(), Expr::prim(Prim::MakeList, [], list.ty));
    script.body.splice(0..0, lists.iter().map(empty));
    edit.script = apart_from_effects(step, &edit.input, script);
    edit.drop_columns(&helpers);
    let kept = results.remove(0);
    if !lists.is_empty() {
        return step.give(put_rows(step, edit, &outputs, &lists));
    }
    // A value that can fail is only read back in the rows that go on.
    let mut values =
        results.into_iter().map(|value| if value.fallible() { value.only_if(kept.clone()) } else { value });
    for (output, expr) in outputs.iter().zip(&mut values) {
        let value = Value { expr, meta: output.meta.clone() };
        if output.replaces { edit.set(output.name, value)? } else { edit.add(output.name, value) }
    }
    for (name, expr) in written_back.iter().zip(values) {
        let field = edit.get(name)?;
        edit.set(name, field.with(expr))?;
    }
    step.give(edit.only(kept))
}

/// What Kettle reads after the script: whether the row goes on, the outputs, and the fields that are written back.
fn finish(js: &mut Compiler<'_>, scope: &Scope<'_, '_>, code: &str) -> Result<Vec<Expr>> {
    let mut kept = Expr::bool(true);
    if js.defines("trans_Status") {
        let status = js.get("trans_Status")?;
        let status = js.plain(&status)?;
        let mut heeded = Expr::bool(true);
        if status.is_undefined().as_bool() != Some(false) && !js.declares("trans_Status") {
            // The status only counts if the first row has set one.
            let key = "0.status is heeded";
            let (before, is_set) = (js.get(key)?, status.is_undefined().negated());
            let before = js.plain(&before)?;
            let now = decant_javascript::Value::of_bool(Expr::choose(before.is_undefined(), is_set, before.truth()));
            let now = js.set(key, now.into());
            heeded = js.plain(&now)?.truth();
        }
        let status = status.number()?;
        if code.contains("ERROR_TRANSFORMATION") {
            if scope.step.error_hop.is_some() {
                return Err(unsupported("ERROR_TRANSFORMATION beside an error hop"));
            }
            let fail = Stmt::fail(&js.origin, Expr::text("the script set ERROR_TRANSFORMATION"));
            js.emit(Stmt::when(heeded.clone().and(status.equals(ERROR)), vec![fail]))?;
        }
        kept = heeded.negated().or(status.int().equals(0));
    }
    let mut results = vec![kept.clone()];
    for output in scope.outputs {
        let variable = match js.defines(output.variable) {
            true => js.get(output.variable)?,
            // A field is put in scope wherever its name stands in the text, even in a comment.
            false => decant_javascript::Host::field(scope, js, output.variable, true)?
                .filter(|_| code.contains(output.variable))
                .ok_or_else(|| invalid(format_args!("its script has no variable `{}`", output.variable)))?,
        };
        results.push(match &variable {
            Js::Host(compatible::CLASS, key) => scope.value_as(js, key, output.ty)?,
            _ => results::read_back(&js.plain(&variable)?, output.ty, &scope.step.origin(output.name))?,
        });
    }
    if !scope.lists.is_empty() {
        let row = results.split_off(1);
        js.branch(&kept, &mut |js, goes_on| if goes_on { scope.put(js, &row) } else { Ok(()) })?;
        results.extend(scope.lists.iter().map(|list| list.expr()));
    } else {
        results.extend(scope.write_back(js)?);
    }
    Ok(results)
}

/// Where the rows do not depend on a script's effects, only those run row by row. Gives what is left of it.
fn apart_from_effects(step: &Step<'_>, input: &Rows, script: Script) -> Script {
    let (effects, mut volatile) = (Effects::of(&script.body), false);
    Stmt::walk_exprs(&script.body, &mut |expr| volatile |= expr.volatile());
    let is_entangled = volatile || step.error_hop.is_some() || effects.changed_by(&effects).is_some();
    if is_entangled || !Stmt::any(&script.body, Stmt::has_effect) {
        return script;
    }
    let values = Script { state: script.state.clone(), body: Script::without_effects(&script.body) };
    step.emit(OpKind::Each(script), &[input], &[]);
    values
}

/// The rows that `putRow` has gathered. The first of the lists numbers them, and each other holds one output.
fn put_rows(step: &Step<'_>, mut edit: Edit<'_, '_>, outputs: &[Output], lists: &[decant_ir::Col]) -> Rows {
    let first = edit.fields.len();
    lists.iter().for_each(|list| edit.add(&list.name, Value::plain(list.expr())));
    let gathered = edit.finish();
    let (held, place) = (gathered.columns().split_off(first), step.new_field("put_row", Type::Int32, Meta::default()));
    let exploded = step.continued(&gathered, [place.clone()]);
    step.emit(OpKind::Explode { list: held[0].expr(), item: place.column.clone() }, &[&gathered], &[&exploded]);
    let mut edit = step.edit(exploded);
    edit.fields.truncate(first);
    for (output, list) in outputs.iter().zip(&held[1..]) {
        let expr = list.expr().with(Prim::Item, [place.column.expr()], output.ty);
        edit.add(output.name, Value { expr, meta: output.meta.clone() });
    }
    edit.finish()
}
