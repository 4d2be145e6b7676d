//! `String.format`, taken apart at compile time.

use decant_ir::{Arith, Comparison, Expr, Prim, Type};

use crate::{Compiler, JType, Result, Typed, invalid, unsupported};

/// One `%...` of a format.
struct Specifier<'a> {
    flags: &'a str,
    width: Option<i32>,
    precision: Option<i32>,
    conversion: char,
}

fn text(prim: Prim, arguments: impl Into<Vec<Expr>>) -> Expr {
    Expr::prim(prim, arguments, Type::Text)
}

fn replaced(value: Expr, pattern: &str, replacement: &str) -> Expr {
    text(Prim::RegexReplace, [value, Expr::text(pattern), Expr::text(replacement)])
}

impl Compiler<'_> {
    pub(crate) fn format(&self, mask: &Typed, arguments: &[Typed]) -> Result<Expr> {
        let mut rest = mask.expr.as_text().ok_or_else(|| unsupported("`format` with a computed format"))?;
        let (mut parts, mut next) = (Vec::new(), 0);
        while let Some((before, after)) = rest.split_once('%') {
            parts.push(Expr::text(before));
            let end = after.find(|letter: char| letter.is_ascii_alphabetic() || letter == '%');
            let (options, tail) = after.split_at(end.ok_or_else(|| invalid("a format ends after `%`"))?);
            rest = &tail[1..];
            let (position, options) = match options.split_once('$') {
                Some((position, options)) => {
                    (position.parse::<usize>().ok().and_then(|from_one| from_one.checked_sub(1)), options)
                }
                None => (None, options),
            };
            let (options, precision) =
                options.split_once('.').map_or((options, None), |(head, digits)| (head, digits.parse().ok()));
            let (flags, width) =
                options.split_at(options.find(|digit| ('1'..='9').contains(&digit)).unwrap_or(options.len()));
            let specifier =
                Specifier { flags, width: width.parse().ok(), precision, conversion: char::from(tail.as_bytes()[0]) };
            parts.push(match specifier.conversion {
                '%' => Expr::text("%"),
                'n' => Expr::text("\n"),
                _ => {
                    let argument = arguments.get(position.unwrap_or(next));
                    next += usize::from(position.is_none());
                    formatted(&specifier, argument.ok_or_else(|| invalid("a format lacks an argument"))?)?
                }
            });
        }
        parts.push(Expr::text(rest));
        Ok(Expr::concat(parts))
    }
}

fn formatted(specifier: &Specifier<'_>, argument: &Typed) -> Result<Expr> {
    let Specifier { flags, width, precision, conversion } = *specifier;
    let refused = || unsupported(format_args!("the format `%{flags}{conversion}` on {}", argument.ty));
    let value = argument.expr.clone();
    let ty = value.ty();
    let plain = match conversion {
        _ if flags.contains(|flag| !"-0,".contains(flag)) => return Err(refused()),
        's' | 'c' if precision.is_none() && (conversion == 's' || ty == Type::Text) => argument.text_or_null()?,
        'd' if ty.is_integer() || argument.ty == JType::Object => value.into_text(),
        'x' if ty == Type::Int32 => value.apply(Prim::ToHex, Type::Text),
        'f' if ty.is_float() || ty == Type::BigDecimal => fixed(Compiler::repeatable(value)?, precision.unwrap_or(6)),
        _ => return Err(refused()),
    };
    let has_fraction = conversion == 'f' && precision != Some(0);
    let thousands = if has_fraction { r"(\d)(?=(?:\d{3})+\.)" } else { r"(\d)(?=(?:\d{3})+$)" };
    let grouped = if flags.contains(',') { replaced(plain, thousands, "$1,") } else { plain };
    let shown = grouped.clone().or_else(Expr::text(&"null"[..precision.map_or(4, |places| places.min(4)) as usize]));
    let Some(width) = width else { return Ok(shown) };
    let filling = |value: &Expr, fill: &str| {
        let missing = Expr::int(width).arith(Arith::Subtract, value.clone().apply(Prim::Length, Type::Int32));
        text(Prim::Repeat, [Expr::text(fill), missing])
    };
    let shown = Compiler::repeatable(shown)?;
    let spaced = Expr::concat([filling(&shown, " "), shown.clone()]);
    Ok(if flags.contains('-') {
        Expr::concat([shown.clone(), filling(&shown, " ")])
    } else if flags.contains('0') {
        // The zeros go between the sign and the digits.
        replaced(Expr::concat([filling(&grouped, "0"), grouped]), "^(0+)-", "-$1").or_else(spaced)
    } else {
        spaced
    })
}

/// Java rounds the digits that `toString` gives, and keeps the sign of a negative number that rounds to zero.
fn fixed(value: Expr, places: i32) -> Expr {
    let rounded = |decimal: Expr| {
        Expr::prim(Prim::Rescale, [decimal, Expr::int(places), Expr::text("HALF_UP")], Type::BigDecimal)
            .apply(Prim::PlainText, Type::Text)
    };
    let is_float = value.ty().is_float();
    let value = if is_float { value.convert(Type::Float64) } else { value };
    let negative = value.clone().compare(Comparison::Lt, Expr::int(0).convert(value.ty()));
    let decimal = if is_float { value.clone().into_text().apply(Prim::Parse, Type::BigDecimal) } else { value.clone() };
    let sign = Expr::choose(negative, Expr::text("-"), Expr::text(""));
    Expr::concat([sign, replaced(rounded(decimal), "^-", "")]).or_else(value.into_text())
}
