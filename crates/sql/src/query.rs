//! Queries. Each pattern names the clauses that must be absent.

use decant_ir::Dialect;
use sqlparser::ast::*;

use crate::tokens::listed;
use crate::translator::{Kind, Translator, commas, name, names, parts};
use crate::{Allowed, holes, refuse};

impl Translator<'_> {
    pub fn query(&mut self, query: &Query) -> Allowed<String> {
        let (scope, usage) = (self.common.len(), std::mem::take(&mut self.usage));
        let text = self.deeper(|this| this.query_clauses(query));
        self.common.truncate(scope);
        self.usage = usage;
        text
    }

    /// Where a cast hides the correlation, Spark applies a limit to the rows for all outer rows at once.
    pub fn subquery(&mut self, query: &Query) -> Allowed<String> {
        let earlier = self.qualifiers.len();
        let text = self.query(query)?;
        let lower = text.to_lowercase() + " ";
        let is_own = |qualifier: &String| {
            [' ', '\n', ',', ')'].iter().any(|end| lower.contains(&format!(" as {qualifier}{end}")))
        };
        if ["\nLIMIT ", "\nOFFSET ", " OVER ("].iter().any(|part| text.contains(part))
            && !self.qualifiers[earlier..].iter().all(is_own)
        {
            return refuse("a limit or a window in a correlated subquery");
        }
        Ok(text)
    }

    fn query_clauses(&mut self, query: &Query) -> Allowed<String> {
        let Query { for_clause: None, settings: None, format_clause: None, .. } = query else {
            return refuse("a FOR clause");
        };
        if !query.locks.is_empty() || !query.pipe_operators.is_empty() {
            return refuse("a locking query");
        }
        let mut text = match &query.with {
            Some(with) => self.with(with)?,
            None => String::new(),
        };
        let mut limit = None;
        text += &match &*query.body {
            SetExpr::Select(select) => {
                limit = self.top(select.top.as_ref())?;
                self.select(select)?
            }
            body => self.body(body)?,
        };
        let orderable = self.orderable.take();
        match &query.order_by {
            None => {}
            Some(OrderBy { kind: OrderByKind::Expressions(keys), interpolate: None }) => {
                if let Some(known) = orderable {
                    for key in keys {
                        let key = self.key(&key.expr)?;
                        if key.parse::<u32>().is_err() && !known.iter().any(|known| known.eq_ignore_ascii_case(&key)) {
                            return refuse("a column that is neither grouped nor aggregated");
                        }
                    }
                }
                text += &format!("\nORDER BY {}", self.order(keys)?);
            }
            Some(_) => return refuse("this form of ORDER BY"),
        }
        let (rows, offset) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(_) => return refuse("LIMIT BY"),
        };
        match (&query.fetch, rows) {
            (None, None) => {}
            (None, Some(rows)) | (Some(Fetch { with_ties: false, percent: false, quantity: Some(rows) }), None) => {
                limit = Some(self.row_count(rows)?);
            }
            _ => return refuse("this form of FETCH"),
        }
        if let Some(limit) = limit {
            text += &format!("\nLIMIT {limit}");
        }
        if let Some(offset) = offset {
            text += &format!("\nOFFSET {}", self.row_count(offset)?);
        }
        Ok(text)
    }

    fn row_count(&mut self, count: &Expr) -> Allowed<String> {
        match self.expr(count)? {
            count if matches!(count.kind, Kind::Int | Kind::Unknown) && !count.text.contains(['-', '(']) => {
                Ok(count.text)
            }
            _ => refuse("a computed row limit"),
        }
    }

    fn top(&mut self, top: Option<&Top>) -> Allowed<Option<String>> {
        match top {
            None => Ok(None),
            Some(Top { with_ties: false, percent: false, quantity: Some(quantity) }) => Ok(Some(match quantity {
                TopQuantity::Constant(rows) => rows.to_string(),
                TopQuantity::Expr(rows) => self.row_count(rows)?,
            })),
            Some(_) => refuse("TOP with PERCENT or TIES"),
        }
    }

    fn with(&mut self, with: &With) -> Allowed<String> {
        let tables = commas(&with.cte_tables, |table| {
            let (own, earlier) = (&table.alias.name.value, std::mem::take(&mut self.reads));
            let query = self.query(&table.query)?;
            // Some dialects recurse without the keyword.
            if with.recursive || self.reads.iter().any(|t| t.schema.is_none() && t.name.eq_ignore_ascii_case(own)) {
                return refuse("a recursive query");
            }
            for read in std::mem::replace(&mut self.reads, earlier) {
                crate::tokens::note(&mut self.reads, read);
            }
            self.common.push(own.to_lowercase());
            Ok(format!("{} AS ({query})", alias(&table.alias)?))
        })?;
        Ok(format!("WITH {tables}\n"))
    }

    fn body(&mut self, body: &SetExpr) -> Allowed<String> {
        match body {
            SetExpr::Select(select) if select.top.is_none() => self.select(select),
            SetExpr::Query(query) => Ok(format!("({})", self.query(query)?)),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let all = match set_quantifier {
                    SetQuantifier::All => " ALL",
                    SetQuantifier::None | SetQuantifier::Distinct => "",
                    _ => return refuse("a set operation by name"),
                };
                // These two apply set operators from left to right, where Spark takes INTERSECT first.
                let mixed = |side: &SetExpr| matches!(side, SetExpr::SetOperation { op: inner, .. } if inner != op && *inner == SetOperator::Intersect);
                if matches!(self.dialect, Dialect::Oracle | Dialect::Sqlite) && mixed(right) {
                    return refuse("INTERSECT after another set operator");
                }
                let op = if *op == SetOperator::Minus { SetOperator::Except } else { *op };
                self.deeper(|this| Ok(format!("{}\n{op}{all}\n{}", this.body(left)?, this.body(right)?)))
            }
            SetExpr::Values(values) => {
                let rows = values.rows.iter().map(|row| Ok(format!("({})", commas(row.iter(), |e| self.value(e))?)));
                Ok(format!("VALUES {}", rows.collect::<Allowed<Vec<_>>>()?.join(", ")))
            }
            _ => refuse("a change or a TOP inside a query"),
        }
    }

    fn select(&mut self, select: &Select) -> Allowed<String> {
        let Select {
            select_modifiers: None,
            exclude: None,
            prewhere: None,
            qualify: None,
            value_table_mode: None,
            flavor: SelectFlavor::Standard,
            group_by: GroupByExpr::Expressions(keys, modifiers),
            ..
        } = select
        else {
            return refuse("a clause of SELECT that is not standard");
        };
        let absent = [
            (select.into.is_none(), "SELECT INTO"),
            (select.connect_by.is_empty(), "CONNECT BY"),
            (select.named_window.is_empty(), "a WINDOW clause"),
            (modifiers.is_empty(), "WITH ROLLUP"),
            (!select.projection.is_empty(), "a SELECT of no columns"),
            (!matches!(select.distinct, Some(Distinct::On(_))), "DISTINCT ON"),
            (select.lateral_views.is_empty() && select.cluster_by.is_empty(), "a clause of Hive"),
            (select.distribute_by.is_empty() && select.sort_by.is_empty(), "a clause of Hive"),
        ];
        if let Some((_, clause)) = absent.iter().find(|(absent, _)| !absent) {
            return refuse(*clause);
        }
        self.usage = Default::default();
        let (mut items, mut aggregated) = (Vec::new(), Vec::new());
        for item in &select.projection {
            let earlier = std::mem::take(&mut self.usage.aggregates);
            let (value, alias) = self.item(item)?;
            aggregated.push(self.usage.aggregates);
            self.usage.aggregates |= earlier;
            items.push((value, alias, std::mem::take(&mut self.usage.columns)));
        }
        let grouped = self.usage.aggregates || !keys.is_empty();
        let distinct = if select.distinct == Some(Distinct::Distinct) { "DISTINCT " } else { "" };
        let mut text = String::new();
        if !self.is_dual(&select.from) {
            // In Spark a comma binds as tightly as JOIN, which moves rows only around a right or full join.
            let keeps_right = |join: &Join| {
                matches!(
                    join.join_operator,
                    JoinOperator::Right(_) | JoinOperator::RightOuter(_) | JoinOperator::FullOuter(_)
                )
            };
            if select.from.iter().skip(1).any(|from| from.joins.iter().any(keeps_right)) {
                return refuse("a right or full join after a comma");
            }
            text += &format!("\nFROM {}", commas(&select.from, |from| self.joined(from))?);
        }
        text += &self.filter("WHERE", select.selection.as_ref())?;
        let mut keys = keys.iter().map(|key| self.key(key)).collect::<Allowed<Vec<_>>>()?;
        if self.dialect == Dialect::Postgres && !keys.is_empty() {
            // PostgreSQL selects an ungrouped column only where the keys decide it, so it adds no groups.
            for (value, _, columns) in &items {
                let is_column = matches!(&columns[..], [only] if only != "*" && last_name(value) == *only);
                if is_column
                    && !value.contains([' ', '-', '+'])
                    && !keys.iter().any(|key| key.eq_ignore_ascii_case(value))
                {
                    keys.push(value.clone());
                }
            }
        }
        if !keys.is_empty() {
            text += &format!("\nGROUP BY {}", keys.join(", "));
        }
        let is_key = |text: &str| keys.iter().any(|key| key.eq_ignore_ascii_case(text));
        let is_key_column = |column: &String| {
            keys.iter().any(|key| !key.contains(' ') && last_name(key) == *column || key.eq_ignore_ascii_case(column))
        };
        let (mut list, mut is_loose) = (Vec::new(), false);
        for (index, (value, alias, columns)) in items.iter().enumerate() {
            let is_settled = is_key(value)
                || alias.as_deref().is_some_and(is_key)
                || is_key(&format!("{}", index + 1))
                || columns.iter().all(is_key_column);
            let named =
                |value: &str| alias.as_ref().map_or_else(|| value.to_owned(), |alias| format!("{value} AS {alias}"));
            list.push(match &columns[..] {
                _ if !grouped || is_settled => named(value),
                // MySQL takes it from any row of the group.
                _ if self.dialect != Dialect::MySql
                    || aggregated[index]
                    || value.ends_with('*')
                    || value.contains(" OVER (")
                    || select.having.is_some() =>
                {
                    return refuse("a column that is neither grouped nor aggregated");
                }
                [only] if alias.is_none() && last_name(value) == *only => {
                    format!("any_value({value}) AS {}", value.rsplit('.').next().unwrap_or(value))
                }
                _ => named(&format!("any_value({value})")),
            });
            is_loose |= grouped && !is_settled;
        }
        let text = format!("SELECT {distinct}{}{text}", list.join(", "));
        let names = items
            .iter()
            .filter_map(|(value, alias, _)| alias.clone().or_else(|| Some(value.rsplit('.').next()?.to_owned())));
        self.orderable = is_loose.then(|| names.chain(keys.iter().cloned()).collect());
        if !grouped && select.having.is_some() {
            return refuse("HAVING without groups");
        }
        Ok(text + &self.filter("HAVING", select.having.as_ref())?)
    }

    pub fn filter(&mut self, keyword: &str, condition: Option<&Expr>) -> Allowed<String> {
        condition.map_or(Ok(String::new()), |test| Ok(format!("\n{keyword} {}", self.condition(test)?.text)))
    }

    fn is_dual(&self, from: &[TableWithJoins]) -> bool {
        match from {
            [] => true,
            [TableWithJoins { relation: TableFactor::Table { name, .. }, joins }] if joins.is_empty() => {
                matches!(self.dialect, Dialect::Oracle | Dialect::MySql) && listed(&name.to_string(), "dual sys.dual")
            }
            _ => false,
        }
    }

    /// A selected value and its alias.
    fn item(&mut self, item: &SelectItem) -> Allowed<(String, Option<String>)> {
        let (expr, alias) = match item {
            SelectItem::UnnamedExpr(expr) => (expr, None),
            SelectItem::ExprWithAlias { expr, alias } => (expr, Some(name(&alias.value)?)),
            SelectItem::Wildcard(options) if options.to_string().is_empty() => {
                self.usage.columns.push("*".into());
                return Ok(("*".into(), None));
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options)
                if options.to_string().is_empty() =>
            {
                self.usage.columns.push("*".into());
                return Ok((format!("{}.*", self.qualifier(&parts(table)?)?), None));
            }
            _ => return refuse("this form of select list"),
        };
        if self.is_bare_text(expr) {
            return refuse("a variable in place of a column or a clause");
        }
        let value = self.expr(expr)?;
        Ok((self.collated(value).text, alias))
    }

    /// A key of GROUP BY or ORDER BY, where a variable would be a position or a name.
    fn key(&mut self, key: &Expr) -> Allowed<String> {
        if matches!(key, Expr::Identifier(word) if holes::within(&word.value)) {
            return refuse("a variable in place of a column or a clause");
        }
        self.value(key)
    }

    pub fn order(&mut self, keys: &[OrderByExpr]) -> Allowed<String> {
        commas(keys, |key| {
            let descending = match (&key.options.sort, &key.with_fill) {
                (None | Some(OrderBySort::Asc), None) => false,
                (Some(OrderBySort::Desc), None) => true,
                _ => return refuse("this form of ORDER BY"),
            };
            let nulls_first = match (key.options.nulls_first, self.dialect) {
                (Some(first), _) => first,
                (None, Dialect::MySql | Dialect::SqlServer | Dialect::Sqlite | Dialect::Teradata | Dialect::H2) => {
                    !descending
                }
                (None, Dialect::Vertica | Dialect::Other) => {
                    return refuse("ORDER BY in a database whose null order is not known");
                }
                (None, _) => descending,
            };
            let nulls = match (descending, nulls_first) {
                (false, false) => " NULLS LAST",
                (true, true) => " NULLS FIRST",
                _ => "",
            };
            Ok(format!("{}{}{nulls}", self.key(&key.expr)?, if descending { " DESC" } else { "" }))
        })
    }

    pub fn joined(&mut self, from: &TableWithJoins) -> Allowed<String> {
        Ok(self.relation(&from.relation)? + &self.joins(&from.joins)?)
    }

    pub fn joins(&mut self, joins: &[Join]) -> Allowed<String> {
        let mut text = String::new();
        for join in joins {
            let (words, constraint) = match &join.join_operator {
                JoinOperator::Join(on) | JoinOperator::Inner(on) => ("JOIN", on),
                JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => ("LEFT JOIN", on),
                JoinOperator::Right(on) | JoinOperator::RightOuter(on) => ("RIGHT JOIN", on),
                JoinOperator::FullOuter(on) => ("FULL JOIN", on),
                JoinOperator::CrossJoin(on) => ("CROSS JOIN", on),
                _ => return refuse("APPLY, or a join that is not standard"),
            };
            text += &format!("\n{words} {}", self.relation(&join.relation)?);
            match constraint {
                JoinConstraint::None => {}
                JoinConstraint::On(on) => text += &format!(" ON {}", self.condition(on)?.text),
                JoinConstraint::Using(columns) if self.dialect != Dialect::Sqlite => {
                    text += &format!(" USING ({})", commas(columns, |column| name(&parts(column)?.join(".")))?);
                }
                _ => return refuse("a join by column names"),
            }
        }
        Ok(text)
    }

    fn relation(&mut self, relation: &TableFactor) -> Allowed<String> {
        match relation {
            TableFactor::Derived { lateral: false, subquery, alias: given, sample: None } => {
                let given = given.as_ref().map(alias).transpose()?.map(|given| format!(" AS {given}"));
                Ok(format!("({}){}", self.query(subquery)?, given.unwrap_or_default()))
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                Ok(format!("({})", self.joined(table_with_joins)?))
            }
            TableFactor::Table { sample: Some(TableSampleKind::AfterTableAlias(sample)), .. } if self.is_postgres() => {
                let percent = sample
                    .quantity
                    .as_ref()
                    .filter(|_| sample.seed.is_none())
                    .map(|quantity| quantity.value.to_string());
                let Some(percent) = percent.filter(|percent| percent.parse::<f64>().is_ok()) else {
                    return refuse("this form of TABLESAMPLE");
                };
                let mut whole = relation.clone();
                if let TableFactor::Table { sample, .. } = &mut whole {
                    *sample = None;
                }
                let (table, called) = self.table(&whole)?;
                Ok(format!("{} TABLESAMPLE ({percent} PERCENT) AS {called}", self.read(&table)?))
            }
            _ => {
                let (table, called) = self.table(relation)?;
                match table[..] {
                    [own] if self.common.contains(&own.to_lowercase()) => Ok(format!("{} AS {called}", name(own)?)),
                    _ => Ok(format!("{} AS {called}", self.read(&table)?)),
                }
            }
        }
    }

    /// The parts of a plain table's name, and what the statement calls it.
    pub fn table<'t>(&mut self, relation: &'t TableFactor) -> Allowed<(Vec<&'t str>, String)> {
        match relation {
            TableFactor::Table {
                name,
                alias: given,
                args: None,
                with_hints,
                version: None,
                with_ordinality: false,
                partitions,
                json_path: None,
                sample: None,
                index_directives: _,
                inheritance: None,
            } if partitions.is_empty() && with_hints.iter().all(|hint| listed(&hint.to_string(), "nolock tablock")) => {
                let table = parts(name)?;
                let called = given.as_ref().map_or_else(|| self.own_name(&table), alias)?;
                Ok((table, called))
            }
            _ => refuse("a table function, or a table with options"),
        }
    }
}

fn alias(alias: &TableAlias) -> Allowed<String> {
    let own = name(&alias.name.value)?;
    if alias.at.is_some() || alias.columns.iter().any(|column| column.data_type.is_some()) {
        return refuse("a typed alias");
    }
    let columns = names(alias.columns.iter().map(|column| &column.name))?;
    Ok(if columns.is_empty() { own } else { format!("{own} ({columns})") })
}

fn last_name(column: &str) -> String {
    column.rsplit('.').next().unwrap_or(column).to_lowercase()
}
