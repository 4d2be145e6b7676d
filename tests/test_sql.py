"""The same statements on a real database and, translated, on Spark with Delta tables.

For SQL Server, Oracle and the markers, the expected rows follow the manuals. SQLite is Python's own.
"""

import json
import sqlite3
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import pytest

from decant_local.session import session
from decant_runtime.databases.spark_sql import execute
from decant_runtime.databases.sql_text import NotALiteral
from decant_runtime.errors import JobError
from harness import BINARY

PEOPLE = """INSERT INTO people VALUES
    (1, 'Ann', 'Paris', 10.50, 0.5, '2020-01-31', '2020-01-31 10:20:30', 1),
    (2, 'ann ', 'paris', -2.50, 2.5, '2021-02-28', '2021-02-28 00:00:00', 0),
    (3, 'Émile', NULL, NULL, NULL, NULL, NULL, NULL),
    (4, 'a_b%', 'Oslo', 0.25, -1.5, '2020-01-31', '2019-12-31 23:59:59', 1),
    (5, 'Straße', '', 7.00, 3.5, '1999-12-31', '2000-01-01 00:00:01', 0)"""
COLUMNS = (
    "id int, name varchar(20), city varchar(20), pay decimal(6,2), score double precision, born date, seen {}, flag int"
)

SHARED = [
    "SELECT people.id, people.name FROM people WHERE city = 'paris' OR name = 'ANN' OR name = 'emile' ORDER BY 1",
    "SELECT id FROM people ORDER BY pay, id",
    "SELECT id FROM people ORDER BY pay DESC, id LIMIT 2 OFFSET 1",
    "SELECT count(DISTINCT name), count(DISTINCT city), sum(pay), min(born), max(seen), count(*) FROM people",
    "SELECT id, name LIKE 'a%', name LIKE '_mile', name LIKE 'e%', name NOT LIKE '%\\_%' FROM people ORDER BY id",
    "SELECT upper(name), lower(name), trim(name), length(name), substring(name, 2, 2), left(name, 1),"
    " replace(name, 'a', 'x'), lpad(name, 4, '*'), upper(name) = name FROM people ORDER BY id",
    "SELECT concat(name, '-', city, id, pay, born), coalesce(city, 'none'), nullif(city,"
    " 'PARIS') FROM people ORDER BY id",
    "SELECT round(pay), round(score), abs(pay), floor(pay), -id % 3, id - (2 - id) * 2,"
    " pay * id FROM people ORDER BY id",
    "SELECT a.id, b.id FROM people a LEFT JOIN people b ON a.city = b.city AND a.id <> b.id ORDER BY 1, 2",
    "SELECT id FROM people p WHERE id IN (SELECT max(id) FROM people GROUP BY born) AND NOT EXISTS"
    " (SELECT 1 FROM people q WHERE q.id = p.id + 3) AND id > (SELECT min(id) FROM people) - 1 ORDER BY id",
    "SELECT count(*) FROM (SELECT 'a' AS x UNION SELECT 'A' UNION SELECT city FROM people) t",
    "WITH c AS (SELECT born, count(*) AS n FROM people GROUP BY born HAVING count(*) > 1) SELECT * FROM c",
    "SELECT id, row_number() OVER (ORDER BY pay DESC), sum(pay) OVER (PARTITION BY born"
    " ORDER BY id) FROM people ORDER BY id",
    "SELECT CASE city WHEN 'PARIS' THEN 'p' ELSE name END, flag = 1, id NOT IN (1, NULL), born BETWEEN '2020-01-01' AND"
    " '2020-12-31', seen >= '2020-01-31', extract(year FROM seen) FROM people ORDER BY id",
    "SELECT 'it''s ${HOME} {people} :v0', 'a\\\\b', 'x' = 'X '",
]
QUERIES = {
    "postgres": [
        *SHARED,
        'SELECT "public"."people"."id", name || city || id FROM "public"."people" ORDER BY public.people.id',
        "SELECT pay::int, score::integer, id::text, name::varchar(2), '12'::int / 5, -7 / 2, score::float8 / 2,"
        " pay::numeric(4,1), round(pay, 1), greatest(id, flag), name ILIKE 'A%' FROM people ORDER BY id",
        "SELECT to_char(seen, 'YYYY-MM-DD HH24:MI:SS'), date_part('month', born), date_trunc('month', seen),"
        " born + interval '1 month', seen::date + 1, to_date('31/01/2020', 'DD/MM/YYYY') FROM people ORDER BY id",
        "SELECT born, count(*) FROM people GROUP BY born::date ORDER BY 1",
        "SELECT id / 2, pay / 100, (id + 5) / 2 / 2, score / 4, ceil(pay), extract(dow FROM born),"
        " extract(week FROM born), seen::date - '2020-01-01'::date FROM people ORDER BY id",
        "SELECT to_char(id * 30, 'FM99'), to_char(-id * 30, 'FM99'), to_char(flag, 'FM9') FROM people ORDER BY id",
        "SELECT name ~* '^a.n$', name !~ 'n[ ]' FROM people ORDER BY id",
        "SELECT substr(name, 0, 3), substr(name, length(name) - 1), split_part(name, 'n', 1), btrim(name, 'A'),"
        " position('n' IN name), concat_ws('/', name, city), md5(name), chr(65) FROM people ORDER BY id",
    ],
    "mysql": [
        *SHARED,
        "SELECT `people`.`id`, \"a\\tb\", if(flag, 1, 2), ifnull(city, '-'), isnull(pay) FROM"
        " `people` ORDER BY id LIMIT 1, 3",
        "SELECT ifnull(max(id), 0), avg(id), avg(pay), avg(score), sum(city = 'PARIS') FROM people",
        "SELECT date_format(seen, '%Y%m%d %T'), date_add(born, INTERVAL 1 MONTH), seen - INTERVAL 2 HOUR, year(born),"
        " datediff(seen, born), timestampdiff(MONTH, born, '2020-02-29'), born >= '2020-01-31 10:00:00',"
        " CAST(pay AS SIGNED), CAST(id AS CHAR), id % 0 FROM people ORDER BY id",
        "SELECT 1 FROM dual WHERE 1",
        "SELECT id / 2, pay / 100, round(pay, 1), least(id, flag), weekday(born), dayofweek(born), monthname(born),"
        " to_days(born), last_day(born), seen - INTERVAL id HOUR, str_to_date('2020/1/31', '%Y/%m/%d'),"
        " substr(name, -4, 2), substring_index(name, 'n', -1), concat_ws('/', name, city) FROM people ORDER BY id",
        "SELECT CAST(concat(id, name) AS UNSIGNED), CAST(upper(name) AS SIGNED) FROM people ORDER BY id",
        "SELECT p.name, count(*) FROM people p JOIN people q ON q.id < p.id GROUP BY p.id ORDER BY 2",
    ],
    "sqlite": [
        "SELECT id, upper(name), name LIKE 'A%', name LIKE 'é%', name || id, 7 / 2, 7 / 0, CAST(score AS integer)"
        " FROM people WHERE name <> 'ANN' ORDER BY city DESC",
    ],
}
CHANGES = {
    "postgres": (
        "CREATE TABLE t (id serial PRIMARY KEY, code varchar(5) UNIQUE, n int DEFAULT 7, note text DEFAULT 'it''s')"
    ),
    "mysql": "CREATE TABLE t (id int NOT NULL AUTO_INCREMENT, code varchar(5), n int DEFAULT 7,"
    " note varchar(9) DEFAULT 'it''s', PRIMARY KEY (id), UNIQUE KEY u (code)) ENGINE=InnoDB",
}
STEPS = [
    "INSERT INTO t (code, n) VALUES ('a', '12'), (007, 2.5)",
    "CREATE INDEX by_n ON t (n)",
    "INSERT INTO t (code) SELECT city FROM people WHERE id IN (1, 3, 4) ORDER BY id",
    "UPDATE t SET note = code, n = n + 1 WHERE code = 'PARIS' OR id IN (SELECT flag FROM people)",
    "DELETE FROM t WHERE code IN ('oslo', '7')",
]
FURTHER_STEPS = {
    "postgres": [
        "ALTER TABLE t ADD COLUMN extra int, ADD CONSTRAINT u UNIQUE (n, code)",
        'ALTER TABLE t RENAME COLUMN extra TO "a b"',
        'UPDATE t SET "a b" = id',
        "UPDATE t SET note = p.name FROM people p WHERE p.id = t.id",
        "DELETE FROM t USING people p WHERE p.flag = t.id",
    ],
    "mysql": [
        "UPDATE t JOIN people p ON p.id = t.id SET t.note = p.name",
        "DELETE t FROM t JOIN people p ON p.flag = t.id",
    ],
}


def translate(dialect, *cases):
    """Each case is a list of pieces, as the example program takes them."""
    cases = json.dumps([[dialect, case] for case in cases])
    done = subprocess.run(
        [BINARY.parent / "examples/translate"], input=cases, text=True, capture_output=True, check=True
    )
    results = json.loads(done.stdout)
    assert not [result for result in results if "refused" in result], results
    return [result["statements"] for result in results]


class Lakehouse:
    def __init__(self, spark, folder):
        self.spark, self.schema = spark, f"sql_{uuid.uuid4().hex}"
        spark.sql(f"CREATE SCHEMA {self.schema} LOCATION '{folder}'")

    def reading(self, name):
        return f"{self.schema}.`{name.split('.')[-1]}`"

    changing = defining = reading

    def run(self, dialect, *pieces, **values):
        rows = None
        for parts in translate(dialect, pieces)[0]:
            text = "".join(part if isinstance(part, str) else values[f"v{part}"] for part in parts)
            rows = execute(self.spark, text, values, self, dialect)
        # The client would show an instant in this machine's zone.
        return rows and [
            tuple(row.values()) for row in rows.toDF(*map(str, range(len(rows.columns)))).toArrow().to_pylist()
        ]


@pytest.fixture(scope="module")
def lakehouse(tmp_path_factory):
    with session() as spark:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
        lakehouse = Lakehouse(spark, tmp_path_factory.mktemp("tables"))
        # Parquet is far quicker to plan than Delta, and a query cannot tell.
        people = lakehouse.reading("people")
        spark.sql(f"CREATE TABLE {people} ({COLUMNS.format('timestamp').replace(' precision', '')}) USING PARQUET")
        lakehouse.run("postgres", PEOPLE)
        yield lakehouse
        spark.sql(f"DROP SCHEMA {lakehouse.schema} CASCADE")


@pytest.fixture(scope="module")
def originals(postgres, mariadb):
    """For each dialect, what runs a statement on the real thing."""
    lite = sqlite3.connect(":memory:")
    runs = {"postgres": postgres.database().run, "mysql": mariadb.database().run}
    runs["sqlite"] = lambda statement: lite.execute(statement).fetchall()
    for dialect, run in runs.items():
        run(f"CREATE TABLE people ({COLUMNS.format('timestamp' if dialect == 'postgres' else 'datetime')})")
        run(PEOPLE)
    return runs


@pytest.fixture(scope="module")
def answers(lakehouse):
    with ThreadPoolExecutor(3) as pool:
        yield {(d, query): pool.submit(lakehouse.run, d, query) for d, queries in QUERIES.items() for query in queries}


def plain(rows):
    return [
        tuple(value.replace(tzinfo=None) if isinstance(value, datetime) else value for value in row) for row in rows
    ]


@pytest.mark.parametrize(
    ("dialect", "query"),
    [pytest.param(d, query, id=f"{d}-{n}") for d, queries in QUERIES.items() for n, query in enumerate(queries)],
)
def test_a_query_gives_the_same_rows(originals, answers, dialect, query):
    assert plain(answers[dialect, query].result()) == plain(originals[dialect](query))


@pytest.mark.parametrize("dialect", CHANGES)
def test_changes_leave_the_same_rows(originals, lakehouse, dialect):
    for statement in ["DROP TABLE IF EXISTS t", CHANGES[dialect], *STEPS]:
        originals[dialect](statement)
        lakehouse.run(dialect, statement)
    clash = "A" if dialect == "mysql" else "a"
    for statement in [f"INSERT INTO t (code) VALUES ('{clash}')", "UPDATE t SET id = 1 WHERE id > 1"]:
        with pytest.raises(Exception, match="uplicate"):
            originals[dialect](statement)
        with pytest.raises(JobError, match="duplicate key"):
            lakehouse.run(dialect, statement)
    for statement in FURTHER_STEPS[dialect]:
        originals[dialect](statement)
        lakehouse.run(dialect, statement)
    query = "SELECT * FROM t ORDER BY id"
    assert lakehouse.run(dialect, query) == originals[dialect](query)
    assert lakehouse.run(dialect, "TRUNCATE TABLE t; SELECT count(*) FROM t") == [(0,)]


def test_a_serial_column_numbers_the_present_rows_and_goes_on(lakehouse):
    script = (
        "CREATE TABLE late (x int); INSERT INTO late VALUES (7); ALTER TABLE late ADD COLUMN n serial;"
        " INSERT INTO late (x) VALUES (8); SELECT * FROM late ORDER BY n"
    )
    assert lakehouse.run("postgres", script) == [(7, 1), (8, 2)]


def test_sql_server(lakehouse):
    query = (
        "SELECT TOP 2 [id], dbo.people.name + '/' + city, len(name), isnull(city, 'x'),"
        " CAST(pay AS int), CONVERT(varchar(2), name)"
        " FROM dbo.people WITH (NOLOCK) WHERE name = 'ANN' AND name LIKE '%N' OR name = 'emile' ORDER BY id DESC"
    )
    assert lakehouse.run("sqlserver", query) == [
        (2, "ann /paris", 3, "paris", -2, "an"),
        (1, "Ann/Paris", 3, "Paris", 10, "An"),
    ]
    query = (
        "SELECT id / flag, pay / 4, datediff(mm, born, '2020-02-01'), convert(varchar(6), born, 112),"
        " convert(varchar(10), dateadd(day, id, born), 120) FROM people WHERE id = 1"
    )
    assert lakehouse.run("sqlserver", query) == [(1, Decimal("2.625"), 1, "202001", "2020-02-01")]
    script = (
        "CREATE TABLE bits (id int IDENTITY(1,1), live bit); INSERT INTO bits VALUES (1), (0);"
        " CREATE TABLE copy AS SELECT id FROM bits WHERE live = 1; SELECT * FROM copy"
    )
    assert lakehouse.run("sqlserver", script) == [(1,)]


def test_oracle(lakehouse):
    query = (
        "SELECT name || NULL || pay, nvl(substr(name, 9), 'none'), decode(city, NULL, 'n', 'Oslo', 'o'), '' FROM people"
        " WHERE id IN (3, 4) ORDER BY city"
    )
    assert lakehouse.run("oracle", query) == [("a_b%.25", "none", "o", None), ("Émile", "none", "n", None)]
    query = "SELECT to_date('2020-02-28 10', 'yyyy-mm-dd hh24') + 2 FROM dual"
    assert plain(lakehouse.run("oracle", query)) == [(datetime(2020, 3, 1, 10),)]
    query = "SELECT add_months(seen, 1), trunc(seen, 'MM'), id / 4 FROM people WHERE id = 2"
    assert plain(lakehouse.run("oracle", query)) == [(datetime(2021, 3, 31), datetime(2021, 2, 1), Decimal("0.5"))]


def test_a_variable_in_quotes_compares_by_the_collation(lakehouse):
    assert lakehouse.run("mysql", "SELECT id FROM people WHERE city = '", None, "'", v0="OSLO") == [(4,)]


def test_variables(lakehouse):
    pieces = [
        "SELECT id, '<",
        None,
        ">', ? FROM ",
        None,
        " WHERE id IN (",
        None,
        ") AND born = ? AND name <> ",
        None,
        " LIMIT ",
        0,
    ]
    values = {"v0": "it''s ${x}", "v1": '"public"."people"', "v2": "1, '4',5", "v3": "'Ann'", "v4": 5}
    rows = lakehouse.run("postgres", *pieces, **values, p0=Decimal("1.25"), p1=date(2020, 1, 31))
    assert rows == [(4, "<it's ${x}>", Decimal("1.25"))]


@pytest.mark.parametrize(("before", "value", "after"), [("id = ", "1 OR 1=1", ""), ("name = '", "x' OR 'a'='a", "'")])
def test_a_variable_that_holds_sql_fails(lakehouse, before, value, after):
    with pytest.raises(NotALiteral):
        lakehouse.run("postgres", f"SELECT id FROM people WHERE {before}", None, after, v0=value)


@pytest.mark.parametrize(
    ("dialect", "value"),
    [("mysql", "born + 1"), ("mysql", "ifnull(city, 0)"), ("postgres", "name || score"), ("sqlserver", "'1' + id")],
)
def test_a_type_with_another_meaning_fails(lakehouse, dialect, value):
    with pytest.raises(Exception, match="decant cannot give the result"):
        lakehouse.run(dialect, f"SELECT {value} FROM people")
