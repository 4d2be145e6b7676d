//! The XML of a step or an entry, which keeps account of what has been read.

use std::cell::RefCell;

use decant_source::xml::Element;
use rustc_hash::FxHashSet;

/// Documents are kept for the whole conversion.
pub type Xml = &'static Element<'static>;

/// The elements that have been read, by their addresses.
#[derive(Default)]
pub struct Seen(RefCell<FxHashSet<*const Element<'static>>>);

/// What a setting holds when it is off.
const OFF: [&str; 12] = ["", "N", "n", "no", "false", "F", "0", "-1", "-2", "none", "None", "-"];

/// An element that is absent reads as empty.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub element: Xml,
    seen: &'a Seen,
}

impl<'a> Settings<'a> {
    pub fn new(element: Xml, seen: &'a Seen) -> Settings<'a> {
        Settings { element, seen }
    }

    /// The elements at a path such as `fields/field`.
    pub fn all(self, path: &str) -> Vec<Settings<'a>> {
        path.split(['/']).fold(vec![self], |found, name| {
            found.iter().flat_map(|owner| owner.element.all(name)).map(|element| Settings { element, ..self }).collect()
        })
    }

    pub fn child(self, path: &str) -> Option<Settings<'a>> {
        let element = path.split(['/']).try_fold(self.element, |owner, name| owner.child(name))?;
        Some(Settings { element, ..self })
    }

    /// The element's own text. It has not been through the redactor.
    pub fn value(self) -> &'static str {
        self.seen.0.borrow_mut().insert(self.element);
        &self.element.text
    }

    /// The text at a path. It has not been through the redactor.
    pub fn get(self, path: &str) -> &'static str {
        self.child(path).map_or("", Settings::value)
    }

    /// `None` where it is empty.
    pub fn given(self, path: &str) -> Option<&'static str> {
        Some(self.get(path)).filter(|text| !text.is_empty())
    }

    pub fn flag(self, path: &str) -> bool {
        self.flag_or(path, false)
    }

    pub fn flag_or(self, path: &str, default: bool) -> bool {
        self.given(path)
            .map_or(default, |text| ["Y", "yes", "true", "T"].iter().any(|on| text.eq_ignore_ascii_case(on)))
    }

    /// `None` where it is no whole number.
    pub fn number(self, path: &str) -> Option<i64> {
        self.get(path).trim().parse().ok()
    }

    /// Counts these elements, and all in them, as read.
    pub fn skip(self, paths: &[&str]) {
        paths.iter().flat_map(|path| self.all(path)).for_each(|found| _ = found.value());
    }

    /// The names of the settings that are neither read, off nor `cosmetic`.
    pub fn unread(self, cosmetic: &dyn Fn(&str) -> bool) -> Vec<&'static str> {
        let mut names = Vec::new();
        let (seen, mut pending) = (self.seen.0.borrow(), vec![self.element]);
        while let Some(owner) = pending.pop() {
            for child in &owner.children {
                let is_off = child.children.is_empty() && OFF.contains(&child.text.trim());
                if is_off || seen.contains(&std::ptr::from_ref(child)) || cosmetic(child.name) {
                    continue;
                }
                if !child.children.is_empty() {
                    pending.push(child);
                } else if !names.contains(&child.name) {
                    names.push(child.name);
                }
            }
        }
        names
    }
}
