//! A query that runs again for each row may run once for each distinct row instead, before any row goes on, only if
//! nothing can tell the difference.

use crate::{Expr, Feed, Flow, Job, Op, OpKind, Prim, Source, Stmt};

/// Words of SQL whose value changes from one call to the next.
const CHANGING: [&str; 9] =
    ["nextval", "next", "rand", "random", "dbms_random", "uuid", "gen_random_uuid", "newid", "sys_guid"];

/// A word in the SQL whose value changes from one call to the next.
pub fn changing(text: &str) -> Option<&'static str> {
    let words = || text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    CHANGING.into_iter().find(|wanted| words().any(|word| word.eq_ignore_ascii_case(wanted)))
}

/// The text of a query that takes variables from its input.
fn repeated(op: &Op) -> Option<&Expr> {
    match &op.kind {
        OpKind::Read(crate::Read { source: Source::Query(sql), .. })
            if !op.inputs.is_empty() && sql.feed == Feed::Variables =>
        {
            Some(&sql.text)
        }
        _ => None,
    }
}

fn readings(expr: &Expr, variable: &str) -> usize {
    let mut count = 0;
    let names_it = |key: &[Expr]| key[0].as_text().is_none_or(|key| key == variable);
    expr.visit(&mut |part| count += usize::from(part.as_prim(Prim::Global).is_some_and(names_it)));
    count
}

/// Whether anything reads the variable, besides the queries that set it for themselves.
fn is_read_elsewhere(job: &Job, variable: &str) -> bool {
    let mut all = 0;
    job.walk(&mut |stmt| stmt.each_expr(&mut |expr| all += readings(expr, variable)));
    let sets = |op: &&Op| op.inputs.iter().flat_map(|port| &port.columns).any(|column| &*column.name == variable);
    let own = job.flows().into_iter().flat_map(|flow| &flow.ops).filter(sets).filter_map(repeated);
    all > own.map(|text| readings(text, variable)).sum()
}

/// What tells the difference, if `op` is such a query.
pub fn obstacle(job: &Job, flow: &Flow, op: &Op) -> Option<String> {
    let text = job.described(repeated(op)?).to_lowercase();
    let may_change = |other: &&Op| match &other.kind {
        OpKind::WriteTable(write) => {
            let name = job.described(&write.table).to_lowercase();
            write.table.as_text().is_none() || text.contains(name.rsplit('.').next().unwrap_or(&name))
        }
        _ => other.script().is_some_and(|script| {
            Stmt::any(&script.body, |stmt| matches!(stmt, Stmt::Database(_) | Stmt::Run(_) | Stmt::Call(_)))
        }),
    };
    let changing = changing(&text).map(|word| format!("`{word}` changes with each call"));
    let written =
        || flow.ops.iter().find(may_change).map(|other| format!("{} may change what it reads", other.component));
    let shared = op.inputs[0].columns.iter().find(|column| is_read_elsewhere(job, &column.name));
    changing.or_else(written).or_else(|| shared.map(|column| format!("something else reads `{}` too", column.name)))
}
