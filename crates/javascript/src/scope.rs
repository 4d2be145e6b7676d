//! What each variable holds at a point of the script, and how that is joined where paths meet.
//!
//! A variable's value is made of constants, input columns and the variable's own locals, one for each [`Role`].

use std::collections::{BTreeMap, BTreeSet};

use decant_ir::{Col, Expr, Prim, Script, Stmt};

use crate::terms::Terms;
use crate::value::{ANONYMOUS, Role};
use crate::{Compiler, Js, Program, Result, Value, unsupported};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub js: Js,
    /// Whether it may still hold what an earlier row left.
    pub stale: bool,
    /// Whether its value is also known by another name.
    pub shared: bool,
}

impl Default for Entry {
    fn default() -> Entry {
        Entry { js: Js::Value(Value::undefined()), stale: true, shared: false }
    }
}

/// By key: a global's name, or a name behind a number and a dot for a local, a property or a temporary.
pub(crate) type Variables = BTreeMap<String, Entry>;

/// The statements of one path, and the variables at its end. There are none if it does not go on.
pub(crate) struct Path {
    pub stmts: Vec<Stmt>,
    pub end: Option<Variables>,
}

const MOST_PASSES: usize = 12;

impl Compiler<'_> {
    /// A key that no name of the script has.
    pub fn fresh_key(&mut self, name: &str) -> String {
        self.made += 1;
        format!("{}.{name}", self.made)
    }

    fn slot(&mut self, key: &str, role: Role, ty: decant_ir::Type) -> Col {
        let slots = self.slots.entry(key.to_owned()).or_default();
        if let Some((_, local)) = slots.iter().find(|(found, _)| *found == role) {
            return local.clone();
        }
        let name = key.rsplit('.').next().unwrap_or(key);
        let is_first = !slots.iter().any(|(role, _)| matches!(role, Role::Part(_)));
        let name = match role {
            Role::Undefined => format!("{name} undefined"),
            Role::Identity => format!("{name} identity"),
            Role::Part(_) if is_first => name.to_owned(),
            Role::Part(kind) => {
                format!("{name} {}", format!("{:?}", kind.ty()).to_lowercase().replace("float64", "number"))
            }
        };
        let local = self.ids.column(name, ty, true);
        self.locals.insert(local.id);
        slots.push((role, local.clone()));
        local
    }

    pub fn get(&mut self, key: &str) -> Result<Js> {
        let entry = self.variables.get(key).cloned().unwrap_or_default();
        if entry.stale {
            self.carried.insert(key.to_owned());
        }
        match entry.js {
            Js::Mixed => Err(unsupported(format_args!(
                "`{}` for one object on one path and for something else on another",
                key.rsplit('.').next().unwrap_or(key)
            ))),
            js => Ok(js),
        }
    }

    /// Whether the expression means the same wherever it stands.
    fn is_settled(&self, expr: &Expr) -> bool {
        let is_input = expr.as_column().is_some_and(|column| !self.locals.contains(&column.id));
        let is_list = expr.as_prim(Prim::MakeList).is_some_and(|items| items.iter().all(|item| item.value().is_some()));
        expr.value().is_some() || is_list || is_input || (self.before_rows && !expr.reads_columns() && !expr.volatile())
    }

    pub fn set(&mut self, key: &str, js: Js) -> Js {
        let js = match js {
            Js::Value(value) => Js::Value(self.stored(key, &value)),
            other => other,
        };
        self.variables.insert(key.to_owned(), Entry { js: js.clone(), stale: false, shared: false });
        js
    }

    fn stored(&mut self, key: &str, value: &Value) -> Value {
        let mut changing = Vec::new();
        value.exprs().filter(|expr| !self.is_settled(expr)).for_each(|expr| changing.push(expr.clone()));
        // One local of the variable must not be overwritten while another is still to be computed from it.
        let own: Vec<u32> = self.slots.get(key).into_iter().flatten().map(|(_, local)| local.id).collect();
        let reads_own = |expr: &Expr| expr.any(&|part| part.as_column().is_some_and(|column| own.contains(&column.id)));
        let value = if changing.iter().skip(1).any(reads_own) { self.copied(value, "value") } else { value.clone() };
        value.mapped(&mut |role, expr| {
            if self.is_settled(expr) {
                return expr.clone();
            }
            let local = self.slot(key, role, expr.ty());
            let expr = self.caught(expr);
            if expr.as_column() != Some(&local) {
                self.stmts.push(Stmt::Assign(local.clone(), expr.clone()));
            }
            if expr.nullable() { local.expr() } else { local.expr().known_present() }
        })
    }

    /// The value as it is now, whatever is assigned later.
    pub(crate) fn copied(&mut self, value: &Value, name: &str) -> Value {
        let key = self.fresh_key(name);
        self.slots.remove(&key);
        self.stored(&key, value)
    }

    /// Names a value that is long or random, before it is read several times.
    pub fn held(&mut self, value: Value) -> Value {
        let is_long = value.exprs().any(|expr| expr.size() > 12 || expr.volatile());
        if is_long { self.copied(&value, "value") } else { value }
    }

    /// Compiles a path that starts here, and comes back.
    pub(crate) fn path<T>(&mut self, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Path, T)> {
        let (stmts, variables) = (std::mem::take(&mut self.stmts), self.variables.clone());
        let result = compile(self);
        let end = std::mem::replace(&mut self.variables, variables);
        let goes_on = !std::mem::take(&mut self.ended);
        Ok((Path { stmts: std::mem::replace(&mut self.stmts, stmts), end: goes_on.then_some(end) }, result?))
    }

    pub fn branch(&mut self, condition: &Expr, compile: &mut dyn FnMut(&mut Self, bool) -> Result<()>) -> Result<()> {
        if let Some(holds) = condition.as_bool() {
            return compile(self, holds);
        }
        let condition = self.caught(condition);
        let (then, ()) = self.path(|this| compile(this, true))?;
        let (otherwise, ()) = self.path(|this| compile(this, false))?;
        self.join(condition, then, otherwise);
        Ok(())
    }

    pub(crate) fn join(&mut self, condition: Expr, mut then: Path, mut otherwise: Path) {
        match (then.end, otherwise.end) {
            (Some(a), Some(b)) => {
                let joined = self.widened(&a, &b, &|_| true);
                then.stmts.extend(self.moves(&a, &joined));
                otherwise.stmts.extend(self.moves(&b, &joined));
                self.variables = joined;
            }
            (Some(only), None) | (None, Some(only)) => self.variables = only,
            (None, None) => self.ended = true,
        }
        self.stmts.extend(conditional(condition, then.stmts, otherwise.stmts));
    }

    /// Variables that can hold what either side does. Those whose key is not `wanted` stay as in the first.
    pub(crate) fn widened(&mut self, a: &Variables, b: &Variables, wanted: &dyn Fn(&str) -> bool) -> Variables {
        let mut joined = a.clone();
        for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))).filter(|key| wanted(key)) {
            // A property that an object lacks is as old as that object.
            let object = key.match_indices('.').nth(1).and_then(|(end, _)| a.get(&key[..end]).or(b.get(&key[..end])));
            let unset = Entry { stale: object.is_none_or(|object| object.stale), ..Entry::default() };
            let (x, y) = (a.get(key).unwrap_or(&unset), b.get(key).unwrap_or(&unset));
            let js = match (&x.js, &y.js) {
                _ if x == y => continue,
                (x, y) if x == y => x.clone(),
                (Js::Value(x), Js::Value(y)) => Js::Value(x.combined(y, &mut |role, x, y| {
                    let either = if x == y { x.clone() } else { self.slot(key, role, x.ty()).expr() };
                    match (x.nullable() || y.nullable(), either.as_column()) {
                        (true, Some(column)) => column.expr(),
                        (true, None) => either,
                        (false, _) => either.known_present(),
                    }
                })),
                (Js::Keys(x), Js::Keys(y)) => crate::objects::joined_keys(x, y),
                (keys @ Js::Keys(_), _) | (_, keys @ Js::Keys(_)) => keys.clone(),
                _ => Js::Mixed,
            };
            joined.insert(key.clone(), Entry { js, stale: x.stale || y.stale, shared: x.shared || y.shared });
        }
        joined
    }

    /// The assignments that bring variables into the form that they have been widened to.
    pub(crate) fn moves(&self, from: &Variables, to: &Variables) -> Vec<Stmt> {
        let (mut moves, undefined) = (Vec::new(), Js::Value(Value::undefined()));
        for (key, entry) in to {
            if let (Js::Value(old), Js::Value(new)) = (from.get(key).map_or(&undefined, |entry| &entry.js), &entry.js)
                && old != new
            {
                let old = old.typed();
                new.mapped(&mut |role, target| {
                    let value = match role {
                        Role::Part(kind) => old.part_or_null(kind),
                        Role::Undefined => old.undefined.clone(),
                        Role::Identity => old.identity.clone(),
                    };
                    let local = target.as_column().filter(|local| self.locals.contains(&local.id));
                    moves.extend(local.filter(|_| value != *target).map(|local| Stmt::Assign(local.clone(), value)));
                    target.clone()
                });
            }
        }
        moves
    }

    /// Runs a script before the first row. It may only give variables their first values.
    pub fn start(&mut self, program: &Program) -> Result<()> {
        self.before_rows = true;
        self.enter(program)?;
        self.before_rows = false;
        match self.stmts.is_empty() {
            true => Ok(()),
            false => Err(unsupported("a start or end script that does more than give variables a value")),
        }
    }

    /// Compiles a script that runs for each row. Its variables outlive the row. `finish` reads them after it, and
    /// gives the expressions that the tool needs.
    pub fn each_row(
        &mut self,
        program: &Program,
        finish: &mut dyn FnMut(&mut Self) -> Result<Vec<Expr>>,
    ) -> Result<(Script, Vec<Expr>)> {
        self.variables.values_mut().for_each(|entry| entry.stale = true);
        let (first, made) = (self.variables.clone(), self.made);
        let mut head = first.clone();
        for _ in 0..MOST_PASSES {
            (self.made, self.variables) = (made, head.clone());
            self.carried.clear();
            let demanded = self.demanded.len();
            let (mut row, results) = self.path(|this| {
                this.enter(program)?;
                finish(this)
            })?;
            let (carried, mut end) = (std::mem::take(&mut self.carried), row.end.unwrap_or_else(|| head.clone()));
            for entry in end.values_mut() {
                // The next row's fields are new objects.
                if let Js::Value(value) = &mut entry.js
                    && value.identity.as_int().is_some_and(|identity| identity > 0)
                {
                    value.identity = Expr::int(ANONYMOUS);
                }
            }
            let wider = self.widened(&head, &end, &|key| carried.contains(key));
            if wider == head && demanded == self.demanded.len() {
                head.retain(|key, _| carried.contains(key));
                row.stmts.extend(self.moves(&end, &head));
                for entry in head.values() {
                    if let Js::Value(Value { identity, .. }) = &entry.js
                        && let Some(local) = identity.as_column()
                    {
                        let aged = Expr::choose(identity.above(0), Expr::int(ANONYMOUS), identity.clone());
                        row.stmts.push(Stmt::Assign(local.clone(), aged));
                    }
                }
                let fields = self.moves(&first, &head).into_iter().filter_map(|stmt| match stmt {
                    Stmt::Assign(local, first) => Some((local, first)),
                    _ => None,
                });
                let body = without_dead_stores(row.stmts, &results);
                return Ok((Script::with_fields(fields.collect(), body, &results.iter().collect::<Vec<_>>()), results));
            }
            head = if demanded == self.demanded.len() { wider } else { first.clone() };
        }
        Err(unsupported("variables whose kinds keep changing"))
    }

    /// Compiles the passes of a loop until the variables at its head can hold all that comes round to them.
    pub(crate) fn settled<T>(&mut self, compile: &mut dyn FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let (before, made) = (self.variables.clone(), self.made);
        for _ in 0..MOST_PASSES {
            self.made = made;
            self.loops.push((self.variables.clone(), Vec::new()));
            let result = compile(self);
            let (head, ends) = self.loops.pop().unwrap_or_default();
            let result = result?;
            let wider = ends.iter().fold(head.clone(), |wider, end| self.widened(&wider, end, &|_| true));
            if wider == head {
                let moves = self.moves(&before, &head);
                self.stmts.extend(moves);
                return Ok(result);
            }
            self.variables = wider;
        }
        Err(unsupported("variables whose kinds keep changing"))
    }

    /// Ends a path at the head of the innermost loop.
    pub(crate) fn go_round(&mut self) {
        if let Some((head, mut ends)) = self.loops.pop() {
            let moves = self.moves(&self.variables, &head);
            self.stmts.extend(moves);
            ends.push(self.variables.clone());
            self.loops.push((head, ends));
        }
    }
}

fn conditional(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Option<Stmt> {
    match (then.is_empty(), otherwise.is_empty()) {
        (true, true) => condition.fallible().then_some(Stmt::Evaluate(condition)),
        (true, false) => Some(Stmt::when(condition.or_use(Expr::bool(false)).negated(), otherwise)),
        _ => Some(Stmt::If { condition, then, otherwise }),
    }
}

/// Drops the assignments that neither a result nor an effect depends on.
fn without_dead_stores(stmts: Vec<Stmt>, results: &[Expr]) -> Vec<Stmt> {
    fn kept(stmts: &[Stmt], live: &BTreeSet<u32>) -> Vec<Stmt> {
        let one = |stmt: &Stmt| match stmt {
            Stmt::Assign(local, value) if !live.contains(&local.id) && !value.fallible() => None,
            Stmt::If { condition, then, otherwise } => {
                conditional(condition.clone(), kept(then, live), kept(otherwise, live))
            }
            Stmt::While { condition, body, step } => {
                Some(Stmt::While { condition: condition.clone(), body: kept(body, live), step: kept(step, live) })
            }
            Stmt::ForEach { item, list, body } => {
                Some(Stmt::ForEach { item: item.clone(), list: list.clone(), body: kept(body, live) })
            }
            other => Some(other.clone()),
        };
        stmts.iter().filter_map(one).collect()
    }
    let mut live = BTreeSet::new();
    loop {
        let (remaining, known) = (kept(&stmts, &live), live.len());
        let mut read = |expr: &Expr| expr.each_column(&mut |column| _ = live.insert(column.id));
        results.iter().for_each(&mut read);
        Stmt::walk_exprs(&remaining, &mut read);
        if live.len() == known {
            return remaining;
        }
    }
}
