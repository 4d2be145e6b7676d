//! The names of a query's columns, from its tokens alone, so that SQL beyond the parser has them too.

use decant_ir::Dialect;
use sqlparser::tokenizer::{Token, Word};

use crate::tokens::{self, Cursor, is};
use crate::{Piece, holes};

const AFTER_LIST: &str = "from into where group having order limit union intersect except minus";
/// Words that end an expression, and those after which one goes on.
const ENDING: &str = "end null true false precision varying zone";
const CONTINUING: &str = "and or not is in like ilike between when then else case distinct collate interval escape \
                          div mod regexp rlike binary over for prior";
const UNITS: &str = "year month week day hour minute second";

/// As the database labels them; empty where it gives no name. `None` where only the database can tell.
pub fn columns(dialect: Dialect, pieces: &[Piece]) -> Option<Vec<String>> {
    let (text, _) = holes::join(pieces).ok()?;
    let tokens = tokens::read(dialect, &text)?;
    let query = tokens::statements(&tokens).find(|statement| !Cursor(statement).at("set use"))?;
    Labels { dialect, text: &text }.of_query(Cursor(query), 0)
}

struct Labels<'a> {
    dialect: Dialect,
    text: &'a str,
}

impl Labels<'_> {
    fn of_query(&self, mut query: Cursor, depth: usize) -> Option<Vec<String>> {
        while query.take(&Token::LParen) {}
        if query.at("with") {
            query.until("select insert update delete");
        }
        if depth > 8 || !query.any("select") {
            return None;
        }
        if query.all("distinct on") {
            query.list()?;
        }
        while query.any("distinct unique all straight_join sql_no_cache sql_cache sql_calc_found_rows") {}
        if self.dialect != Dialect::MySql
            && matches!(query.0.get(1), Some(Token::LParen | Token::Number(..)))
            && query.any("top")
        {
            query.list().map(drop).or_else(|| query.next().map(drop));
            query.any("percent");
            query.all("with ties");
        }
        let list = select_list(&mut query);
        if list == [Token::Mul] && query.any("from") {
            let inner = query;
            query.list()?;
            query.any("as");
            let ends = |rest: Cursor| rest.0.is_empty() || rest.at("where order group limit");
            let is_alone = ends(query) || (query.word().is_some() && ends(query));
            return self.of_query(inner, depth + 1).filter(|_| is_alone);
        }
        let items = Cursor(list).items();
        let names: Vec<String> = items.iter().map(|item| self.of_item(item.0)).collect::<Option<_>>()?;
        (!names.iter().any(|name| holes::within(name))).then_some(names)
    }

    fn spelt(&self, word: &Word) -> String {
        match self.dialect {
            _ if holes::within(&word.value) => word.value.clone(),
            Dialect::Redshift => word.value.to_lowercase(),
            _ if word.quote_style.is_some() => word.value.clone(),
            Dialect::Postgres => word.value.to_ascii_lowercase(),
            Dialect::Oracle | Dialect::Db2 | Dialect::Snowflake | Dialect::H2 => word.value.to_uppercase(),
            _ => word.value.clone(),
        }
    }

    fn of_item(&self, item: &[Token]) -> Option<String> {
        let alias = |token: &Token| match token {
            Token::Word(word) => Some(self.spelt(word)),
            Token::SingleQuotedString(text) | Token::DoubleQuotedString(text) => Some(text.clone()),
            _ => None,
        };
        let is_column = |part: &[Token]| {
            let mut cursor = Cursor(part);
            !cursor.at("null true false") && cursor.name().is_some() && cursor.0.is_empty()
        };
        match item {
            [] | [.., Token::Mul] => None,
            _ if item.iter().any(|token| matches!(token, Token::Char(_))) => None,
            [.., keyword, last] if is(keyword, "as") => alias(last),
            [first, Token::Eq, ..] if self.dialect == Dialect::SqlServer => alias(first),
            // A variable may hold any number of columns.
            [Token::Word(word), ..] if word.quote_style.is_none() && holes::within(&word.value) && item.len() == 1 => {
                None
            }
            [.., last] if is_column(item) => alias(last),
            [.., before, last] if self.is_alias(item, before, last) => alias(last),
            _ => Some(self.unnamed(item)),
        }
    }

    /// Whether the last token names the value before it, without `AS`.
    fn is_alias(&self, item: &[Token], before: &Token, last: &Token) -> bool {
        let ends_value = match before {
            Token::Word(_) => !is(before, CONTINUING),
            Token::RParen | Token::RBracket | Token::Number(..) | Token::Placeholder(_) => true,
            Token::SingleQuotedString(_) | Token::DoubleQuotedString(_) | Token::NationalStringLiteral(_) => true,
            _ => false,
        };
        let is_unit =
            is(last, UNITS) && item.iter().rev().take(4).any(|token| is(token, "interval")) && !is(before, UNITS);
        let takes_text = matches!(self.dialect, Dialect::MySql | Dialect::SqlServer | Dialect::Sqlite);
        ends_value
            && match last {
                Token::Word(_) => !is(last, ENDING) && !is_unit,
                Token::SingleQuotedString(_) | Token::DoubleQuotedString(_) => {
                    takes_text && !is(before, "date timestamp")
                }
                _ => false,
            }
    }

    fn unnamed(&self, item: &[Token]) -> String {
        let joined: String = item.iter().map(ToString::to_string).collect();
        match (self.dialect, item) {
            (Dialect::SqlServer, _) => String::new(),
            (Dialect::Postgres | Dialect::Redshift | Dialect::Vertica, _) => {
                self.postgres_name(item).unwrap_or_else(|| "?column?".to_owned())
            }
            (Dialect::MySql, [Token::SingleQuotedString(text) | Token::DoubleQuotedString(text)]) => text.clone(),
            (Dialect::MySql | Dialect::Sqlite, _) => as_written(self.text, &joined).map_or(joined, str::to_owned),
            _ => joined.to_uppercase(),
        }
    }

    /// The name of the column or function that casts and parentheses hold.
    fn postgres_name(&self, item: &[Token]) -> Option<String> {
        let mut cursor = Cursor(item);
        let name = if cursor.at("case") {
            return item.last().filter(|last| is(last, "end")).map(|_| "case".to_owned());
        } else if cursor.any("cast") {
            self.postgres_name(cursor.list()?.first_mut()?.until("as"))?
        } else if let Some(inner) = cursor.list() {
            let mut inner = *inner.first()?;
            if inner.any("select") { self.of_item(select_list(&mut inner))? } else { self.postgres_name(inner.0)? }
        } else {
            let length = cursor.name()?.len() * 2 - 1;
            let Token::Word(word) = item.get(length - 1)? else { return None };
            cursor.list();
            if self.spelt(word) == "trim" { "btrim".to_owned() } else { self.spelt(word) }
        };
        (cursor.0.is_empty() || cursor.at("over filter within") || cursor.take(&Token::DoubleColon)).then_some(name)
    }
}

/// Takes the tokens up to the next clause.
fn select_list<'a>(query: &mut Cursor<'a>) -> &'a [Token] {
    let (all, mut depth) = (query.0, 0);
    let ends = |(index, token): (usize, &Token)| {
        depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
        let is_inside = index > 0 && (all[index - 1] == Token::Period || is(&all[index - 1], "distinct within as"));
        depth < 0 || (depth == 0 && !is_inside && is(token, AFTER_LIST))
    };
    let list;
    (list, query.0) = all.split_at(all.iter().enumerate().position(ends).unwrap_or(all.len()));
    list
}

/// The first part of the text that is `joined` but for its white space.
fn as_written<'a>(text: &'a str, joined: &str) -> Option<&'a str> {
    let wanted = || joined.chars().filter(|letter| !letter.is_whitespace());
    text.match_indices(wanted().next()?).find_map(|(start, _)| {
        let mut found = text[start..].char_indices().filter(|(_, letter)| !letter.is_whitespace());
        let end = wanted()
            .try_fold(0, |_, letter| found.next().filter(|at| at.1 == letter).map(|at| at.0 + letter.len_utf8()))?;
        Some(&text[start..start + end])
    })
}
