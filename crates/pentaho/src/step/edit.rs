//! Changes to the fields of rows, one after the other, which together make one map.

use decant_ir::{Col, Expr, Map, OnError, OpKind, Output, Port, Script, Stmt, Type};

use super::Step;
use crate::Result;
use crate::meta::Meta;
use crate::rows::{Field, Lazy, Rows, Value, free_name, same_name};

pub struct Edit<'s, 'a> {
    step: &'s Step<'a>,
    pub input: Rows,
    /// The fields as they stand, by their names.
    pub fields: Vec<(String, Value)>,
    /// What computes them.
    pub script: Script,
    /// Whether the undeclared fields of open rows are left behind.
    pub closes: bool,
    /// What to call the rows of each route, where they part.
    pub names: Vec<String>,
    pub lazy: Vec<Lazy>,
}

impl<'s, 'a> Edit<'s, 'a> {
    pub(super) fn new(step: &'s Step<'a>, input: Rows) -> Edit<'s, 'a> {
        let fields = input.fields.iter().map(|field| (field.column.name.to_string(), field.value())).collect();
        Edit {
            step,
            lazy: input.lazy.clone(),
            input,
            fields,
            script: Script::default(),
            closes: false,
            names: Vec::new(),
        }
    }

    fn known(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|(own, _)| same_name(own, name))
    }

    /// Its index in `fields`.
    pub fn position(&mut self, name: &str) -> Result<usize> {
        if let Some(index) = self.known(name) {
            return Ok(index);
        }
        if self.input.find(name).is_some() || self.closes {
            return Err(crate::invalid(format_args!("its rows have no field `{name}`")));
        }
        let value = self.step.value(&mut self.input, name)?;
        self.fields.push((name.to_owned(), value));
        Ok(self.fields.len() - 1)
    }

    /// Whether the field is there, or may be.
    pub fn has(&self, name: &str) -> bool {
        self.known(name).is_some()
    }

    pub fn get(&mut self, name: &str) -> Result<Value> {
        self.position(name).map(|index| self.fields[index].1.clone())
    }

    /// The field as text.
    pub fn string(&mut self, name: &str) -> Result<Expr> {
        self.step.string(&self.get(name)?)
    }

    /// Computes the value here, however often it is read later.
    pub fn local(&mut self, name: &str, value: Expr) -> Expr {
        if value.is_leaf() {
            return value;
        }
        let local = self.step.reading.ids.column_for(self.step.reading.redactor.redact(name), &value);
        self.script.body.push(Stmt::Assign(local.clone(), value));
        local.expr()
    }

    fn computed(&mut self, name: &str, Value { expr, meta }: Value) -> Value {
        let is_copy = expr
            .as_column()
            .and(meta.constant.clone())
            .filter(|_| self.fields.iter().any(|(_, own)| own.expr == expr && own.meta.constant == meta.constant));
        let constant = is_copy.or_else(|| (expr.pure() && !expr.reads_columns()).then(|| expr.clone()));
        Value { expr: self.local(name, expr), meta: Meta { constant, ..meta } }
    }

    /// Adds a field at the end. A name that is taken gets a number.
    pub fn add(&mut self, name: &str, value: Value) {
        let name = free_name(name, |name| self.has(name));
        let value = self.computed(&name, value);
        self.fields.push((name, value));
    }

    /// Replaces a field where it stands.
    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let index = self.position(name)?;
        self.fields[index].1 = self.computed(name, value);
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<Value> {
        self.position(name).map(|index| self.fields.remove(index).1)
    }

    /// Leaves out the fields that hold these columns, such as the helpers of an earlier operator.
    pub fn drop_columns(&mut self, columns: &[Col]) {
        self.fields.retain(|(_, value)| !value.expr.as_column().is_some_and(|column| columns.contains(column)));
    }

    pub fn finish(self) -> Rows {
        self.only(Expr::bool(true))
    }

    /// The rows for which the condition holds.
    pub fn only(self, condition: Expr) -> Rows {
        self.route(vec![condition]).remove(0)
    }

    /// For each condition, the rows for which it holds. Rows that fail go to the step's error hop, if it has one.
    pub fn route(self, conditions: Vec<Expr>) -> Vec<Rows> {
        let Edit { step, input, fields, script, closes, names, lazy } = self;
        let mut made: Vec<Field> = Vec::new();
        for (name, value) in &fields {
            let is_own =
                |column: &&Col| *column.name == **name && input.fields.iter().any(|field| field.column == **column);
            let column = value.expr.as_column().filter(is_own).cloned();
            made.push(Field {
                column: column.unwrap_or_else(|| step.column(name, value.expr.ty())),
                meta: value.meta.clone(),
            });
        }
        let mut rows = Rows { fields: made, ..input.clone() };
        let is_always = matches!(&conditions[..], [only] if only.as_bool() == Some(true));
        if is_always && script.body.is_empty() && rows.columns() == input.columns() && !(closes && input.open.is_some())
        {
            return vec![rows];
        }
        rows.open = rows.open.filter(|_| !closes);
        let gone = input
            .fields
            .iter()
            .map(|field| field.column.name.clone())
            .filter(|name| !fields.iter().any(|(own, _)| same_name(own, name)));
        rows.open.iter_mut().take(1).zip([gone]).for_each(|(open, gone)| open.gone.extend(gone));
        // A key that is only renamed still sorts the rows.
        let carried = |column: &Col| {
            fields
                .iter()
                .position(|(_, value)| value.expr.as_column() == Some(column))
                .map(|index| rows.fields[index].column.expr())
        };
        let sorted = input.sorted.iter().map_while(|key| {
            let mut stays = true;
            let moved = key.key.substitute(&mut |column| {
                carried(column).or_else(|| {
                    stays = false;
                    None
                })
            });
            stays.then(|| decant_ir::SortKey { key: moved, ..key.clone() })
        });
        rows.sorted = sorted.collect();
        let follow = |lazy: Lazy| Some(Lazy { column: carried(&lazy.column)?.as_column()?.clone(), ..lazy });
        let mut from = input.port();
        from.columns.extend(input.lazy.iter().filter_map(|lazy| lazy.text.clone()));
        let lazy: Vec<Lazy> = lazy.into_iter().filter_map(follow).collect();
        let texts: Vec<Col> = lazy.iter().filter_map(|lazy| lazy.text.clone()).collect();

        let values: Vec<Expr> =
            fields.into_iter().map(|(_, value)| value.expr).chain(texts.iter().map(Col::expr)).collect();
        let mut can_fail = conditions.iter().chain(&values).any(Expr::fallible)
            || Stmt::any(&script.body, |stmt| matches!(stmt, Stmt::Fail(_)));
        Stmt::walk_exprs(&script.body, &mut |expr| can_fail |= expr.fallible());
        let reason =
            (can_fail && step.error_hop.is_some()).then(|| step.new_field("error_origin", Type::Text, Meta::default()));
        let all: Vec<Rows> = (0..conditions.len())
            .map(|index| step.named(step.continued(&rows, []), names.get(index).map(String::as_str)))
            .map(|rows| Rows { lazy: lazy.clone(), ..rows })
            .collect();
        let rejected =
            reason.as_ref().map(|reason| step.named(step.continued(&input, [reason.clone()]), Some("failed rows")));
        let outputs = conditions.into_iter().map(|when| Output { when, values: values.clone() }).collect();
        let on_error = reason.as_ref().map_or(OnError::Fail, |reason| OnError::Reject(reason.column.clone()));
        let ports = all.iter().map(|rows| Port { columns: [rows.columns(), texts.clone()].concat(), ..rows.port() });
        let ports = ports.chain(rejected.iter().map(Rows::port)).collect();
        step.emit_between(OpKind::Map(Map { script, outputs, on_error }), vec![from], ports);
        if let Some((rejected, reason)) = rejected.zip(reason) {
            step.reject_failed(rejected, &reason.column);
        }
        all
    }
}
