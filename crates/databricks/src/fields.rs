//! Fields, layouts and files, as the runtime takes them.

pub mod documents;

use decant_ir::{AfterQuote, DateSyntax, ExistingSheet, Expr, Field, Layout, Quoted, Side, TextForms, Type};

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

    /// A variant of an enum, unless it is the default.
    pub fn choice<T: std::fmt::Debug + PartialEq>(self, name: &str, value: T, default: T) -> Self {
        self.with(name, (value != default).then(|| variant(&value)))
    }

    pub fn number(self, name: &str, value: u32) -> Self {
        self.with(name, (value != 0).then(|| Py::number(value)))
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

/// The runtime calls the variant `DropRow` `"drop_row"`.
pub fn variant(value: &impl std::fmt::Debug) -> Py {
    let mut word = String::new();
    for letter in format!("{value:?}").chars() {
        word.extend((letter.is_uppercase() && !word.is_empty()).then_some('_'));
        word.push(letter.to_ascii_lowercase());
    }
    Py::text(&word)
}

pub fn forms(forms: &TextForms) -> Py {
    let masks =
        [("integer", &forms.integer), ("float", &forms.float), ("decimal", &forms.decimal), ("date", &forms.date)];
    let booleans = Py::keyword("booleans", Py::tuple(forms.booleans.iter().map(|word| Py::text(word))));
    Py::call("TextForms", masks.map(|(name, mask)| Py::keyword(name, Py::text(mask))).into_iter().chain([booleans]))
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
        .value("format", field.format.as_ref())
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
            .choice("after_quote", quoting.after_quote, AfterQuote::Lost)
            .choice("quoted", quoting.quoted, Quoted::All)
            .call("Delimited"),
        Layout::Slices(slices) => {
            let slice = |(start, length): &(u32, u32)| Py::tuple([start, length].map(Py::number));
            Py::call("Slices", [Py::list(slices.iter().map(slice))])
        }
        Layout::Elements { root, row, namespace, attributes, omit_empty } => {
            Options::after(speller, [Py::text(root), Py::text(row)])
                .with("namespace", namespace.as_deref().map(Py::text))
                .with(
                    "attributes",
                    (!attributes.is_empty()).then(|| Py::list(attributes.iter().map(|name| Py::text(name)))),
                )
                .flag("omit_empty", *omit_empty)
                .call("Elements")
        }
        Layout::Sheet(sheet) => Options::after(speller, [speller.value(&sheet.name)])
            .flag("binary", sheet.binary)
            .number("row", sheet.row)
            .number("column", sheet.column)
            .value("template", sheet.template.as_ref())
            .choice("existing", sheet.existing, ExistingSheet::Replace)
            .flag("header_once", sheet.header_once)
            .flag("activate", sheet.activate)
            .flag("fit_columns", sheet.fit_columns)
            .call("Sheet"),
    }
}
