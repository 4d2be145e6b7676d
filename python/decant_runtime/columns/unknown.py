"""Columns whose type was not known when the job was converted."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from .core import Operand, column
from .dates import format_date, parse_date
from .decimals import masked_digits
from .numbers import float64, int64
from .text import fold_case

_DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS"
_KINDS = {"string": "text", "double": "float", "binary": "bytes", ".*int$": "integer"}


def kind(value: Operand) -> Column:
    """Spark works this out when it plans the query, so what hangs on it costs nothing for each row."""
    name = F.substring_index(F.typeof(column(value)), "(", 1)
    for pattern, meaning in _KINDS.items():
        name = F.regexp_replace(name, pattern, meaning)
    return name


def as_type(value: Column, type_name: str) -> Column:
    """Null if it holds another kind of value. The casts are those that Spark allows from any type."""
    if type_name in ("string", "binary"):
        return F.when(F.typeof(value) == type_name, value.cast("string").cast(type_name))
    if type_name == "timestamp":
        return F.when(F.typeof(value) == type_name, value.cast("string").try_cast(type_name))
    if type_name == "boolean":
        return F.when(F.typeof(value) == type_name, value.cast("string") == "true")
    number = value.cast("string") if type_name == "bigdecimal" else value.try_cast(type_name)
    return F.when(F.typeof(value).rlike("int$|^double|^float|^decimal"), number)


def types_of(rows: DataFrame, *values: Column) -> list[T.DataType]:
    """A DataFrame remembers its schema, so bare columns cost no further call of the server."""
    own = {repr(F.col(one.name.lower())): one.dataType for one in rows.schema}
    names = [repr(value).lower().replace("column<", "Column<", 1) for value in values]
    return (
        [own[name] for name in names]
        if own.keys() >= set(names)
        else [one.dataType for one in rows.select(*values).schema]
    )


def key(value: Column, *, rows: DataFrame | None = None, ignore_case: bool = False) -> Column:
    """The value as it is compared: empty text is null. `rows` tell its type, unless it is text."""
    if rows is not None and not isinstance(types_of(rows, value)[0], T.StringType):
        return value
    return F.nullif(fold_case(value) if ignore_case else value, F.lit(""))


def retyped(value: Column, has: T.DataType, wanted: T.DataType, mask: str | None = None, *, exact: bool) -> Column:
    """Null if the value has no form in the wanted type. Unless `exact`, a number stays as it is beside another."""
    are_numbers = isinstance(has, T.NumericType) and isinstance(wanted, T.NumericType)
    if has == wanted or (are_numbers and not exact):
        return value
    if isinstance(has, T.StringType):
        if isinstance(wanted, T.TimestampType):
            return parse_date(value, mask or _DATE_MASK, "prefix", False)
        if isinstance(wanted, T.BooleanType):
            return F.when(value != "", F.lower(value).isin("y", "yes", "true", "1"))
        digits = masked_digits(value)
        return (
            digits.try_cast("decimal(38,18)").try_cast(wanted)
            if isinstance(wanted, T.IntegralType)
            else digits.try_cast(wanted)
        )
    if isinstance(has, T.TimestampType):
        return (
            format_date(value, mask or _DATE_MASK)
            if isinstance(wanted, T.StringType)
            else F.unix_millis(value).cast(wanted)
        )
    if isinstance(has, T.BooleanType) and isinstance(wanted, T.StringType):
        return F.when(value, "Y").when(~value, "N")
    if isinstance(wanted, T.TimestampType):
        return F.timestamp_millis(value.cast("long"))
    is_rounded = isinstance(has, T.DoubleType) and isinstance(wanted, T.IntegralType)
    return (F.floor(value + 0.5) if is_rounded else value).try_cast(wanted)


def like(rows: DataFrame, model: Column, value: Operand, mask: str | None = None, exact: bool = True) -> Column:
    """The value in the type of `model`. `mask` is that of a date."""
    if isinstance(value, str):
        return retyped(F.lit(value), T.StringType(), types_of(rows, model)[0], mask, exact=exact)
    wanted, has = types_of(rows, model, column(value))
    return retyped(column(value), has, wanted, mask, exact=exact)


def _operation(name: str, plain: Callable[[Column, Column], Column]) -> Callable[[DataFrame, Column, Column], Column]:
    """Arithmetic on two values of one type. Texts can be added."""

    def apply(rows: DataFrame, left: Column, right: Column) -> Column:
        (has,) = types_of(rows, left)
        if isinstance(has, T.StringType) and name == "add":
            return F.concat(left, right)
        if isinstance(has, T.TimestampType):
            return plain(F.unix_millis(left), F.unix_millis(right))
        if isinstance(has, T.IntegralType):
            return column(getattr(int64, name)(left, right))
        if isinstance(has, T.DecimalType):
            return plain(left, right)
        return float64.divide(left, right) if name == "divide" else plain(left.cast("double"), right.cast("double"))

    return apply


add, subtract = _operation("add", F.try_add), _operation("subtract", F.try_subtract)
multiply, divide = _operation("multiply", F.try_multiply), _operation("divide", F.try_divide)
remainder = _operation("remainder", F.try_mod)
