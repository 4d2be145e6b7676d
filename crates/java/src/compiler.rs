//! The compiler's state, and how it resolves names.

use decant_ir::{Col, Expr, Ids, Name, Prim, Review, Stmt, Type, Value};
use decant_source::Redactor;

use crate::ast::Ex;
use crate::{Classes, JType, Primitive, Result, Trust, Typed, invalid, parse, unsupported};

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Place {
    /// It can be read, but not assigned.
    Value(Typed),
    Local(Col, JType),
    Parameter(Name, JType),
    /// A job variable under this key.
    Global(Name, JType),
}

/// What a call gives.
pub enum Outcome {
    Value(Typed),
    Effect(Vec<Stmt>),
}

/// The names and objects that the surrounding tool puts in scope.
pub trait Host {
    /// `path` is `["jobName"]` or `["row1", "id"]`. `None` when its first name is not the host's.
    fn place(&self, path: &[&str]) -> Option<Result<Place>>;

    /// A call of `owner.method`. `None` when it is not the host's.
    fn call(
        &self,
        compiler: &mut Compiler<'_>,
        owner: &str,
        method: &str,
        arguments: &[Typed],
    ) -> Option<Result<Outcome>>;

    /// Whether a text of the host's may be the very object that a literal or another of its texts is.
    fn shares_texts(&self) -> bool {
        true
    }
}

pub struct Compiler<'a> {
    pub(crate) ids: &'a Ids,
    pub(crate) classes: &'a Classes,
    pub(crate) host: Option<&'a dyn Host>,
    redactor: &'a Redactor,
    /// Where the code stands, for the message of a row that fails.
    pub origin: Name,
    /// What a person should look at in the code compiled so far.
    pub flags: Vec<Review>,
    /// Innermost last.
    pub(crate) locals: Vec<(String, Place)>,
    /// The class and result type of the method being compiled.
    pub(crate) method: Option<(&'a str, JType)>,
    pub(crate) trust: Trust,
    pub(crate) loops: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(
        ids: &'a Ids,
        classes: &'a Classes,
        host: Option<&'a dyn Host>,
        redactor: &'a Redactor,
        origin: Name,
    ) -> Self {
        let (flags, locals) = (Vec::new(), Vec::new());
        Compiler { ids, classes, host, redactor, origin, flags, locals, method: None, trust: Trust::User, loops: 0 }
    }

    pub fn expression(&mut self, code: &str) -> Result<Typed> {
        self.value(&parse::expression(code)?)
    }

    /// An expression, converted as an assignment to `ty` would.
    pub fn expression_as(&mut self, code: &str, ty: JType) -> Result<Expr> {
        self.value_as(&parse::expression(code)?, ty)
    }

    /// The locals that the code declares at its top level stay in scope.
    pub fn statements(&mut self, code: &str) -> Result<Vec<Stmt>> {
        self.sequence(&parse::statements(code)?)
    }

    /// The locals in scope.
    pub fn locals(&self) -> &[(String, Place)] {
        &self.locals
    }

    pub fn flag(&mut self, code: &'static str, message: impl Into<String>) {
        self.flags.push(Review { code, message: message.into() });
    }

    /// The value of an object on which a method is called: null fails the row.
    pub(crate) fn present(&self, expr: Expr) -> Expr {
        expr.required(&self.origin)
    }

    /// For a value that its translation evaluates more than once.
    pub(crate) fn repeatable(expr: Expr) -> Result<Expr> {
        if expr.volatile() { Err(unsupported("a sequence or random value as an operand here")) } else { Ok(expr) }
    }

    pub(crate) fn value_as(&mut self, ex: &Ex, ty: JType) -> Result<Expr> {
        match (ex, ty) {
            (Ex::Items(items), JType::Array(item)) => {
                let items = items.iter().map(|ex| self.value_as(ex, *item)).collect::<Result<Vec<_>>>()?;
                Ok(Expr::prim(Prim::MakeList, items, ty.ir()))
            }
            _ => self.value(ex)?.assign(ty, &self.origin),
        }
    }

    pub(crate) fn value(&mut self, ex: &Ex) -> Result<Typed> {
        let literal = |value, primitive: Primitive| {
            Typed::new(Expr::constant(value, primitive.ir()), JType::Primitive(primitive))
        };
        Ok(match ex {
            Ex::Null => Typed::new(Expr::null(Type::Unknown), JType::Null),
            Ex::Bool(value) => Typed::boolean(Expr::bool(*value)),
            Ex::Integer(value, primitive) => literal(Value::Int(*value), *primitive),
            Ex::Float(value, primitive) => literal(Value::Float(*value), *primitive),
            Ex::Char(letter) => Typed::new(Expr::text(letter.to_string()), JType::CHAR),
            Ex::Text(text) => {
                let value = self.redactor.value(text);
                if value.value().is_none() {
                    self.flag("secret-in-code", "A literal held a secret and became a reference. Create that secret.");
                }
                Typed::string(value)
            }
            Ex::Name(_) | Ex::Field(..) => return self.named(ex),
            Ex::Call { target, name, arguments } => match self.call(target.as_deref(), name, arguments)? {
                Outcome::Value(value) => value,
                Outcome::Effect(_) => return Err(unsupported(format_args!("`{name}` inside an expression"))),
            },
            Ex::New { class, arguments } => {
                let ty = JType::named(class)?;
                let arguments = self.values(arguments)?;
                self.construct(ty, &arguments)?
            }
            Ex::NewArray { ty, items } => {
                let ty = JType::named(ty)?;
                Typed::new(self.value_as(items, ty)?, ty)
            }
            Ex::Index(list, index) => {
                let (list, index) = (self.value(list)?, self.value_as(index, JType::INT)?);
                let JType::Array(item) = list.ty else { return Err(invalid(format_args!("{} has no items", list.ty))) };
                Typed::new(self.item(list.expr, index, *item)?, *item)
            }
            Ex::Cast(ty, value) => {
                let ty = JType::named(ty)?;
                Typed::new(self.value(value)?.cast(ty, &self.origin)?, ty)
            }
            Ex::Unary(operator, operand) => {
                let operand = self.value(operand)?;
                self.unary(operator, &operand)?
            }
            Ex::Binary(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.binary(operator, &left, &right)?
            }
            Ex::Conditional(condition, then, otherwise) => {
                let condition = self.value_as(condition, JType::BOOLEAN)?;
                let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
                self.conditional(condition, &then, &otherwise)?
            }
            Ex::Items(_) => return Err(invalid("a list of items stands where no array is declared")),
            Ex::Assign { .. } => return Err(unsupported("an assignment inside an expression")),
            Ex::Unsupported(construct) => return Err(unsupported(construct)),
        })
    }

    fn values(&mut self, exs: &[Ex]) -> Result<Vec<Typed>> {
        exs.iter().map(|ex| self.value(ex)).collect()
    }

    fn item(&self, list: Expr, index: Expr, ty: JType) -> Result<Expr> {
        let item = Expr::prim(Prim::Item, [self.present(list.clone()), index], ty.ir());
        // Only a list that was written out can hold a null, which is then no failure.
        match list.as_prim(Prim::MakeList).filter(|items| items.iter().any(Expr::nullable)) {
            Some(_) => Err(unsupported("an array that can hold null")),
            None => Ok(self.present(item)),
        }
    }

    pub(crate) fn place(&self, path: &[&str]) -> Option<Result<Place>> {
        match self.locals.iter().rev().find(|(name, _)| name == path[0]) {
            Some((_, place)) => (path.len() == 1).then(|| Ok(place.clone())),
            None => self.host?.place(path),
        }
    }

    pub(crate) fn read(place: Place) -> Typed {
        let present =
            |expr: Expr, ty: JType| Typed::new(if ty.is_primitive() { expr.known_present() } else { expr }, ty);
        match place {
            Place::Value(value) => value,
            Place::Local(local, ty) => present(local.expr(), ty),
            Place::Parameter(name, ty) => Typed::new(Expr::variable(decant_ir::Variable::Parameter(name), ty.ir()), ty),
            Place::Global(key, ty) => present(Expr::global(Expr::text(key), ty.ir()), ty),
        }
    }

    fn named(&mut self, ex: &Ex) -> Result<Typed> {
        let path = ex.path();
        if let Some(place) = path.as_deref().filter(|path| path.len() <= 2).and_then(|path| self.place(path)) {
            return place.map(Compiler::read);
        }
        let constant = match (path.as_deref(), self.method) {
            (Some([.., class, name]), _) => self.constant(class, name),
            (Some([name]), Some((class, _))) => self.constant(class, name),
            _ => None,
        };
        match (constant, ex) {
            (Some(constant), _) => Ok(constant),
            (None, Ex::Field(list, name)) if name == "length" => match self.value(list)? {
                Typed { expr, ty: JType::Array(_) } => {
                    Ok(Typed::int(self.present(expr).apply(Prim::Size, Type::Int32)))
                }
                other => Err(unsupported(format_args!("the length of {}", other.ty))),
            },
            _ => {
                Err(unsupported(format_args!("`{}`", path.map_or_else(|| "a field".to_owned(), |path| path.join(".")))))
            }
        }
    }

    pub(crate) fn call(&mut self, target: Option<&Ex>, name: &str, arguments: &[Ex]) -> Result<Outcome> {
        let Some(target) = target else {
            let (class, _) = self.method.ok_or_else(|| unsupported(format_args!("`{name}`")))?;
            let arguments = self.values(arguments)?;
            return self.static_call(class, name, &arguments);
        };
        let is_value = |path: &[&str]| {
            let constant = match (path, self.method) {
                ([.., class, field], _) => self.constant(class, field),
                ([field], Some((class, _))) => self.constant(class, field),
                _ => None,
            };
            constant.is_some() || (path.len() <= 2 && self.place(path).is_some())
        };
        let Some(path) = target.path().filter(|path| !is_value(path)) else {
            let (receiver, arguments) = (self.value(target)?, self.values(arguments)?);
            return self.method_call(&receiver, name, &arguments).map(Outcome::Value);
        };
        let owner = match path.as_slice() {
            [.., "System", stream] => &format!("System.{stream}"),
            _ => path[path.len() - 1],
        };
        let arguments = self.values(arguments)?;
        self.host
            .and_then(|host| host.call(self, owner, name, &arguments))
            .unwrap_or_else(|| self.static_call(owner, name, &arguments))
    }
}
