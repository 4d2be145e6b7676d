//! Scripts: statements that run once for each row.

use crate::{Col, Expr, Stmt};

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Locals that keep their value from one row to the next, with their first value.
    pub state: Vec<(Col, Expr)>,
    pub body: Vec<Stmt>,
}

impl Script {
    /// `fields` are locals that outlive the row, with their first values. Those that the body, or `read_after` it,
    /// may read before they are assigned become state.
    pub fn with_fields(fields: Vec<(Col, Expr)>, mut body: Vec<Stmt>, read_after: &[&Expr]) -> Script {
        let mut state = Vec::new();
        for (local, first) in fields {
            let assigned = Stmt::any(&body, |stmt| stmt.assigned() == Some(&local));
            let reads = |expr: &Expr| crate::passes::fold::count_reads(expr, &local) > 0;
            match first_use(&body, &local, &reads) {
                Use::Assigned => {}
                Use::Neither if !read_after.iter().any(|expr| reads(expr)) => {}
                _ if assigned => state.push((local, first)),
                _ => body.insert(0, Stmt::Assign(local, first)),
            }
        }
        Script { state, body }
    }

    /// The statements that only compute.
    pub fn without_effects(stmts: &[Stmt]) -> Vec<Stmt> {
        let pure = |stmt: &Stmt| match stmt {
            Stmt::If { condition, then, otherwise } => Stmt::If {
                condition: condition.clone(),
                then: Script::without_effects(then),
                otherwise: Script::without_effects(otherwise),
            },
            Stmt::While { condition, body, step } => Stmt::While {
                condition: condition.clone(),
                body: Script::without_effects(body),
                step: Script::without_effects(step),
            },
            Stmt::ForEach { item, list, body } => {
                Stmt::ForEach { item: item.clone(), list: list.clone(), body: Script::without_effects(body) }
            }
            other => other.clone(),
        };
        stmts.iter().filter(|stmt| !stmt.has_effect()).map(pure).collect()
    }
}

#[derive(PartialEq)]
enum Use {
    /// On some path.
    Read,
    /// On every path that goes on.
    Assigned,
    Neither,
}

fn first_use(stmts: &[Stmt], local: &Col, reads: &impl Fn(&Expr) -> bool) -> Use {
    for stmt in stmts {
        let mut read = false;
        stmt.each_expr(&mut |expr| read |= reads(expr));
        let blocks: Vec<Use> = stmt.blocks().into_iter().map(|block| first_use(block, local, reads)).collect();
        if read || blocks.contains(&Use::Read) {
            return Use::Read;
        }
        let in_both = matches!(stmt, Stmt::If { .. }) && blocks.iter().all(|block| *block == Use::Assigned);
        if in_both || stmt.assigned() == Some(local) || matches!(stmt, Stmt::Fail(_)) {
            return Use::Assigned;
        }
    }
    Use::Neither
}
