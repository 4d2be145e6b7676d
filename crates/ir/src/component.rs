//! What became of each component of the source job.

use serde::Serialize;

use crate::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    /// Settings carried across.
    Auto,
    /// Converted, but a named part of the behaviour is not.
    Partial,
    /// A placeholder, or code left for a person.
    Manual,
    /// No converter, or the converter failed.
    Unsupported,
}

/// A reason for a person to look at a component.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Review {
    pub code: &'static str,
    pub message: String,
}

/// Why something cannot be converted.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub code: &'static str,
    pub message: String,
}

impl Gap {
    pub fn new(code: &'static str, message: impl Into<String>) -> Gap {
        Gap { code, message: message.into() }
    }
}

/// A box on the source tool's canvas.
#[derive(Clone, Debug)]
pub struct Component {
    /// Unique within the job. Operators and statements name their origin by it.
    pub name: Name,
    /// The type, as the source tool calls it.
    pub kind: Name,
    pub enabled: bool,
    pub status: Status,
    pub review: Vec<Review>,
    /// The known patterns that it is part of, and what became of each.
    pub patterns: Vec<Review>,
    /// Why it is a placeholder.
    pub gap: Option<Gap>,
    pub line: u32,
    pub position: Option<(i32, i32)>,
    /// The author's caption and comment.
    pub label: Option<String>,
    pub note: Option<String>,
    /// A placeholder's settings, or hand-written code, redacted: for the person who completes or reviews it.
    pub original: Vec<String>,
}

impl Component {
    pub fn new(name: impl Into<Name>, kind: impl Into<Name>, line: u32) -> Component {
        Component {
            name: name.into(),
            kind: kind.into(),
            enabled: true,
            status: Status::Auto,
            review: Vec::new(),
            patterns: Vec::new(),
            gap: None,
            line,
            position: None,
            label: None,
            note: None,
            original: Vec::new(),
        }
    }

    /// Whether a job that can reach this component must refuse to start.
    pub fn blocks(&self) -> bool {
        self.enabled && self.status >= Status::Manual
    }

    pub fn flag(&mut self, code: &'static str, message: impl Into<String>) {
        let review = Review { code, message: message.into() };
        if !self.review.contains(&review) {
            self.review.push(review);
        }
    }

    /// Records a named part of the behaviour that is not carried across.
    pub fn partial(&mut self, code: &'static str, message: impl Into<String>) {
        self.status = self.status.max(Status::Partial);
        self.flag(code, message);
    }

    /// Makes this a placeholder. The first reason is kept.
    pub fn refuse(&mut self, status: Status, gap: Gap) {
        self.status = self.status.max(status);
        self.gap.get_or_insert(gap);
    }
}
