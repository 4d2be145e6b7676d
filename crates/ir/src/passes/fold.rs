//! Turns statements into expressions, so that a target can evaluate them a column at a time.
//!
//! Assignments are followed symbolically, and the two sides of an `if` meet in a conditional expression. A value
//! that can fail keeps the condition under which the original would have reached it.

use std::collections::BTreeMap;

use crate::simplify::assuming;
use crate::{Col, Expr, FailureKind, Ids, Map, Name, Output, Prim, Stmt, Type};

/// Named values, each of which may read those before it. All are evaluated, read or not.
pub type Lets = Vec<(Col, Expr)>;

/// A function's body as expressions.
#[derive(Debug)]
pub struct Formula {
    pub lets: Lets,
    pub result: Expr,
    inlined: Option<Expr>,
}

impl Formula {
    /// As one expression, unless that would be very large or repeat a random value.
    pub fn inlined(&self) -> Option<Expr> {
        self.inlined.clone()
    }
}

/// A map without statements.
#[derive(Debug)]
pub struct Folded {
    pub lets: Lets,
    pub outputs: Vec<Output>,
    pub carried: Vec<Carried>,
}

/// A local whose value from the row before is read.
#[derive(Debug)]
pub struct Carried {
    /// Stands for the value that the row before left.
    pub before: Col,
    pub first: Expr,
    /// The value that this row leaves.
    pub after: Expr,
}

const MOST_NODES: u32 = 2000;
const MOST_BRANCHES: u32 = 200;
/// With more lets that read other lets, a script reads better as statements, and engines give up on its plan.
const MOST_CHAINED: usize = 24;

/// The current value of each local, by id.
type Values = BTreeMap<u32, (Col, Expr)>;

struct Folder<'a> {
    ids: &'a Ids,
    lets: Lets,
    /// Lets that the source did not name. They are written in place when they are read once.
    unnamed: Vec<Col>,
    /// The conditions that lead to the current statement: as written, as bound, and their outcome.
    path: Vec<(Expr, Expr, bool)>,
    branches: u32,
}

pub fn function(body: &[Stmt], result: Type, origin: &Name, ids: &Ids) -> Option<Formula> {
    let mut folder = Folder::new(ids);
    let mut result = folder.returned(&body.iter().collect::<Vec<_>>(), Values::new(), result, origin)?;
    let lets = folder.finish(&mut [&mut result]);
    for (local, value) in lets.iter().rev() {
        let reached = always_reads(&result, local)
            || lets.iter().any(|(_, later)| later.fallible() && always_reads(later, local));
        if value.fallible() && !reached {
            result = Expr::prim(Prim::Then, [value.clone(), result.clone()], result.ty());
        }
    }
    let mut inlined = Some(result.clone());
    for (local, value) in lets.iter().rev() {
        inlined = inlined
            .filter(|whole| whole.size() < MOST_NODES && (!value.volatile() || count_reads(whole, local) <= 1))
            .map(|whole| replaced(&whole, local, value));
    }
    Some(Formula { lets, result, inlined })
}

/// `None` when the script has a loop or an effect, or is too long.
pub fn map(map: &Map, ids: &Ids) -> Option<Folded> {
    let mut folder = Folder::new(ids);
    let mut values = Values::new();
    let mut carried = Vec::new();
    for (local, first) in &map.script.state {
        let before = ids.column(format!("previous_{}", local.name), local.ty, local.nullable);
        values.insert(local.id, (local.clone(), before.expr()));
        carried.push((local, Carried { after: before.expr(), before, first: first.clone() }));
    }
    folder.block(&map.script.body, &mut values)?;
    let mut outputs: Vec<Output> = Vec::new();
    for output in &map.outputs {
        let when = folder.read(&output.when, &mut values);
        let values = output.values.iter().map(|value| assuming(&folder.read(value, &mut values), &when, true));
        outputs.push(Output { values: values.collect(), when });
    }
    for (local, carried) in &mut carried {
        carried.after = folder.read(&local.expr(), &mut values);
    }
    folder.bind_impure(&mut values);
    let mut carried: Vec<Carried> = carried.into_iter().map(|(_, carried)| carried).collect();

    // A local that no row changes keeps its first value, and one whose old value nobody reads is not carried.
    let (constant, changing): (Vec<_>, Vec<_>) =
        carried.drain(..).partition(|state| state.after == state.before.expr());
    let mut roots = roots_of(&mut outputs);
    let everything = folder.lets.iter_mut().map(|(_, value)| value).chain(roots.iter_mut().map(|root| &mut **root));
    let mut is_read = vec![false; changing.len()];
    for expr in everything {
        *expr = constant.iter().fold(expr.clone(), |expr, state| replaced(&expr, &state.before, &state.first));
        changing.iter().zip(&mut is_read).for_each(|(state, read)| *read |= count_reads(expr, &state.before) > 0);
    }
    let needed = |state: &Carried| changing.iter().any(|other| count_reads(&other.after, &state.before) > 0);
    let is_read: Vec<bool> = changing.iter().zip(is_read).map(|(state, read)| read || needed(state)).collect();
    carried.extend(changing.into_iter().zip(is_read).filter_map(|(state, read)| read.then_some(state)));

    let unconditional = map.outputs.len() == 1 && map.outputs[0].when.as_bool() == Some(true);
    if unconditional {
        // The script's results are the output's columns: they need no names of their own.
        let results = map.outputs[0].values.iter().zip(roots.iter().skip(1));
        let named_once = results.filter(|(source, _)| source.is_leaf()).filter_map(|(_, value)| value.as_column());
        folder.unnamed.extend(named_once.cloned());
    }
    roots.extend(carried.iter_mut().map(|state| &mut state.after));
    let lets = if unconditional { folder.finish(&mut roots) } else { folder.finish_guarded(&mut roots) };
    let is_let = |part: &Expr| part.as_column().is_some_and(|column| lets.iter().any(|(local, _)| local == column));
    let is_short =
        lets.len() <= MOST_CHAINED || lets.iter().filter(|(_, value)| value.any(&is_let)).count() <= MOST_CHAINED;
    is_short.then_some(Folded { lets, outputs, carried })
}

fn roots_of(outputs: &mut [Output]) -> Vec<&mut Expr> {
    outputs.iter_mut().flat_map(|output| [&mut output.when].into_iter().chain(&mut output.values)).collect()
}

impl<'a> Folder<'a> {
    fn new(ids: &'a Ids) -> Folder<'a> {
        Folder { ids, lets: Vec::new(), unnamed: Vec::new(), path: Vec::new(), branches: 0 }
    }

    fn guard(&self) -> Expr {
        Expr::all(
            self.path.iter().map(|(_, bound, outcome)| if *outcome { bound.clone() } else { bound.clone().negated() }),
        )
    }

    /// Gives the value a name. One that can fail, or draws a number, is evaluated on the current path alone.
    fn bind(&mut self, name: &str, value: Expr) -> Expr {
        let guarded = if value.pure() {
            value.clone()
        } else {
            Expr::choose(self.guard(), value.clone(), Expr::null(value.ty()))
        };
        let local = self.ids.column_for(name, &guarded);
        self.lets.push((local.clone(), guarded));
        if value.nullable() { local.expr() } else { local.expr().known_present() }
    }

    fn bind_unnamed(&mut self, name: &str, value: Expr) -> Expr {
        if value.is_leaf() {
            return value;
        }
        let bound = self.bind(name, value);
        self.unnamed.extend(bound.as_column().cloned());
        bound
    }

    /// Binds the values that must be evaluated even if nothing reads them.
    fn bind_impure(&mut self, values: &mut Values) {
        for (local, value) in values.values_mut().filter(|(_, value)| !value.pure()) {
            *value = self.bind(&local.name, value.clone());
        }
    }

    fn read(&mut self, expr: &Expr, values: &mut Values) -> Expr {
        if expr.volatile() {
            // Draws are made in the order of the statements.
            self.bind_impure(values);
        }
        let expr = expr.substitute(&mut |column| {
            let (local, value) = values.get_mut(&column.id)?;
            if !value.is_leaf() {
                *value = self.bind(&local.name, value.clone());
            }
            Some(value.clone())
        });
        self.path.iter().fold(expr, |expr, (condition, _, outcome)| assuming(&expr, condition, *outcome))
    }

    fn block(&mut self, stmts: &[Stmt], values: &mut Values) -> Option<()> {
        stmts.iter().try_for_each(|stmt| self.stmt(stmt, values))
    }

    fn stmt(&mut self, stmt: &Stmt, values: &mut Values) -> Option<()> {
        match stmt {
            Stmt::Origin(_) => {}
            Stmt::Assign(local, value) => {
                let value = self.read(value, values);
                if let Some((_, old)) = values.insert(local.id, (local.clone(), value)).filter(|(_, old)| !old.pure()) {
                    self.bind(&local.name, old);
                }
            }
            Stmt::Evaluate(value) => {
                let value = self.read(value, values);
                self.bind("evaluated", value);
            }
            Stmt::Fail(failure) if matches!(failure.kind, FailureKind::Error) => {
                self.bind("checked", Expr::null(Type::Bool).required(&labelled(&failure.origin, &failure.message)));
            }
            Stmt::If { condition, then, otherwise } => {
                let (written, bound) = self.condition(condition, values);
                let mut other = values.clone();
                for (outcome, block, values) in [(true, then, &mut *values), (false, otherwise, &mut other)] {
                    self.path.push((written.clone(), bound.clone(), outcome));
                    self.block(block, values)?;
                    self.path.pop();
                }
                other.iter().for_each(|(id, (local, _))| {
                    values.entry(*id).or_insert_with(|| (local.clone(), Expr::null(local.ty)));
                });
                for (id, (local, value)) in values.iter_mut() {
                    let otherwise = other.get(id).map_or_else(|| Expr::null(local.ty), |(_, value)| value.clone());
                    *value = Expr::choose(bound.clone(), value.clone(), otherwise);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn condition(&mut self, condition: &Expr, values: &mut Values) -> (Expr, Expr) {
        let written = self.read(condition, values).or_else(Expr::bool(false));
        // Both branches start from these values, so they are named before the paths part.
        for (local, value) in values.values_mut().filter(|(_, value)| !value.is_leaf()) {
            let plain = value.pure();
            *value = self.bind(&local.name, value.clone());
            self.unnamed.extend(value.as_column().filter(|_| plain).cloned());
        }
        let bound = self.bind_unnamed("condition", written.clone());
        (written, bound)
    }

    /// The value that the statements return. What follows an `if` that may return is folded into both branches.
    fn returned(&mut self, stmts: &[&Stmt], mut values: Values, ty: Type, origin: &Name) -> Option<Expr> {
        let leaves = |stmt: &Stmt| matches!(stmt, Stmt::Return(_) | Stmt::Fail(_));
        for (index, stmt) in stmts.iter().enumerate() {
            match stmt {
                Stmt::Return(value) => {
                    let value = self.read(value, &mut values);
                    self.bind_impure(&mut values);
                    return Some(value);
                }
                Stmt::Fail(failure) => return Some(Expr::null(ty).required(&labelled(origin, &failure.message))),
                Stmt::If { condition, then, otherwise } if Stmt::any(std::slice::from_ref(stmt), leaves) => {
                    self.branches += 1;
                    if self.branches > MOST_BRANCHES {
                        return None;
                    }
                    let (written, bound) = self.condition(condition, &mut values);
                    let mut side = |outcome, block: &[Stmt]| {
                        self.path.push((written.clone(), bound.clone(), outcome));
                        let rest: Vec<&Stmt> = block.iter().chain(stmts[index + 1..].iter().copied()).collect();
                        let value = self.returned(&rest, values.clone(), ty, origin);
                        self.path.pop();
                        value
                    };
                    let (then, otherwise) = (side(true, then)?, side(false, otherwise)?);
                    return Some(Expr::choose(bound, then, otherwise));
                }
                _ => self.stmt(stmt, &mut values)?,
            }
        }
        None
    }

    /// Tidies the lets, given the expressions that are always evaluated after them.
    fn finish(self, roots: &mut [&mut Expr]) -> Lets {
        self.tidy(roots, true)
    }

    /// The same, where some rows skip the roots: nothing that can fail may move into them.
    fn finish_guarded(self, roots: &mut [&mut Expr]) -> Lets {
        self.tidy(roots, false)
    }

    /// Drops the lets that nothing needs, and writes in place the unnamed ones that are read once.
    fn tidy(mut self, roots: &mut [&mut Expr], roots_always_run: bool) -> Lets {
        let mut reads: BTreeMap<u32, usize> = BTreeMap::new();
        let count = |expr: &Expr, reads: &mut BTreeMap<u32, usize>| {
            expr.each_column(&mut |column| *reads.entry(column.id).or_default() += 1);
        };
        roots.iter().for_each(|root| count(root, &mut reads));
        let mut kept: Lets = Vec::new();
        while let Some((local, value)) = self.lets.pop() {
            let times = reads.get(&local.id).copied().unwrap_or(0);
            if times == 0 && value.pure() {
                continue;
            }
            count(&value, &mut reads);
            if times == 1 && !value.volatile() && self.unnamed.contains(&local) {
                let roots = roots.iter_mut().filter(|_| roots_always_run || value.pure()).map(|root| &mut **root);
                let mut readers = roots.chain(kept.iter_mut().map(|(_, later)| later));
                let movable = |reader: &&mut Expr| {
                    if value.pure() { count_reads(reader, &local) == 1 } else { always_reads(reader, &local) }
                };
                if let Some(reader) = readers.find(movable) {
                    *reader = replaced(reader, &local, &value);
                    continue;
                }
            }
            kept.push((local, value));
        }
        kept.reverse();
        kept
    }
}

fn labelled(origin: &Name, message: &Expr) -> Name {
    message.as_text().map_or_else(|| origin.clone(), |message| format!("{origin}: {message}").into())
}

/// `expr` with `value` in place of `column`.
pub fn replaced(expr: &Expr, column: &Col, value: &Expr) -> Expr {
    expr.substitute(&mut |found| (found == column).then(|| value.clone()))
}

pub fn count_reads(expr: &Expr, column: &Col) -> usize {
    let mut count = 0;
    expr.each_column(&mut |found| count += usize::from(found == column));
    count
}

/// Whether evaluating `expr` evaluates `column`, whatever the values.
pub fn always_reads(expr: &Expr, column: &Col) -> bool {
    let reads = |part: &Expr| always_reads(part, column);
    match (expr.node(), expr.arguments()) {
        (crate::Node::Column(found), _) => found == column,
        (crate::Node::Prim(Prim::If, _), [condition, then, otherwise]) => {
            reads(condition) || (reads(then) && reads(otherwise))
        }
        (crate::Node::Prim(Prim::And | Prim::Or | Prim::Coalesce, _), [first, ..]) => reads(first),
        (_, arguments) => arguments.iter().any(reads),
    }
}
