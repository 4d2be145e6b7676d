//! The instance methods of Java's value classes.

use decant_ir::{Arith, Comparison, DateSyntax, Expr, Prim, Type};

use crate::{Compiler, JType, Primitive, Result, Typed, check_date_mask, masks, unsupported};

/// In the order of the `BigDecimal.ROUND_*` constants.
pub(crate) const ROUNDING_MODES: [&str; 8] =
    ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY"];

/// The characters of `Character.isWhitespace`.
pub(crate) const WHITESPACE: &str = r"[\t-\r\x1c- \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]";

pub(crate) fn signature(owner: impl std::fmt::Display, name: &str, arguments: &[Typed]) -> String {
    let types: Vec<String> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
    format!("`{owner}.{name}({})`", types.join(", "))
}

impl Compiler<'_> {
    pub fn method_call(&mut self, receiver: &Typed, name: &str, arguments: &[Typed]) -> Result<Typed> {
        let this = self.present(receiver.expr.clone());
        let found = match (receiver.ty, name, arguments) {
            (JType::Primitive(_) | JType::Null, ..) => None,
            (_, "equals", [other]) => Some(Typed::boolean(self.equal(&Typed::new(this, receiver.ty), other)?)),
            (_, "toString", []) => Some(Typed::string(Typed::new(this, receiver.ty).text()?)),
            (JType::String, ..) => self.string_method(this, name, arguments)?,
            (JType::BigDecimal, ..) => self.decimal_method(this, name, arguments)?,
            (JType::Date, ..) => self.date_method(this, name, arguments)?,
            (JType::Boxed(_), "compareTo", [other]) => Some(Self::ordering(this, self.given(other, receiver.ty)?)),
            (JType::Boxed(Primitive::Float | Primitive::Double), "isNaN", []) => Some(Self::is_nan(this)?),
            (JType::Boxed(_), _, []) => match name.strip_suffix("Value").and_then(Primitive::from_keyword) {
                Some(to) => Some(Typed::new(receiver.cast(JType::Primitive(to), &self.origin)?, JType::Primitive(to))),
                None => None,
            },
            (JType::DateFormat, "format", [date]) => {
                let arguments = [self.given(date, JType::Date)?, this, Expr::text("")];
                Some(Typed::string(Expr::prim(Prim::FormatDate, arguments, Type::Text)))
            }
            (JType::DateFormat, "parse", [text]) => {
                let syntax = Expr::text(DateSyntax::Prefix.name());
                let arguments = [self.given(text, JType::String)?, this, syntax, Expr::bool(true)];
                Some(Typed::new(self.present(Expr::prim(Prim::ParseDate, arguments, Type::Timestamp)), JType::Date))
            }
            (JType::DecimalFormat, "format", [number]) if number.ty.numeric().is_some() => {
                let ty = if number.expr.ty().is_float() { JType::DOUBLE } else { JType::LONG };
                Some(Typed::string(Expr::prim(Prim::FormatNumber, [number.cast(ty, &self.origin)?, this], Type::Text)))
            }
            _ => None,
        };
        found.ok_or_else(|| unsupported(signature(receiver.ty, name, arguments)))
    }

    /// An argument that must not be null.
    pub(crate) fn given(&self, argument: &Typed, ty: JType) -> Result<Expr> {
        Ok(self.present(argument.assign(ty, &self.origin)?))
    }

    /// A text or a character.
    fn piece(&self, argument: &Typed) -> Result<Expr> {
        self.given(argument, if argument.ty.primitive().is_some() { JType::CHAR } else { JType::String })
    }

    pub(crate) fn date_mask(&self, argument: &Typed) -> Result<Expr> {
        let mask = self.given(argument, JType::String)?;
        mask.as_text().map_or(Ok(()), check_date_mask)?;
        Ok(mask)
    }

    pub(crate) fn number_mask(&self, argument: &Typed) -> Result<Expr> {
        let mask = self.given(argument, JType::String)?;
        masks::check_number_mask(mask.as_text().ok_or_else(|| unsupported("a computed number mask"))?)?;
        Ok(mask)
    }

    /// As `compareTo`.
    pub(crate) fn ordering(left: Expr, right: Expr) -> Typed {
        let prim = if left.ty() == Type::Text { Prim::CompareText } else { Prim::Order };
        Typed::int(Expr::prim(prim, [left, right], Type::Int32))
    }

    pub(crate) fn is_nan(value: Expr) -> Result<Typed> {
        Ok(Typed::boolean(Self::repeatable(value.clone())?.compare(Comparison::Ne, value)))
    }

    fn string_method(&mut self, this: Expr, name: &str, arguments: &[Typed]) -> Result<Option<Typed>> {
        let text = |prim, arguments: Vec<Expr>| Typed::string(self.present(Expr::prim(prim, arguments, Type::Text)));
        let test = |prim, other| Typed::boolean(Expr::prim(prim, [this.clone(), other], Type::Bool));
        let int = |prim, arguments: Vec<Expr>| Typed::int(Expr::prim(prim, arguments, Type::Int32));
        let string = |argument| self.given(argument, JType::String);
        let index = |argument| self.given(argument, JType::INT);
        let folded = |text: Expr| text.apply(Prim::FoldCase, Type::Text);
        let this = this.clone();
        Ok(Some(match (name, arguments) {
            ("length", []) => int(Prim::Length, vec![this]),
            ("hashCode", []) => int(Prim::HashText, vec![this]),
            ("isEmpty", []) => Typed::boolean(this.compare(Comparison::Eq, Expr::text(""))),
            ("isBlank", []) => test(Prim::Matches, Expr::text(format!("{WHITESPACE}*"))),
            ("trim", []) => text(Prim::Trim, vec![this]),
            ("strip", []) => {
                let ends = Expr::text(format!(r"\A{WHITESPACE}+|{WHITESPACE}+\z"));
                text(Prim::RegexReplace, vec![this, ends, Expr::text("")])
            }
            ("toUpperCase", []) => text(Prim::Upper, vec![this]),
            ("toLowerCase", []) => text(Prim::Lower, vec![this]),
            ("intern", []) => Typed::string(this),
            ("equalsIgnoreCase", [other]) => {
                Typed::boolean(folded(this).same(folded(other.assign(JType::String, &self.origin)?)))
            }
            ("contentEquals", [other]) => Typed::boolean(this.compare(Comparison::Eq, string(other)?)),
            ("compareTo", [other]) => Self::ordering(this, string(other)?),
            ("compareToIgnoreCase", [other]) => Self::ordering(folded(this), folded(string(other)?)),
            ("contains", [part]) => test(Prim::Contains, string(part)?),
            ("startsWith", [part]) => test(Prim::StartsWith, string(part)?),
            ("endsWith", [part]) => test(Prim::EndsWith, string(part)?),
            ("matches", [pattern]) => test(Prim::Matches, string(pattern)?),
            ("indexOf", [part]) => int(Prim::IndexOf, vec![this, self.piece(part)?, Expr::int(0)]),
            ("indexOf", [part, from]) => int(Prim::IndexOf, vec![this, self.piece(part)?, index(from)?]),
            ("lastIndexOf", [part]) => int(Prim::LastIndexOf, vec![this, self.piece(part)?]),
            ("substring", [begin]) => text(Prim::SubstringFrom, vec![this, index(begin)?]),
            ("substring", [begin, end]) => text(Prim::Substring, vec![this, index(begin)?, index(end)?]),
            ("charAt", [at]) => {
                let at = Self::repeatable(index(at)?)?;
                let end = at.clone().arith(Arith::Add, Expr::int(1));
                Typed::new(text(Prim::Substring, vec![this, at, end]).expr, JType::CHAR)
            }
            ("concat", [other]) => text(Prim::Concat, vec![this, string(other)?]),
            ("repeat", [times]) => text(Prim::Repeat, vec![this, index(times)?]),
            ("replace", [old, new]) => text(Prim::Replace, vec![this, self.piece(old)?, self.piece(new)?]),
            ("replaceAll", [pattern, new]) => text(Prim::RegexReplace, vec![this, string(pattern)?, string(new)?]),
            ("replaceFirst", [pattern, new]) => {
                text(Prim::RegexReplaceFirst, vec![this, string(pattern)?, string(new)?])
            }
            ("split", [pattern, limit @ ..]) if limit.len() < 2 => {
                let limit = limit.first().map_or(Ok(Expr::int(0)), index)?;
                Typed::new(
                    Expr::prim(Prim::Split, [this, string(pattern)?, limit], JType::STRINGS.ir()),
                    JType::STRINGS,
                )
            }
            _ => return Ok(None),
        }))
    }

    fn rounding_mode(&self, argument: &Typed) -> Result<Expr> {
        let by_number = argument.expr.as_int().and_then(|index| ROUNDING_MODES.get(usize::try_from(index).ok()?));
        by_number.map_or_else(|| self.given(argument, JType::RoundingMode), |mode| Ok(Expr::text(*mode)))
    }

    fn decimal_method(&mut self, this: Expr, name: &str, arguments: &[Typed]) -> Result<Option<Typed>> {
        let ty = Type::BigDecimal;
        let decimal = |expr| Typed::new(self.present(expr), JType::BigDecimal);
        let other = |argument| self.given(argument, JType::BigDecimal);
        let number = |value| Expr::int(value).convert(ty);
        let scale = |argument| self.given(argument, JType::INT);
        Ok(Some(match (name, arguments) {
            ("add", [value]) => decimal(this.arith(Arith::Add, other(value)?)),
            ("subtract", [value]) => decimal(this.arith(Arith::Subtract, other(value)?)),
            ("multiply", [value]) => decimal(this.arith(Arith::Multiply, other(value)?)),
            ("divide", [value]) => decimal(this.arith(Arith::Divide, other(value)?)),
            ("divide", [value, mode]) => {
                let scale = Self::repeatable(this.clone())?.apply(Prim::Scale, Type::Int32);
                decimal(Expr::prim(Prim::DivideRounded, [this, other(value)?, scale, self.rounding_mode(mode)?], ty))
            }
            ("divide", [value, places, mode]) => decimal(Expr::prim(
                Prim::DivideRounded,
                [this, other(value)?, scale(places)?, self.rounding_mode(mode)?],
                ty,
            )),
            ("setScale", [places]) => {
                decimal(Expr::prim(Prim::Rescale, [this, scale(places)?, Expr::text("UNNECESSARY")], ty))
            }
            ("setScale", [places, mode]) => {
                decimal(Expr::prim(Prim::Rescale, [this, scale(places)?, self.rounding_mode(mode)?], ty))
            }
            ("negate", []) => decimal(this.arith(Arith::Multiply, number(-1))),
            ("abs", []) => {
                let negative = Self::repeatable(this.clone())?.compare(Comparison::Lt, number(0));
                decimal(Expr::choose(negative, this.clone().arith(Arith::Multiply, number(-1)), this))
            }
            ("min" | "max", [value]) => {
                let comparison = if name == "min" { Comparison::Le } else { Comparison::Ge };
                let (this, value) = (Self::repeatable(this)?, Self::repeatable(other(value)?)?);
                decimal(Expr::choose(this.clone().compare(comparison, value.clone()), this, value))
            }
            ("stripTrailingZeros", []) => decimal(this.apply(Prim::StripZeros, ty)),
            ("compareTo", [value]) => Self::ordering(this, other(value)?),
            ("signum", []) => Self::ordering(this, number(0)),
            ("scale", []) => Typed::int(this.apply(Prim::Scale, Type::Int32)),
            ("toPlainString", []) => Typed::string(this.apply(Prim::PlainText, Type::Text)),
            (_, []) => match name.strip_suffix("Value").and_then(Primitive::from_keyword) {
                Some(to) => Typed::new(this.convert(to.ir()), JType::Primitive(to)),
                None => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    fn date_method(&mut self, this: Expr, name: &str, arguments: &[Typed]) -> Result<Option<Typed>> {
        let part = |part: &str, offset: i32| {
            let value = Expr::prim(Prim::DatePart, [this.clone(), Expr::text(part)], Type::Int32);
            Typed::int(if offset == 0 { value } else { value.arith(Arith::Subtract, Expr::int(offset)) })
        };
        let this = this.clone();
        Ok(Some(match (name, arguments) {
            ("getTime", []) => Typed::new(this.apply(Prim::EpochMillis, Type::Int64), JType::LONG),
            ("before", [other]) => Typed::boolean(this.compare(Comparison::Lt, self.given(other, JType::Date)?)),
            ("after", [other]) => Typed::boolean(this.compare(Comparison::Gt, self.given(other, JType::Date)?)),
            ("compareTo", [other]) => Self::ordering(this, self.given(other, JType::Date)?),
            ("getYear", []) => part("year", 1900),
            ("getMonth", []) => part("month", 1),
            ("getDate", []) => part("day", 0),
            ("getDay", []) => part("weekday", 1),
            ("getHours", []) => part("hour", 0),
            ("getMinutes", []) => part("minute", 0),
            ("getSeconds", []) => part("second", 0),
            _ => return Ok(None),
        }))
    }
}
