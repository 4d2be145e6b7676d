//! What Kettle puts in a script's scope.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use decant_ir::{Col, Expr, Prim, Stmt, Type};
use decant_java::JType;
use decant_javascript::terms::Terms;
use decant_javascript::{Compiler, Host, Js, Kind, Program, Value, unsupported};

use super::{Output, compatible, results};
use crate::Result;
use crate::step::{Edit, Step};

pub const ERROR: i32 = -2;

pub struct Scope<'s, 'a> {
    pub step: &'s Step<'a>,
    program: &'s Program,
    pub edit: RefCell<Edit<'s, 'a>>,
    pub outputs: &'s [Output],
    /// The number of input fields, where it is known.
    size: Option<usize>,
    /// The row's position from 1.
    pub place: Option<Expr>,
    is_compatible: bool,
    /// False in the start and end scripts.
    pub in_rows: Cell<bool>,
    /// In compatibility mode, the field that each `Value` object started as.
    pub originals: RefCell<BTreeMap<String, crate::rows::Value>>,
    /// The fields whose `Value` is copied back into the row.
    pub written_back: RefCell<Vec<String>>,
    /// With `putRow`: the numbers of the rows that have been put, then their values for each output.
    pub lists: Vec<Col>,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(
        step: &'s Step<'a>,
        edit: RefCell<Edit<'s, 'a>>,
        outputs: &'s [Output],
        (size, place): (Option<usize>, Option<Expr>),
        is_compatible: bool,
        program: &'s Program,
    ) -> Result<Self> {
        let mut lists = Vec::new();
        if program.mentions("putRow") {
            if is_compatible || outputs.iter().any(|output| output.replaces) {
                return Err(unsupported("`putRow` beside changes to the input's fields"));
            }
            for (name, ty) in
                [("row", Type::Int32)].into_iter().chain(outputs.iter().map(|output| (output.name, output.ty)))
            {
                let ty = ty.list().ok_or_else(|| unsupported("`putRow` with a Binary field"))?;
                lists.push(step.column(&format!("each {name}"), ty));
            }
        }
        let (in_rows, originals, written_back) = Default::default();
        Ok(Scope { step, program, edit, outputs, size, place, is_compatible, in_rows, originals, written_back, lists })
    }

    /// Adds a row with these outputs.
    pub fn put(&self, js: &mut Compiler<'_>, values: &[Expr]) -> Result<()> {
        let number = self.lists[0].expr().with(Prim::Size, [], Type::Int32);
        for (list, value) in self.lists.iter().zip([&number].into_iter().chain(values)) {
            let longer = list.expr().with(Prim::ConcatLists, [value.with(Prim::MakeList, [], list.ty)], list.ty);
            js.emit(Stmt::Assign(list.clone(), longer))?;
        }
        Ok(())
    }

    /// A field hides Kettle's own `row`, of which a script only ever takes members.
    fn may_be_field(&self, name: &str) -> bool {
        name == "row" && self.size.is_none() && !self.program.takes_member_of(name)
    }

    fn input_size(&self) -> Result<usize> {
        self.size.ok_or_else(|| unsupported("the positions of fields that only the run knows"))
    }

    fn row_function(&self, js: &mut Compiler<'_>, name: &str, arguments: &[Js]) -> Result<Option<Js>> {
        Ok(Some(match (name, arguments) {
            ("getInputRowMeta", []) => Js::Host("getInputRowMeta", String::new()),
            ("getOutputRowMeta", []) => Js::Host("getOutputRowMeta", String::new()),
            ("createRowCopy", [_]) => {
                let key = js.fresh_key("row");
                for output in self.outputs {
                    js.set(&format!("{key}.{}", output.name), Value::null().into());
                }
                Js::Host("row", key)
            }
            ("putRow", [Js::Host("row", key)]) if !self.lists.is_empty() => {
                let mut values = Vec::new();
                for output in self.outputs {
                    let value = js.get(&format!("{key}.{}", output.name))?;
                    values.push(results::read_back(&js.plain(&value)?, output.ty, &js.origin)?);
                }
                self.put(js, &values)?;
                Value::undefined().into()
            }
            _ => return Ok(None),
        }))
    }
}

/// A field is an object to the script, whatever its type.
fn wrapped(field: &crate::rows::Value, number: usize) -> Value {
    let expr = field.expr.clone();
    let value = match expr.ty() {
        Type::Text => Value::of_text(expr),
        Type::Bool => Value::of_bool(expr),
        Type::Timestamp if field.meta.nanoseconds => Value::new(Kind::SqlTimestamp, expr),
        Type::Timestamp => Value::new(Kind::JAVA_DATE, expr),
        Type::Bytes => Value::new(Kind::Java(JType::Bytes), expr),
        Type::Unknown => Value::new(Kind::Unknown, expr),
        _ => Value::of_number(expr),
    };
    value.wrapped(u16::try_from(number).ok())
}

impl Host for Scope<'_, '_> {
    fn field(&self, js: &mut Compiler<'_>, name: &str, demanded: bool) -> Result<Option<Js>> {
        let mut edit = self.edit.borrow_mut();
        let status = |code: i32| Ok(Some(Value::of_number(Expr::int(code)).into()));
        let is_known = edit.fields.iter().any(|(own, _)| own == name);
        match name {
            "CONTINUE_TRANSFORMATION" => return status(0),
            "SKIP_TRANSFORMATION" => return status(1),
            "ERROR_TRANSFORMATION" => return status(ERROR),
            "_TransformationName_" => {
                return Ok(Some(Value::of_text(self.step.text(self.step.document.about().child_text("name"))).into()));
            }
            "ABORT_TRANSFORMATION" | "_step_" | "row" | "rowMeta"
                if demanded && !is_known && !self.may_be_field(name) =>
            {
                return Err(unsupported(format_args!("`{name}`")));
            }
            _ if !is_known && (!demanded || edit.has(name)) => return Ok(None),
            _ if !self.in_rows.get() && demanded => return Err(unsupported("a field in a start or end script")),
            _ if !self.in_rows.get() => return Ok(None),
            _ => {}
        }
        let Ok(index) = edit.position(name) else { return Ok(None) };
        let field = edit.fields[index].1.clone();
        Ok(Some(if self.is_compatible { self.field_value(js, name, &field)? } else { wrapped(&field, index).into() }))
    }

    fn function(&self, js: &mut Compiler<'_>, name: &str, arguments: &[Js]) -> Result<Option<Js>> {
        match self.row_function(js, name, arguments)? {
            None => Ok(self.added(js, name, arguments)?.map(Js::Value)),
            found => Ok(found),
        }
    }

    fn method(&self, js: &mut Compiler<'_>, object: &Js, name: &str, arguments: &[Js]) -> Result<Option<Js>> {
        let count = |count: usize| Value::of_number(Expr::int(count as i32)).into();
        Ok(Some(match (object, name, arguments) {
            (Js::Host(compatible::CLASS, key), ..) => return self.value_method(js, key, name, arguments),
            (Js::Host("getInputRowMeta", _), "size", []) => count(self.input_size()?),
            (Js::Host("getOutputRowMeta", _), "size", []) => count(self.input_size()? + self.outputs.len()),
            (Js::Host("getInputRowMeta", _), "indexOfValue", [Js::Value(field)]) => {
                let (field, edit) = (Compiler::constant(field, "name of a field")?, self.edit.borrow());
                let mut known = edit.fields[..self.input_size()?].iter();
                let index = known.position(|(own, _)| crate::rows::same_name(own, &field));
                index.map_or(Value::of_number(Expr::int(-1)).into(), count)
            }
            (Js::Host("row", key), "[]=", [Js::Value(index), value]) => {
                let index = index.int()?.as_int().and_then(|index| usize::try_from(index).ok());
                let output = index.zip(self.size).and_then(|(index, size)| self.outputs.get(index.checked_sub(size)?));
                let output = output.ok_or_else(|| unsupported("a row's copy in which an input field is changed"))?;
                js.set(&format!("{key}.{}", output.name), value.clone())
            }
            _ => return Ok(None),
        }))
    }

    fn plain(&self, js: &mut Compiler<'_>, object: &Js) -> Result<Value> {
        match object {
            Js::Host(compatible::CLASS, key) => Ok(Value::of_text(self.value_as(js, key, Type::Text)?).wrapped(None)),
            _ => Err(unsupported("a row or its metadata as a plain value")),
        }
    }
}
