//! Expressions: immutable, shared trees that are simplified as they are built.

use std::sync::Arc;

use crate::{Arith, Col, Comparison, Function, Name, Prim, Type, Value, simplify};

#[derive(Clone, Debug)]
pub struct Expr {
    node: Arc<Node>,
    ty: Type,
    nullable: bool,
    traits: Traits,
}

#[derive(Debug, PartialEq)]
pub enum Node {
    Const(Value),
    Column(Col),
    Variable(Variable),
    Prim(Prim, Vec<Expr>),
    /// `origin` names the place of the call, for the message of a failure.
    Call {
        function: Arc<Function>,
        arguments: Vec<Expr>,
        origin: Name,
    },
}

/// A value that the whole job shares.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// One of the job's declared parameters.
    Parameter(Name),
    /// Given by the runtime: `pid`, `root_pid`, `father_pid`, `environment`, and in a failure handler
    /// `error_message` and `error_component`.
    Builtin(&'static str),
    /// A named reference that stands where the export held a password or key.
    Secret(Name),
}

/// What holds for an expression as a whole, kept so that nobody has to walk it again.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub size: u32,
    pub fallible: bool,
    pub volatile: bool,
    pub reads_columns: bool,
}

impl Traits {
    pub(crate) fn of(parts: &[Expr]) -> Traits {
        parts.iter().fold(Traits { size: 1, ..Traits::default() }, |all, part| Traits {
            size: all.size.saturating_add(part.traits.size),
            fallible: all.fallible | part.traits.fallible,
            volatile: all.volatile | part.traits.volatile,
            reads_columns: all.reads_columns | part.traits.reads_columns,
        })
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.ty == other.ty && self.size() == other.size() && (self.is(other) || self.node == other.node)
    }
}

impl Expr {
    pub(crate) fn new(node: Node, ty: Type, nullable: bool, traits: Traits) -> Expr {
        Expr { node: Arc::new(node), ty, nullable, traits }
    }

    pub fn constant(value: Value, ty: Type) -> Expr {
        let nullable = value == Value::Null;
        Expr::new(Node::Const(value), ty, nullable, Traits::of(&[]))
    }

    pub fn null(ty: Type) -> Expr {
        Expr::constant(Value::Null, ty)
    }

    pub fn bool(value: bool) -> Expr {
        Expr::constant(Value::Bool(value), Type::Bool)
    }

    pub fn int(value: i32) -> Expr {
        Expr::constant(Value::Int(value.into()), Type::Int32)
    }

    pub fn text(value: impl Into<Name>) -> Expr {
        Expr::constant(Value::Text(value.into()), Type::Text)
    }

    pub fn column(column: &Col) -> Expr {
        let traits = Traits { reads_columns: true, ..Traits::of(&[]) };
        Expr::new(Node::Column(column.clone()), column.ty, column.nullable, traits)
    }

    pub fn variable(variable: Variable, ty: Type) -> Expr {
        let nullable = matches!(variable, Variable::Parameter(_));
        Expr::new(Node::Variable(variable), ty, nullable, Traits::of(&[]))
    }

    /// Applies a primitive. The result is already simplified.
    pub fn prim(prim: Prim, arguments: impl Into<Vec<Expr>>, ty: Type) -> Expr {
        simplify::apply(prim, arguments.into(), ty)
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn nullable(&self) -> bool {
        self.nullable
    }

    /// Whether evaluating it can fail the row.
    pub fn fallible(&self) -> bool {
        self.traits.fallible
    }

    /// Whether evaluating it twice gives two values.
    pub fn volatile(&self) -> bool {
        self.traits.volatile
    }

    /// Whether it may be dropped, moved or repeated.
    pub fn pure(&self) -> bool {
        !self.fallible() && !self.volatile()
    }

    pub fn reads_columns(&self) -> bool {
        self.traits.reads_columns
    }

    /// The number of nodes.
    pub fn size(&self) -> u32 {
        self.traits.size
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self.node(), Node::Const(_) | Node::Column(_) | Node::Variable(_))
    }

    fn is(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
    }

    /// The same expression, in a place where it is known not to be null.
    #[must_use]
    pub fn known_present(&self) -> Expr {
        Expr { nullable: self.is_null_constant(), ..self.clone() }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Node::Const(value) = self.node() { Some(value) } else { None }
    }

    pub fn is_null_constant(&self) -> bool {
        self.value() == Some(&Value::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Some(Value::Bool(value)) = self.value() { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Some(Value::Int(value)) = self.value() { Some(*value) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Some(Value::Text(value)) = self.value() { Some(value) } else { None }
    }

    pub fn as_column(&self) -> Option<&Col> {
        if let Node::Column(column) = self.node() { Some(column) } else { None }
    }

    /// The arguments, if this applies `prim`.
    pub fn as_prim(&self, prim: Prim) -> Option<&[Expr]> {
        match self.node() {
            Node::Prim(found, arguments) if *found == prim => Some(arguments),
            _ => None,
        }
    }

    pub fn arguments(&self) -> &[Expr] {
        match self.node() {
            Node::Prim(_, arguments) | Node::Call { arguments, .. } => arguments,
            Node::Const(_) | Node::Column(_) | Node::Variable(_) => &[],
        }
    }

    /// Visits this expression and all below it, parents first.
    pub fn visit(&self, visitor: &mut impl FnMut(&Expr)) {
        visitor(self);
        self.arguments().iter().for_each(|argument| argument.visit(visitor));
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.arguments().iter().any(|argument| argument.any(test))
    }

    pub fn each_column(&self, visitor: &mut impl FnMut(&Col)) {
        if self.reads_columns() {
            self.visit(&mut |part| part.as_column().into_iter().for_each(&mut *visitor));
        }
    }

    /// The same operation on other arguments.
    #[must_use]
    pub fn with_arguments(&self, new: Vec<Expr>) -> Expr {
        if new.iter().zip(self.arguments()).all(|(new, old)| new.is(old) && new.nullable == old.nullable) {
            return self.clone();
        }
        let rebuilt = match self.node() {
            Node::Prim(prim, _) => Expr::prim(*prim, new, self.ty),
            Node::Call { function, origin, .. } => Function::call(function, new, origin),
            Node::Const(_) | Node::Column(_) | Node::Variable(_) => return self.clone(),
        };
        if self.nullable { rebuilt } else { rebuilt.known_present() }
    }

    /// Replaces each outermost part for which `replace` gives something.
    #[must_use]
    pub fn rewrite(&self, replace: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        match replace(self) {
            Some(new) if self.nullable => new,
            Some(new) => new.known_present(),
            None if self.is_leaf() => self.clone(),
            None => self.with_arguments(self.arguments().iter().map(|part| part.rewrite(replace)).collect()),
        }
    }

    #[must_use]
    pub fn substitute(&self, replace: &mut impl FnMut(&Col) -> Option<Expr>) -> Expr {
        self.rewrite(&mut |part| match part.as_column() {
            Some(column) => replace(column),
            None => (!part.reads_columns()).then(|| part.clone()),
        })
    }
}

/// Shorthands for the primitives that readers use most.
impl Expr {
    pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let ty = then.ty;
        Expr::prim(Prim::If, [condition, then, otherwise], ty)
    }

    pub fn concat(parts: impl Into<Vec<Expr>>) -> Expr {
        Expr::prim(Prim::Concat, parts, Type::Text)
    }

    pub fn global(key: Expr, ty: Type) -> Expr {
        Expr::prim(Prim::Global, [key], ty)
    }

    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        conditions.into_iter().fold(Expr::bool(true), Expr::and)
    }

    pub fn any_of(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        conditions.into_iter().fold(Expr::bool(false), Expr::or)
    }

    pub fn and(self, other: Expr) -> Expr {
        Expr::prim(Prim::And, [self, other], Type::Bool)
    }

    pub fn or(self, other: Expr) -> Expr {
        Expr::prim(Prim::Or, [self, other], Type::Bool)
    }

    pub fn negated(self) -> Expr {
        self.apply(Prim::Not, Type::Bool)
    }

    pub fn is_null(self) -> Expr {
        self.apply(Prim::IsNull, Type::Bool)
    }

    pub fn or_else(self, fallback: Expr) -> Expr {
        let ty = self.ty;
        Expr::prim(Prim::Coalesce, [self, fallback], ty)
    }

    pub fn required(self, origin: &Name) -> Expr {
        let ty = self.ty;
        Expr::prim(Prim::Require, [self, Expr::text(origin.clone())], ty)
    }

    pub fn same(self, other: Expr) -> Expr {
        Expr::prim(Prim::Same, [self, other], Type::Bool)
    }

    pub fn compare(self, comparison: Comparison, other: Expr) -> Expr {
        Expr::prim(Prim::Compare(comparison), [self, other], Type::Bool)
    }

    pub fn arith(self, operator: Arith, other: Expr) -> Expr {
        let ty = self.ty;
        Expr::prim(Prim::Arith(operator), [self, other], ty)
    }

    pub fn convert(self, ty: Type) -> Expr {
        self.apply(Prim::Convert, ty)
    }

    pub fn into_text(self) -> Expr {
        self.apply(Prim::ToText, Type::Text)
    }

    /// Applies a primitive of one argument.
    pub fn apply(self, prim: Prim, ty: Type) -> Expr {
        Expr::prim(prim, [self], ty)
    }
}
