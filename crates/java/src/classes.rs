//! Classes of static methods, compiled once into named functions: a tool's library, and users' routines.

use std::collections::BTreeMap;
use std::sync::Arc;

use decant_ir::effects::Effects;
use decant_ir::{Function, Gap, Ids, Module, Name, Review, Stmt};
use decant_source::Redactor;

use crate::ast::{Class, Method};
use crate::methods::signature;
use crate::{Compiler, JType, Result, Typed, parse, unsupported};

/// Whose code is compiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    /// decant's own definition of a tool's library. It may call `Primitive.*`.
    Library,
    User,
}

#[derive(Default)]
pub struct Classes {
    classes: BTreeMap<String, Compiled>,
    parent: Option<Arc<Classes>>,
}

struct Compiled {
    module: Name,
    constants: BTreeMap<String, Typed>,
    methods: Vec<Entry>,
}

struct Entry {
    name: String,
    /// `None` when one of the types is not translated.
    signature: Option<(Vec<JType>, JType)>,
    body: Result<(Arc<Function>, Vec<Review>)>,
}

const PENDING: &str = "java-recursion";

impl Classes {
    /// Compiles every static method that can be. `module` gives each class a name that is unique in the conversion.
    pub fn compile(
        sources: &[&str],
        trust: Trust,
        parent: Option<Arc<Classes>>,
        module: impl Fn(&str) -> Name,
    ) -> Classes {
        let mut all = Classes { classes: BTreeMap::new(), parent };
        let mut declared: Vec<(Class, Redactor)> = Vec::new();
        for source in sources {
            for class in parse::classes(source).unwrap_or_default() {
                if all.class(&class.name).is_some() {
                    continue;
                }
                let (module, methods) = (module(&class.name), class.methods.iter().map(Entry::pending).collect());
                let redactor = Redactor::new(&module);
                redactor.learn_from(source);
                all.classes.insert(class.name.clone(), Compiled { module, constants: BTreeMap::new(), methods });
                declared.push((class, redactor));
            }
        }
        declared.iter().for_each(|(class, redactor)| all.compile_constants(class, redactor));
        // A method waits until those that it calls are done. What still waits in the end is recursive.
        while declared
            .iter()
            .fold(false, |progress, (class, redactor)| all.compile_waiting(class, redactor, trust) | progress)
        {}
        all
    }

    fn compile_constants(&mut self, class: &Class, redactor: &Redactor) {
        for constant in &class.constants {
            let ids = Ids::default();
            let mut compiler = Compiler::new(&ids, self, None, redactor, class.name.as_str().into());
            compiler.method = Some((&class.name, JType::Object));
            let value = JType::named(&constant.ty).ok().zip(constant.value.as_ref());
            let value = value.and_then(|(ty, value)| Some(Typed::new(compiler.value_as(value, ty).ok()?, ty)));
            // A field is computed once, so only what gives the same value each time can stand in for it.
            let clock = |expr: &decant_ir::Expr| expr.as_prim(decant_ir::Prim::Now).is_some();
            if let Some(value) = value.filter(|value| value.expr.pure() && !value.expr.any(&clock))
                && let Some(compiled) = self.classes.get_mut(&class.name)
            {
                compiled.constants.insert(constant.name.clone(), value);
            }
        }
    }

    /// Gives whether any method stopped waiting.
    fn compile_waiting(&mut self, class: &Class, redactor: &Redactor, trust: Trust) -> bool {
        let mut progress = false;
        for (index, method) in class.methods.iter().enumerate() {
            let waits = |body: &Result<_>| body.as_ref().is_err_and(|gap: &Gap| gap.code == PENDING);
            if waits(&self.classes[&class.name].methods[index].body) {
                let overloads = class.methods[..index].iter().filter(|earlier| earlier.name == method.name).count();
                let body = self.compile_method(&class.name, method, overloads, redactor, trust);
                if let Some(compiled) = self.classes.get_mut(&class.name).filter(|_| !waits(&body)) {
                    compiled.methods[index].body = body;
                    progress = true;
                }
            }
        }
        progress
    }

    fn compile_method(
        &self,
        class: &str,
        method: &Method,
        overloads: usize,
        redactor: &Redactor,
        trust: Trust,
    ) -> Result<(Arc<Function>, Vec<Review>)> {
        let ids = Ids::default();
        let result = JType::named(&method.result)?;
        let mut compiler = Compiler::new(&ids, self, None, redactor, format!("{class}.{}", method.name).into());
        (compiler.method, compiler.trust) = (Some((class, result)), trust);
        let parameters = method
            .parameters
            .iter()
            .map(|parameter| Ok(compiler.declare(&parameter.name, JType::named(&parameter.ty)?)));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let body = compiler.sequence(&method.body)?;
        let mut holds_secret = false;
        Stmt::walk_exprs(&body, &mut |expr| {
            holds_secret |= expr.any(&|part| matches!(part.node(), decant_ir::Node::Variable(_)))
        });
        let has_effects = Stmt::any(&body, Stmt::has_effect) || !Effects::of(&body).writes.is_empty();
        if trust == Trust::User && (has_effects || holds_secret) {
            return Err(unsupported("a routine that prints, draws from a sequence or holds a secret"));
        }
        let name = if overloads == 0 { method.name.clone() } else { format!("{}_{}", method.name, overloads + 1) };
        let function =
            Function::new(self.classes[class].module.clone(), name.into(), parameters, result.ir(), body, &ids);
        Ok((Arc::new(function), compiler.flags))
    }

    /// The modules of these classes, without those of the parent.
    pub fn modules(&self, describe: impl Fn(&str) -> String) -> Vec<Arc<Module>> {
        let modules = self.classes.iter().map(|(name, class)| Module {
            name: class.module.clone(),
            description: describe(name),
            functions: class.methods.iter().filter_map(|entry| Some(entry.body.as_ref().ok()?.0.clone())).collect(),
        });
        modules.filter(|module| !module.functions.is_empty()).map(Arc::new).collect()
    }

    fn class(&self, name: &str) -> Option<&Compiled> {
        self.classes.get(name).or_else(|| self.parent.as_ref()?.class(name))
    }

    pub(crate) fn constant(&self, class: &str, name: &str) -> Option<Typed> {
        self.class(class)?.constants.get(name).cloned()
    }

    /// The call, with what a person should look at in the method. `None` when there is no such class.
    pub fn call(
        &self,
        class: &str,
        name: &str,
        arguments: &[Typed],
        origin: &Name,
    ) -> Option<Result<(Typed, &[Review])>> {
        let named = self.class(class)?.methods.iter().filter(|entry| entry.name == name);
        let fitting = named.filter_map(|entry| {
            let (parameters, result) =
                entry.signature.as_ref().filter(|(parameters, _)| parameters.len() == arguments.len())?;
            let distance: Option<u32> =
                arguments.iter().zip(parameters).map(|(argument, to)| argument.ty.distance(*to)).sum();
            Some((distance?, entry, parameters, *result))
        });
        let Some((_, entry, parameters, result)) = fitting.min_by_key(|(distance, ..)| *distance) else {
            return Some(Err(unsupported(signature(class, name, arguments))));
        };
        let in_method = |gap: &Gap| Gap::new(gap.code, format!("In `{class}.{name}`: {}", gap.message));
        Some(entry.body.as_ref().map_err(in_method).and_then(|(function, flags)| {
            let values = arguments
                .iter()
                .zip(parameters)
                .map(|(argument, ty)| Ok(argument.assign(*ty, origin)?.convert(ty.ir())));
            let call = Function::call(function, values.collect::<Result<_>>()?, origin);
            Ok((Typed::new(if result.is_primitive() { call.known_present() } else { call }, result), flags.as_slice()))
        }))
    }
}

impl Entry {
    fn pending(method: &Method) -> Entry {
        let parameters: Option<Vec<JType>> =
            method.parameters.iter().map(|parameter| JType::named(&parameter.ty).ok()).collect();
        Entry {
            name: method.name.clone(),
            signature: parameters.zip(JType::named(&method.result).ok()),
            body: Err(Gap::new(PENDING, "Its Java is recursive, which is not translated.")),
        }
    }
}
