//! The operators and functions of a formula.

use decant_ir::{Arith, Comparison, Expr, MathFunction, Name, Prim, Type, Value};
use decant_javascript::library::JS;
use decant_javascript::terms::{Terms, long, number};

use super::term::{Term, picked, quotient};
use super::unsupported;
use crate::Result;
use crate::steps::code::library::{KETTLE, WHITESPACE, serial_millis};

pub fn literal(digits: &str) -> Term {
    let decimal = || {
        let digits = digits.trim_end_matches('.').replace("-.", "-0.");
        Expr::text(if digits.starts_with('.') { format!("0{digits}") } else { digits }).parsed(Type::BigDecimal)
    };
    Term::Plain(digits.parse().map_or_else(|_| decimal().known_present(), long))
}

pub fn call(name: &str, given: &[Term], origin: &Name) -> Result<Term> {
    let comparison = match name {
        "=" => Some(Comparison::Eq),
        "<>" => Some(Comparison::Ne),
        _ => Comparison::from_symbol(name),
    };
    if let (Some(comparison), [a, b]) = (comparison, given) {
        return a.compared(comparison, b, origin).map(Term::Plain);
    }
    for family in [logic, numbers, texts, dates] {
        if let Some(found) = family(name, given, origin)? {
            return Ok(found);
        }
    }
    Err(unsupported(format_args!("`{name}` with {} arguments", given.len())))
}

fn logic(name: &str, given: &[Term], _: &Name) -> Result<Option<Term>> {
    let no = Term::Plain(Expr::bool(false));
    Ok(Some(Term::Plain(match (name, given) {
        ("IF", [condition, then, rest @ ..]) => {
            let otherwise = rest.first().unwrap_or(&no).clone();
            return Ok(Some(Term::Choice(condition.truth()?, then.clone().into(), otherwise.into())));
        }
        // The arguments are read in order, up to the first that decides or is not available.
        ("AND" | "OR", [first @ .., last]) => first.iter().rev().try_fold(last.truth()?, |rest, term| {
            let truth = term.truth()?;
            let spread = |both: Expr| both.only_if(truth.present());
            Ok::<_, decant_ir::Gap>(spread(if name == "AND" {
                truth.clone().and(rest)
            } else {
                truth.clone().or(rest)
            }))
        })?,
        ("NOT", [term]) => term.truth()?.negated(),
        ("TRUE" | "FALSE", []) => Expr::bool(name == "TRUE"),
        ("NA", []) => Expr::null(Type::Text),
        ("ISBLANK" | "ISNA", [term]) => {
            let absent = term.is_absent()?;
            // An error is neither, and goes no further.
            let Some((absent, fails)) = decant_ir::passes::failure::caught(&absent) else { return Ok(None) };
            fails.or_use(Expr::bool(false)).negated().and(absent)
        }
        ("ISTEXT" | "ISNONTEXT", [Term::Field(field)]) => {
            let is_text = match field.ty() {
                Type::Text | Type::Unknown => field.clone().convert(Type::Text).present(),
                _ => Expr::bool(false),
            };
            if name == "ISTEXT" { is_text } else { is_text.negated() }
        }
        ("IFNA", [term, fallback]) => {
            return Ok(Some(Term::Choice(term.is_absent()?, fallback.clone().into(), term.clone().into())));
        }
        _ => return Ok(None),
    })))
}

fn arithmetic(operator: Arith, a: &Term, b: &Term, origin: &Name) -> Result<Term> {
    let is_constant =
        |term: &Term| matches!(term, Term::Plain(expr) if matches!(expr.value(), Some(Value::Int(_) | Value::Text(_))));
    let is_product = operator == Arith::Multiply && !is_constant(a) && !is_constant(b);
    if a.is_whole() && b.is_whole() && !is_product {
        return Ok(Term::Plain(a.whole(origin)?.computed(operator, b.whole(origin)?)));
    }
    let result = a.decimal(origin)?.arith(operator, b.decimal(origin)?);
    Ok(if is_product || a.is_long() || b.is_long() { Term::Long(result) } else { Term::Plain(result) })
}

fn numbers(name: &str, given: &[Term], origin: &Name) -> Result<Option<Term>> {
    let zero = Term::Plain(long(0));
    // A dividend that is not available ends the formula before the divisor is looked at.
    let checked = |a: &Expr, b: Expr| b.failing_if(b.equals(0).and(a.present()), origin);
    let floor = |term: &Term| match term {
        Term::Ratio(a, b) => Ok(a.minus(a.modulo(b).plus(b).modulo(b)).over(b)),
        _ if term.is_whole() => term.whole(origin),
        // A quotient such as 1/3*3 that falls just short of a whole number stays short of it.
        _ => Ok(term
            .decimal(origin)?
            .with(Prim::Rescale, [Expr::int(0), Expr::text("FLOOR")], Type::BigDecimal)
            .convert(Type::Int64)),
    };
    Ok(Some(match (name, given) {
        ("+", [a, b]) => arithmetic(Arith::Add, a, b, origin)?,
        ("-", [a, b]) => arithmetic(Arith::Subtract, a, b, origin)?,
        ("*", [a, b]) => arithmetic(Arith::Multiply, a, b, origin)?,
        ("/", [a, b]) if a.is_whole() && b.is_whole() => {
            let a = a.whole(origin)?;
            Term::Ratio(a.clone(), checked(&a, b.whole(origin)?))
        }
        ("/", [a, b]) => {
            let a = a.decimal(origin)?;
            Term::Long(quotient(&a, &checked(&a, b.decimal(origin)?)))
        }
        ("^" | "POWER", [a, b]) => {
            let power = a.float()?.with(Prim::Power, [b.float()?], Type::Float64);
            Term::Plain(power.failing_if(power.minus(&power).is_nan(), origin))
        }
        ("INT", [term]) => Term::Plain(floor(term)?),
        ("MOD", [a, b]) => {
            let times = Term::Plain(floor(&call("/", given, origin)?)?);
            match a.is_whole() && b.is_whole() {
                true => Term::Plain(a.whole(origin)?.minus(times.whole(origin)?.times(b.whole(origin)?))),
                false => arithmetic(Arith::Subtract, a, &arithmetic(Arith::Multiply, b, &times, origin)?, origin)?,
            }
        }
        ("ABS", [term]) => {
            let term = &arithmetic(Arith::Add, term, &zero, origin)?;
            let opposite = arithmetic(Arith::Subtract, &zero, term, origin)?;
            Term::Choice(term.compared(Comparison::Lt, &zero, origin)?, opposite.into(), term.clone().into())
        }
        ("MIN" | "MAX" | "SUM", [first, rest @ ..])
            if given.iter().all(|term| term.is(&|ty| ty.is_number() || ty == Type::Unknown)) =>
        {
            let comparison = if name == "MIN" { Comparison::Gt } else { Comparison::Lt };
            rest.iter().try_fold(first.clone(), |best, next| match name {
                "SUM" => arithmetic(Arith::Add, &best, next, origin),
                _ => Ok(Term::Choice(best.compared(comparison, next, origin)?, next.clone().into(), best.into())),
            })?
        }
        ("VALUE", [term]) => {
            let text = term.text()?;
            Term::Plain(Term::Plain(text.failing_if(text.matches(r"\D*"), origin)).decimal(origin)?)
        }
        _ => return Ok(None),
    }))
}

fn texts(name: &str, given: &[Term], origin: &Name) -> Result<Option<Term>> {
    // A count is only checked once the text before it is available.
    let at_least = |least: i32, term: Option<&Term>| {
        let count = term.map_or(Ok(Expr::int(1)), |term| term.int(origin))?;
        let is_bad = count.below(least).and(given[0].is_absent()?.negated());
        Ok::<_, decant_ir::Gap>(count.failing_if(is_bad, origin))
    };
    Ok(Some(Term::Plain(match (name, given) {
        ("&" | "CONCATENATE", [_, ..]) => Expr::concat(given.iter().map(Term::text).collect::<Result<Vec<_>>>()?),
        ("TEXT", [term]) => term.text()?,
        ("LEN", [text]) => text.text()?.length().long(),
        ("UPPER", [text]) => text.text()?.edited(Prim::Upper, []),
        ("LOWER", [text]) => text.text()?.edited(Prim::Lower, []),
        ("TRIM", [text]) => {
            let single = text.text()?.replacing(&*format!("({WHITESPACE}){WHITESPACE}+"), "$1");
            KETTLE.call("trim", [&single])
        }
        ("EXACT", [a, b]) => a.text()?.equals(b.text()?),
        ("LEFT", [text, count @ ..]) if count.len() < 2 => {
            JS.call("substr", [&text.text()?, &Expr::int(0), &at_least(0, count.first())?])
        }
        ("RIGHT", [text, count @ ..]) if count.len() < 2 => {
            KETTLE.call("right", [&text.text()?, &at_least(0, count.first())?])
        }
        ("MID", [text, start, count]) => {
            JS.call("substr", [&text.text()?, &at_least(1, Some(start))?.minus(1), &at_least(0, Some(count))?])
        }
        ("FIND", [part, text, from @ ..]) if from.len() < 2 => {
            let at = text.text()?.index_of(&part.text()?, at_least(1, from.first())?.minus(1));
            at.failing_if(at.below(0), origin).plus(1).long()
        }
        ("SUBSTITUTE", [text, old, new]) => {
            let (text, old) = (text.text()?, old.text()?);
            picked(&old.equals(""), text.clone(), text.edited(Prim::Replace, [old, new.text()?]))
        }
        ("REPT", [text, times]) => text.text()?.edited(Prim::Repeat, [at_least(0, Some(times))?]),
        _ => return Ok(None),
    })))
}

fn dates(name: &str, given: &[Term], origin: &Name) -> Result<Option<Term>> {
    let now = Expr::prim(Prim::Now, [], Type::Timestamp);
    let day_number = |date: &Expr| serial_millis(date).over(86_400_000).math(MathFunction::Floor);
    let constant =
        |term: &Term| term.text().ok().and_then(|text| text.as_text().map(str::to_owned)).unwrap_or_default();
    let count = match (name, given) {
        ("NOW", []) => return Ok(Some(Term::Plain(now))),
        ("TODAY", []) => return Ok(Some(Term::Plain(now.formatted("yyyyMMdd").date("yyyyMMdd")))),
        ("DATE", [year, month, day]) => {
            let parts = [&year.int(origin)?, &month.int(origin)?.minus(1), &day.int(origin)?];
            return Ok(Some(Term::Plain(JS.call("day", parts))));
        }
        ("YEAR" | "MONTH" | "DAY" | "HOUR" | "MINUTE", [date]) => date.date(origin)?.part(&name.to_lowercase()),
        ("WEEKDAY", [date, first @ ..]) if first.len() < 2 => {
            let from_sunday = date.date(origin)?.part("weekday");
            match first.first().map_or_else(|| "1".to_owned(), constant).as_str() {
                "1" => from_sunday,
                "2" => from_sunday.plus(5).modulo(7).plus(1),
                "3" => from_sunday.plus(5).modulo(7),
                _ => return Ok(None),
            }
        }
        ("DAYS", [from, to]) => {
            to.date(origin)?.millis().float().minus(from.date(origin)?.millis().float()).over(86_400_000)
        }
        ("DATEDIF", [from, to, unit]) => {
            let (from, to) = (from.date(origin)?, to.date(origin)?);
            let signed = |function| {
                let count = KETTLE.call(function, [&from.least(&to), &to.greatest(&from)]).float();
                count.times(picked(&from.below(&to), number(1.0), number(-1.0)))
            };
            match constant(unit).as_str() {
                "d" => day_number(&to).minus(day_number(&from)),
                "m" => signed("whole_months"),
                "ym" => signed("whole_months").modulo(12),
                "y" => signed("whole_years"),
                other => return Err(unsupported(format_args!("`DATEDIF` in the unit `{other}`"))),
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(Term::Plain(count.convert(Type::Int64))))
}
