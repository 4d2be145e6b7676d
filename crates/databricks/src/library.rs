//! Named functions, each in both spellings: `left` on columns, and `left_value` on Python values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use decant_ir::{Function, Module, Name, Node, Stmt};

use crate::python::{self, Imports, Lines, Namer, Py};
use crate::spell::{Signature, Speller, annotation};
use crate::statements::Body;

#[derive(Default)]
pub struct Library {
    /// Each module's name in Python.
    modules: BTreeMap<Name, String>,
    pub module_names: BTreeSet<String>,
    /// By module and function.
    functions: BTreeMap<(Name, Name), (String, Option<Signature>)>,
}

fn key(function: &Function) -> (Name, Name) {
    (function.module.clone(), function.name.clone())
}

impl Library {
    pub fn new(modules: &[Arc<Module>]) -> Library {
        let mut library = Library::default();
        let mut module_names = Namer::default();
        for module in modules {
            library.modules.entry(module.name.clone()).or_insert_with(|| module_names.fresh(&module.name));
        }
        library.module_names = library.modules.values().cloned().collect();
        let mut names: BTreeMap<Name, Namer> = BTreeMap::new();
        modules.iter().flat_map(|module| &module.functions).for_each(|function| library.add(function, &mut names));
        library
    }

    /// Those that it calls come first, as they decide whether it can be spelt on columns.
    fn add(&mut self, function: &Function, names: &mut BTreeMap<Name, Namer>) {
        if self.functions.contains_key(&key(function)) {
            return;
        }
        let mut called = Vec::new();
        Stmt::walk_exprs(&function.body, &mut |expr| {
            expr.visit(&mut |part| {
                if let Node::Call { function, .. } = part.node() {
                    called.push(function.clone());
                }
            });
        });
        called.iter().for_each(|function| self.add(function, names));
        let names = names.entry(function.module.clone()).or_insert_with(|| self.namer());
        let name = names.fresh(&function.name);
        names.take(&value_form(&name));
        self.functions.insert(key(function), (name, Signature::of(function, self)));
    }

    /// A scope in which the library's modules are not hidden.
    pub fn namer(&self) -> Namer {
        let mut namer = Namer::default();
        self.module_names.iter().for_each(|name| _ = namer.take(name));
        namer
    }

    pub fn signature(&self, function: &Function) -> Option<&Signature> {
        self.functions.get(&key(function))?.1.as_ref()
    }

    /// How code in the module `from` names the function.
    pub fn reference(&self, function: &Function, from: Option<&str>, on_values: bool) -> String {
        let name = &self.functions[&key(function)].0;
        let name = if on_values { value_form(name) } else { name.clone() };
        if from == Some(&function.module) { name } else { format!("{}.{name}", self.modules[&function.module]) }
    }

    /// The module's name and source.
    pub fn write(&self, module: &Module) -> Result<(&str, String), String> {
        let parameters = BTreeMap::new();
        let speller = Speller {
            library: self,
            module: Some(&module.name),
            parameters: &parameters,
            values: BTreeMap::new(),
            columns: BTreeMap::new(),
            rows: None,
        };
        let mut names = self.namer();
        for function in &module.functions {
            [true, false]
                .into_iter()
                .for_each(|on_values| _ = names.take(&self.reference(function, speller.module, on_values)));
        }
        let mut code = Lines::default();
        for function in &module.functions {
            if let Some(signature) = self.signature(function) {
                on_columns(function, signature, speller.clone(), names.clone(), &mut code);
            }
            on_values(function, speller.clone(), names.clone(), &mut code);
        }
        let mut head = Lines::default();
        head.docstring(&format!(
            "{}\n\nA function takes Spark columns, and its twin that ends in `_value` takes Python values.",
            module.description
        ));
        let imports = Imports { library: (&self.module_names, ".") }.of(&code.text);
        Ok((&self.modules[&module.name], python::formatted(&format!("{}\n{imports}\n{}", head.text, code.text))?))
    }
}

fn value_form(name: &str) -> String {
    format!("{}_value", name.trim_end_matches('_'))
}

fn on_columns(
    function: &Function,
    signature: &Signature,
    mut speller: Speller<'_>,
    mut names: Namer,
    code: &mut Lines,
) {
    let Some(formula) = &function.formula else { return };
    let mut declare = |speller: &mut Speller<'_>, local: &decant_ir::Col| {
        let (name, is_value) = (names.fresh(&local.name), signature.values.contains(local));
        (if is_value { &mut speller.values } else { &mut speller.columns }).insert(local.id, Py::atom(name.clone()));
        (name, is_value)
    };
    let parameter = |parameter| match declare(&mut speller, parameter) {
        (name, true) => format!("{name}: {}", annotation(parameter.ty)),
        (name, false) => format!("{name}: Column"),
    };
    let parameters: Vec<String> = function.parameters.iter().map(parameter).collect();
    let name = speller.library.reference(function, speller.module, false);
    code.line("@C.shared");
    code.block(format_args!("def {name}({}) -> Column", parameters.join(", ")), |code| {
        for (local, value) in &formula.lets {
            let (name, is_value) = declare(&mut speller, local);
            code.assign(name, &if is_value { speller.value(value) } else { speller.column(value) });
        }
        code.line(format_args!("return {}", speller.column(&formula.result)));
    });
}

fn on_values(function: &Function, speller: Speller<'_>, names: Namer, code: &mut Lines) {
    let name = speller.library.reference(function, speller.module, true);
    let mut body = Body::new(speller, names, None);
    let parameters: Vec<String> = function.parameters.iter().map(|parameter| body.declare(parameter)).collect();
    code.block(format_args!("def {name}({}) -> {}", parameters.join(", "), annotation(function.result)), |code| {
        body.write_all(&function.body, &[], code);
        if matches!(function.body.last(), Some(Stmt::While { .. } | Stmt::ForEach { .. })) {
            code.line("return None");
        }
    });
}
