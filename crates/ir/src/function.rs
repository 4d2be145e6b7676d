//! Named functions: a tool's library and the routines that its users wrote.

use std::sync::Arc;

use crate::expr::Traits;
use crate::passes::fold::{self, Formula};
use crate::{Col, Expr, Ids, Name, Node, Prim, Stmt, Type};

/// A function without effects. It is defined once, on top of the primitives.
#[derive(Debug)]
pub struct Function {
    /// Unique among the modules of one conversion.
    pub module: Name,
    /// Unique within the module.
    pub name: Name,
    pub parameters: Vec<Col>,
    pub result: Type,
    pub body: Vec<Stmt>,
    /// The body as expressions, unless it has a loop.
    pub formula: Option<Formula>,
    fallible: bool,
    volatile: bool,
}

/// Functions that are printed together.
#[derive(Debug)]
pub struct Module {
    pub name: Name,
    pub description: String,
    pub functions: Vec<Arc<Function>>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        std::ptr::eq(self, other)
    }
}

/// How many nodes a body may add to its arguments and still read better in place than as a call.
const INLINE_NODES: u32 = 5;

impl Function {
    pub fn new(module: Name, name: Name, parameters: Vec<Col>, result: Type, body: Vec<Stmt>, ids: &Ids) -> Function {
        let formula = fold::function(&body, result, &format!("{module}.{name}").into(), ids);
        let (mut fallible, mut volatile) = (false, false);
        Stmt::walk(&body, &mut |stmt| {
            fallible |= matches!(stmt, Stmt::Fail(_));
            stmt.each_expr(&mut |expr| {
                fallible |= expr.fallible();
                volatile |= expr.volatile();
            });
        });
        Function { module, name, parameters, result, body, formula, fallible, volatile }
    }

    /// A call, or the body itself where that is about as short.
    pub fn call(function: &Arc<Function>, arguments: Vec<Expr>, origin: &Name) -> Expr {
        let mut traits = Traits::of(&arguments);
        let expanded = function.expand(&arguments, origin);
        match &expanded {
            Some(body) if body.size() <= traits.size + INLINE_NODES => return body.clone(),
            Some(body) => traits.fallible |= body.fallible(),
            None => traits.fallible |= function.fallible,
        }
        traits.volatile |= function.volatile;
        let nullable = expanded.is_none_or(|body| body.nullable());
        let call = Node::Call { function: function.clone(), arguments, origin: origin.clone() };
        Expr::new(call, function.result, nullable, traits)
    }

    /// The body with the arguments in place, unless that would repeat a draw or lose a failure.
    pub fn expand(&self, arguments: &[Expr], origin: &Name) -> Option<Expr> {
        let body = relabelled(&self.formula.as_ref()?.inlined()?, origin);
        let bind = |keep: &dyn Fn(&Expr) -> bool| {
            body.substitute(&mut |column| {
                let argument = &arguments[self.parameters.iter().position(|parameter| parameter == column)?];
                keep(argument).then(|| argument.clone())
            })
        };
        let mut impure = self.parameters.iter().zip(arguments).filter(|(_, argument)| !argument.pure()).peekable();
        if impure.peek().is_some() {
            // Constants go in first, as they decide which branches remain.
            let specialised = bind(&|argument| argument.value().is_some());
            let safe = |(parameter, argument): (&Col, &Expr)| {
                fold::always_reads(&specialised, parameter)
                    && (!argument.volatile() || fold::count_reads(&specialised, parameter) == 1)
            };
            if !impure.all(safe) {
                return None;
            }
        }
        Some(bind(&|_| true))
    }
}

fn relabelled(expr: &Expr, origin: &Name) -> Expr {
    expr.rewrite(&mut |part| match part.as_prim(Prim::Require) {
        Some([value, _]) => Some(relabelled(value, origin).required(origin)),
        _ => (!part.fallible()).then(|| part.clone()),
    })
}
