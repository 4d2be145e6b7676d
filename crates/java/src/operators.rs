//! Java's operators, with their promotions and their unboxing.

use decant_ir::{Arith, Comparison, Expr, Prim, Type, Value};

use crate::{Compiler, JType, Primitive, Result, Typed, invalid, unsupported};

impl Compiler<'_> {
    /// Both operands as the primitive in which Java would compute with them.
    pub(crate) fn promoted(&self, left: &Typed, right: &Typed) -> Result<(Expr, Expr, JType)> {
        let Some((a, b)) = left.ty.numeric().zip(right.ty.numeric()) else {
            return Err(invalid(format_args!("{} and {} are not both numbers", left.ty, right.ty)));
        };
        let ty = JType::Primitive(a.max(b).max(Primitive::Int));
        Ok((left.cast(ty, &self.origin)?, right.cast(ty, &self.origin)?, ty))
    }

    pub(crate) fn unary(&mut self, operator: &str, operand: &Typed) -> Result<Typed> {
        if operator == "!" {
            return Ok(Typed::boolean(operand.assign(JType::BOOLEAN, &self.origin)?.negated()));
        }
        let (value, _, ty) = self.promoted(operand, operand)?;
        let minus_one = Expr::int(-1).convert(value.ty());
        let expr = match operator {
            "+" => value,
            "-" => value.arith(Arith::Multiply, minus_one),
            _ if value.ty().is_integer() => minus_one.arith(Arith::Subtract, value),
            _ => return Err(invalid("`~` needs an integer")),
        };
        Ok(Typed::new(expr, ty))
    }

    pub(crate) fn binary(&mut self, operator: &str, left: &Typed, right: &Typed) -> Result<Typed> {
        if let Some(comparison) = Comparison::from_symbol(operator) {
            return self.comparison(comparison, left, right).map(Typed::boolean);
        }
        if operator == "+" && (left.ty == JType::String || right.ty == JType::String) {
            return Ok(Typed::string(Expr::concat([left.text()?, right.text()?])));
        }
        if left.ty.primitive() == Some(Primitive::Boolean) {
            let (a, b) = (left.assign(JType::BOOLEAN, &self.origin)?, right.assign(JType::BOOLEAN, &self.origin)?);
            // `&` and `|` evaluate their right side whatever the left is.
            let eagerly = |result: Expr| {
                Ok::<_, decant_ir::Gap>(Expr::prim(Prim::Then, [Self::repeatable(b.clone())?, result], Type::Bool))
            };
            return Ok(Typed::boolean(match operator {
                "&&" => a.and(b),
                "||" => a.or(b),
                "&" => eagerly(a.and(b.clone()))?,
                "|" => eagerly(a.or(b.clone()))?,
                "^" => a.compare(Comparison::Ne, b),
                _ => return Err(invalid(format_args!("`{operator}` does not apply to truth values"))),
            }));
        }
        let (a, b, ty) = self.promoted(left, right)?;
        let prim = match operator {
            "+" => Prim::Arith(Arith::Add),
            "-" => Prim::Arith(Arith::Subtract),
            "*" => Prim::Arith(Arith::Multiply),
            "/" => Prim::Arith(Arith::Divide),
            "%" => Prim::Arith(Arith::Remainder),
            "&" if ty.ir().is_integer() => Prim::BitAnd,
            "|" if ty.ir().is_integer() => Prim::BitOr,
            "^" if ty.ir().is_integer() => Prim::BitXor,
            _ => return Err(unsupported(format_args!("`{operator}` on {ty}"))),
        };
        Ok(Typed::new(self.present(Expr::prim(prim, [a, b], ty.ir())), ty))
    }

    fn comparison(&mut self, comparison: Comparison, left: &Typed, right: &Typed) -> Result<Expr> {
        let equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        if equality && !left.ty.is_primitive() && !right.ty.is_primitive() {
            let same = self.identity(left, right)?;
            return Ok(if comparison == Comparison::Eq { same } else { same.negated() });
        }
        let (a, b) = match (left.ty.primitive(), right.ty.primitive()) {
            (Some(a), Some(b)) if a == b => {
                let ty = JType::Primitive(a);
                (left.cast(ty, &self.origin)?, right.cast(ty, &self.origin)?)
            }
            _ => self.promoted(left, right).map(|(a, b, _)| (a, b))?,
        };
        Ok(a.compare(comparison, b))
    }

    /// `==` between objects.
    fn identity(&mut self, left: &Typed, right: &Typed) -> Result<Expr> {
        match (left.ty, right.ty) {
            (_, JType::Null) => return Ok(left.expr.clone().is_null()),
            (JType::Null, _) => return Ok(right.expr.clone().is_null()),
            _ => {}
        }
        let same = self.equal(left, right)?;
        match left.ty.primitive() {
            Some(Primitive::Boolean | Primitive::Byte) => Ok(same),
            Some(Primitive::Short | Primitive::Int | Primitive::Long) => {
                self.flag(
                    "java-identity",
                    "`==` on two boxed numbers compares objects. It is taken as true for equal values from -128 to \
                     127 only, as for values read apart. Check whether `equals` was meant.",
                );
                let value = Self::repeatable(left.expr.clone())?;
                let bound = |limit| Expr::constant(Value::Int(limit), value.ty());
                let cached = value
                    .clone()
                    .compare(Comparison::Ge, bound(-128))
                    .and(value.clone().compare(Comparison::Le, bound(127)));
                Ok(same.and(cached.or_else(Expr::bool(true))))
            }
            None if self.host.is_some_and(|host| !host.shares_texts()) && left.expr != right.expr => {
                Ok(left.expr.clone().is_null().and(right.expr.clone().is_null()))
            }
            _ => {
                self.flag(
                    "java-identity",
                    format!(
                        "`==` on {} compares objects, so the original's result depends on where the values came \
                         from. It is translated as `equals`. Check the rows that it decides.",
                        left.ty
                    ),
                );
                Ok(same)
            }
        }
    }

    /// As `Objects.equals`.
    pub(crate) fn equal(&self, left: &Typed, right: &Typed) -> Result<Expr> {
        let (a, b) = (left.expr.clone(), right.expr.clone());
        let untyped = left.ty == JType::Object || right.ty == JType::Object;
        Ok(match (a.ty(), b.ty()) {
            _ if right.ty == JType::Null => a.is_null(),
            (Type::List(_) | Type::Bytes, _) => return Err(unsupported("`equals` on arrays")),
            (x, y) if x == y && (untyped || left.ty.boxed() == right.ty.boxed()) => a.same(b),
            (Type::Unknown, _) | (_, Type::Unknown) => a.convert(Type::Unknown).same(b.convert(Type::Unknown)),
            _ => a.is_null().and(b.is_null()),
        })
    }

    pub(crate) fn conditional(&mut self, condition: Expr, then: &Typed, otherwise: &Typed) -> Result<Typed> {
        let small = |ty: JType| ty.numeric().filter(|primitive| *primitive < Primitive::Int);
        let int_constant = |value: &Typed| value.ty == JType::INT && value.expr.as_int().is_some();
        let ty = match (then.ty, otherwise.ty) {
            (a, b) if a == b && a != JType::Object => a,
            (JType::Null, other) | (other, JType::Null) => other.boxed(),
            (a, b) => match (a.primitive(), b.primitive()) {
                (Some(a), Some(b)) if a == b => JType::Primitive(a),
                (Some(a), _) if small(then.ty).is_some() && int_constant(otherwise) => JType::Primitive(a),
                (_, Some(b)) if small(otherwise.ty).is_some() && int_constant(then) => JType::Primitive(b),
                _ => self.promoted(then, otherwise).map_or(JType::Object, |(_, _, ty)| ty),
            },
        };
        let (a, b) = (then.cast(ty, &self.origin)?, otherwise.cast(ty, &self.origin)?);
        let common = match (a.ty(), b.ty()) {
            (x, y) if x == y || b.is_null_constant() => x,
            (_, y) if a.is_null_constant() => y,
            _ => Type::Unknown,
        };
        Ok(Typed::new(Expr::choose(condition, a.convert(common), b.convert(common)), ty))
    }
}
