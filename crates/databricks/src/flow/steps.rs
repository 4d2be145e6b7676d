//! Orders a folded map into steps that Spark can take: column expressions, draws from sequences, and windows.

use decant_ir::passes::failure::{self, map_guarded};
use decant_ir::passes::fold::{self, Carried, Folded, count_reads, replaced};
use decant_ir::{Arith, Col, Expr, Ids, Map, OnError, Output, Prim};

use crate::spell::Speller;

pub enum Step {
    Let(Col, Expr),
    /// The sequence's name, start and step, and for each draw its column and its condition.
    Draws([Expr; 3], Vec<(Col, Expr)>),
    /// What `value` was in the last earlier row in which `when` held.
    Previous {
        column: Col,
        first: Expr,
        value: Expr,
        when: Expr,
    },
    /// `first` plus the sum of `value` over the earlier rows.
    Total {
        column: Col,
        first: Expr,
        value: Expr,
    },
}

impl Step {
    pub fn reads(&self) -> Vec<&Expr> {
        match self {
            Step::Let(_, value) | Step::Total { value, .. } => vec![value],
            Step::Draws(_, draws) => draws.iter().map(|(_, when)| when).collect(),
            Step::Previous { value, when, .. } => vec![value, when],
        }
    }

    fn gives(&self) -> Vec<&Col> {
        match self {
            Step::Let(column, _) | Step::Previous { column, .. } | Step::Total { column, .. } => vec![column],
            Step::Draws(_, draws) => draws.iter().map(|(column, _)| column).collect(),
        }
    }
}

pub struct Native {
    pub steps: Vec<Step>,
    pub outputs: Vec<Output>,
    /// Why a row has failed, where such rows are dropped or rejected.
    pub failure: Option<Expr>,
}

/// `None` if the map needs plain Python.
pub fn native(map: &Map, speller: &Speller<'_>, ids: &Ids) -> Option<Native> {
    let mut folded = fold::map(map, ids)?;
    let mut draws = Vec::new();
    hoist_draws(&mut folded, ids, &mut draws)?;
    let failure = match map.on_error {
        OnError::Fail => None,
        // A row that fails halfway has drawn and changed only some of what it would.
        _ if !draws.is_empty() || !folded.carried.is_empty() => return None,
        _ => Some(failure::separate(&mut folded)?),
    };
    let Folded { lets, outputs, carried } = folded;
    let windows = carried.iter().map(|state| window(state, &lets)).collect::<Option<Vec<Step>>>()?;
    let mut waiting: Vec<Step> =
        lets.into_iter().map(|(column, value)| Step::Let(column, value)).chain(draws).chain(windows).collect();

    let exprs = waiting.iter().flat_map(Step::reads).chain(&failure);
    let written = outputs.iter().flat_map(|output| output.values.iter().chain([&output.when]));
    let are_native = exprs.chain(written).all(|expr| speller.is_native(expr));
    let is_fixed =
        |step: &Step| !matches!(step, Step::Draws(sequence, _) if !sequence.iter().all(|part| speller.is_fixed(part)));
    if !are_native || !waiting.iter().all(is_fixed) {
        return None;
    }
    let mut steps = Vec::new();
    while !waiting.is_empty() {
        let unmade: std::collections::BTreeSet<u32> =
            waiting.iter().flat_map(Step::gives).map(|column| column.id).collect();
        let is_ready = |step: &Step| {
            !step
                .reads()
                .iter()
                .any(|expr| expr.any(&|part| part.as_column().is_some_and(|column| unmade.contains(&column.id))))
        };
        steps.push(waiting.remove(waiting.iter().position(is_ready)?));
    }
    Some(Native { steps, outputs, failure })
}

/// Replaces each draw with a column, in the order in which a row makes them.
fn hoist_draws(folded: &mut Folded, ids: &Ids, draws: &mut Vec<Step>) -> Option<()> {
    fn hoisted(expr: &Expr, guard: &Expr, name: &str, ids: &Ids, draws: &mut Vec<Step>) -> Option<Expr> {
        if !expr.volatile() {
            return Some(expr.clone());
        }
        let parts = map_guarded(expr, guard, |part, guard| hoisted(part, guard, name, ids, draws))?;
        let Some([sequence, start, step]) = expr.as_prim(Prim::Sequence) else {
            return Some(expr.with_arguments(parts));
        };
        if guard.volatile() {
            return None;
        }
        let column = ids.column(format!("next {name}"), expr.ty(), true);
        let draw = (column.clone(), guard.clone());
        match draws.iter_mut().find(|known| matches!(known, Step::Draws(known, _) if known[0] == *sequence)) {
            Some(Step::Draws(known, earlier)) if known[1] == *start && known[2] == *step => earlier.push(draw),
            Some(_) => return None,
            None => draws.push(Step::Draws([sequence.clone(), start.clone(), step.clone()], vec![draw])),
        }
        Some(column.expr().known_present())
    }
    let always = Expr::bool(true);
    for (column, value) in &mut folded.lets {
        *value = hoisted(value, &always, &column.name, ids, draws)?;
    }
    for output in &mut folded.outputs {
        output.when = hoisted(&output.when, &always, "number", ids, draws)?;
        for value in &mut output.values {
            *value = hoisted(value, &output.when, "number", ids, draws)?;
        }
    }
    Some(())
}

/// The window that gives a carried local's old value, if it is a previous value or a running total of integers.
fn window(state: &Carried, lets: &fold::Lets) -> Option<Step> {
    // Write out the lets through which the new value depends on the old.
    let mut dependent: Vec<&(Col, Expr)> = Vec::new();
    for entry in lets {
        if [&state.before]
            .into_iter()
            .chain(dependent.iter().map(|(column, _)| column))
            .any(|column| count_reads(&entry.1, column) > 0)
        {
            dependent.push(entry);
        }
    }
    let mut after = state.after.clone();
    for (column, value) in dependent.into_iter().rev() {
        after = Some(replaced(&after, column, value)).filter(|after| after.size() < 500 && !after.volatile())?;
    }
    let (column, first) = (state.before.clone(), state.first.clone());
    if let Some((when, value)) = update(&after, &column) {
        return Some(Step::Previous { column, first, value, when });
    }
    let value = increment(&after, &column).filter(|_| column.ty == decant_ir::Type::Int32 && !first.nullable())?;
    Some(Step::Total { column, first, value })
}

/// When the local gets a value that does not depend on its old one, and which. Otherwise it stays as it is.
fn update(after: &Expr, before: &Col) -> Option<(Expr, Expr)> {
    if count_reads(after, before) == 0 {
        return Some((Expr::bool(true), after.clone()));
    }
    if after.as_column() == Some(before) {
        return Some((Expr::bool(false), Expr::null(before.ty)));
    }
    if let Some([value, _]) = after
        .as_prim(Prim::Coalesce)
        .filter(|parts| count_reads(&parts[0], before) == 0 && parts[1].as_column() == Some(before))
    {
        return Some((value.clone().is_null().negated(), value.clone()));
    }
    let [condition, then, otherwise] = after.as_prim(Prim::If).filter(|parts| count_reads(&parts[0], before) == 0)?
    else {
        return None;
    };
    let (then, otherwise) = (update(then, before)?, update(otherwise, before)?);
    Some((Expr::choose(condition.clone(), then.0, otherwise.0), Expr::choose(condition.clone(), then.1, otherwise.1)))
}

/// What each row adds to the local.
fn increment(after: &Expr, before: &Col) -> Option<Expr> {
    if after.as_column() == Some(before) {
        return Some(Expr::int(0));
    }
    let is_free = |expr: &Expr| count_reads(expr, before) == 0;
    match (after.as_prim(Prim::Arith(Arith::Add)), after.as_prim(Prim::If)) {
        (Some([old, added] | [added, old]), _)
            if old.as_column() == Some(before) && is_free(added) && !added.nullable() =>
        {
            Some(added.clone())
        }
        (_, Some([condition, then, otherwise])) if is_free(condition) => {
            Some(Expr::choose(condition.clone(), increment(then, before)?, increment(otherwise, before)?))
        }
        _ => None,
    }
}
