//! Operators, ports and columns.

use decant_ir::{Col, Expr, Field, Map, Name, OnError, Op, OpKind, Output, Port, Read, Script, Source, Stmt};
use decant_java::JType;

use super::{Step, link_name};
use crate::model::{Column, LinkKind};
use crate::rows::{Member, Rows, blank, column_type};
use crate::{Result, invalid};

/// The columns of an output, each with its value.
pub type Values<'a> = Vec<(Column<'a>, Expr)>;

/// One output of a map.
pub struct Branch<'a> {
    pub name: Name,
    pub when: Expr,
    pub values: Values<'a>,
}

impl<'a> Step<'_, 'a> {
    pub fn emit(&mut self, kind: OpKind, inputs: impl Into<Vec<Port>>, outputs: impl Into<Vec<Port>>) {
        self.made.ops.push(Op {
            component: self.node.name.clone(),
            kind,
            inputs: inputs.into(),
            outputs: outputs.into(),
        });
    }

    pub fn column(&self, name: &str, ty: JType) -> Col {
        self.job.ids.column(name, column_type(ty), !ty.is_primitive())
    }

    pub fn port(&self, name: Name, columns: Vec<Col>) -> Port {
        Port { id: self.job.ids.fresh(), name, columns, open: false }
    }

    pub fn rows(&self, name: Name, members: Vec<Member<'a>>) -> Rows<'a> {
        Rows { port: self.port(name, members.iter().map(|member| member.column.clone()).collect()), members }
    }

    /// New rows with the same members and these further columns.
    pub fn following(&self, rows: &Rows<'a>, added: &[Col]) -> Rows<'a> {
        rows.on(self.port(rows.port.name.clone(), rows.port.columns.iter().chain(added).cloned().collect()))
    }

    /// What to call the main output: as its link, if the author named that, else `fallback`.
    pub fn output_name(&self, fallback: &Name) -> Name {
        let main =
            self.outgoing().map(|(_, link)| link).find(|link| !["REJECT", "DUPLICATE"].contains(&link.connector));
        main.and_then(link_name).map_or_else(|| fallback.clone(), Name::from)
    }

    pub fn second_name(&self, connector: &str, of: &Name, what: &str) -> Name {
        self.link(connector).and_then(link_name).map_or_else(|| format!("{of} {what}").into(), Name::from)
    }

    /// What the author calls the thing that this component reads or writes: its caption, else the file's name.
    pub fn subject(&self, path: Option<&Expr>) -> Option<Name> {
        let last_text = path.and_then(|path| {
            let mut texts = Vec::new();
            path.visit(&mut |part| texts.extend(part.as_text().map(str::to_owned)));
            texts.into_iter().rev().find_map(|text| {
                let (stem, _) = text.rsplit(['/', '\\']).next()?.rsplit_once('.')?;
                (stem.chars().filter(|letter| letter.is_alphabetic()).count() > 2
                    && !text.starts_with(&*self.node.name))
                .then(|| stem.to_owned())
            })
        });
        self.job.job.borrow().components[self.index].label.clone().or(last_text).map(Name::from)
    }

    pub fn source_name(&self, path: Option<&Expr>) -> Name {
        self.output_name(&self.subject(path).unwrap_or_else(|| "rows".into()))
    }

    pub fn input(&self) -> Result<Rows<'a>> {
        let main = self.inputs.iter().find(|(link, _)| link.kind == LinkKind::Main);
        main.map(|(_, rows)| rows.clone()).ok_or_else(|| invalid("no rows reach it"))
    }

    /// The values of `schema`, taken from the input's columns of the same name.
    pub fn copied(&self, input: &Rows<'a>, schema: &[Column<'a>]) -> Result<Values<'a>> {
        schema.iter().map(|column| Ok((*column, self.assigned(input.member(column.name)?, column)?))).collect()
    }

    /// The same, with a blank in each column that the input lacks, or the value that `special` has for it.
    pub fn copied_or(
        &self,
        input: &Rows<'a>,
        schema: &[Column<'a>],
        special: impl Fn(&str) -> Option<Expr>,
    ) -> Result<Values<'a>> {
        let value = |column: &Column<'a>| match (special(column.name), input.find(column.name)) {
            (Some(value), _) => Ok(value),
            (None, Some(member)) => self.assigned(member, column),
            (None, None) => column.ty().map(blank),
        };
        schema.iter().map(|column| Ok((*column, value(column)?))).collect()
    }

    /// The member's value, as Java assigns it to `to`.
    pub fn assigned(&self, member: &Member<'_>, to: &Column<'_>) -> Result<Expr> {
        let assigned = member.value().assign(to.ty()?, &self.origin(to.name));
        assigned
            .map_err(|_| invalid(format_args!("the column `{}` changes from {} to {}", to.name, member.ty, to.type_id)))
    }

    /// The input as the component's own schema shows it.
    pub fn own_rows(&mut self) -> Result<Rows<'a>> {
        let input = self.input()?;
        let values = self.copied(&input, &self.node.schema())?;
        self.projected(&input, values)
    }

    /// Rows with these values: the same port where all are columns of it, else a map.
    pub fn projected(&mut self, input: &Rows<'a>, values: Values<'a>) -> Result<Rows<'a>> {
        let kept = |(declared, value): &(Column<'a>, Expr)| {
            let column = value.as_column().filter(|column| &*column.name == declared.name)?;
            Some(Member { declared: *declared, column: column.clone(), ty: declared.ty().ok()? })
        };
        match values.iter().map(kept).collect() {
            Some(members) => Ok(Rows { port: input.port.clone(), members }),
            None => self.select(input, Expr::bool(true), values),
        }
    }

    /// A map with one output and no script.
    pub fn select(&mut self, input: &Rows<'a>, when: Expr, values: Values<'a>) -> Result<Rows<'a>> {
        let branch = Branch { name: self.output_name(&input.port.name), when, values };
        Ok(self.map(input, Script::default(), vec![branch], OnError::Fail)?.remove(0))
    }

    /// A value that only passes a column on keeps that column, so that earlier links can still name it.
    fn members(&self, values: &Values<'a>, passed: &[Col]) -> Result<Vec<Member<'a>>> {
        let mut members: Vec<Member<'a>> = Vec::new();
        for (declared, value) in values {
            let same = |column: &&Col| {
                &*column.name == declared.name && passed.contains(column) && (value.nullable() || !column.nullable)
            };
            let column = value
                .as_column()
                .filter(same)
                .cloned()
                .unwrap_or_else(|| self.job.ids.column_for(declared.name, value));
            if members.iter().any(|member| member.declared.name == declared.name) {
                return Err(invalid(format_args!("it has two columns called `{}`", declared.name)));
            }
            members.push(Member { declared: *declared, column, ty: declared.ty()? });
        }
        Ok(members)
    }

    /// Gives the rows of each branch, and last those that fail if they are rejected.
    pub fn map(
        &mut self,
        input: &Rows<'a>,
        script: Script,
        branches: Vec<Branch<'a>>,
        on_error: OnError,
    ) -> Result<Vec<Rows<'a>>> {
        let (mut all, mut outputs) = (Vec::new(), Vec::new());
        for Branch { name, when, values } in branches {
            all.push(self.rows(name, self.members(&values, &input.port.columns)?));
            outputs.push(Output { when, values: values.into_iter().map(|(_, value)| value).collect() });
        }
        if let OnError::Reject(reason) = &on_error {
            let mut failed = self.following(input, std::slice::from_ref(reason));
            failed.port.name = format!("{} failed", input.port.name).into();
            all.push(failed);
        }
        let ports: Vec<Port> = all.iter().map(|rows| rows.port.clone()).collect();
        self.emit(OpKind::Map(Map { script, outputs, on_error }), [input.port.clone()], ports);
        Ok(all)
    }

    /// Keeps all columns of the port for the rows where `when` holds, and adds these.
    pub fn extended(&mut self, input: &Rows<'a>, when: Expr, added: Vec<(Col, Expr)>) -> Rows<'a> {
        let (columns, values): (Vec<Col>, Vec<Expr>) = added.into_iter().unzip();
        let output = self.following(input, &columns);
        let values = input.port.columns.iter().map(Col::expr).chain(values).collect();
        let map = Map { script: Script::default(), outputs: vec![Output { when, values }], on_error: OnError::Fail };
        self.emit(OpKind::Map(map), [input.port.clone()], [output.port.clone()]);
        output
    }

    /// Runs the query that gives `found` once for each distinct value of the `variables`, in the rows of `input` where
    /// `when` holds. Gives its rows, with the variables as their last columns.
    pub fn repeated(
        &mut self,
        found: &Rows<'a>,
        input: &Rows<'a>,
        when: Expr,
        variables: Vec<(Name, Expr)>,
    ) -> Result<Rows<'a>> {
        let query = self.queries.iter().find(|query| query.outputs[0].id == found.port.id).cloned();
        let query = query.ok_or_else(|| crate::unsupported("reloading a lookup that is more than one query"))?;
        let columns: Vec<Col> =
            variables.iter().map(|(name, value)| self.job.ids.column_for(name.clone(), value)).collect();
        let keys = self.port(format!("{} keys", found.port.name).into(), columns.clone());
        let values = variables.into_iter().map(|(_, value)| value).collect();
        let map = Map { script: Script::default(), outputs: vec![Output { when, values }], on_error: OnError::Fail };
        self.emit(OpKind::Map(map), [input.port.clone()], [keys.clone()]);
        let rows = self.following(found, &columns);
        self.made.ops.push(Op { inputs: vec![keys], outputs: vec![rows.port.clone()], ..query });
        Ok(rows)
    }

    /// Rows that are written out in the job. Each lists its values in the order of `schema`.
    pub fn constant_rows(&mut self, schema: &[Column<'a>], rows: Vec<Vec<Expr>>, times: Expr) -> Result<Rows<'a>> {
        let mut members = Vec::new();
        for (index, declared) in schema.iter().enumerate() {
            let ty = declared.ty()?;
            let held = rows.first().map_or(column_type(ty), |row| row[index].ty());
            if rows.iter().any(|row| row[index].ty() != held) {
                return Err(crate::unsupported(format_args!(
                    "values of several types in the Object column `{}`",
                    declared.name
                )));
            }
            let column = self.job.ids.column(declared.name, held, rows.iter().any(|row| row[index].nullable()));
            members.push(Member { declared: *declared, column, ty });
        }
        let output = self.rows(self.source_name(None), members);
        self.emit(OpKind::Values { rows, times }, [], [output.port.clone()]);
        Ok(output)
    }

    /// One row of the component's schema, with the value that `value` has for each column, or a blank.
    pub fn single_row(&mut self, value: impl Fn(&str) -> Option<Expr>) -> Result<Rows<'a>> {
        let schema = self.node.schema();
        let cell = |column: &Column<'a>| {
            let blank = blank(column.ty()?);
            Ok(value(column.name).filter(|value| value.ty() == blank.ty()).unwrap_or(blank))
        };
        let row = schema.iter().map(cell).collect::<Result<_>>()?;
        self.constant_rows(&schema, vec![row], Expr::int(1))
    }

    pub fn store(&mut self, name: Name, rows: &Rows<'a>) {
        let columns: Vec<Col> = rows.members.iter().map(|member| member.column.clone()).collect();
        let exact = if columns == rows.port.columns {
            Ok(rows.clone())
        } else {
            self.select(rows, Expr::bool(true), rows.values())
        };
        self.emit(OpKind::Store { name, replace: false }, [exact.unwrap_or_else(|_| rows.clone()).port], []);
    }

    pub fn read_store(&mut self, name: Name, schema: &[Column<'a>], called: &str) -> Rows<'a> {
        let member = |declared: &Column<'a>| {
            let ty = declared.ty().unwrap_or(JType::Object);
            Member { declared: *declared, column: self.column(declared.name, ty), ty }
        };
        let rows = self.rows(called.into(), schema.iter().map(member).collect());
        let fields = rows.port.columns.iter().cloned().map(Field::new).collect();
        self.emit(
            OpKind::Read(Read { source: Source::Store { name }, fields, on_error: OnError::Drop }),
            [],
            [rows.port.clone()],
        );
        rows
    }

    /// Runs the statements for each row that arrives, or once if the component has no input. Rows pass through.
    pub fn act(&mut self, stmts: Vec<Stmt>) -> Result<()> {
        let linked = self.outgoing().next().is_some();
        let rows = match self.input() {
            Ok(input) => {
                if !stmts.is_empty() {
                    self.emit(OpKind::Each(Script { state: Vec::new(), body: stmts }), [input.port.clone()], []);
                }
                if !linked {
                    return Ok(());
                }
                let values = self.copied_or(&input, &self.node.schema(), |_| None)?;
                self.projected(&input, values)?
            }
            Err(_) => {
                self.before(stmts);
                if !linked {
                    return Ok(());
                }
                self.single_row(|_| None)?
            }
        };
        self.pass_on(&rows);
        Ok(())
    }
}
