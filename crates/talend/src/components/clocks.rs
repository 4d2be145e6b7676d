//! Components that wait and measure time.

use decant_ir::{ActionKind, Arith, Expr, Prim, Stmt, Type, Variable};
use decant_java::JType;

use super::{Converter, Role};
use crate::Result;
use crate::step::Step;

pub const CONVERTERS: &[Converter] = &[
    Converter { name: "tChronometerStart", role: Role::Starts, convert: start, doc: "In full." },
    Converter { name: "tChronometerStop", role: Role::Starts, convert: stop, doc: "In full." },
    Converter { name: "tSleep", role: Role::Starts, convert: sleep, doc: "In full." },
];

/// Notes the time under the component's name, and under its variable. Gives that time too.
fn mark(step: &mut Step<'_, '_>, variable: &'static str) -> (Vec<Stmt>, Expr) {
    let now = step.job.ids.column("now", Type::Int64, false);
    let clock = Expr::prim(Prim::Now, [], Type::Timestamp).apply(Prim::EpochMillis, Type::Int64);
    let mut stmts = vec![Stmt::Assign(now.clone(), clock), Stmt::set_global(step.node.name.clone(), now.expr())];
    stmts.extend(step.publish(variable, now.expr()));
    (stmts, now.expr())
}

fn start(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["CAPTION"]);
    let (stmts, _) = mark(step, "STARTTIME");
    step.title(0, "start clock");
    step.before(stmts);
    step.act(Vec::new())
}

fn stop(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&[
        "SINCE_BEGINNING",
        "STARTER",
        "CAPTION",
        "DISPLAY_COMPONENT_NAME",
        "DISPLAY_READABLE_DURATION",
    ]);
    let since = match step.settings.is_on("SINCE_STARTER") {
        true => Expr::global(Expr::text(step.settings.raw("STARTER")), Type::Int64).required(&step.node.name),
        false => Expr::variable(Variable::Builtin("started_at"), Type::Int64).known_present(),
    };
    let ((mut stmts, now), taken) = (mark(step, "STOPTIME"), step.job.ids.column("taken", Type::Int64, false));
    stmts.push(Stmt::Assign(taken.clone(), now.arith(Arith::Subtract, since)));
    if step.settings.is_on("DISPLAY") {
        let mut line = Vec::new();
        if step.settings.is_on("DISPLAY_COMPONENT_NAME") {
            line.push(Expr::text(format!("[ {} ]  ", step.node.name)));
        }
        if step.settings.is_on("DISPLAY_READABLE_DURATION") {
            let seconds = taken.expr().arith(Arith::Divide, Expr::int(1000).apply(Prim::Convert, Type::Int64));
            line.extend([Expr::text("   "), seconds.into_text(), Expr::text("seconds   ")]);
        }
        let caption = step.text("CAPTION", "\"\"")?.or_else(Expr::text("null"));
        line.extend([caption, Expr::text("  "), taken.expr().into_text(), Expr::text(" milliseconds")]);
        stmts.push(Stmt::print_line(Expr::concat(line)));
    }
    stmts.extend(step.publish("DURATION", taken.expr()));
    step.title(0, "stop clock");
    step.before(stmts);
    step.act(Vec::new())
}

fn sleep(step: &mut Step<'_, '_>) -> Result<()> {
    let seconds = step.expr("PAUSE", step.settings.raw("PAUSE"), JType::DOUBLE)?;
    step.title(0, "wait");
    step.act(vec![Stmt::action(ActionKind::Sleep, [seconds], None)])
}
