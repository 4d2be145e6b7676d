//! The primitives, of which all expressions and all function libraries are built.
//!
//! No primitive but [`Prim::Require`] fails a row. One that has no answer gives null, and a reader that wants the
//! failure wraps it in `Require`. That makes every failure a value: see [`crate::passes::failure`].

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Eq => "==",
            Comparison::Ne => "!=",
            Comparison::Lt => "<",
            Comparison::Le => "<=",
            Comparison::Gt => ">",
            Comparison::Ge => ">=",
        }
    }

    pub fn from_symbol(symbol: &str) -> Option<Comparison> {
        use Comparison::*;
        [Eq, Ne, Lt, Le, Gt, Ge].into_iter().find(|comparison| comparison.symbol() == symbol)
    }

    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Comparison::Eq => order.is_eq(),
            Comparison::Ne => order.is_ne(),
            Comparison::Lt => order.is_lt(),
            Comparison::Le => order.is_le(),
            Comparison::Gt => order.is_gt(),
            Comparison::Ge => order.is_ge(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arith {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Functions of one `Float64`, with IEEE 754 results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathFunction {
    Abs,
    Floor,
    Ceil,
    Sqrt,
    Exp,
    Log,
    Log10,
    Sin,
    Cos,
    Tan,
}

/// Unless its entry says otherwise, a primitive gives null when any argument is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prim {
    /// `(condition, then, otherwise)`. Only the chosen branch is evaluated; a null condition is false.
    If,
    /// Three-valued. The right side is evaluated only when the left does not decide.
    And,
    Or,
    Not,
    IsNull,
    /// The first argument that is not null. Later ones are not evaluated.
    Coalesce,
    /// `(value, origin)`: the value, or a failure of the row when it is null. `origin` names where, for the message.
    Require,
    /// `(first, value)`: evaluates `first` for its failure alone, then gives `value`.
    Then,
    /// Equality in which null equals null, NaN equals NaN, and decimals of different scale differ.
    Same,
    /// Numbers by value (IEEE 754 for floats), text by code unit.
    Compare(Comparison),
    /// -1, 0 or 1, as Java's `compareTo`: NaN is greatest, and decimals go by value.
    Order,
    /// Integers wrap, and give null for a zero divisor. Floats follow IEEE 754. Decimals are exact, and give null
    /// for a quotient that does not end.
    Arith(Arith),
    BitAnd,
    BitOr,
    BitXor,
    /// To the expression's type. Floats truncate and saturate into integers, integers wrap, and a float becomes the
    /// decimal of its exact binary value. A column of unknown type gives null unless it turns out to hold values of
    /// the wanted kind: numbers for a number, else just that type.
    Convert,
    /// What a value of unknown type turns out to be: `text`, `integer`, `float`, `decimal`, `timestamp`, `boolean` or
    /// `bytes`.
    Kind,
    /// `(value, ignore_case)`: the value as it is compared. Empty text is null, and other text may lose its case.
    Key,
    /// `(model, value, date_mask, exact)`: the value in the type that `model` turns out to have, or null if it has no
    /// such form. Unless `exact`, a number stays as it is beside another. A null model does not make it null.
    Like,
    /// As Java's `toString`.
    ToText,
    /// Text to the expression's number type, by Java's rules. Null when it is no such number.
    Parse,
    /// `(text, mask, point, grouping, lenient)`, with a mask of Java's `DecimalFormat`, to the expression's number
    /// type. An integer loses its fraction and saturates. If `lenient`, trailing text is ignored.
    ParseNumber,
    Math(MathFunction),
    Power,
    /// To the nearest `Int64`, halves upward.
    Round,
    /// `(float, places, mode)`: rounds its shortest digits, with ties `HALF_UP`, `HALF_EVEN` or `HALF_CEILING`.
    RoundTo,
    /// A quotient of decimals in at most 34 digits. Null for a zero divisor.
    DivideDigits,
    /// `(decimal, scale, mode)`, with the name of a Java `RoundingMode`.
    Rescale,
    /// `(dividend, divisor, scale, mode)`.
    DivideRounded,
    Scale,
    /// A decimal without an exponent.
    PlainText,
    StripZeros,
    /// `(number, mask)`, with a mask of Java's `DecimalFormat`.
    FormatNumber,
    ToHex,
    ParseHex,
    /// `(text, base)`: digits without a sign. Null if there are none.
    ParseDigits,
    /// A float as JavaScript writes it: `3`, `0.000001`, `1e+21`.
    ShortestText,
    /// `(decimal, places)`: as it is if it has no more places, else rounded to them and without zeros at the end.
    LimitScale,
    /// `(text, pattern, group)`: what the group holds at the first match. Null if there is none, or it took no part.
    RegexFind,
    /// To and from UTF-8.
    ToBytes,
    FromBytes,
    /// From bytes to bytes.
    ToBase64,
    FromBase64,
    /// Resolves `%E9` and `%u00E9`, each of which is one code unit.
    Unescape,
    /// `(text, kept)`: the UTF-8 bytes of all but letters, digits and the `kept` characters, as `%C3%A9`.
    PercentEncode,
    /// A text, or a list of texts, as JSON.
    ToJson,
    /// `(text, question, key)`. The `value` of JSON text comes behind a tag: `s` for text, `n` for a number, `b` for a
    /// truth value, `0` alone for null, `j` for an object or array. Of such a value it gives a `member`, tagged too, or
    /// the `text` or `json` that JavaScript writes for it. Null if there is none.
    Json,
    /// `(list, separator)`. A null item is empty.
    Join,
    ConcatLists,
    Concat,
    Length,
    /// `(text, begin, end)` from 0, the end excluded. Null outside the text.
    Substring,
    /// `(text, begin)`.
    SubstringFrom,
    /// `(text, part, from)` from 0; -1 when absent.
    IndexOf,
    LastIndexOf,
    Upper,
    Lower,
    /// Folds case character for character, as Java's `equalsIgnoreCase` does.
    FoldCase,
    /// Removes spaces and control characters from both ends.
    Trim,
    Contains,
    StartsWith,
    EndsWith,
    /// `(text, old, new)`, literally.
    Replace,
    Repeat,
    /// `(text, from, to)`, character for character.
    Translate,
    /// The first code unit.
    CharCode,
    FromCharCode,
    /// As Java's `String.compareTo`.
    CompareText,
    /// As Java's `String.hashCode`.
    HashText,
    /// Whether a Java regular expression matches the whole text.
    Matches,
    /// `(text, pattern, group)`: what the group holds when the pattern matches the whole text, else null.
    RegexGroup,
    /// `(text, algorithm)`: of its UTF-8 bytes, in lower-case hex. `MD5`, `SHA-1`, `SHA-256` or `CRC32`.
    Digest,
    RegexReplace,
    RegexReplaceFirst,
    /// `(text, pattern, limit)`, as Java's `String.split`.
    Split,
    /// `(text, separator, quote, escape)`: the fields of one CSV record.
    SplitQuoted,
    /// A list of the arguments, nulls included.
    MakeList,
    /// `(list, index)` from 0. Null outside the list.
    Item,
    Size,
    /// `(text, mask, syntax, lenient)`, with a mask of Java's `SimpleDateFormat`. See [`crate::DateSyntax`].
    ParseDate,
    /// `(instant, mask, zone)`. An empty zone is the project's.
    FormatDate,
    /// `(instant, part)`: `year`, `month`, `day`, `hour`, `minute`, `second`, `weekday` (Sunday is 1), `day_of_year`,
    /// `week` or `week_of_month` (weeks start on Sunday, the first holds the 1st).
    DatePart,
    /// `(instant, months)`, clamped to the month's end.
    AddMonths,
    /// `(instant, days)`, keeping the time on the clock.
    AddDays,
    EpochMillis,
    FromEpochMillis,
    /// The milliseconds since 1970 that a clock in the project's time zone shows, as a `Float64`.
    ClockMillis,
    FromClockMillis,
    /// `(path, part)`: `name`, `folder` or `extension`.
    PathPart,
    Now,
    /// From 0 up to 1, anew for each evaluation.
    Random,
    /// `(name, start, step)`: the next value of a counter that a job shares with the jobs it calls.
    Sequence,
    /// `(key)`: a job variable, or null when it is not set.
    Global,
    /// `(name)`: the text that a parameter was last loaded from.
    ParameterText,
}

impl Prim {
    /// Whether a null argument always gives null.
    pub fn is_strict(self) -> bool {
        use Prim::*;
        !matches!(
            self,
            If | And | Or | IsNull | Coalesce | Require | Then | Same | Like | MakeList | Global | ParameterText
        )
    }

    /// The number of arguments, where it is fixed.
    pub fn arity(self) -> Option<usize> {
        use Prim::*;
        Some(match self {
            Coalesce | Concat | MakeList => return None,
            Now | Random => 0,
            ClockMillis | FromClockMillis => 1,
            ShortestText | ToBytes | FromBytes | ToBase64 | FromBase64 | Unescape | ToJson => 1,
            ParseDigits | LimitScale | PercentEncode | Join | ConcatLists => 2,
            RegexFind | Json => 3,
            Kind | Not | IsNull | Convert | ToText | Parse | Math(_) | Round | Scale | PlainText | StripZeros
            | ToHex | ParseHex | Length | Upper | Lower | FoldCase | Trim | CharCode | FromCharCode | HashText
            | Size | EpochMillis | FromEpochMillis | Global | ParameterText => 1,
            Key | DivideDigits | Digest | And | Or | Require | Then | Same | Compare(_) | Arith(_) | BitAnd | BitOr
            | BitXor | Power | FormatNumber | LastIndexOf | Contains | StartsWith | EndsWith | Repeat | CompareText
            | Matches | Item | DatePart | AddMonths | AddDays | PathPart | Order | SubstringFrom => 2,
            RoundTo | RegexGroup | If | Rescale | Substring | IndexOf | Replace | Translate | RegexReplace
            | RegexReplaceFirst | Split | FormatDate | Sequence => 3,
            DivideRounded | ParseDate | SplitQuoted | Like => 4,
            ParseNumber => 5,
        })
    }

    /// The position from which the arguments are options: a target may need them before it sees any row.
    pub fn first_option(self) -> Option<usize> {
        use Prim::*;
        match self {
            Sequence | Global | ParameterText => Some(0),
            ParseDigits | RegexFind | PercentEncode | Json | Join => Some(1),
            Key | ParseNumber | RoundTo | RegexGroup | Digest | Require | Rescale | FormatNumber | Translate
            | ParseDate | FormatDate | DatePart | PathPart | SplitQuoted => Some(1),
            Split | DivideRounded | Like => Some(2),
            _ => None,
        }
    }
}
