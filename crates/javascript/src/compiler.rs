//! The compiler's state, and its expressions.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use decant_ir::{Col, Expr, Ids, Name, Review, Stmt};
use decant_source::Redactor;

use crate::ast::{Ex, Program};
use crate::scope::Variables;
use crate::terms::{nan, number};
use crate::value::Role;
use crate::{Kind, Result, Value, invalid, unsupported};

/// What an expression stands for. All but a [`Value`] are known while compiling.
#[derive(Clone, Debug, PartialEq)]
pub enum Js {
    Value(Value),
    /// An object or array written in the script. The variable of this key holds its [`Js::Keys`].
    Object {
        key: String,
        is_array: bool,
    },
    Keys(Vec<String>),
    /// The pattern and its flags.
    Regex(String, String),
    /// A built-in, a function, or a Java package or class.
    Path(String),
    /// One of the host's objects: its class, and a key.
    Host(&'static str, String),
    /// Different objects on different paths.
    Mixed,
}

impl From<Value> for Js {
    fn from(value: Value) -> Js {
        Js::Value(value)
    }
}

/// The fields, functions and objects that the surrounding tool puts in scope. `None` is for what it does not have.
pub trait Host {
    /// What a name holds at the start of each row. If `demanded`, the script cannot run without it.
    fn field(&self, compiler: &mut Compiler<'_>, name: &str, demanded: bool) -> Result<Option<Js>>;

    fn function(&self, compiler: &mut Compiler<'_>, name: &str, arguments: &[Js]) -> Result<Option<Js>>;

    fn method(&self, compiler: &mut Compiler<'_>, object: &Js, name: &str, arguments: &[Js]) -> Result<Option<Js>>;

    /// What one of its objects acts as where a plain value is needed.
    fn plain(&self, compiler: &mut Compiler<'_>, object: &Js) -> Result<Value>;
}

/// A call of one of the script's functions, which is compiled in place.
pub(crate) struct Frame {
    pub key: String,
    pub function: Rc<Program>,
}

pub struct Compiler<'a> {
    pub(crate) ids: &'a Ids,
    pub(crate) host: &'a dyn Host,
    pub(crate) redactor: &'a Redactor,
    /// Where the code stands, for the message of a row that fails.
    pub origin: Name,
    /// What a person should look at in the code compiled so far.
    pub flags: Vec<Review>,
    /// Those of the current path.
    pub(crate) stmts: Vec<Stmt>,
    pub(crate) variables: Variables,
    /// Whether the current path has left, by `throw`, `break` or `continue`.
    pub(crate) ended: bool,
    pub(crate) slots: BTreeMap<String, Vec<(Role, Col)>>,
    /// The ids of all slots.
    pub(crate) locals: BTreeSet<u32>,
    /// How many keys have been made.
    pub(crate) made: usize,
    pub(crate) before_rows: bool,
    /// The variables that were read while they might hold what an earlier row left.
    pub(crate) carried: BTreeSet<String>,
    /// The names that turned out to be fields.
    pub(crate) demanded: BTreeSet<String>,
    /// The globals that have been declared or assigned so far, and those that are anywhere.
    own: BTreeSet<String>,
    assigned: BTreeSet<String>,
    declared: BTreeSet<String>,
    functions: BTreeMap<String, Rc<Program>>,
    pub(crate) frames: Vec<Frame>,
    /// For each loop, the variables at its head and at the end of each path that comes round.
    pub(crate) loops: Vec<(Variables, Vec<Variables>)>,
    pub(crate) with_math: bool,
    /// Inside `try`, the key of the variable that tells whether something has failed.
    pub(crate) trying: Option<String>,
    /// How many more statements may be compiled, as paths repeat some.
    pub(crate) fuel: usize,
}

const BUILT_IN: &str = "Math JSON Date String Number Boolean Array Object RegExp Error XML Packages java javax org com";

impl<'a> Compiler<'a> {
    pub fn new(ids: &'a Ids, host: &'a dyn Host, redactor: &'a Redactor, origin: Name) -> Self {
        Compiler {
            ids,
            host,
            redactor,
            origin,
            flags: Vec::new(),
            stmts: Vec::new(),
            variables: Variables::new(),
            ended: false,
            slots: BTreeMap::new(),
            locals: BTreeSet::new(),
            made: 0,
            before_rows: false,
            carried: BTreeSet::new(),
            demanded: BTreeSet::new(),
            own: BTreeSet::new(),
            assigned: BTreeSet::new(),
            declared: BTreeSet::new(),
            functions: BTreeMap::new(),
            frames: Vec::new(),
            loops: Vec::new(),
            with_math: false,
            trying: None,
            fuel: 40_000,
        }
    }

    pub(crate) fn enter(&mut self, program: &Program) -> Result<()> {
        self.functions.extend(program.functions.clone());
        self.own.extend(program.declared.difference(&program.redeclared).cloned());
        self.declared.extend(program.declared.iter().cloned());
        self.assigned.extend(program.assigned.iter().cloned());
        for name in &program.names {
            if let Some(field) = self.host.field(self, name, self.demanded.contains(name))? {
                self.set(name, field);
            }
        }
        self.sequence(&program.body.iter().collect::<Vec<_>>(), None)
    }

    /// Whether the script declares or assigns this global.
    pub fn defines(&self, name: &str) -> bool {
        self.declares(name) || self.assigned.contains(name) || self.variables.contains_key(name)
    }

    /// Whether the global exists before the first statement runs.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    pub fn emit(&mut self, stmt: Stmt) -> Result<()> {
        if self.trying.is_some() {
            return Err(unsupported("an effect inside `try`"));
        }
        self.stmts.push(stmt);
        Ok(())
    }

    /// The value, or a failure of the row where it is null.
    pub fn required(&self, expr: Expr) -> Expr {
        expr.required(&self.origin)
    }

    pub fn plain(&mut self, js: &Js) -> Result<Value> {
        match js {
            Js::Value(value) => Ok(value.clone()),
            Js::Host(..) => self.host.plain(self, js),
            Js::Object { key, is_array: true } => {
                Ok(Value::of_text(self.joined_items(key, &Expr::text(","))?).wrapped(None))
            }
            Js::Object { .. } => Ok(Value::of_text(Expr::text("[object Object]")).wrapped(None)),
            Js::Path(path) => Err(unsupported(format_args!("`{path}`"))),
            _ => Err(unsupported("a regular expression as a plain value")),
        }
    }

    pub fn plains(&mut self, all: &[Js]) -> Result<Vec<Value>> {
        all.iter().map(|js| self.plain(js)).collect()
    }

    pub(crate) fn value(&mut self, ex: &Ex) -> Result<Value> {
        let js = self.expression(ex)?;
        self.plain(&js)
    }

    /// Evaluates the expressions in order.
    pub(crate) fn all<'e>(&mut self, exs: impl IntoIterator<Item = &'e Ex>) -> Result<Vec<Js>> {
        let mut all: Vec<Js> = Vec::new();
        for ex in exs {
            let assigns = |ex: &Ex| match ex {
                Ex::Call(callee, _) => matches!(&**callee, Ex::Name(name) if self.function(name).is_some()),
                other => matches!(other, Ex::Assign(..)),
            };
            if !all.is_empty() && ex.any(&assigns) {
                for earlier in &mut all {
                    if let Js::Value(value) = earlier {
                        *value = self.copied(value, "value");
                    }
                }
            }
            all.push(self.expression(ex)?);
        }
        Ok(all)
    }

    pub(crate) fn expression(&mut self, ex: &Ex) -> Result<Js> {
        Ok(Js::Value(match ex {
            Ex::Null => Value::null(),
            Ex::Bool(value) => Value::of_bool(Expr::bool(*value)),
            Ex::Number(value) => Value::of_number(number(*value)),
            Ex::Text(text) => {
                let value = self.redactor.value(text);
                if value.value().is_none() && self.flags.is_empty() {
                    let message = "A literal held a secret and became a reference. Create that secret.".to_owned();
                    self.flags.push(Review { code: "secret-in-code", message });
                }
                Value::of_text(value)
            }
            Ex::Regex(pattern, flags) => return Ok(Js::Regex(self.public(pattern)?, flags.clone())),
            Ex::Name(name) => return self.named(name),
            Ex::Member(owner, key) => {
                let both = self.all([&**owner, key])?;
                let key = self.plain(&both[1])?;
                return self.member(&both[0], &key);
            }
            Ex::Call(callee, arguments) => return self.call(callee, arguments),
            Ex::New(class, arguments) => {
                let Js::Path(class) = self.callee(class)? else { return Err(unsupported("`new` on a value")) };
                let arguments = self.all(arguments)?;
                return self.construct(&class, &arguments);
            }
            Ex::Unary("typeof", operand) => self.type_of(operand)?,
            Ex::Unary("!", operand) => Value::of_bool(self.condition(operand)?.negated()),
            Ex::Unary(operator, operand) => Self::unary(operator, &self.value(operand)?)?,
            Ex::Binary(operator @ ("&&" | "||"), left, right) => {
                let left = self.value(left)?;
                let left = self.held(left);
                return self.either(&left.truth(), &mut |this, holds| match holds == (*operator == "&&") {
                    true => this.expression(right),
                    false => Ok(Value { nullable: left.nullable && !holds, ..left.clone() }.into()),
                });
            }
            Ex::Binary(operator, left, right) => {
                let both = self.all([&**left, right])?;
                self.binary(operator, &both[0], &both[1])?
            }
            Ex::Conditional(condition, then, otherwise) => {
                let condition = self.condition(condition)?;
                return self
                    .either(&condition, &mut |this, holds| this.expression(if holds { then } else { otherwise }));
            }
            Ex::Assign(target, value) => return self.assign(target, value),
            Ex::Postfix(target, assignment) => {
                let old = Value::of_number(self.value(target)?.number()?);
                let old = self.copied(&old, "old");
                self.expression(assignment)?;
                old
            }
            Ex::Sequence(all) => return Ok(self.all(all)?.pop().unwrap_or(Value::undefined().into())),
            Ex::Array(items) => {
                let items = self.all(items)?;
                return Ok(self.array(items));
            }
            Ex::Object(entries) => {
                let values = self.all(entries.iter().map(|(_, value)| value))?;
                entries.iter().for_each(|(_, value)| self.share(value));
                let keys = entries.iter().map(|(key, _)| self.public(key)).collect::<Result<Vec<_>>>()?;
                return Ok(self.object(keys.into_iter().zip(values).collect(), false));
            }
            Ex::Unsupported(construct) => return Err(unsupported(construct)),
        }))
    }

    /// For text that must be known while compiling.
    fn public(&self, text: &str) -> Result<String> {
        let is_public = self.redactor.value(text).value().is_some();
        is_public.then(|| text.to_owned()).ok_or_else(|| unsupported("a secret in a key or a regular expression"))
    }

    /// Whether the expression is true.
    pub(crate) fn condition(&mut self, ex: &Ex) -> Result<Expr> {
        let Ex::Binary(operator @ ("&&" | "||"), left, right) = ex else {
            return Ok(match self.expression(ex)? {
                Js::Value(value) => self.held_unless_plain(value).truth(),
                _ => Expr::bool(true),
            });
        };
        let left = self.condition(left)?;
        let result = self.either(&left, &mut |this, holds| {
            let truth = if holds == (*operator == "&&") { this.condition(right)? } else { Expr::bool(holds) };
            Ok(Value::of_bool(truth).into())
        })?;
        Ok(self.plain(&result)?.truth())
    }

    fn held_unless_plain(&mut self, value: Value) -> Value {
        if value.only(Kind::Bool).is_some() { value } else { self.held(value) }
    }

    /// The value of the side that the condition picks. The other side is not evaluated.
    pub fn either(&mut self, condition: &Expr, side: &mut dyn FnMut(&mut Self, bool) -> Result<Js>) -> Result<Js> {
        if let Some(holds) = condition.as_bool() {
            return side(self, holds);
        }
        let condition = self.caught(condition);
        let (then, a) = self.path(|this| side(this, true))?;
        let (otherwise, b) = self.path(|this| side(this, false))?;
        let is_plain = |path: &crate::scope::Path| path.stmts.is_empty() && path.end.as_ref() == Some(&self.variables);
        if let (Js::Value(a), Js::Value(b), true) = (&a, &b, is_plain(&then) && is_plain(&otherwise)) {
            return Ok(Value::choose(&condition, a, b).into());
        }
        let key = self.fresh_key("choice");
        let mut with_result = |mut path: crate::scope::Path, result: Js| {
            let Some(end) = path.end.take() else { return Ok(path) };
            let (rest, _) = self.path(|this| {
                this.variables = end;
                Ok(this.set(&key, result))
            })?;
            path.stmts.extend(rest.stmts);
            Ok::<_, decant_ir::Gap>(crate::scope::Path { end: rest.end, ..path })
        };
        let (then, otherwise) = (with_result(then, a)?, with_result(otherwise, b)?);
        self.join(condition, then, otherwise);
        self.take(&key)
    }

    /// Reads a temporary for the last time.
    pub(crate) fn take(&mut self, key: &str) -> Result<Js> {
        let js = self.get(key);
        self.variables.remove(key);
        js
    }

    /// The key of a variable.
    pub(crate) fn key(&self, name: &str) -> String {
        let is_local =
            |frame: &&Frame| frame.function.declares(name) || frame.function.parameters.iter().any(|p| p == name);
        self.frames.last().filter(is_local).map_or_else(|| name.to_owned(), |frame| format!("{}.{name}", frame.key))
    }

    fn function(&self, name: &str) -> Option<Rc<Program>> {
        let inner = self.frames.iter().rev().find_map(|frame| frame.function.functions.get(name));
        inner.or_else(|| self.functions.get(name)).cloned()
    }

    fn named(&mut self, name: &str) -> Result<Js> {
        let key = self.key(name);
        if self.variables.contains_key(&key) || self.own.contains(&key) {
            return self.get(&key);
        }
        match name {
            "undefined" => return Ok(Value::undefined().into()),
            "NaN" => return Ok(Value::of_number(nan()).into()),
            "Infinity" => return Ok(Value::of_number(number(f64::INFINITY)).into()),
            _ if BUILT_IN.split(' ').any(|known| known == name) || self.function(name).is_some() => {
                return Ok(Js::Path(name.to_owned()));
            }
            _ => {}
        }
        match self.host.field(self, name, true)? {
            Some(field) => {
                self.demanded.insert(key);
                Ok(self.set(name, field))
            }
            None if self.assigned.contains(name) => self.get(name),
            None => Err(invalid(format_args!("it reads `{name}`, which is neither a field nor a variable"))),
        }
    }

    /// The operand of `typeof`, which may be a name that does not exist.
    pub(crate) fn probed(&mut self, ex: &Ex) -> Result<Js> {
        match ex {
            Ex::Name(name) if self.assigned.contains(name) => self.get(&self.key(name)),
            Ex::Name(name) => self.named(name).or_else(|_| Ok(Value::undefined().into())),
            _ => self.expression(ex),
        }
    }

    pub(crate) fn assign_name(&mut self, name: &str, js: Js) -> Js {
        let key = self.key(name);
        self.own.insert(key.clone());
        self.set(&key, js)
    }

    fn callee(&mut self, ex: &Ex) -> Result<Js> {
        match ex {
            Ex::Name(name) if !matches!(self.variables.get(&self.key(name)), Some(entry) if matches!(entry.js, Js::Path(_))) => {
                Ok(Js::Path(name.clone()))
            }
            _ => self.expression(ex),
        }
    }

    fn call(&mut self, callee: &Ex, arguments: &[Ex]) -> Result<Js> {
        if let Ex::Member(owner, name) = callee
            && let Ex::Text(name) = &**name
        {
            let all = self.all([&**owner].into_iter().chain(arguments))?;
            return match self.changing_method(owner, &all[0], name, &all[1..])? {
                Some(result) => Ok(result),
                None => self.method(&all[0], name, &all[1..]),
            };
        }
        let Js::Path(name) = self.callee(callee)? else { return Err(unsupported("a call of a value")) };
        let values = self.all(arguments)?;
        if let Some(function) = self.function(&name) {
            arguments.iter().for_each(|argument| self.share(argument));
            return self.inlined(&name, &function, values);
        }
        if self.with_math
            && let Some(result) = self.math(&name, &values)?
        {
            return Ok(result.into());
        }
        match self.host.function(self, &name, &values)? {
            Some(result) => Ok(result),
            None => self.global(&name, &values),
        }
    }

    /// Evaluates a value for its failure alone.
    pub fn discard(&mut self, js: &Js) {
        if let Js::Value(value) = js
            && value.exprs().any(Expr::fallible)
        {
            self.copied(value, "unused");
        }
    }

    /// A constant text, for what must be known while compiling.
    pub fn constant(value: &Value, what: &str) -> Result<String> {
        let text = value.text()?;
        text.as_text().map(str::to_owned).ok_or_else(|| unsupported(format_args!("a computed {what}")))
    }

    pub(crate) fn now() -> Expr {
        Expr::prim(decant_ir::Prim::Now, [], decant_ir::Type::Timestamp)
    }
}
