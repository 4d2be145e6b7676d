//! Expressions: names, literals, operators and casts.

use decant_ir::{Dialect, Type};
use sqlparser::ast::*;

use crate::holes::{self, Segment};
use crate::tokens::listed;
use crate::translator::{Kind, Level, Sql, Translator, commas, name, quoted};
use crate::{Allowed, refuse};

/// Words that look like columns and are not.
fn pseudo_columns(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Oracle => "rownum rowid level user uid nextval currval ora_rowscn",
        Dialect::Postgres | Dialect::Redshift => "ctid xmin xmax tableoid user current_schema current_role",
        Dialect::Sqlite => "rowid oid _rowid_",
        Dialect::MySql => "_rowid utc_date utc_time utc_timestamp",
        _ => "user nextval currval current",
    }
}

impl Translator<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Allowed<Sql> {
        self.deeper(|this| match expr {
            Expr::Identifier(word) => this.column(std::slice::from_ref(word)),
            Expr::CompoundIdentifier(words) => this.column(words),
            Expr::Value(value) => this.literal(&value.value),
            Expr::Nested(inner) => this.expr(inner),
            Expr::BinaryOp { left, op, right } => this.binary(left, op, right),
            Expr::Function(function) => this.function(function),
            _ => this.construct(expr),
        })
    }

    /// An expression whose value is compared with others, as in a group or a set.
    pub fn value(&mut self, expr: &Expr) -> Allowed<String> {
        let value = self.expr(expr)?;
        Ok(self.collated(value).text)
    }

    /// Columns come with the database's collation. This gives it to other text.
    pub fn collated(&self, value: Sql) -> Sql {
        if self.collates() && value.kind.is_text() && !value.text.starts_with("collated(") {
            Sql::atom(format!("collated({})", value.text), value.kind)
        } else {
            value
        }
    }

    pub fn condition(&mut self, expr: &Expr) -> Allowed<Sql> {
        let test = self.expr(expr)?;
        match test.kind {
            _ if self.is_bare_text(expr) => refuse("a variable in place of a column or a clause"),
            Kind::Bool | Kind::Null => Ok(test),
            Kind::Unknown | Kind::Int if matches!(self.dialect, Dialect::MySql | Dialect::Sqlite) => {
                Ok(Sql::test(format!("double({}) <> 0", test.text)))
            }
            Kind::Unknown => Ok(test),
            _ => refuse("a value in place of a condition"),
        }
    }

    /// Whether this is a text variable outside quotes, which could hold any SQL.
    pub fn is_bare_text(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Nested(inner) => self.is_bare_text(inner),
            Expr::Identifier(word) => {
                holes::alone(&word.value).is_some_and(|hole| matches!(self.hole(hole), Type::Text | Type::Unknown))
            }
            _ => false,
        }
    }

    fn hole(&self, number: usize) -> Type {
        self.holes.get(number).copied().unwrap_or(Type::Unknown)
    }

    fn column(&mut self, words: &[Ident]) -> Allowed<Sql> {
        let Some((last, qualifiers)) = words.split_last() else { return refuse("an empty name") };
        if last.quote_style.is_none() {
            if let (Some(hole), []) = (holes::alone(&last.value), qualifiers) {
                let kind = match self.hole(hole) {
                    Type::Bool => Kind::Bool,
                    Type::Text | Type::Unknown => Kind::Unknown,
                    number if number.is_integer() => Kind::Int,
                    number if number.is_number() => Kind::Number,
                    _ => return refuse("a variable of this type outside quotes"),
                };
                return Ok(Sql::atom(holes::bound(hole), kind));
            }
            if let (Some(clock), []) = (self.clock(&last.value, false), qualifiers) {
                return Ok(clock);
            }
            let special = "default current_user session_user system_user current_time";
            if listed(&last.value, pseudo_columns(self.dialect)) || listed(&last.value, special) {
                return refuse(last.value.to_uppercase());
            }
            if words.iter().any(|word| word.value.starts_with(['@', '$', ':'])) {
                return refuse("a variable of the database");
            }
        }
        let column = name(&last.value)?;
        self.usage.columns.push(column.to_lowercase());
        if qualifiers.is_empty() {
            return Ok(Sql::atom(column, Kind::Unknown));
        }
        let table = self.qualifier(&qualifiers.iter().map(|word| word.value.as_str()).collect::<Vec<_>>())?;
        Ok(Sql::atom(format!("{table}.{column}"), Kind::Unknown))
    }

    fn literal(&mut self, value: &Value) -> Allowed<Sql> {
        Ok(match value {
            Value::Null => Sql::atom("NULL", Kind::Null),
            Value::Boolean(truth) => Sql::atom(truth.to_string().to_uppercase(), Kind::Bool),
            Value::Number(digits, false) if digits.len() <= 38 && digits.parse::<f64>().is_ok() => {
                match (digits.contains(['e', 'E']), digits.contains('.')) {
                    (false, false) => Sql::atom(digits, Kind::Int),
                    (false, true) if self.dialect == Dialect::Sqlite => Sql::atom(format!("{digits}D"), Kind::Float),
                    (false, true) => Sql::atom(digits, Kind::Decimal),
                    (true, _) if self.collates() || self.dialect == Dialect::Sqlite => Sql::atom(digits, Kind::Float),
                    (true, _) => Sql::atom(format!("{digits}BD"), Kind::Decimal),
                }
            }
            Value::SingleQuotedString(text) | Value::NationalStringLiteral(text) => self.text_literal(text)?,
            Value::DoubleQuotedString(text) if self.dialect == Dialect::MySql => self.text_literal(text)?,
            Value::Placeholder(marker) if marker.starts_with("?p") => {
                Sql::atom(marker.replace('?', ":"), Kind::Unknown)
            }
            _ => return refuse("this form of literal"),
        })
    }

    fn text_literal(&self, text: &str) -> Allowed<Sql> {
        let print = |segment: &Segment| match *segment {
            Segment::Text(text) => Ok(quoted(text)),
            Segment::Hole(hole) => match self.hole(hole) {
                kind if kind.is_integer() || matches!(kind, Type::Text | Type::Bool | Type::Unknown) => {
                    Ok(format!("string({})", holes::bound(hole)))
                }
                _ => refuse("a variable of this type inside quotes"),
            },
        };
        let segments = holes::segments(text);
        let list = commas(&segments, print)?;
        let joined = match segments.len() {
            0 if self.dialect == Dialect::Oracle => return Ok(Sql::atom("NULL", Kind::Null)),
            0 => "''".into(),
            1 => list,
            _ => format!("concat({list})"),
        };
        let may_be_empty = self.dialect == Dialect::Oracle && segments.iter().all(|s| matches!(s, Segment::Hole(_)));
        Ok(Sql::atom(if may_be_empty { format!("nullif({joined}, '')") } else { joined }, Kind::Literal))
    }

    fn binary(&mut self, left: &Expr, op: &BinaryOperator, right: &Expr) -> Allowed<Sql> {
        use BinaryOperator::*;
        match op {
            And | Or => {
                let level = if *op == And { Level::And } else { Level::Or };
                let (left, right) = (self.condition(left)?, self.condition(right)?);
                Ok(Sql { text: format!("{} {op} {}", left.at(level), right.at(level)), kind: Kind::Bool, level })
            }
            Eq | NotEq | Lt | LtEq | Gt | GtEq | Spaceship => {
                let compared = self.compared([left, right])?;
                Ok(Sql::test(compared.join(&format!(" {op} "))))
            }
            Plus | Minus | Multiply | Divide | Modulo if let Expr::Interval(interval) = right => match op {
                Plus | Minus => self.shifted(left, *op == Minus, interval),
                _ => refuse("arithmetic on an interval"),
            },
            Plus | Minus | Multiply | Divide | Modulo => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.arithmetic(left, op, right)
            }
            StringConcat
                if self.is_postgres()
                    || matches!(self.dialect, Dialect::Oracle | Dialect::Sqlite | Dialect::Vertica | Dialect::H2) =>
            {
                // The dialects disagree on whether `||` comes before arithmetic.
                if [left, right].iter().any(|side| matches!(side, Expr::BinaryOp { op, .. } if *op != StringConcat)) {
                    return refuse("|| beside arithmetic without parentheses");
                }
                let sides = [self.expr(left)?, self.expr(right)?];
                self.concat(&sides, self.dialect == Dialect::Oracle)
            }
            PGRegexMatch | PGRegexIMatch | PGRegexNotMatch | PGRegexNotIMatch => {
                // Without escapes, classes and look-arounds, Java reads a pattern as PostgreSQL does.
                let is_common = |pattern: &String| {
                    !pattern.contains(['\\', '&'])
                        && !["[[", "[:", "(?", "***", "[]", "[^]"].iter().any(|part| pattern.contains(part))
                };
                let Some(pattern) = crate::functions::constant(right)
                    .filter(is_common)
                    .filter(|pattern| !pattern.trim_end_matches('$').contains('$'))
                else {
                    return refuse("this regular expression");
                };
                let flags = if matches!(op, PGRegexIMatch | PGRegexNotIMatch) { "(?siu)" } else { "(?s)" };
                let not = if matches!(op, PGRegexNotMatch | PGRegexNotIMatch) { "NOT " } else { "" };
                let (value, pattern) = (self.expr(left)?, quoted(&format!("{flags}{}", pattern.replace('$', "\\z"))));
                Ok(Sql::test(format!("{} {not}RLIKE {pattern}", self.text(&value)?)))
            }
            Custom(_) | PGCustomBinaryOperator(_) => refuse("a custom operator"),
            _ => refuse(format!("the operator {op}")),
        }
    }

    /// The operands of a comparison, of which the first is compared with each of the others.
    fn compared<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) -> Allowed<Vec<String>> {
        let mut operands = operands.into_iter().map(|operand| self.expr(operand)).collect::<Allowed<Vec<_>>>()?;
        let has = |test: fn(Kind) -> bool| operands.iter().any(|operand| test(operand.kind));
        if has(Kind::is_time) && has(Kind::is_number) {
            return refuse("a date compared with a number");
        }
        if has(Kind::is_text) && has(Kind::is_number) && matches!(self.dialect, Dialect::MySql | Dialect::Sqlite) {
            return refuse("text compared with a number");
        }
        // These dialects compare their bits with 0 and 1, where Spark has booleans.
        let is_bit = |operand: &Sql| operand.kind == Kind::Bool || listed(&operand.text, "0 1");
        let may_be_bit = |operand: &Sql| is_bit(operand) || operand.kind == Kind::Unknown;
        let has_bits = self.collates() || self.dialect == Dialect::Sqlite;
        if has_bits && operands.iter().any(is_bit) && operands.iter().all(may_be_bit) {
            for operand in operands.iter_mut().filter(|operand| operand.kind != Kind::Int) {
                *operand = Sql::atom(format!("double({})", operand.text), Kind::Float);
            }
        } else if self.dialect == Dialect::MySql
            && operands.iter().any(|o| o.kind == Kind::Literal && has_time(&o.text))
        {
            // Spark would cut the literal down to a date.
            for operand in operands.iter_mut().filter(|operand| operand.kind != Kind::Literal) {
                *operand = Sql::atom(format!("timestamp({})", operand.text), Kind::Timestamp);
            }
        } else {
            // Only a plain literal takes on the collation of what it meets.
            for (index, operand) in operands.iter_mut().enumerate() {
                if index == 0 || !operand.text.starts_with('\'') {
                    *operand = self.collated(operand.clone());
                }
            }
        }
        Ok(operands.iter().map(|operand| operand.at(Level::Sum)).collect())
    }

    pub fn arithmetic(&mut self, left: Sql, op: &BinaryOperator, right: Sql) -> Allowed<Sql> {
        use BinaryOperator::{Divide, Minus, Modulo, Plus};
        let either = |test: fn(Kind) -> bool| test(left.kind) || test(right.kind);
        if self.dialect == Dialect::SqlServer && *op == Plus && either(Kind::is_text) && !either(Kind::is_number) {
            // With a number on one side, `+` would add.
            let text = |side: Sql| match side.kind {
                Kind::Unknown => Sql::atom(format!("only_text({})", side.text), Kind::Text),
                _ => side,
            };
            return self.concat(&[text(left), text(right)], false);
        }
        if left.kind.is_time() && right.kind == Kind::Int && matches!(op, Plus | Minus) {
            let days = if *op == Minus { format!("-{}", right.at(Level::Atom)) } else { right.text };
            return match (self.dialect, left.kind) {
                (Dialect::Postgres | Dialect::Redshift, Kind::Date) => {
                    Ok(Sql::atom(format!("date_add({}, {days})", left.text), Kind::Date))
                }
                (Dialect::Oracle | Dialect::SqlServer, _) => {
                    Ok(Sql::atom(format!("timestampadd(DAY, {days}, {})", left.text), Kind::Timestamp))
                }
                _ => refuse("arithmetic on a date"),
            };
        }
        if *op == Minus && self.is_postgres() && left.kind == Kind::Date && right.kind == Kind::Date {
            return Ok(Sql::atom(format!("datediff({}, {})", left.text, right.text), Kind::Int));
        }
        let kind = match (left.kind, right.kind) {
            _ if either(|kind| kind.is_time() || kind.is_text() || kind == Kind::Bool) => {
                return refuse("arithmetic on text, a date or a condition");
            }
            (Kind::Int, Kind::Int) => Kind::Int,
            (Kind::Float, _) | (_, Kind::Float) => Kind::Float,
            _ => Kind::Number,
        };
        let level = if matches!(op, Plus | Minus) { Level::Sum } else { Level::Product };
        let tighter = if level == Level::Sum { Level::Product } else { Level::Atom };
        // A quotient by such a number ends within four more places, which every product keeps.
        let ends = right
            .text
            .parse::<f64>()
            .is_ok_and(|divisor| divisor >= 1.0 && divisor.fract() == 0.0 && 10_000.0 % divisor == 0.0);
        let (left, right) = (number(left).at(level), number(right).at(tighter));
        let zero_gives_null = matches!(self.dialect, Dialect::MySql | Dialect::Sqlite);
        let right =
            if zero_gives_null && matches!(op, Divide | Modulo) { format!("nullif({right}, 0)") } else { right };
        let op = match (op, kind) {
            (Divide | Modulo, _) if self.core_only() => return refuse("division"),
            (Divide, Kind::Float) => "/".into(),
            (Divide, _) if ends && matches!(self.dialect, Dialect::MySql | Dialect::Oracle | Dialect::Vertica) => {
                return Ok(Sql { text: format!("{left} * 1BD / {right}"), kind: Kind::Number, level });
            }
            (Divide, Kind::Int) if !matches!(self.dialect, Dialect::MySql | Dialect::Oracle | Dialect::Vertica) => {
                "div".into()
            }
            // Spark has taken its rules for the scale of a quotient from SQL Server.
            (Divide, _) if (ends && self.is_postgres()) || self.dialect == Dialect::SqlServer => {
                return Ok(Sql::atom(format!("quotient({left}, {right})"), Kind::Number));
            }
            // Whether it is whole, and how many digits it keeps, depends on the columns' types.
            (Divide, _) => return refuse("a division that is not known to be of integers or of floats"),
            (Modulo, Kind::Float | Kind::Number) if self.dialect == Dialect::Sqlite => return refuse("the operator %"),
            _ => op.to_string(),
        };
        Ok(Sql { text: format!("{left} {op} {right}"), kind, level })
    }

    fn construct(&mut self, expr: &Expr) -> Allowed<Sql> {
        let not = |negated: &bool| if *negated { "NOT " } else { "" };
        let mut is = |inner: &Expr, what| Ok(Sql::test(format!("{} IS {what}", self.expr(inner)?.at(Level::Sum))));
        match expr {
            Expr::IsNull(inner) => is(inner, "NULL"),
            Expr::IsNotNull(inner) => is(inner, "NOT NULL"),
            Expr::IsTrue(inner) => self.truth(inner, "TRUE"),
            Expr::IsNotTrue(inner) => self.truth(inner, "NOT TRUE"),
            Expr::IsFalse(inner) => self.truth(inner, "FALSE"),
            Expr::IsNotFalse(inner) => self.truth(inner, "NOT FALSE"),
            Expr::IsDistinctFrom(left, right) | Expr::IsNotDistinctFrom(left, right)
                if !matches!(**right, Expr::BinaryOp { .. }) =>
            {
                let words = format!(" IS {}DISTINCT FROM ", not(&matches!(expr, Expr::IsNotDistinctFrom(..))));
                Ok(Sql::test(self.compared([&**left, right])?.join(&words)))
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
                Ok(Sql { level: Level::Not, ..Sql::test(format!("NOT {}", self.condition(expr)?.at(Level::Atom))) })
            }
            Expr::UnaryOp { op: op @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
                match number(self.expr(expr)?) {
                    value if value.kind.is_number() => Ok(Sql {
                        text: format!("{op}{}", value.at(Level::Atom)),
                        kind: value.kind,
                        level: Level::Product,
                    }),
                    _ => refuse("a sign before what is not a number"),
                }
            }
            Expr::Between { expr, negated, low, high } => {
                let all = self.compared([&**expr, low, high])?;
                Ok(Sql::test(format!("{} {}BETWEEN {} AND {}", all[0], not(negated), all[1], all[2])))
            }
            Expr::In { expr, target: InTarget::List(list), negated, global: false } if !list.is_empty() => {
                let all = self.compared(std::iter::once(&**expr).chain(list))?;
                Ok(Sql::test(format!("{} {}IN ({})", all[0], not(negated), all[1..].join(", "))))
            }
            Expr::In { expr, target: InTarget::Subquery(query), negated, global: false } => Ok(Sql::test(format!(
                "{} {}IN ({})",
                self.compared([&**expr])?[0],
                not(negated),
                self.subquery(query)?
            ))),
            Expr::Exists { subquery, negated } => Ok(Sql {
                level: Level::Not,
                ..Sql::test(format!("{}EXISTS ({})", not(negated), self.subquery(subquery)?))
            }),
            Expr::Subquery(query) => Ok(Sql::atom(format!("({})", self.subquery(query)?), Kind::Unknown)),
            Expr::Like { negated, any: false, expr, pattern, escape_char: None } => {
                self.like(expr, not(negated), "LIKE", pattern)
            }
            Expr::ILike { negated, any: false, expr, pattern, escape_char: None } if self.is_postgres() => {
                self.like(expr, not(negated), "ILIKE", pattern)
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Cast { kind: CastKind::Cast | CastKind::DoubleColon, expr, data_type, format: None } => {
                let value = self.expr(expr)?;
                self.cast(value, data_type)
            }
            Expr::Convert { is_try: false, expr, data_type: Some(data_type), charset: None, styles, .. }
                if styles.is_empty() =>
            {
                let value = self.expr(expr)?;
                self.cast(value, data_type)
            }
            Expr::Convert { is_try: false, expr, data_type: Some(data_type), charset: None, styles, .. }
                if let [style] = &styles[..] =>
            {
                self.styled(expr, data_type, style)
            }
            Expr::TypedString(TypedString { data_type, value, uses_odbc_syntax: false }) => {
                let value = self.literal(&value.value)?;
                self.cast(value, data_type)
            }
            Expr::OuterJoin(_) => refuse("Oracle's (+) join"),
            _ => self.keyword_function(expr),
        }
    }

    fn truth(&mut self, inner: &Expr, what: &str) -> Allowed<Sql> {
        Ok(Sql::test(format!("{} IS {what}", self.condition(inner)?.at(Level::Atom))))
    }

    fn like(&mut self, value: &Expr, not: &str, op: &str, pattern: &Expr) -> Allowed<Sql> {
        let (value, pattern) = (self.expr(value)?, self.expr(pattern)?);
        if self.core_only() || (self.dialect == Dialect::SqlServer && pattern.text.contains('[')) {
            return refuse("this form of LIKE");
        }
        let (value, pattern) = (self.text(&value)?, self.text(&pattern)?);
        let plain = pattern.starts_with('\'') && !pattern.contains("\\\\");
        let pattern = if plain { pattern } else { format!("like_pattern({pattern})") };
        Ok(Sql::test(match self.dialect {
            // SQL Server lets the value end in spaces that the pattern lacks.
            Dialect::SqlServer => {
                format!(
                    "{not}(folded({value}) LIKE folded({pattern}) OR folded(rtrim({value})) LIKE folded({pattern}))"
                )
            }
            Dialect::MySql | Dialect::Sqlite => format!("folded({value}) {not}LIKE folded({pattern})"),
            _ => format!("{value} {not}{op} {pattern}"),
        }))
    }

    fn case(&mut self, operand: Option<&Expr>, branches: &[CaseWhen], otherwise: Option<&Expr>) -> Allowed<Sql> {
        let (mut heads, mut results) = (Vec::new(), Vec::new());
        for branch in branches {
            let test = match operand {
                Some(operand) => self.compared([operand, &branch.condition])?.join(" = "),
                None => self.condition(&branch.condition)?.text,
            };
            heads.push(format!("WHEN {test} THEN"));
            results.push(self.expr(&branch.result)?);
        }
        if let Some(otherwise) = otherwise {
            heads.push("ELSE".into());
            results.push(self.expr(otherwise)?);
        }
        let results = self.choices(results);
        let text: String =
            heads.iter().zip(&results).map(|(head, result)| format!(" {head} {}", result.text)).collect();
        Ok(Sql::atom(format!("CASE{text} END"), self.common_kind(&results)?))
    }

    /// Guards values of which one is picked. Beside a number Spark would make a number of text, where these keep it.
    pub fn choices(&self, values: Vec<Sql>) -> Vec<Sql> {
        let mixes = !self.is_postgres() && values.iter().any(|value| value.kind.is_number());
        if mixes { values.into_iter().map(number).collect() } else { values }
    }

    /// The kind of a value that is one of these.
    pub fn common_kind(&self, choices: &[Sql]) -> Allowed<Kind> {
        let kinds: Vec<Kind> = choices.iter().map(|choice| choice.kind).filter(|kind| *kind != Kind::Null).collect();
        let has = |test: fn(Kind) -> bool| kinds.iter().copied().any(test);
        Ok(match kinds.first() {
            None => Kind::Null,
            _ if kinds.iter().all(|kind| kind.is_text()) => Kind::Text,
            Some(first) if kinds.iter().all(|kind| kind == first) => *first,
            _ if kinds.iter().all(|kind| kind.is_number()) => Kind::Number,
            _ if has(Kind::is_text) && has(Kind::is_number) && !self.is_postgres() => {
                return refuse("a choice between text and a number");
            }
            _ => Kind::Unknown,
        })
    }

    pub fn cast(&mut self, value: Sql, to: &DataType) -> Allowed<Sql> {
        let tokens = crate::tokens::read(self.dialect, &to.to_string()).unwrap_or_default();
        let mut cursor = crate::tokens::Cursor(&tokens);
        // Nothing is there to be padded or rounded.
        let is_safe = |to: Kind| {
            value.kind == Kind::Null
                || (to.is_time()
                    && (value.kind == Kind::Date || (value.kind == Kind::Literal && !value.text.contains('.'))))
        };
        let target = crate::types::read(self.dialect, &mut cursor)
            .filter(|to| cursor.0.is_empty() && (to.castable || is_safe(to.kind)));
        let Some(target) = target.filter(|_| !self.core_only() || matches!(value.kind, Kind::Literal | Kind::Null))
        else {
            return refuse("a cast to this type");
        };
        // These two make some value of any text.
        let lenient = matches!(self.dialect, Dialect::MySql | Dialect::Sqlite);
        let operand = match target.kind {
            _ if value.kind == Kind::Null => value.text,
            Kind::Text => {
                let text = self.text(&value)?;
                let length = target.length.or((self.dialect == Dialect::SqlServer && tokens.len() == 1).then_some(30));
                let length = length.filter(|_| self.dialect != Dialect::Sqlite);
                return Ok(self.made_text(length.map_or(text.clone(), |length| format!("left({text}, {length})"))));
            }
            Kind::Int if self.dialect == Dialect::MySql && value.kind.is_text() => {
                // Its leading digits, or 0.
                format!("regexp_replace(regexp_extract({}, '^ *([-+]?[0-9]+|)', 1), '^$', '0')", self.text(&value)?)
            }
            _ if lenient && target.kind.is_number() && value.kind.is_text() => return refuse("a lenient cast of text"),
            Kind::Int if value.kind == Kind::Int || value.kind.is_text() => value.text,
            Kind::Int if value.kind != Kind::Bool => format!("as_integer({})", value.text),
            Kind::Decimal | Kind::Float if value.kind == Kind::Unknown => format!("as_number({})", value.text),
            kind if kind.is_time() && (self.dialect == Dialect::Sqlite || value.kind.is_number()) => {
                return refuse("a cast to this type");
            }
            _ => value.text,
        };
        Ok(Sql::atom(format!("CAST({operand} AS {})", target.spark.to_uppercase()), target.kind))
    }
}

/// Guards an operand of arithmetic, to which Spark would give a meaning of its own if it were a date or text.
pub fn number(value: Sql) -> Sql {
    match value.kind {
        Kind::Unknown => Sql::atom(format!("number({})", value.text), Kind::Number),
        _ => value,
    }
}

/// Whether a printed literal starts as `'2024-01-31 10:` does.
fn has_time(literal: &str) -> bool {
    let shape: String = literal.chars().take(15).map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    shape == "'0000-00-00 00:"
}
