//! Formula: OpenFormula, as libformula evaluates it.

mod functions;
mod syntax;
mod term;

use decant_ir::{Expr, Gap, Name, Prim, Type};
use decant_javascript::terms::Terms;

use self::syntax::Formula;
use self::term::Term;
use crate::Result;
use crate::convert::known;
use crate::meta::Meta;
use crate::step::{Edit, Step};
use crate::steps::Converter;

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["Formula"],
    convert,
    cosmetic: &[],
    doc: "The common functions on texts, numbers and dates. Exact decimal division and long products run in Python. \
          A text that holds a date is not read as one.",
}];

fn unsupported(what: impl std::fmt::Display) -> Gap {
    Gap::new("formula-unsupported", format!("Its formula uses {what}, which is not translated."))
}

fn invalid(why: impl std::fmt::Display) -> Gap {
    Gap::new("formula-invalid", format!("Its formula is not valid: {why}."))
}

fn convert(step: &Step<'_>) -> Result<()> {
    super::computed_fields(step, &mut |edit, code, field, ty| {
        let origin = step.origin(field);
        let term = Evaluation { step, edit, origin: &origin }.term(&syntax::parse(code)?)?;
        result(step, &term, ty, field)
    })
}

struct Evaluation<'e, 's, 'a, 'b> {
    step: &'e Step<'b>,
    edit: &'e mut Edit<'s, 'a>,
    origin: &'e Name,
}

impl Evaluation<'_, '_, '_, '_> {
    fn term(&mut self, formula: &Formula) -> Result<Term> {
        Ok(match formula {
            Formula::Number(digits) => functions::literal(digits),
            Formula::Text(text) => Term::Plain(self.step.text(text)),
            Formula::Field(name) => {
                let field = self.edit.get(name)?;
                if field.meta.nanoseconds {
                    // libformula is given nothing for a Timestamp.
                    return Ok(Term::Field(Expr::null(Type::Timestamp)));
                }
                Term::Field(if field.expr.ty() == Type::Text { self.step.string(&field)? } else { field.expr })
            }
            Formula::Call(name, arguments) => {
                let given = arguments.iter().map(|argument| self.term(argument)).collect::<Result<Vec<_>>>()?;
                self.note_types(name, arguments)?;
                let term = functions::call(name, &given, self.origin)?;
                match term.is_absent()?.size() < 20_000 {
                    true => term,
                    false => return Err(unsupported("more nested functions than one expression can hold")),
                }
            }
        })
    }

    /// Tells a trial run which fields must be dates.
    fn note_types(&mut self, function: &str, arguments: &[Formula]) -> Result<()> {
        let dates = match function {
            "YEAR" | "MONTH" | "DAY" | "HOUR" | "MINUTE" | "WEEKDAY" => 1,
            "DAYS" | "DATEDIF" => 2,
            _ => 0,
        };
        for argument in arguments.iter().take(dates) {
            if let Formula::Field(name) = argument {
                self.step.expects(&self.edit.get(name)?, Type::Timestamp);
            }
        }
        Ok(())
    }
}

/// Every number leaves libformula as a decimal of at most 34 places, and is converted from that.
fn result(step: &Step<'_>, term: &Term, to: Type, field: &str) -> Result<Expr> {
    let origin = step.origin(field);
    term.each(&mut |term, expr| {
        let from = expr.ty();
        let is_long = matches!(term, Term::Long(_) | Term::Ratio(..));
        let failure = || Expr::null(to).failing_if(expr.present(), &origin);
        Ok(match (from, to) {
            _ if expr.is_null_constant() => Expr::null(to),
            (Type::Unknown, Type::Int64) => {
                let is_float = crate::convert::turns_out(expr, Type::Float64);
                let other = step.convert(&crate::rows::Value::plain(expr.clone()), to, field)?;
                Expr::choose(is_float, expr.clone().convert(Type::Float64).long(), other)
            }
            (Type::Unknown, _) => step.convert(&crate::rows::Value::plain(expr.clone()), to, field)?,
            (Type::Bool, _) if to != Type::Bool => failure(),
            _ if !from.is_number() => known(expr.clone(), &Meta::default(), to, &origin)?,
            (_, Type::Int64) if !matches!(term, Term::Long(_)) => term.whole(&origin)?,
            (_, Type::Float64) if !matches!(term, Term::Long(_)) => term.float()?,
            _ => {
                let exact = term.decimal(&origin)?;
                known(if is_long { tuned(&exact) } else { exact }, &Meta::default(), to, &origin)?
            }
        })
    })
}

fn tuned(decimal: &Expr) -> Expr {
    decimal.with(Prim::LimitScale, [Expr::int(34)], Type::BigDecimal)
}
