"""What jobs say about databases, and what every kind of connection can do."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pyspark.sql import DataFrame

Mode = Literal["insert", "update", "upsert", "insert_missing", "delete"]
Prepare = Literal["nothing", "create", "create_missing", "replace", "clear", "truncate"]

# In the rows that a write gives back: why the table refused the row, or null.
REFUSAL = "_refusal"
NO_MATCH = "the table has no row with this key"


def unquoted(name: str) -> str:
    return name.strip().strip('"`[]')


def plain_name(name: str) -> str:
    """As Unity Catalog takes a table's name, and as the names of columns are matched."""
    return re.sub(r"\W", "_", unquoted(name))


@dataclass(frozen=True)
class TableColumn:
    """A column of a table, and the part that it plays in a write."""

    name: str
    # Spark's type, or varchar(n) or char(n).
    type: str = "string"
    # The column of the rows that fills it, if that has another name.
    source: str | None = None
    # The type in the database's own words, for creating the table there.
    native: str | None = None
    # SQL that an outside database evaluates for the column. A `?` in it stands for the rows' value.
    sql: str | None = None
    # These hold for a table that is created from this description. `default` is Spark SQL.
    primary: bool = False
    required: bool = False
    generated: bool = False
    default: str | None = None
    # The places to which a float is rounded.
    places: int | None = None
    # Whether rows are matched by it, and then whether null matches null.
    key: bool = False
    null_matches: bool = False
    insert: bool = True
    update: bool = True

    @property
    def filled_by(self) -> str:
        return self.source or self.name

    @property
    def takes_value(self) -> bool:
        return self.sql is None or "?" in self.sql


@dataclass(frozen=True)
class TableDefinition:
    """A table as its DDL declares it."""

    columns: Sequence[TableColumn]
    unique: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Login:
    host: str | None = None
    port: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    # Oracle alone tells a service's name from a SID.
    is_service: bool = False
    # The JDBC driver's options. Only those for encryption, a schema, an instance or a domain are used.
    options: str | None = field(default=None, repr=False)
    # A JDBC address, which stands for the host, the port and the database's name.
    address: str | None = field(default=None, repr=False)
    # SQL that each session starts with.
    setup: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Conventions:
    """How the original passes names and values to a database."""

    # Jobs declare no types. Columns keep their own, but that numbers come as long, double or a wide decimal, and
    # dates as timestamps.
    untyped: bool = False
    # Empty text is bound as null.
    empty_is_null: bool = False
    # The names of written tables and columns count as unquoted, unless they have quotes or need them.
    bare_names: bool = False
    # A truth is written as Y or N.
    yes_no: bool = False


@dataclass(frozen=True)
class Database:
    """One database of the project, as `decant.toml` places it."""

    key: str
    dialect: str
    placement: Literal["lakehouse", "outside"]
    # As the export names it.
    name: str = ""
    # The lakehouse schema, if it is not to follow the name with which a job connects.
    schema: str | None = None
    # An outside database is written only on these hosts.
    write_hosts: Sequence[str] = ()
    # A query that gives one of these integer columns is read in so many parts at once.
    partitions: Mapping[str, int] = field(default_factory=dict)
    # Where its present rows are, and the tables that the jobs name.
    origin: Login = field(default_factory=Login)
    tables: Sequence[str] = ()
    definitions: Mapping[str, TableDefinition] = field(default_factory=dict)


class Sql:
    """Statements, with the values that the job puts into them.

    In the lakehouse they are Spark SQL, in which `{orders}` is a table and `:v0` a bound value. For an outside database
    there is one text in its own SQL, into which each `{v0}` is spliced as the original does.
    """

    def __init__(self, *statements: str, **values: Any) -> None:
        self.statements, self.values = statements, values

    def bound(self, parameters: Sequence[Any]) -> "Sql":
        """With the values of its `?`s."""
        return Sql(*self.statements, **self.values, **{f"p{index}": value for index, value in enumerate(parameters)})

    @property
    def parameters(self) -> list[Any]:
        return [value for name, value in self.values.items() if name.startswith("p")]


@dataclass(frozen=True)
class Target:
    """A table, and how rows are written to it. The outcome is that of taking them one by one."""

    # `orders` or `sales.orders`.
    table: str
    columns: Sequence[TableColumn]
    mode: Mode = "insert"
    prepare: Prepare = "nothing"
    # Whether a row that the table refuses fails the job, rather than being left out.
    strict: bool = True
    # Whether each column of the rows goes to the table's column of its name, listed or not.
    all_columns: bool = False
    # Whether an update refuses a row whose key is not in the table.
    must_match: bool = False

    @property
    def keys(self) -> list[TableColumn]:
        return [column for column in self.columns if column.key]

    @property
    def inserted(self) -> list[TableColumn]:
        return [column for column in self.columns if column.insert and not column.generated]

    @property
    def updated(self) -> list[TableColumn]:
        return [column for column in self.columns if column.update and not column.key and not column.generated]


@dataclass
class Written:
    """`rows` are those that were offered, with the columns `ROW` and `REFUSAL`."""

    rows: DataFrame
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    refused: int = 0
    first_refusal: str | None = None


class Refused(Exception):
    """The database turns something down, as it does for the original job."""


class Connection(Protocol):
    database: Database
    conventions: Conventions

    def probe(self) -> None:
        """Fails if the database cannot be reached."""

    def query(self, sql: Sql, types: Sequence[str]) -> DataFrame:
        """`types` are those that the first columns will be given."""

    def queries(self, numbered: Mapping[int, Sql], types: Sequence[str]) -> DataFrame:
        """The rows of all, with two more columns: the query's number, and the row's position."""

    def joined(self, sql: Sql, keys: DataFrame) -> DataFrame | None:
        """As `queries`, in one go: `keys` have each query's number `_turn`, then the values of its `?`s.

        None where that cannot be done.
        """

    def rows(self, target: Target) -> DataFrame:
        """All rows of the table, in the target's columns and their types."""

    def numbered_column(self, target: Target) -> str:
        """The column that the table is known to generate, or else its first."""

    def execute(self, sql: Sql, parameters: Sequence[Any]) -> None: ...

    def write(self, rows: DataFrame, target: Target, account: bool) -> Written:
        """The counts of rows written, and the rows given back, are only good with `account`."""

    def begin(self) -> bool:
        """Holds back changes until `commit`. Gives False if it does so already."""

    def commit(self) -> None: ...

    def rollback(self) -> None: ...

    def close(self) -> None:
        """Ends the transaction. What is not committed is lost, except on Oracle."""
