//! Context variables and their environments.

use std::collections::BTreeMap;

use decant_ir::{Environment, Expr, Parameter, Type};
use decant_java::{JType, unescaped};
use decant_source::xml::Element;
use decant_source::{Redactor, is_secret_name};

use crate::model::java_type;
use crate::project::{Item, Project};

pub struct Contexts {
    pub parameters: Vec<Parameter>,
    /// In the order of the parameters.
    pub types: Vec<JType>,
    pub environments: Vec<Environment>,
}

/// Values are text, not Java, but Talend takes off the quotes that users put around them.
fn unquoted(value: &str) -> String {
    let inner = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    inner.map_or_else(|| value.to_owned(), |inner| unescaped(inner).unwrap_or_else(|| inner.to_owned()))
}

/// The `name=value` lines of a Java properties file, as a built job holds them.
fn properties(bytes: &[u8]) -> BTreeMap<String, String> {
    let text: String = bytes.iter().map(|byte| char::from(*byte)).collect();
    let entry = |line: &str| {
        let (name, value) = line.trim_start().split_once('=').filter(|_| !line.starts_with(['#', '!']))?;
        let plain = value.split(r"\\").map(|part| {
            [':', '=', '#', '!', ' ']
                .iter()
                .fold(part.to_owned(), |part, sign| part.replace(&format!("\\{sign}"), &sign.to_string()))
        });
        let plain = plain.collect::<Vec<_>>().join(r"\\");
        Some((name.trim_end().to_owned(), unescaped(&plain).unwrap_or(plain)))
    };
    text.lines().filter_map(entry).collect()
}

/// The values that a built job runs with, which may differ from those in its design.
fn built_values(project: &Project<'_>, item: &Item<'_>, environment: &str) -> BTreeMap<String, String> {
    let version: Vec<String> = item.version.iter().map(u32::to_string).collect();
    let end = format!("/{}_{}/contexts/{environment}.properties", item.label.to_lowercase(), version.join("_"));
    let file = project.context_files.iter().find(|file| file.path.ends_with(&end));
    file.and_then(|file| file.bytes().ok()).map(|bytes| properties(&bytes)).unwrap_or_default()
}

pub fn read(root: &Element<'_>, project: &Project<'_>, item: &Item<'_>, redactor: &Redactor) -> Contexts {
    let mut contexts: Vec<&Element<'_>> = root.all("context").collect();
    contexts.sort_by_key(|context| context.get("name") != root.get("defaultContext"));
    let mut declared: Vec<&Element<'_>> = Vec::new();
    for parameter in contexts.iter().flat_map(|context| context.all("contextParameter")) {
        if declared.iter().all(|known| known.get("name") != parameter.get("name")) {
            declared.push(parameter);
        }
    }
    let types: Vec<JType> =
        declared.iter().map(|parameter| java_type(parameter.get("type"), true).unwrap_or(JType::String)).collect();
    let is_secret = |parameter: &Element<'_>, ty: JType| {
        parameter.get("type") == "id_Password" || (is_secret_name(parameter.get("name")) && ty.ir() != Type::Bool)
    };

    let values_of = |context: &Element<'_>| -> Vec<String> {
        let mut built = built_values(project, item, context.get("name"));
        let designed: BTreeMap<&str, &str> =
            context.all("contextParameter").map(|parameter| (parameter.get("name"), parameter.get("value"))).collect();
        let value = |name| built.remove(name).unwrap_or_else(|| unquoted(designed.get(name).unwrap_or(&"")));
        declared.iter().map(|parameter| parameter.get("name")).map(value).collect()
    };
    let values: Vec<Vec<String>> = contexts.iter().map(|context| values_of(context)).collect();
    let holds_secret =
        |index: usize, value: &str| is_secret(declared[index], types[index]) && !["", "null"].contains(&value);
    for (index, value) in values.iter().flat_map(|values| values.iter().enumerate()) {
        if holds_secret(index, value) {
            redactor.learn(value);
        }
    }
    let environment = |(context, values): (&&Element<'_>, &Vec<String>)| {
        let value = |(index, value): (usize, &String)| {
            let name = format!("{}.{}", context.get("name"), declared[index].get("name"));
            if holds_secret(index, value) { Redactor::reference(&name) } else { redactor.named_value(value, &name) }
        };
        Environment {
            name: context.get("name").into(),
            values: values.iter().enumerate().map(value).collect::<Vec<Expr>>(),
        }
    };
    let parameter = |(element, ty): (&&Element<'_>, &JType)| Parameter {
        private: false,
        name: element.get("name").into(),
        ty: ty.ir(),
        description: Some(redactor.redact(element.get("comment").trim())).filter(|comment| !comment.is_empty()),
    };
    Contexts {
        parameters: declared.iter().zip(&types).map(parameter).collect(),
        environments: contexts.iter().zip(&values).map(environment).collect(),
        types,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_values_are_java_and_bare_ones_are_not() {
        assert_eq!([r#""\n""#, r"C:\new", r#""C:\dir""#, "\""].map(unquoted), ["\n", r"C:\new", r"C:\dir", "\""]);
    }

    #[test]
    fn properties_are_latin_1_with_escapes() {
        let read = properties(b"#note\ndir=C\\:\\\\in\\u20ac\xe9\n");
        assert_eq!(read, BTreeMap::from([("dir".to_owned(), "C:\\in\u{20ac}\u{e9}".to_owned())]));
    }
}
