//! Fields, layouts and files, as the runtime takes them.

use decant_ir::{DateSyntax, Expr, Field, Layout, Side, Type};

use crate::python::Py;
use crate::spell::{Speller, type_name};

/// The keyword arguments of a call, without those that are at their default.
pub struct Options<'s, 'a> {
    speller: &'s Speller<'a>,
    pub arguments: Vec<Py>,
}

impl<'s, 'a> Options<'s, 'a> {
    pub fn after(speller: &'s Speller<'a>, positional: impl Into<Vec<Py>>) -> Options<'s, 'a> {
        Options { speller, arguments: positional.into() }
    }

    pub fn with(mut self, name: &str, value: Option<Py>) -> Self {
        self.arguments.extend(value.map(|value| Py::keyword(name, value)));
        self
    }

    pub fn flag(self, name: &str, on: bool) -> Self {
        self.with(name, on.then(|| Py::bool(true)))
    }

    pub fn word(self, name: &str, value: &str, default: &str) -> Self {
        self.with(name, (value != default).then(|| Py::text(value)))
    }

    pub fn value(self, name: &str, value: Option<&Expr>) -> Self {
        let value = value.map(|value| self.speller.value(value));
        self.with(name, value)
    }

    pub fn unless(self, name: &str, value: &Expr, default: &Expr) -> Self {
        self.value(name, Some(value).filter(|value| *value != default))
    }

    pub fn call(self, function: &str) -> Py {
        Py::call(function, self.arguments)
    }
}

fn side(side: Side) -> &'static str {
    match side {
        Side::Left => "left",
        Side::Centre => "centre",
        Side::Right => "right",
    }
}

/// `name` is the column's name in the DataFrame.
pub fn field(speller: &Speller<'_>, field: &Field, name: &str) -> Py {
    let ty = field.column.ty;
    let positional: Vec<Py> =
        [Py::text(name)].into_iter().chain((ty != Type::Text).then(|| Py::text(&type_name(ty)))).collect();
    let mut options = Options::after(speller, positional)
        .word("title", &field.name, name)
        .with("likely", field.likely.map(|likely| Py::text(&type_name(likely))))
        .flag("trim", field.trim)
        .flag("required", field.required)
        .flag("empty_is_null", ty == Type::Text && field.empty.as_ref().is_some_and(Expr::is_null_constant))
        .value("default", field.empty.as_ref().filter(|value| !value.is_null_constant()))
        .flag("one_character", field.one_character)
        .with("scale", field.scale.map(Py::number))
        .with(
            "separators",
            field
                .separators
                .as_ref()
                .map(|(thousands, point)| Py::tuple([speller.value(thousands), speller.value(point)])),
        );
    if let Some(date) = &field.date {
        options = options
            .value("mask", Some(&date.mask))
            .word("syntax", date.syntax.name(), DateSyntax::Whole.name())
            .with("lenient", (!date.lenient).then(|| Py::bool(false)));
    }
    if let Some(width) = &field.width {
        options = options
            .value("width", width.size.as_ref())
            .value("padding", width.padding.as_ref())
            .word("align", side(width.align), "left")
            .word("keep", width.keep.map_or("", side), "");
    }
    options.call("Field")
}

pub fn layout(speller: &Speller<'_>, layout: &Layout) -> Py {
    match layout {
        Layout::WholeLine => Py::call("WholeLine", []),
        Layout::Fixed => Py::call("FixedWidths", []),
        Layout::Delimited { separator, quoting: None } => Py::call("Delimited", [speller.value(separator)]),
        Layout::Delimited { separator, quoting: Some(quoting) } => Options::after(speller, [speller.value(separator)])
            .value("quote", Some(&quoting.quote))
            .unless("escape", &quoting.escape, &quoting.quote)
            .call("Delimited"),
    }
}
