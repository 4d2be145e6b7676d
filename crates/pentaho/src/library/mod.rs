//! Kettle's own functions, each defined once and printed under its name.

use std::sync::{Arc, LazyLock};

use decant_ir::{Col, Expr, Function, Ids, Module, Name, Prim, Stmt, Type};
use decant_java::{Classes, JType, Primitive, Trust, Typed};

use crate::convert::{KINDS, known, only_if, turns_out};
use crate::meta::{Meta, type_name};
use crate::{Result, steps, unsupported};

const MODULE: &str = "Kettle";
const CLASS: &str = "KettleSteps";

static STEPS: LazyLock<Classes> =
    LazyLock::new(|| Classes::compile(&[include_str!("steps.java")], Trust::Library, None, |class| class.into()));

/// For each type, the conversion to it of a value whose own type only the run knows.
static CONVERSIONS: LazyLock<[Arc<Function>; 6]> = LazyLock::new(|| {
    KINDS.map(|(_, to)| {
        let (ids, name) = (Ids::default(), Name::from(format!("to{}", type_name(to))));
        let (parameter, origin) = (ids.column("value", Type::Unknown, true), format!("{MODULE}.{name}").into());
        let value = parameter.expr();
        let result = KINDS.iter().rev().fold(Expr::null(to), |others, (_, from)| {
            let own = known(value.clone().convert(*from), &Meta::default(), to, &origin);
            let fails = || only_if(value.clone().is_null().negated(), Expr::null(to).required(&origin));
            Expr::choose(turns_out(&value, *from), own.unwrap_or_else(|_| fails()), others)
        });
        Arc::new(Function::new(MODULE.into(), name, vec![parameter], to, vec![Stmt::Return(result)], &ids))
    })
});

/// Such a value as text, by the masks for whole and other numbers. Booleans are words or letters.
static FORMATTED: LazyLock<Arc<Function>> = LazyLock::new(|| {
    let (ids, origin) = (Ids::default(), Name::from(format!("{MODULE}.formatted")));
    let parameters = [("value", Type::Unknown), ("whole", Type::Text), ("fraction", Type::Text), ("words", Type::Bool)];
    let parameters = parameters.map(|(name, ty)| ids.column(name, ty, ty == Type::Unknown));
    let [value, whole, fraction, words] = parameters.each_ref().map(Col::expr);
    let truth = value.clone().convert(Type::Bool);
    let spelt = Expr::choose(truth.clone(), Expr::text("true"), only_if(truth.negated(), Expr::text("false")));
    let others = converted(value.clone(), Type::Text, &origin);
    let others = Expr::choose(turns_out(&value, Type::Bool).and(words), spelt, others);
    let masks = [(Type::BigDecimal, &fraction), (Type::Float64, &fraction), (Type::Int64, &whole)];
    let result = masks.into_iter().fold(others, |others, (ty, mask)| {
        let text = Expr::prim(Prim::FormatNumber, [value.clone().convert(ty), mask.clone()], Type::Text);
        Expr::choose(turns_out(&value, ty), text, others)
    });
    let body = vec![Stmt::Return(result)];
    Arc::new(Function::new(MODULE.into(), "formatted".into(), parameters.to_vec(), Type::Text, body, &ids))
});

pub fn formatted(value: Expr, meta: &Meta, origin: &Name) -> Expr {
    let [whole, fraction] = [Type::Int64, Type::Float64].map(|ty| Expr::text(meta.mask_for(ty)));
    Function::call(&FORMATTED, vec![value, whole, fraction, Expr::bool(meta.length >= Some(3))], origin)
}

pub fn converted(value: Expr, to: Type, origin: &Name) -> Expr {
    let function = CONVERSIONS.iter().find(|function| function.result == to);
    function.map_or_else(|| Expr::null(to), |function| Function::call(function, vec![value], origin))
}

/// A call of a function of `steps.java`.
pub fn call(name: &str, arguments: impl IntoIterator<Item = Expr>, origin: &Name) -> Result<Expr> {
    call_in((&STEPS, CLASS), name, arguments, origin)
}

/// A call of a function of any compiled class of the library.
pub fn call_in(
    (classes, class): (&Classes, &str),
    name: &str,
    arguments: impl IntoIterator<Item = Expr>,
    origin: &Name,
) -> Result<Expr> {
    let typed = |value: Expr| {
        let ty = match value.ty() {
            Type::Int32 => JType::INT,
            Type::Int64 => JType::Boxed(Primitive::Long),
            Type::Float64 => JType::Boxed(Primitive::Double),
            Type::Bool => JType::BOOLEAN,
            Type::Timestamp => JType::Date,
            _ => JType::String,
        };
        Typed::new(value, ty)
    };
    let called = classes.call(class, name, &arguments.into_iter().map(typed).collect::<Vec<_>>(), origin);
    called.unwrap_or_else(|| Err(unsupported(name))).map(|(result, _)| result.expr)
}

pub fn modules() -> Vec<Arc<Module>> {
    let description = "Kettle's conversions of a value whose type is known only when the job runs.".to_owned();
    let functions = CONVERSIONS.iter().chain([&*FORMATTED]).cloned().collect();
    let conversions = Arc::new(Module { name: MODULE.into(), description, functions });
    let own = STEPS.modules(|_| "What Kettle's steps compute.".to_owned());
    [conversions].into_iter().chain(own).chain(steps::modules()).collect()
}
