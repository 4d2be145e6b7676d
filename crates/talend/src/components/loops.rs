//! Components that iterate, and those that only start or end a job.

use decant_ir::{Arith, Comparison, Expr, Flow, Op, OpKind, Prim, Script, Stmt, Type};
use decant_java::{JType, Place};

use super::{Converter, Role};
use crate::step::Step;
use crate::subjobs::store_name;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter { name: "tPrejob", role: Role::Starts, convert: |_| Ok(()), doc: "Its subjobs run first." },
    Converter {
        name: "tPostjob",
        role: Role::Starts,
        convert: |_| Ok(()),
        doc: "Its subjobs run last, also after a failure.",
    },
    Converter {
        name: "tLoop",
        role: Role::Starts,
        convert: count_or_test,
        doc: "For and while loops. Iterations run one after the other.",
    },
    Converter {
        name: "tParallelize",
        role: Role::Starts,
        convert: parallelize,
        doc: "Its subjobs run one after the other, then those that wait for them. Not: waiting for the first only.",
    },
    Converter { name: "tForeach", role: Role::Starts, convert: for_each, doc: "Values of one type." },
    Converter {
        name: "tFlowToIterate",
        role: Role::Rows,
        convert: flow_to_iterate,
        doc: "With the default or listed variables.",
    },
    Converter { name: "tIterateToFlow", role: Role::Starts, convert: iterate_to_flow, doc: "In full." },
];

/// Statements that count the iterations under this variable, if it is read: before the loop, and in it.
pub fn counter(step: &mut Step<'_, '_>, name: &'static str) -> (Vec<Stmt>, Vec<Stmt>) {
    let Some(key) = step.variable(name) else { return Default::default() };
    let so_far = Expr::global(Expr::text(key.clone()), Type::Int32).known_present();
    (
        vec![Stmt::set_global(key.clone(), Expr::int(0))],
        vec![Stmt::set_global(key, so_far.arith(Arith::Add, Expr::int(1)))],
    )
}

fn count_or_test(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["FORLOOP", "FROM", "TO", "STEP", "INCREASE", "DECLARATION", "CONDITION", "ITERATION"]);
    let (mut stmts, mut body) = counter(step, "CURRENT_ITERATION");
    let (condition, advance) = if step.settings.is_on("WHILELOOP") {
        step.variable("CURRENT_VALUE");
        let [declaration, condition, iteration] =
            ["DECLARATION", "CONDITION", "ITERATION"].map(|name| step.settings.raw(name));
        let (first, condition, advance, locals) = step.java("", |java| {
            let first = java.statements(&format!("{declaration};"))?;
            Ok((
                first,
                java.expression_as(condition, JType::BOOLEAN)?,
                java.statements(&format!("{iteration};"))?,
                java.locals().to_vec(),
            ))
        })?;
        stmts.extend(first);
        // The loop's body is a task of its own, which reads these locals as job variables.
        let outer = step.job.surroundings.borrow().locals.len();
        for (name, place) in locals {
            if let Place::Local(local, ty) = place {
                let key = step.origin(&name);
                body.push(Stmt::set_global(key.clone(), local.expr()));
                let value = decant_java::Typed::new(Expr::global(Expr::text(key), local.ty).known_present(), ty);
                step.job.surroundings.borrow_mut().locals.push((name, Place::Value(value)));
            }
        }
        step.iterations();
        step.job.surroundings.borrow_mut().locals.truncate(outer);
        (condition, advance)
    } else {
        let value = step.job.ids.column("value", Type::Int32, false);
        stmts.push(Stmt::Assign(value.clone(), step.int("FROM", "1")?));
        body.extend(step.publish("CURRENT_VALUE", value.expr()));
        let within = if step.settings.is_on_by_default("INCREASE") { Comparison::Le } else { Comparison::Ge };
        let next = value.expr().arith(Arith::Add, step.int("STEP", "1")?);
        (value.expr().compare(within, step.int("TO", "1")?), vec![Stmt::Assign(value, next)])
    };
    body.extend(step.iterations());
    stmts.push(Stmt::While { condition, body, step: advance });
    step.title(0, "repeat");
    step.act(stmts)
}

fn parallelize(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["SLEEPTIME"]);
    if step.settings.get("WAIT_FOR").is_some_and(|wanted| wanted != "All") {
        return Err(unsupported("waiting for the first subjob only"));
    }
    if !step.settings.is_on("DIE_ON_ERROR") {
        let message = "In Talend the other subjobs go on when one fails. Here the first failure ends them all.";
        step.partial("parallel-failure", message);
    }
    Ok(())
}

fn for_each(step: &mut Step<'_, '_>) -> Result<()> {
    let values = step
        .settings
        .table("VALUES")
        .iter()
        .map(|row| Ok(step.typed("VALUES", row.get("VALUE"))?.expr))
        .collect::<Result<Vec<_>>>()?;
    let ty = values.first().map_or(Type::Text, Expr::ty);
    let list = ty
        .list()
        .filter(|_| values.iter().all(|value| value.ty() == ty))
        .ok_or_else(|| unsupported("values of several types"))?;
    let item = step.job.ids.column("value", ty, true);
    let body = step.publish("CURRENT_VALUE", item.expr()).into_iter().chain(step.iterations()).collect();
    step.title(0, "for each value");
    step.act(vec![Stmt::ForEach { item, list: Expr::prim(Prim::MakeList, values, list), body }])
}

fn flow_to_iterate(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, label) = (step.input()?, step.inputs[0].0.label);
    let (first, mut body) = counter(step, "CURRENT_ITERATION");
    let listed = step.settings.table("MAP");
    if step.settings.is_on("DEFAULT_MAP") {
        let keys = input.members.iter().map(|member| (format!("{label}.{}", member.declared.name), member));
        let computed = step.job.is_read(&format!("{label}."));
        body.extend(
            keys.filter(|(key, _)| computed || step.job.is_read(key))
                .map(|(key, member)| Stmt::set_global(key, member.column.expr())),
        );
    } else {
        for row in listed {
            let value = input.member(row.get("VALUE"))?.column.expr();
            body.push(Stmt::SetGlobal { key: step.expr("KEY", row.get("KEY"), JType::String)?, value });
        }
    }
    for stmt in step.iterations_for_row()? {
        let is_set = |known: &Stmt| matches!((known, &stmt), (Stmt::SetGlobal { key, .. }, Stmt::SetGlobal { key: other, .. }) if key == other);
        if !body.iter().any(is_set) {
            body.push(stmt);
        }
    }
    step.before(first);
    step.title(2, format!("for each of {}", input.port.name));
    step.emit(OpKind::Each(Script { state: Vec::new(), body }), [input.port.clone()], []);
    step.count("NB_LINE", &[&input]);
    step.pass_on(&input);
    Ok(())
}

/// What tIterateToFlow does in each iteration: it keeps one row.
pub fn gather_iteration(step: &mut Step<'_, '_>, link: usize) -> Result<Vec<Stmt>> {
    let (mapping, mut columns, mut row) = (step.settings.table("MAPPING"), Vec::new(), Vec::new());
    for column in step.node.schema() {
        let code =
            mapping.iter().find(|row| row.get("SCHEMA_COLUMN") == column.name).map_or("", |row| row.get("VALUE"));
        let value = step.column_value(&column, code)?;
        columns.push(step.job.ids.column_for(column.name, &value));
        row.push(value);
    }
    let (port, name) =
        (step.port("iteration".into(), columns), store_name(&step.job.graph.links[link], &step.job.graph));
    let op = |kind, inputs, outputs| Op { component: step.node.name.clone(), kind, inputs, outputs };
    let values = op(OpKind::Values { rows: vec![row], times: Expr::int(1) }, Vec::new(), vec![port.clone()]);
    Ok(vec![Stmt::Flow(Flow { ops: vec![values, op(OpKind::Store { name, replace: false }, vec![port], Vec::new())] })])
}

fn iterate_to_flow(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["MAPPING"]);
    let graph = &step.job.graph;
    let link = step
        .node
        .incoming
        .iter()
        .map(|index| &graph.links[*index])
        .find(|link| link.kind == crate::model::LinkKind::Iterate);
    let name = store_name(link.ok_or_else(|| invalid("no loop reaches it"))?, graph);
    let rows = step.read_store(name, &step.node.schema(), &step.source_name(None));
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}
