//! tFilterRow.

use decant_ir::{Expr, OnError, Prim, Script, Stmt, Type};
use decant_java::{JType, Primitive};

use super::{Converter, Role};
use crate::Result;
use crate::rows::Member;
use crate::settings::Row;
use crate::step::{Branch, Step};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tFilterRow",
    role: Role::Rows,
    convert,
    doc: "Conditions, advanced code, and the reject flow with Talend's message.",
}];

/// A condition as the Java that Talend writes for it, and as its reject message shows it.
fn condition(row: &Row<'_>, member: &Member<'_>) -> (String, String) {
    let (name, target) = (member.declared.name, row.get("RVALUE"));
    let filled = |template: &str, source: &str, target: &str| {
        template.replace("$source", source).replace("$operator", row.get("OPERATOR")).replace("$target", target)
    };
    let source = format!("input_row.{name}");
    match row.get("FUNCTION") {
        "" if member.ty.is_primitive() || target == "null" => {
            (filled("$source $operator $target", &source, target), filled("$source$operator$target", name, target))
        }
        "" => {
            let is_number = member.ty.ir().is_number() && member.ty.primitive() != Some(Primitive::Char);
            let parsed = if is_number {
                format!("ParserUtils.parseTo_{}(String.valueOf({target}))", member.ty)
            } else {
                target.to_owned()
            };
            let compared = "$source.compareTo($target) $operator 0";
            (filled(&format!("$source != null && {compared}"), &source, &parsed), filled(compared, name, target))
        }
        function => (
            filled(function, &source, target),
            filled(function.split_once(':').map_or(function, |(_, rest)| rest), name, target),
        ),
    }
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input()?;
    step.objects.push(("input_row", input.names()));
    let mut tests: Vec<(&str, Expr, String)> = Vec::new();
    for row in step.settings.table("CONDITIONS") {
        let member = input.member(row.get("INPUT_COLUMN"))?;
        let (code, shown) = condition(&row, member);
        tests.push((member.declared.name, step.expr(member.declared.name, &code, JType::BOOLEAN)?, shown));
    }
    let advanced = step.settings.raw("ADVANCED_COND");
    if step.settings.is_on("USE_ADVANCED") {
        tests.push((
            "advanced",
            step.expr("ADVANCED_COND", advanced, JType::BOOLEAN)?,
            "advanced condition".to_owned(),
        ));
    }

    // Talend evaluates every condition, whatever the others give.
    let reject = step.link("REJECT");
    let mut script = Script::default();
    for (index, (name, test, _)) in tests.iter_mut().enumerate() {
        if reject.is_some() || (index > 0 && !test.pure()) {
            let local = step.job.ids.column_for(format!("{name} ok"), test);
            script.body.push(Stmt::Assign(local.clone(), std::mem::replace(test, local.expr())));
        }
    }
    let outcomes = tests.iter().map(|(_, test, _)| test.clone());
    let passes =
        if step.settings.get("LOGICAL_OP") == Some("||") { Expr::any_of(outcomes) } else { Expr::all(outcomes) };

    let name = step.output_name(&input.port.name);
    let mut branches = vec![Branch { name, when: passes.clone(), values: step.copied(&input, &step.node.schema())? }];
    if reject.is_some() || step.variable("NB_LINE_REJECT").is_some() {
        let failures = tests.iter().map(|(_, test, shown)| {
            Expr::choose(test.clone(), Expr::text(""), step.job.redactor.value(&format!("|{shown} failed")))
        });
        let message =
            Expr::prim(Prim::SubstringFrom, [Expr::concat(failures.collect::<Vec<_>>()), Expr::int(1)], Type::Text);
        let schema = reject.map(|link| step.job.graph.schema(link)).unwrap_or_default();
        let values = step.copied_or(&input, &schema, |name| (name == "errorMessage").then(|| message.clone()))?;
        branches.push(Branch {
            name: step.second_name("REJECT", &input.port.name, "rejects"),
            when: passes.negated(),
            values,
        });
    }
    let outputs = step.map(&input, script, branches, OnError::Fail)?;
    step.count("NB_LINE", &[&input]);
    step.count("NB_LINE_OK", &[&outputs[0]]);
    step.give(&outputs[0]);
    if let Some(rejects) = outputs.get(1) {
        step.count("NB_LINE_REJECT", &[rejects]);
        step.reject(rejects);
    }
    Ok(())
}
