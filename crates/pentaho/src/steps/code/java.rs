//! User Defined Java Expression (Janino) and Java Filter.

use std::cell::RefCell;

use decant_ir::{Expr, Prim, Type};
use decant_java::{Classes, Compiler, Host, JType, Outcome, Place, Primitive, Typed};
use decant_javascript::terms::Terms;

use crate::convert::turns_out;
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, invalid};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["Janino"],
        convert: expressions,
        cosmetic: &[],
        doc: "The Java that decant's compiler takes. Always flagged for review.",
    },
    Converter {
        kinds: &["JavaFilter"],
        convert: filter,
        cosmetic: &[],
        doc: "The Java that decant's compiler takes, without variables. Always flagged for review.",
    },
];

fn expressions(step: &Step<'_>) -> Result<()> {
    super::computed_fields(step, &mut |edit, code, field, ty| evaluated(step, edit, code, field, ty))?;
    let code: Vec<&str> = step.all("formula").into_iter().map(|line| line.get("formula_string")).collect();
    super::hand_written(step, "Java", &code);
    Ok(())
}

fn filter(step: &Step<'_>) -> Result<()> {
    let (mut edit, code) = (step.edit(step.input()?), step.get("condition"));
    if step
        .expanded(code)
        .any(&|part| matches!(part.node(), decant_ir::Node::Variable(decant_ir::Variable::Parameter(_))))
    {
        return Err(crate::unsupported("a variable in a Java condition"));
    }
    let holds = evaluated(step, &mut edit, code, "condition", Type::Bool)?.required(&step.origin("condition"));
    super::hand_written(step, "Java", &[code]);
    let targets = ["send_true_to", "send_false_to"].map(|setting| step.given(setting));
    if targets == [None, None] {
        return step.give(edit.only(holds));
    }
    let holds = edit.local("holds", holds);
    let sides = targets.into_iter().zip([holds.clone(), holds.negated()]);
    let (targets, conditions): (Vec<_>, Vec<_>) = sides.filter_map(|(target, when)| Some((target?, when))).unzip();
    targets.into_iter().zip(edit.route(conditions)).for_each(|(target, rows)| step.give_to(target, rows));
    Ok(())
}

/// The fields as Java sees them.
struct Fields<'e, 's, 'a> {
    edit: RefCell<&'e mut Edit<'s, 'a>>,
    /// What a field of unknown type is taken for.
    guess: Type,
    unknown: RefCell<Vec<Expr>>,
}

fn java_type(ty: Type) -> JType {
    match ty {
        Type::Text => JType::String,
        Type::Int64 => JType::Boxed(Primitive::Long),
        Type::Float64 => JType::Boxed(Primitive::Double),
        Type::Bool => JType::Boxed(Primitive::Boolean),
        Type::BigDecimal => JType::BigDecimal,
        Type::Timestamp => JType::Date,
        Type::Bytes => JType::Bytes,
        _ => JType::Object,
    }
}

impl Host for Fields<'_, '_, '_> {
    fn place(&self, path: &[&str]) -> Option<Result<Place>> {
        let ([name], mut edit) = (path, self.edit.borrow_mut()) else { return None };
        let is_known = edit.fields.iter().any(|(own, _)| own == name);
        let is_class = JType::named(name).is_ok() || ["Math", "System", "Objects"].contains(name);
        let mut value = (is_known || !(is_class || edit.has(name))).then(|| edit.get(name).ok())??.expr;
        if value.ty() == Type::Unknown {
            let mut unknown = self.unknown.borrow_mut();
            unknown.retain(|known| *known != value);
            unknown.push(value.clone());
            value = value.convert(self.guess);
        }
        Some(Ok(Place::Value(Typed::new(value.clone(), java_type(value.ty())))))
    }

    fn call(&self, _: &mut Compiler<'_>, _: &str, _: &str, _: &[Typed]) -> Option<Result<Outcome>> {
        None
    }

    fn shares_texts(&self) -> bool {
        false
    }
}

/// The expression in the type that it must give. Java needs the types of its fields, so where those are unknown it
/// is compiled for each type that they may all turn out to have.
fn evaluated(step: &Step<'_>, edit: &mut Edit<'_, '_>, code: &str, field: &str, to: Type) -> Result<Expr> {
    let (origin, classes, redactor) = (step.origin(field), Classes::default(), &step.reading.redactor);
    redactor.learn_from(code);
    let mut compile = |guess: Type| {
        let fields = Fields { edit: RefCell::new(&mut *edit), guess, unknown: RefCell::default() };
        let mut java = Compiler::new(&step.reading.ids, &classes, Some(&fields), redactor, origin.clone());
        let value = java.expression(code).and_then(|value| match value.expr.ty() {
            _ if value.expr.is_null_constant() => Ok(Expr::null(to)),
            ty if ty == to && value.ty.boxed() != JType::CHAR.boxed() => Ok(value.expr),
            Type::Int32 if to == Type::Int64 => Ok(value.expr.convert(to)),
            _ => Err(invalid(format_args!("its Java gives {}, which the field's type does not take", value.ty))),
        });
        java.flags.iter().for_each(|flag| step.review(flag.code, &flag.message));
        (value, fields.unknown.take())
    };
    let (as_objects, unknown) = compile(Type::Unknown);
    let mixes_types = |part: &Expr| part.ty() == Type::Unknown && part.as_prim(Prim::Convert).is_some();
    if unknown.is_empty() || as_objects.as_ref().is_ok_and(|value| !value.any(&mixes_types)) {
        return as_objects;
    }
    let (mut chain, mut first_gap) = (None, None);
    for guess in [Type::Bool, Type::Timestamp, Type::BigDecimal, Type::Float64, Type::Int64, Type::Text] {
        match compile(guess) {
            (Ok(value), unknown) => {
                let fits = Expr::all(unknown.iter().map(|field| field.absent().or(turns_out(field, guess))));
                chain = Some(Expr::choose(fits, value, chain.unwrap_or_else(|| Expr::null(to).required(&origin))));
            }
            (Err(gap), _) => first_gap = Some(gap),
        }
    }
    chain.ok_or_else(|| first_gap.unwrap_or_else(|| invalid("its Java fits no type of its fields")))
}
