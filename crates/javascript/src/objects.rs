//! Objects and arrays. Those written in the script are taken apart while compiling: each property is a variable.

use decant_ir::{Expr, Prim, Type};

use crate::ast::Ex;
use crate::terms::{Terms, number};
use crate::{Compiler, Js, Kind, Result, Value, json, unsupported};

/// The keys of an object after two paths have met, if one order suits both.
pub(crate) fn joined_keys(a: &[String], b: &[String]) -> Js {
    let is_within = |part: &[String], all: &[String]| all.iter().filter(|key| part.contains(key)).eq(part);
    let both = |x: &[String], y: &[String]| x.iter().chain(y.iter().filter(|key| !x.contains(key))).cloned().collect();
    let orders: [Vec<String>; 2] = [both(a, b), both(b, a)];
    orders.into_iter().find(|all| is_within(a, all) && is_within(b, all)).map_or(Js::Mixed, Js::Keys)
}

pub(crate) fn list_of(items: Vec<Expr>) -> Expr {
    Expr::prim(Prim::MakeList, items, Kind::List.ty())
}

/// The value as an item of a [`Kind::List`].
fn as_item(js: &Js) -> Option<Expr> {
    match js {
        Js::Value(Value { parts, nullable: false, .. }) if matches!(parts.as_slice(), [(Kind::Text, _)]) => {
            Some(parts[0].1.clone())
        }
        _ => None,
    }
}

impl Compiler<'_> {
    pub(crate) fn object(&mut self, entries: Vec<(String, Js)>, is_array: bool) -> Js {
        let key = self.fresh_key("object");
        // In a loop, the object of the pass before had the same key.
        let prefix = format!("{key}.");
        self.variables.retain(|property, _| !property.starts_with(&prefix));
        self.set(&key, Js::Keys(Vec::new()));
        for (property, value) in entries {
            self.put(&key, &property, value);
        }
        Js::Object { key, is_array }
    }

    pub(crate) fn array(&mut self, items: Vec<Js>) -> Js {
        match items.iter().map(as_item).collect() {
            Some(texts) => Value::new(Kind::List, list_of(texts)).into(),
            None => self.object(items.into_iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(), true),
        }
    }

    pub(crate) fn keys(&mut self, object: &str) -> Result<Vec<String>> {
        match self.get(object) {
            Ok(Js::Keys(keys)) => Ok(keys),
            _ => Err(unsupported("an object whose keys come in an order that depends on the row")),
        }
    }

    fn put(&mut self, object: &str, property: &str, value: Js) -> Js {
        if let Some(Js::Keys(keys)) = self.variables.get_mut(object).map(|entry| &mut entry.js)
            && !keys.iter().any(|key| key == property)
        {
            keys.push(property.to_owned());
        }
        self.set(&format!("{object}.{property}"), value)
    }

    fn property(&mut self, object: &str, property: &str) -> Result<Js> {
        match self.keys(object)?.iter().any(|key| key == property) {
            true => self.get(&format!("{object}.{property}")),
            false => Ok(Value::undefined().into()),
        }
    }

    pub(crate) fn items(&mut self, array: &str) -> Result<Vec<Js>> {
        self.keys(array)?.iter().map(|key| self.property(array, key)).collect()
    }

    pub(crate) fn joined_items(&mut self, array: &str, separator: &Expr) -> Result<Expr> {
        let (items, mut parts) = (self.items(array)?, Vec::new());
        for item in self.plains(&items)? {
            parts.extend([separator.clone(), item.text_or_null()?.or_use("")]);
        }
        Ok(Expr::concat(parts.get(1..).unwrap_or_default()))
    }

    /// Notes that the value of this variable gets a second name. Values are copied, so neither may change after that.
    pub(crate) fn share(&mut self, ex: &Ex) {
        if let Ex::Name(name) = ex
            && let Some(entry) = self.variables.get_mut(&self.key(name))
        {
            entry.shared = true;
        }
    }

    pub(crate) fn assign(&mut self, target: &Ex, value: &Ex) -> Result<Js> {
        let js = self.expression(value)?;
        let stored = self.store(target, js)?;
        if matches!(value, Ex::Name(_) | Ex::Member(..)) {
            self.share(value);
            self.share(target);
        }
        Ok(stored)
    }

    pub(crate) fn store(&mut self, target: &Ex, value: Js) -> Result<Js> {
        let (owner, key) = match target {
            Ex::Name(name) => return Ok(self.assign_name(name, value)),
            Ex::Member(owner, key) => (self.expression(owner)?, self.value(key)?),
            _ => return Err(crate::invalid("it assigns to something that is no variable")),
        };
        match &owner {
            Js::Object { key: object, is_array } => {
                let property = Self::constant(&key, "key in an assignment")?;
                match *is_array && !self.keys(object)?.contains(&property) {
                    true => Err(unsupported("an assignment past the end of an array")),
                    false => Ok(self.put(object, &property, value)),
                }
            }
            Js::Host(class, _) => {
                let stored = self.host.method(self, &owner, "[]=", &[key.into(), value])?;
                stored.ok_or_else(|| unsupported(format_args!("an assignment to a member of `{class}`")))
            }
            // The length of a text cannot be set, and trying is no error.
            Js::Value(text) if key.text()?.as_text() == Some("length") && text.part(Kind::List).is_none() => Ok(value),
            _ => Err(unsupported("an assignment to a member of a value")),
        }
    }

    /// Adds items to the array in a variable.
    pub(crate) fn grow(&mut self, target: &Ex, list: &Expr, items: Expr) -> Result<Js> {
        self.replace(target, Value::new(Kind::List, list.with(Prim::ConcatLists, [items], list.ty())), "push")
    }

    /// Gives a variable what a method has made of its value.
    fn replace(&mut self, target: &Ex, value: Value, method: &str) -> Result<Js> {
        let is_shared = |name: &String| {
            let is_parameter = self.frames.last().is_some_and(|frame| frame.function.parameters.contains(name));
            is_parameter || self.variables.get(&self.key(name)).is_some_and(|entry| entry.shared)
        };
        match target {
            Ex::Name(name) if !is_shared(name) => self.store(target, value.into()),
            _ => Err(unsupported(format_args!("`{method}` on an object that has two names"))),
        }
    }

    /// The methods that change the value which they are called on.
    pub(crate) fn changing_method(&mut self, target: &Ex, this: &Js, name: &str, given: &[Js]) -> Result<Option<Js>> {
        let Js::Value(this) = this else { return Ok(None) };
        if let (Some(list), "push") = (this.part(Kind::List), name) {
            let items = given.iter().map(as_item).collect::<Option<_>>();
            let items = items.ok_or_else(|| unsupported("`push` of something that may not be a text"))?;
            let longer = self.grow(target, &self.required(list.clone()), list_of(items))?;
            return self.member(&longer, &Value::of_text(Expr::text("length"))).map(Some);
        }
        let changed = match this.part(Kind::Date).filter(|_| name.starts_with("set")) {
            Some(date) => {
                let given = self.plains(given)?;
                self.changed_date(&self.required(date.clone()), name, given)?
            }
            None => self.changed_object(this, name, given)?,
        };
        let Some(changed) = changed else { return Ok(None) };
        let stored = self.replace(target, changed, name)?;
        Ok(Some(
            if this.part(Kind::Date).is_some() {
                Value::of_number(self.plain(&stored)?.number()?)
            } else {
                Value::undefined()
            }
            .into(),
        ))
    }

    pub(crate) fn has_member(&mut self, owner: &Js, key: &Value) -> Result<Expr> {
        match owner {
            Js::Value(value) if value.part(Kind::Parsed).is_some() => {
                let object = self.required(value.untagged().part_or_null(Kind::Json));
                Ok(json::ask(&object, "member", key.text()?).present())
            }
            _ => Err(unsupported("`in`")),
        }
    }

    pub(crate) fn member(&mut self, owner: &Js, key: &Value) -> Result<Js> {
        let text = key.text()?;
        let name = match key.only(Kind::Number).and_then(Terms::as_float) {
            Some(index) => Some(index.to_string()),
            None => text.as_text().map(str::to_owned),
        };
        match (owner, name.as_deref()) {
            (Js::Path(path), Some(name)) => Ok(self.static_member(path, name)),
            (Js::Object { key, is_array: true }, Some("length")) => {
                Ok(Value::of_number(number(self.keys(key)?.len() as f64)).into())
            }
            (Js::Object { key, .. }, Some(name)) => self.property(key, name),
            (Js::Object { key: object, .. }, None) => {
                let wanted = self.copied(&Value::of_text(text), "key").text()?;
                let mut found = Value::undefined();
                for property in self.keys(object)?.iter().rev() {
                    let Js::Value(value) = self.property(object, property)? else {
                        return Err(unsupported("a computed key of an object that holds objects"));
                    };
                    found = Value::choose(&wanted.equals(property.as_str()), &value, &found);
                }
                Ok(found.into())
            }
            (Js::Value(value), Some(name)) if value.only(Kind::Calendar).is_some() => {
                crate::calendars::constant("Calendar", name)
                    .map(Js::Value)
                    .ok_or_else(|| unsupported(format_args!("`Calendar.{name}`")))
            }
            (Js::Value(value), _) => {
                let value = self.held(value.clone());
                self.member_of_value(&value, key, name.as_deref()).map(Js::Value)
            }
            (Js::Host(class, _), _) => Err(unsupported(format_args!("a member of `{class}`"))),
            _ => Err(unsupported("a member of a regular expression or a Java class")),
        }
    }

    fn member_of_value(&mut self, owner: &Value, key: &Value, name: Option<&str>) -> Result<Value> {
        let mut found: Option<Value> = None;
        let is_index = name.is_none_or(|name| name.parse::<i32>().is_ok());
        let (is_parsed, parts) = (owner.part(Kind::Parsed).is_some(), owner.typed().parts);
        let wanted = name.map_or(key.text()?, Expr::text);
        if let [(Kind::Parsed, tagged)] = parts.as_slice() {
            return Ok(self.parsed_json(json::ask(&self.required(tagged.clone()), "member", wanted)));
        }
        for (kind, this) in parts.clone() {
            let item = || Ok::<_, decant_ir::Gap>(this.edited(Prim::Item, [key.int()?]));
            let member = match (kind, name) {
                (Kind::Parsed, _) => self.parsed_json(json::ask(&this, "member", wanted.clone())),
                (Kind::Text, Some("length")) => Value::of_number(this.length()),
                (Kind::List | Kind::JAVA_TEXTS, Some("length")) => {
                    Value::of_number(this.with(Prim::Size, [], Type::Int32))
                }
                (Kind::List, _) if is_index => Value::or_undefined(Kind::Text, item()?),
                (Kind::JAVA_TEXTS, _) if is_index => {
                    let outside = key.int()?.below(0).or(key.int()?.at_least(this.with(Prim::Size, [], Type::Int32)));
                    Value { undefined: outside.or_use(Expr::bool(false)), ..Value::new(Kind::JAVA_TEXT, item()?) }
                }
                (Kind::Text, _) if is_index => {
                    Value::or_undefined(kind, this.edited(Prim::Substring, [key.int()?, key.int()?.plus(1)]))
                }
                (Kind::Number | Kind::Bool | Kind::JAVA_DATE, _)
                    if owner.parts.len() > 1 || owner.part(Kind::Unknown).is_some() =>
                {
                    continue;
                }
                _ if is_parsed => continue,
                _ => return Err(unsupported(format_args!("the member `{}`", name.unwrap_or("[]")))),
            };
            found = Some(match found {
                Some(earlier) => Value::choose(&this.present(), &member, &earlier),
                None if parts.len() > 1 => Value::choose(&this.present(), &member, &Value::undefined()),
                None => Value { nullable: member.nullable && kind != Kind::Text && name != Some("length"), ..member },
            });
        }
        let mut found = found.unwrap_or_else(Value::undefined);
        // `null` and `undefined` have no members.
        match found.parts.as_mut_slice() {
            [(_, length)] if name == Some("length") && parts.len() == 1 => *length = self.required(length.clone()),
            [(_, first), ..] => *first = first.failing_if(owner.is_absent(), &self.origin),
            [] => return Err(crate::invalid("it reads a member of `null` or `undefined`")),
        }
        Ok(if found.parts.len() > 1 { self.held(found) } else { found })
    }
}
