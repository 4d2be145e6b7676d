//! The one way by which text from an export is shown or carried into a job.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use decant_ir::{Expr, Type, Variable};
use regex::bytes::Regex;

const MASK: &str = "<secret>";

/// The places in free text where a secret stands. Each alternative captures it in one group.
static PLACES: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:pass(?:word|wd|phrase)|\bpass|_pass|pwd|secret|token|(?:api|access|secret|account|private|security)[_-]?key|\bsig)";
    let places = [
        &format!(r#"{name}\w{{0,12}}\\?["']?\s*(?:=|:|\.equals\w*\()\s*(?:\\?"([^"\\\r\n]+)|'([^'\r\n]+))"#),
        &format!(r#"{name}"\s*,\s*"([^"\r\n]+)""#),
        &format!(r#"{name}=([^\s"'\\;&<>=][^\s"';&<>]*)"#),
        &format!(r"<\w*{name}>([^<\r\n]+)<"),
        r#"(?:bearer|authorization\W+basic) +([\w.~+/=-]{8,})"#,
        r#"[?&]appid=([^\s"'&<>]+)"#,
        r#"://[^\s/:@"']+:([^\s/"']+)@"#,
        r#"(?:sqlplus|sqlldr|expdp|impdp|userid=|jdbc:oracle:\w+:)[^\r\n/]*/([^\s@"']+)"#,
        r#"(?:mysql\w*\b[^\r\n]*\s-p|--password\s+|sshpass\s+-p\s*|curl\b[^\r\n]*\s(?:-u|--user)\s+[^\s:]+:)['"]?([^\s"']+)"#,
        r#"(?:sqlcmd|bcp|pmcmd)\b[^\r\n]*\s-p\s*['"]?([^\s"']+)"#,
        r#"(?:identified\s+by\s+['"]?|(?:user|role|login)\s+\S+\s+(?:with\s+)?password\s+')([^\s"';]+)"#,
        r#"getConnection\([^()]*,\s*"([^"\r\n]+)"\s*\)"#,
        r"(enc:system\.encryption\.key\.v\d+:[\w+/=]+|\bEncrypted [0-9a-f]{16,}|\bAKIA[0-9A-Z]{16}\b)",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+)",
    ];
    Regex::new(&format!("(?i-u){}", places.join("|"))).expect("the pattern is valid")
});

/// Whether a setting, variable or column of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    // Every element of a document is asked about, and nearly all fail this first test.
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i-u)pass|pw|secret|cred|contrasena|key|mdp|senha|authoriz|token|signature")
            .expect("the pattern is valid")
    });
    if !HINT.is_match(name.as_bytes()) {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let packed = name.replace(['_', '-', ' ', '.'], "");
    let anywhere = ["password", "passwd", "passphrase", "pwd", "secret", "credential", "motdepasse", "contrasena"];
    let keys =
        ["apikey", "accesskey", "accountkey", "appkey", "clientkey", "privatekey", "securitykey", "encryptedkey"];
    let words = ["pass", "mdp", "senha", "pw", "authorization", "tokencode"];
    anywhere.iter().chain(&keys).any(|part| packed.contains(part))
        || packed.ends_with("token")
        || ["dbpass", "userpass", "sharedaccesssignature"].iter().any(|end| packed.ends_with(end))
        || name.split(|letter: char| !letter.is_ascii_alphabetic()).any(|word| words.contains(&word))
}

/// Finds secrets by the place where they stand, and by their value once one such place has shown it.
#[derive(Debug, Default)]
pub struct Redactor {
    /// What the references of this job start with.
    prefix: String,
    known: RefCell<Vec<String>>,
}

impl Redactor {
    pub fn new(prefix: &str) -> Redactor {
        Redactor { prefix: prefix.to_owned(), known: RefCell::default() }
    }

    /// Records a value that stood in a secret's place. Gives its number, from 1.
    pub fn learn(&self, secret: &str) -> usize {
        let mut known = self.known.borrow_mut();
        known.iter().position(|found| found == secret).map_or_else(
            || {
                known.push(secret.to_owned());
                known.len()
            },
            |index| index + 1,
        )
    }

    /// Records the secrets that stand in a piece of code, so that its literals can be told apart later.
    pub fn learn_from(&self, code: &str) {
        placed(code).for_each(|range| _ = self.learn(&code[range]));
    }

    fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = placed(text).collect();
        for secret in self.known.borrow().iter().filter(|secret| !secret.is_empty()) {
            // A password such as `root` is also a word, so it only counts where it is a whole value.
            let distinctive = secret.len() >= 8 && !secret.chars().all(char::is_alphabetic);
            let quote = |side: Option<char>| side.is_none_or(|letter| letter == '"');
            let whole =
                |at: &Range<usize>| quote(text[..at.start].chars().next_back()) && quote(text[at.end..].chars().next());
            let places = text.match_indices(secret.as_str()).map(|(start, _)| start..start + secret.len());
            found.extend(places.filter(|at| distinctive || whole(at)));
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        found
    }

    /// The text as it may be shown.
    pub fn redact(&self, text: &str) -> String {
        let mut shown = text.to_owned();
        self.secrets_in(text).into_iter().rev().for_each(|range| shown.replace_range(range, MASK));
        shown
    }

    /// The text as a value, with a numbered reference in the place of each secret.
    pub fn value(&self, text: &str) -> Expr {
        self.split(text, |secret, _| format!("{}.{}", self.prefix, self.learn(secret)))
    }

    /// The same, for a text that has a name of its own to give its references.
    pub fn named_value(&self, text: &str, name: &str) -> Expr {
        self.split(text, |_, index| if index == 0 { name.to_owned() } else { format!("{name}.{}", index + 1) })
    }

    fn split(&self, text: &str, name: impl Fn(&str, usize) -> String) -> Expr {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (index, range) in self.secrets_in(text).into_iter().enumerate() {
            parts.push(Expr::text(&text[done..range.start]));
            done = range.end;
            parts.push(Redactor::reference(&name(&text[range], index)));
        }
        parts.push(Expr::text(&text[done..]));
        Expr::concat(parts)
    }

    /// A reference to the secret of this name, spelt so that any secret store accepts it.
    pub fn reference(name: &str) -> Expr {
        let safe = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter), "_");
        Expr::variable(Variable::Secret(safe.into()), Type::Text)
    }
}

fn placed(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Most texts are short names.
    let is_name = text.len() < 20 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let places = (text.len() > 4 && !is_name && PLACES.is_match(text.as_bytes()))
        .then(|| PLACES.captures_iter(text.as_bytes()))
        .into_iter()
        .flatten();
    let ranges = places.filter_map(|place| Some(place.iter().skip(1).flatten().next()?.range()));
    ranges.filter(|range| !stands_for_a_value(text[range.clone()].trim()))
}

/// A variable, a marker, or the code between two literals in `"password=" + password + ";"`.
fn stands_for_a_value(text: &str) -> bool {
    let spliced = text.starts_with('+') && (text.ends_with(['+', ';', ')']) || text.starts_with("+ "));
    spliced || text.starts_with("${") || ["%s", "?"].contains(&text) || text.chars().all(|letter| letter == '*')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_in_free_text_are_masked() {
        for text in [
            "host=db user=me password=s3cr3t sslmode=disable",
            "jdbc:sqlserver://db;user=me;password=s3cr3t;domain=x",
            "https://host/weather?q=Oslo&appid=s3cr3t&units=metric",
            "sftp://me:s3cr3t@host/in",
            "context.dw_Password = \"s3cr3t\";",
            "globalMap.put(\"apiKey\", \"s3cr3t\");",
            "{\\\"password\\\": \\\"s3cr3t\\\"}",
            "Authorization: Bearer s3cr3t.abc.def",
            "sqlplus me/s3cr3t@db @load.sql",
            "mysqldump -u me -ps3cr3t shop",
            "CREATE USER me IDENTIFIED BY s3cr3t",
            "<password>s3cr3t</password>",
        ] {
            let shown = Redactor::default().redact(text);
            assert!(!shown.contains("s3cr3t") && shown.contains(MASK), "{shown}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in
            ["passengers=5", "WHERE a.password = b.password", "\"pwd=\" + pwd + \";\"", "password=${DB_PASSWORD}"]
        {
            assert_eq!(Redactor::default().redact(text), text);
        }
    }

    #[test]
    fn a_known_value_becomes_a_reference_wherever_it_stands() {
        let redactor = Redactor::new("job");
        redactor.learn("tr0ub4dor&3");
        redactor.learn("root");
        assert_eq!(redactor.value("login tr0ub4dor&3").to_string(), "concat(\"login \", secret(job.1))");
        assert_eq!(redactor.value("root").to_string(), "secret(job.2)");
        assert_eq!(redactor.value("/root/in").to_string(), "\"/root/in\"");
    }
}
