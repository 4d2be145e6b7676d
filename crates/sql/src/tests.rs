//! What is translated, and what is refused. `tests/test_sql.py` compares rows with real databases.

use decant_ir::Dialect::{self, *};
use decant_ir::Type;

use super::*;

/// `§` is a text variable.
fn pieces(sql: &str) -> Vec<Piece> {
    sql.split('§').flat_map(|text| [Piece::Hole(Type::Text), Piece::Text(text.into())]).skip(1).collect()
}

fn spark(dialect: Dialect, sql: &str) -> String {
    let part = |part: &Part| match part {
        Part::Text(text) => text.replace('\n', " "),
        Part::Spliced(hole) => format!("<{hole}>"),
    };
    match analyse(dialect, &pieces(sql)).spark {
        Ok(all) => all.iter().map(|one| one.parts.iter().map(part).collect::<String>()).collect::<Vec<_>>().join("; "),
        Err(why) => format!("refused: {why}"),
    }
}

fn shown(names: &[TableName]) -> Vec<String> {
    names
        .iter()
        .map(|table| table.schema.iter().map(|schema| format!("{schema}.")).collect::<String>() + &table.name)
        .collect()
}

#[test]
fn qualifiers_shrink_to_the_table() {
    assert_eq!(spark(Postgres, r#"SELECT "db"."s"."t"."a b" FROM "db"."s"."t";"#), "SELECT t.`a b` FROM {s.t} AS t");
    assert_eq!(spark(Postgres, r#"SELECT "§".t.x FROM "§".t"#), "SELECT t.x FROM {<1>.t} AS t");
    assert_eq!(spark(MySql, "SELECT t§.x FROM t§"), "SELECT t_.x FROM {t<1>} AS t_");
    let in_database = |name| analyse_in(SqlServer, Some(name), &pieces("SELECT x FROM [Sales].dbo.t")).spark.is_ok();
    assert!(in_database("sales") && !in_database("other"));
}

#[test]
fn variables_become_markers() {
    let sql = "DELETE FROM t WHERE x = § AND y = 'a§' AND z = ?; SELECT ? -- §";
    assert_eq!(
        spark(Postgres, sql),
        "DELETE FROM {t} AS t WHERE x = :v0 AND y = concat('a', string(:v1)) AND z = :p0; SELECT :p1"
    );
    assert_eq!(analyse(Postgres, &pieces(sql)).spark.unwrap()[0].bound, [0, 1]);
}

#[test]
fn upkeep_gives_no_statement() {
    assert_eq!(spark(MySql, "SET NAMES utf8; SET FOREIGN_KEY_CHECKS=0; CREATE INDEX i ON t (x); ANALYZE TABLE t"), "");
}

#[test]
fn refusals_name_the_construct_and_no_literal() {
    for (dialect, sql, why) in [
        (Oracle, "SELECT 1 FROM t, u WHERE t.x = u.x(+)", "Oracle's (+) join"),
        (Oracle, "SELECT x FROM t WHERE rownum < 2", "ROWNUM"),
        (Postgres, "SELECT x / y FROM t", "a division that is not known to be of integers or of floats"),
        (Postgres, "SELECT crypt('hunter2', x) FROM t", "the function crypt"),
        (Postgres, "ALTER USER u PASSWORD 'hunter2'", "the statement ALTER"),
        (Postgres, "hunter2 'hunter2", "SQL that does not parse"),
        (Postgres, "SELECT x FROM t WHERE §", "a variable in place of a column or a clause"),
        (Postgres, "SELECT x FROM t ORDER BY §", "a variable in place of a column or a clause"),
        (Postgres, "SELECT x FROM t §", "a variable in place of a column or a clause"),
        (
            Postgres,
            "SELECT 1 FROM a.t WHERE EXISTS (SELECT 1 FROM b.t WHERE a.t.x = b.t.x)",
            "a qualifier that does not tell one table",
        ),
        (Postgres, "TRUNCATE t CASCADE", "TRUNCATE with CASCADE or of a partition"),
        (Postgres, "ALTER TABLE t ADD x int DEFAULT 1", "this form of ALTER TABLE"),
        (Postgres, "CREATE TABLE t (x int REFERENCES u ON DELETE CASCADE)", "a foreign key that cascades"),
        (MySql, "SELECT x, y FROM t GROUP BY x ORDER BY z", "a column that is neither grouped nor aggregated"),
        (
            MySql,
            "SELECT (SELECT y FROM u WHERE u.k = t.k LIMIT 1) FROM t",
            "a limit or a window in a correlated subquery",
        ),
        (MySql, "SELECT x || y FROM t", "the operator ||"),
        (MySql, "UPDATE t SET x = 1, y = x", "an assignment that reads an earlier one"),
        (MySql, "INSERT IGNORE INTO t VALUES (1)", "an INSERT that handles conflicts or returns rows"),
        (MySql, "SELECT * FROM information_schema.tables", "the database's own catalogue"),
        (SqlServer, "SELECT x FROM t WHERE x LIKE '[a-c]%'", "this form of LIKE"),
        (SqlServer, "SET NOCOUNT ON DELETE FROM t", "the statement SET"),
        (SqlServer, "WITH c AS (SELECT 1 AS x UNION ALL SELECT x FROM c) SELECT x FROM c", "a recursive query"),
        (Db2, "SELECT upper(x) FROM t", "the function upper"),
    ] {
        assert_eq!(spark(dialect, sql), format!("refused: {why}"), "{sql}");
    }
}

#[test]
fn tables_are_found_whether_or_not_it_translates() {
    for value in ["x", "odd(extract(year FROM x))"] {
        let found = analyse(Postgres, &pieces(&format!("INSERT INTO s.t§ SELECT {value} FROM a, b q JOIN c ON true")));
        assert_eq!((shown(&found.reads).join(" "), shown(&found.writes).join(" ")), ("a b c".into(), "s.t*".into()));
        assert!(found.changes);
    }
    let changes = |sql| analyse(Postgres, &pieces(sql)).changes;
    assert!(changes("SELECT clean(1)") && changes("§") && changes("SELECT nextval('s') FROM t"));
    assert!(!changes("SELECT odd(x) FROM t") && !changes("SELECT x FROM t"));
}

#[test]
fn no_input_panics() {
    let sql = "WITH c (x) AS (SELECT TOP 1 -'é§' || ?, CAST(x AS char(2)) FROM [a].\"b\") SELECT * FROM c ORDER BY 1;\n\
               CREATE TABLE t (x int DEFAULT (1) PRIMARY KEY, UNIQUE (x), CONSTRAINT k DEFAULT 1 FOR x)";
    for (cut, _) in sql.char_indices() {
        for dialect in [Postgres, MySql, SqlServer, Oracle] {
            for part in [&sql[..cut], &sql[cut..]] {
                assert!(analyse(dialect, &pieces(part)).reads.len() <= 2 && tables(Some(dialect), part).len() <= 1);
            }
        }
    }
    for deep in
        [format!("SELECT 1{}", " + 1".repeat(3000)), format!("SELECT {}1{}", "(".repeat(3000), ")".repeat(3000))]
    {
        assert!(spark(Postgres, &deep).starts_with("refused"));
    }
}

fn described(ddl: &str) -> String {
    let column = |c: &Column| {
        let length = c.length.map(|length| format!("({length})")).unwrap_or_default();
        let default = c.default.as_ref().map(|default| format!("={default}")).unwrap_or_default();
        format!(
            "{} {}{length}{}{}{default}",
            c.name,
            c.spark_type,
            ["!", ""][usize::from(c.nullable)],
            ["", "#"][usize::from(c.generated)]
        )
    };
    let table = |t: &Table| {
        let columns = t.columns.iter().map(column).collect::<Vec<_>>().join(", ");
        format!("{}: {columns}; {:?} {:?} {:?}", t.name.name, t.key, t.unique, t.pins).replace('"', "")
    };
    tables(None, ddl).iter().map(table).collect::<Vec<_>>().join("\n")
}

#[test]
fn reads_pg_dump() {
    let ddl = "\\connect shop
CREATE TABLE public.t (
    id integer NOT NULL,
    code character varying(5) DEFAULT 'x'::character varying NOT NULL,
    at timestamp(3) without time zone DEFAULT now()
);
ALTER TABLE public.t OWNER TO me;
ALTER TABLE ONLY public.t ALTER COLUMN id SET DEFAULT nextval('public.t_id_seq'::regclass);
COPY public.t (id, code) FROM stdin;
1\tit's
\\.
ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX u ON public.t USING btree (code, at);
CREATE TRIGGER audit AFTER UPDATE ON public.t FOR EACH ROW EXECUTE FUNCTION public.f();";
    assert_eq!(
        described(ddl),
        "t: id int!#, code string(5)!='x', at timestamp=current_timestamp(); [id] [[code, at]] [the trigger audit]"
    );
}

#[test]
fn reads_mysqldump() {
    let ddl = "/*!40101 SET NAMES utf8 */;
CREATE TABLE `t` (
  `id` int(10) unsigned NOT NULL AUTO_INCREMENT,
  `p` decimal(6,2) DEFAULT NULL COMMENT 'a, b',
  PRIMARY KEY (`id`),
  KEY `k` (`p`),
  CONSTRAINT `f` FOREIGN KEY (`p`) REFERENCES `u` (`p`) ON DELETE SET NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`me`@`%`*/ /*!50003 TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.p = 1 */;;";
    assert_eq!(
        described(ddl),
        "t: id bigint!#, p decimal(6,2); [id] [] [a foreign key that cascades, the collation utf8mb4_bin, the trigger g]"
    );
}

#[test]
fn reads_management_studio() {
    let ddl = "SET ANSI_NULLS ON
GO
CREATE TABLE [dbo].[t](
\t[id] [int] IDENTITY(1,1) NOT NULL,
\t[live] [bit] NULL,
\t[note] [nvarchar](max) NULL,
 CONSTRAINT [pk] PRIMARY KEY CLUSTERED
(
\t[id] ASC
)WITH (PAD_INDEX = OFF, IGNORE_DUP_KEY = OFF) ON [PRIMARY]
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
GO
ALTER TABLE [dbo].[t] ADD  CONSTRAINT [d]  DEFAULT ((1)) FOR [live]
GO";
    assert_eq!(described(ddl), "t: id int!#, live boolean=1, note string; [id] [] []");
}

#[test]
fn columns_are_named_as_the_database_labels_them() {
    let named = |dialect, sql| columns(dialect, &pieces(sql)).map(|names| names.join("|"));
    let query =
        r#"WITH c AS (SELECT 1) SELECT t.Id, "A b", Max(x), y::int, 1 + 2, z Alias, CASE WHEN a THEN b END FROM t"#;
    assert_eq!(named(Postgres, query).unwrap(), "id|A b|max|y|?column?|alias|case");
    assert_eq!(
        named(MySql, "SELECT DISTINCT Count( * ), 'x' 'y', d + INTERVAL 1 day FROM t").unwrap(),
        "Count( * )|y|d + INTERVAL 1 day"
    );
    assert_eq!(named(SqlServer, "SELECT TOP 5 [a b], total = x + 1, max(y) FROM t").unwrap(), "a b|total|");
    assert_eq!(named(Oracle, "SELECT * FROM (SELECT a, b+1 FROM t) WHERE a > §").unwrap(), "A|B+1");
    for open in ["SELECT t.*, a FROM t", "SELECT § FROM t", "CALL p()", "SELECT * FROM (SELECT a FROM t) x, u"] {
        assert_eq!(named(Postgres, open), None, "{open}");
    }
}

#[test]
fn a_marker_is_no_part_of_an_operator() {
    assert_eq!(
        spark(Postgres, "SELECT a FROM t WHERE a>=? AND b<?"),
        "SELECT a FROM {t} AS t WHERE a >= :p0 AND b < :p1"
    );
}

#[test]
fn a_script_splits_outside_quotes_and_comments() {
    assert_eq!(split("a ';'; -- b;\n c /* ; */ \"é;\";\n -- d"), ["a ';'", "-- b;\n c /* ; */ \"é;\""]);
}
