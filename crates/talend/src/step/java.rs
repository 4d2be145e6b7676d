//! Settings as Java.

use decant_ir::{Expr, Name, Prim, Type};
use decant_java::{Compiler, JType, Typed, check_date_mask};

use super::Step;
use crate::model::Column;
use crate::rows::{blank, column_type};
use crate::scope::Scope;
use crate::{LIBRARY, Result, invalid, unsupported};

impl Step<'_, '_> {
    /// Where a failure is said to be: the component, and a column or setting of it.
    pub fn origin(&self, part: &str) -> Name {
        if part.is_empty() { self.node.name.clone() } else { format!("{}.{part}", self.node.name).into() }
    }

    pub fn java<T>(&mut self, part: &str, compile: impl FnOnce(&mut Compiler<'_>) -> Result<T>) -> Result<T> {
        let job = self.job;
        let scope = Scope { job, component: &self.node.name, objects: &self.objects };
        let mut compiler =
            Compiler::new(&job.ids, &job.project.routines, Some(&scope), &job.redactor, self.origin(part));
        let compiled = compile(&mut compiler);
        self.flags.append(&mut compiler.flags);
        compiled.map_err(|gap| match part {
            "" => gap,
            _ => decant_ir::Gap::new(gap.code, format!("{part}: {}", gap.message)),
        })
    }

    /// A field of the job's class, such as `jobName`.
    pub fn job_field(&self, name: &str) -> Expr {
        Scope { job: self.job, component: &self.node.name, objects: &[] }
            .job_field(name)
            .unwrap_or(Expr::null(Type::Text))
    }

    pub fn typed(&mut self, part: &str, code: &str) -> Result<Typed> {
        self.java(part, |java| java.expression(code))
    }

    pub fn expr(&mut self, part: &str, code: &str, ty: JType) -> Result<Expr> {
        self.java(part, |java| java.expression_as(code, ty))
    }

    /// The value for a column: that of `code`, or Talend's blank if there is none.
    pub fn column_value(&mut self, column: &Column<'_>, code: &str) -> Result<Expr> {
        let ty = column.ty()?;
        if code.trim().is_empty() {
            return Ok(blank(ty));
        }
        match self.expr(column.name, code, ty)? {
            value if value.is_null_constant() => Ok(blank(ty)),
            value if matches!(value.ty(), Type::Unknown | Type::List(_)) => {
                Err(unsupported(format_args!("the Object column `{}`", column.name)))
            }
            value => Ok(value),
        }
    }

    /// A setting that is read once, before the first row. `default` is Java too.
    pub fn setting(&mut self, name: &str, ty: JType, default: &str) -> Result<Expr> {
        let code = self.settings.get(name).unwrap_or(default);
        if code.is_empty() {
            return Err(invalid(format_args!("its setting {name} is empty")));
        }
        let objects = std::mem::take(&mut self.objects);
        let value = self.java(name, |java| match java.expression(code)? {
            any if any.ty == JType::Object => any.cast(ty, &java.origin),
            letter if ty == JType::String && letter.ty == JType::CHAR => Ok(letter.expr),
            value => value.assign(ty, &java.origin),
        });
        self.objects = objects;
        value
    }

    pub fn text(&mut self, name: &str, default: &str) -> Result<Expr> {
        self.setting(name, JType::String, default)
    }

    pub fn int(&mut self, name: &str, default: &str) -> Result<Expr> {
        self.setting(name, JType::INT, default)
    }

    /// A setting that may hold `"""`, which is not Java but means one double quote.
    pub fn quote(&mut self, name: &str) -> Result<Expr> {
        if self.settings.get(name) == Some(r#"""""#) { Ok(Expr::text("\"")) } else { self.text(name, r#""\"""#) }
    }

    /// Calls one of Talend's system routines.
    pub fn routine(&self, class: &str, method: &str, arguments: &[Typed], part: &str) -> Result<Expr> {
        let call = LIBRARY.call(class, method, arguments, &self.origin(part));
        call.ok_or_else(|| unsupported(format_args!("the routine {class}")))?.map(|(value, _)| value.expr)
    }

    pub fn date_mask(&mut self, column: &Column<'_>) -> Result<Option<Expr>> {
        if column.pattern.is_empty() {
            return Ok(None);
        }
        let mask = self.expr(column.name, column.pattern, JType::String)?;
        mask.as_text().map_or(Ok(()), check_date_mask)?;
        Ok(Some(mask))
    }

    /// The default that the schema gives the column, if any.
    pub fn default_value(&mut self, column: &Column<'_>) -> Result<Option<Expr>> {
        let ty = column.ty()?;
        if ["", "null"].contains(&column.default) {
            return Ok(None);
        }
        let value = self.typed(column.name, column.default)?;
        let origin = self.origin(column.name);
        Ok(Some(match (ty, value.ty) {
            (JType::Date, JType::String) => {
                let mask = Typed::string(self.date_mask(column)?.unwrap_or(Expr::text("dd-MM-yyyy")));
                self.routine("ParserUtils", "parseTo_Date", &[value, mask], column.name)?
            }
            (JType::BigDecimal, _) => value.text()?.apply(Prim::Parse, Type::BigDecimal).required(&origin),
            (_, JType::Primitive(_)) if ty.primitive().is_some() => value.cast(ty, &origin)?,
            _ => value.assign(ty, &origin)?.convert(column_type(ty)),
        }))
    }
}
