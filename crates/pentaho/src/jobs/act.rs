//! Actions with named options, and the values that entries and steps give them.

use decant_ir::{Action, ActionKind, Col, Expr, Prim, Stmt, Type};

use crate::reading::Part;
use crate::{Result, unsupported};

pub const TEXTS: Type = Type::List(&Type::Text);

#[must_use]
pub struct Act(Action);

impl Act {
    /// With its first parameters, in order.
    pub fn new(kind: ActionKind, first: impl IntoIterator<Item = Expr>) -> Act {
        Act(Action { kind, arguments: kind.parameters().iter().copied().zip(first).collect(), result: None })
    }

    /// An option that is empty or off is left out.
    pub fn with(mut self, name: &'static str, value: impl Into<Option<Expr>>) -> Act {
        let is_set = |value: &Expr| value.as_text() != Some("") && value.as_bool() != Some(false);
        self.0.arguments.extend(value.into().filter(is_set).map(|value| (name, value)));
        self
    }

    pub fn on(self, name: &'static str, is_on: bool) -> Act {
        self.with(name, Expr::bool(is_on))
    }

    pub fn word(self, name: &'static str, word: &str) -> Act {
        self.with(name, Expr::text(word))
    }

    pub fn list(self, name: &'static str, texts: Vec<Expr>) -> Act {
        self.with(name, (!texts.is_empty()).then(|| Expr::prim(Prim::MakeList, texts, TEXTS)))
    }

    pub fn done(self) -> Stmt {
        Stmt::Action(self.0)
    }

    pub fn giving(self, result: &Col) -> Stmt {
        Stmt::Action(Action { result: Some(result.clone()), ..self.0 })
    }
}

/// The setting as the path of a file on the machine.
pub fn path(part: &Part<'_>, written: &str) -> Result<Expr> {
    let shown = part.as_exported(written);
    match shown.split_once("://").map(|(scheme, _)| scheme).filter(|scheme| scheme.len() > 1 && *scheme != "file") {
        Some(scheme) => Err(unsupported(format_args!("a file that is reached by {scheme}"))),
        None => Ok(part.expanded(written)),
    }
}

/// The password in this setting.
pub fn password(part: &Part<'_>, setting: &str) -> Expr {
    part.secret(&format!("{}.{}", part.reading.document.header.name, part.name), part.get(setting).trim())
}

/// `host:port`, if there is a host.
pub fn proxy(part: &Part<'_>, host: &str, port: &str) -> Option<Expr> {
    let port = part.expanded(part.given(port).unwrap_or("8080"));
    part.given(host).map(|host| Expr::concat([part.expanded(host), Expr::text(":"), port]))
}

/// Sets a variable in so many calling jobs too, or with -1 in all.
pub fn set_variable(name: Expr, value: Expr, callers: i32) -> Stmt {
    Act::new(ActionKind::SetVariable, [name, value]).with("callers", (callers != 0).then(|| Expr::int(callers))).done()
}
