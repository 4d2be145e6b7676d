//! Tokens, and what they tell without a full parse.

use decant_ir::Dialect;
use sqlparser::dialect as grammars;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::{Allowed, TableName, holes, refuse};

pub const UNPARSED: &str = "SQL that does not parse";
/// A chain of operators parses to a tree as deep as it is long, and trees are dropped by recursion.
const MOST_TOKENS: usize = 20_000;

fn grammar(dialect: Dialect) -> &'static dyn grammars::Dialect {
    match dialect {
        Dialect::Postgres | Dialect::Redshift | Dialect::Vertica => &grammars::PostgreSqlDialect {},
        Dialect::MySql => &grammars::MySqlDialect {},
        Dialect::SqlServer => &grammars::MsSqlDialect {},
        Dialect::Oracle => &grammars::OracleDialect {},
        Dialect::Sqlite => &grammars::SQLiteDialect {},
        Dialect::Snowflake => &grammars::SnowflakeDialect {},
        Dialect::Db2 | Dialect::Teradata | Dialect::H2 | Dialect::Other => &grammars::GenericDialect {},
    }
}

/// A script's code, and its literals, quoted names and comments, each with whether it is code.
fn stretches(mut text: &str) -> impl Iterator<Item = (&str, bool)> {
    const ENCLOSED: [(&str, &str); 5] = [("--", "\n"), ("/*", "*/"), ("'", "'"), ("\"", "\""), ("`", "`")];
    let opening = |rest: &str| ENCLOSED.into_iter().find(|(open, _)| rest.starts_with(open));
    std::iter::from_fn(move || {
        let enclosed = opening(text);
        let end = match enclosed {
            Some((open, close)) => text[open.len()..].find(close).map(|end| open.len() + end + close.len()),
            None => text
                .match_indices(['-', '/', '\'', '"', '`'])
                .map(|(at, _)| at)
                .find(|at| opening(&text[*at..]).is_some()),
        };
        let stretch;
        (stretch, text) = text.split_at(end.unwrap_or(text.len()));
        (!stretch.is_empty()).then_some((stretch, enclosed.is_none()))
    })
}

/// The statements of a script as they are written, without those that hold only comments.
pub fn split(script: &str) -> Vec<&str> {
    let (mut found, mut start, mut at, mut has_code) = (Vec::new(), 0, 0, false);
    for (stretch, is_code) in stretches(script).chain([(";", true)]) {
        has_code |= stretch.starts_with(['\'', '"', '`']) || stretch.starts_with("/*!");
        for (offset, letter) in stretch.char_indices().filter(|_| is_code) {
            if letter == ';' {
                found.extend(std::mem::take(&mut has_code).then(|| script[start..at + offset].trim()));
                start = at + offset + 1;
            }
            has_code |= letter != ';' && !letter.is_whitespace();
        }
        at += stretch.len();
    }
    found
}

/// `None` if the text lacks the character.
fn respelt(text: &str, letter: char, with: &str) -> Option<String> {
    let each =
        |(stretch, is_code): (&str, bool)| if is_code { stretch.replace(letter, with) } else { stretch.to_owned() };
    text.contains(letter).then(|| stretches(text).map(each).collect())
}

/// The tokens without white space and comments. JDBC's `?` markers come numbered.
pub fn read(dialect: Dialect, text: &str) -> Option<Vec<Token>> {
    let respelt = match dialect {
        // The driver takes its markers out first, so none is a part of an operator.
        Dialect::Postgres | Dialect::Redshift | Dialect::Vertica => respelt(text, '?', " ? "),
        // Oracle takes the wide comma of East Asian keyboards for its own.
        Dialect::Oracle => respelt(text, '，', ","),
        _ => None,
    };
    let text = respelt.as_deref().unwrap_or(text);
    let mut tokens = Tokenizer::new(grammar(dialect), text).tokenize().ok()?;
    // MariaDB runs what such a comment holds.
    let runs =
        |token: &Token| matches!(token, Token::Whitespace(Whitespace::MultiLineComment(c)) if c.starts_with("M!"));
    if tokens.iter().any(runs) {
        return None;
    }
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    if matches!(dialect, Dialect::Postgres | Dialect::Redshift)
        && tokens.iter().any(|token| is(token, "isnull notnull"))
    {
        let standard = |token: Token| match () {
            () if is(&token, "isnull") => ["IS", "NULL"].map(Token::make_keyword).to_vec(),
            () if is(&token, "notnull") => ["IS", "NOT", "NULL"].map(Token::make_keyword).to_vec(),
            () => vec![token],
        };
        tokens = tokens.into_iter().flat_map(standard).collect();
    }
    let is_marker =
        |token: &&mut Token| **token == Token::Question || matches!(token, Token::Placeholder(p) if p == "?");
    for (number, marker) in tokens.iter_mut().filter(is_marker).enumerate() {
        *marker = Token::Placeholder(format!("?p{number}"));
    }
    Some(tokens)
}

pub fn statements(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.split(|token| *token == Token::SemiColon).filter(|statement| !statement.is_empty())
}

/// Parses all the tokens by one rule of the grammar.
pub fn parse<T>(
    dialect: Dialect,
    tokens: &[Token],
    rule: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>,
) -> Allowed<T> {
    if tokens.len() > MOST_TOKENS {
        return refuse("a statement of this length");
    }
    let mut parser = Parser::new(grammar(dialect)).with_recursion_limit(40).with_tokens(tokens.to_vec());
    match rule(&mut parser) {
        Ok(parsed) if parser.peek_token_ref().token == Token::EOF => Ok(parsed),
        _ => refuse(UNPARSED),
    }
}

/// Whether a token is one of the keywords, which are separated by spaces.
pub fn is(token: &Token, keywords: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && listed(&word.value, keywords))
}

pub fn listed(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

/// A place in a list of tokens.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [Token]);

impl<'a> Cursor<'a> {
    pub fn next(&mut self) -> Option<&'a Token> {
        self.0.split_off_first()
    }

    pub fn at(&self, keywords: &str) -> bool {
        self.0.first().is_some_and(|token| is(token, keywords))
    }

    /// Takes one of the keywords.
    pub fn any(&mut self, keywords: &str) -> bool {
        self.at(keywords) && self.next().is_some()
    }

    /// Takes all the keywords, or none.
    pub fn all(&mut self, keywords: &str) -> bool {
        let mut ahead = *self;
        let found = keywords.split(' ').all(|keyword| ahead.any(keyword));
        if found {
            *self = ahead;
        }
        found
    }

    /// Moves past the first place where all the keywords stand.
    pub fn seek(&mut self, keywords: &str) -> bool {
        while !self.all(keywords) {
            if self.next().is_none() {
                return false;
            }
        }
        true
    }

    pub fn take(&mut self, token: &Token) -> bool {
        self.0.first() == Some(token) && self.next().is_some()
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let Some(Token::Word(word)) = self.0.first() else { return None };
        self.next();
        Some(&word.value)
    }

    /// The parts of a dotted name.
    pub fn name(&mut self) -> Option<Vec<&'a str>> {
        let mut parts = vec![self.word()?];
        while self.take(&Token::Period) {
            parts.extend(self.word());
        }
        Some(parts)
    }

    /// Takes a list in parentheses, and gives its items.
    pub fn list(&mut self) -> Option<Vec<Cursor<'a>>> {
        if self.0.first() != Some(&Token::LParen) {
            return None;
        }
        let end = depths(self.0).position(|depth| depth == 0)?;
        let inside = Cursor(&self.0[1..end]);
        self.0 = &self.0[end + 1..];
        Some(inside.items())
    }

    /// The rest, cut at the commas outside parentheses.
    pub fn items(self) -> Vec<Cursor<'a>> {
        let mut depths = depths(self.0);
        self.0.split(|token| depths.next() == Some(0) && *token == Token::Comma).map(Cursor).collect()
    }

    /// Takes tokens up to one of the keywords outside parentheses, but at least one.
    pub fn until(&mut self, keywords: &str) -> &'a [Token] {
        let end =
            self.0.iter().zip(depths(self.0)).skip(1).position(|(token, depth)| depth == 0 && is(token, keywords));
        let taken;
        (taken, self.0) = self.0.split_at(end.map_or(self.0.len(), |end| end + 1));
        taken
    }
}

/// How many parentheses are open after each token.
fn depths(tokens: &[Token]) -> impl Iterator<Item = i32> {
    tokens.iter().scan(0, |depth, token| {
        *depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
        Some(*depth)
    })
}

/// Whether a statement that does not translate is anything but plainly a query.
pub fn may_change(statement: &[Token]) -> bool {
    let has = |keywords| statement.iter().any(|token| is(token, keywords));
    let first = statement.iter().find(|token| **token != Token::LParen);
    if first.is_some_and(|token| is(token, "show describe desc")) {
        return false;
    }
    // A SELECT of nothing but a function is how a routine is called.
    let calls = !has("from") || has("dual");
    !first.is_some_and(|token| is(token, "select with"))
        || (calls && statement.contains(&Token::LParen))
        || has("insert update delete merge into nextval setval exec execute drop truncate")
}

/// The names that stand where tables do: those read, and those written.
pub fn mentioned_tables(tokens: &[Token]) -> (Vec<TableName>, Vec<TableName>) {
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    let mut cursor = Cursor(tokens);
    // For each open parenthesis, whether a FROM in it is a query's, as against EXTRACT's or TRIM's.
    let mut in_query = vec![true];
    while !cursor.0.is_empty() {
        let list = if cursor.all("for update") || cursor.all("key update") || cursor.all("distinct from") {
            continue;
        } else if cursor.all("delete from") || cursor.all("truncate table") || cursor.any("into update table truncate")
        {
            &mut writes
        } else if in_query.last() == Some(&true) && cursor.any("from join using") {
            &mut reads
        } else {
            match cursor.next() {
                Some(Token::LParen) => in_query.push(!cursor.0.is_empty() && cursor.at("select with delete update")),
                Some(Token::RParen) => drop(in_query.pop()),
                _ => {}
            }
            continue;
        };
        while cursor.any("if not exists only") {}
        while !cursor.at("set select lateral dual")
            && let Some(parts) = cursor.name()
        {
            note(list, holes::table_name(&parts));
            let mut ahead = cursor;
            ahead.any("as");
            ahead.word();
            if !ahead.take(&Token::Comma) {
                break;
            }
            cursor = ahead;
        }
    }
    (reads, writes)
}

pub fn note(names: &mut Vec<TableName>, name: TableName) {
    if !names.contains(&name) {
        names.push(name);
    }
}
