"""What the databases spell differently: a row of templates for each."""

from collections.abc import Mapping

from attrs import evolve, field, frozen

WHITE_SPACE = (
    r"\r\n\t\u000b\f\u001c\u001d\u001e\u001f \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004"
    r"\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
)
"""What `str.strip` removes, in JSON's escapes."""


@frozen(eq=False, kw_only=True)
class Dialect:
    """How to say each thing to one database."""

    names: str  # The dialect of sqlglot that quotes a name,
    strings: str  # and the one that quotes text.
    escaped: str = "({} ->> '$')"  # The text in a JSON string.
    exponent: str = "e0"  # What makes digits a float and not a decimal.
    infinity: str | None = "9e999"
    double: str = "CAST({} AS DOUBLE)"
    result: str = "{}"  # Arithmetic on literals, as a float.
    bound: str = "{}"  # A threshold, for comparing with a bare column.
    number: str  # A column as a float, or NULL if it has NaN.
    is_clean: bool = False  # Whether a numeric column holds no NaN and no text.
    not_nan: str = "NULLIF({}, 'NaN')"
    truncated: str = "TRUNC({})"
    indicator: str = "{}"  # A truth value as 0 or 1.
    text: str  # A column as text with no spaces or carriage returns around it.
    unicode: str = "{}"  # A column as UTF-8.
    exact: str = "{}"  # Text that compares by its bytes, whatever its column's collation.
    among: str = "{} IN ({})"
    longest_list: int | None = None
    moments: Mapping[str, str] = field(factory=dict)  # The type for each unit, unless it is text.
    exp: str = "EXP({})"
    greatest: str = "GREATEST"
    argmax: str | None = None  # The place of the greatest in a list, from 1, if that is shorter.
    variable: str = "{stem}{ordinal}"  # `let` evaluates a formula with variables for some values.
    let: str = "(SELECT {formula} FROM (SELECT{aliased}) {stem})"
    most_repeated: int = 0  # The characters that are worth spending to do without `let`.
    depth: int  # How deeply a tree may nest, in the units of `trees.py`.


# SQLite takes an unknown name in double quotes for text, and in MySQL's quotes for an error. A cast
# makes it compare numerals as numbers, and it ranks all other text above infinity. POW reads
# numerals too, and gives NULL for other text.
SQLITE = Dialect(
    names="mysql",
    strings="sqlite",
    exponent="",
    double="CAST({} AS REAL)",
    bound="CAST({} AS REAL)",
    number="POW({}, 1)",
    not_nan="{}",
    text="TRIM({}, CHAR(13, 32))",
    greatest="MAX",
    depth=42,
)

# DuckDB plans a join for each list in round brackets, and may reorder rows for a subquery.
DUCKDB = Dialect(
    names="duckdb",
    strings="duckdb",
    double="{}::DOUBLE",
    number="NULLIF({}::DOUBLE, 'NaN')",
    indicator="({})::INT",
    text=r"TRIM({}::TEXT, E' \r')",
    exact="{} COLLATE C",
    among="{} IN [{}]",
    moments={"datetime": "TIMESTAMP", "time": "TIME"},
    argmax="LIST_GRADE_UP([{}], 'DESC')[1]",
    variable="{stem}[{ordinal}]",
    let="LIST_TRANSFORM([[{values}]], LAMBDA {stem}: {formula})[1]",
    depth=600,
)

# EXP raises an error past the range of floats, here and in MySQL.
POSTGRES = Dialect(
    names="postgres",
    strings="postgres",
    escaped="({}::JSON #>> '{{}}')",
    exponent="",
    infinity="'Infinity'::FLOAT",
    double="{}::FLOAT",
    result="CAST({} AS FLOAT)",
    number="NULLIF({}::FLOAT, 'NaN')",
    indicator="({})::INT",
    text=r"""TRIM({}::TEXT COLLATE "C", E' \r')""",
    moments=DUCKDB.moments,
    exp="EXP(GREATEST(-700, LEAST({}, 700)))",
    let="(SELECT {formula} FROM (SELECT{aliased} OFFSET 0) {stem})",
    depth=3000,
)

# MariaDB lets a subquery in FROM see the outer row only if it is a JSON_TABLE.
MYSQL = Dialect(
    names="mysql",
    strings="mysql",
    escaped="JSON_UNQUOTE({})",
    infinity=None,
    number="CAST({} AS DOUBLE)",
    is_clean=True,
    not_nan="{}",
    truncated="TRUNCATE({}, 0)",
    text=r"TRIM(TRIM('\r' FROM {}))",
    unicode="CONVERT({} USING utf8mb4)",
    exact="CAST({} AS BINARY)",
    moments=DUCKDB.moments,
    exp="EXP(LEAST({}, 700))",
    argmax="(SELECT i FROM JSON_TABLE(JSON_ARRAY({}), '$[*]' "
    "COLUMNS (i FOR ORDINALITY, p DOUBLE PATH '$')) p ORDER BY p DESC LIMIT 1)",
    let="(SELECT {formula} FROM JSON_TABLE(JSON_ARRAY({values}), '$' COLUMNS ({paths})) {stem})",
    depth=600,
)

SPARK = Dialect(
    names="spark",
    strings="spark",
    escaped="GET_JSON_OBJECT({}, '$')",
    infinity="DOUBLE('inf')",
    number="NANVL({}, NULL)",
    not_nan="NANVL({}, NULL)",
    truncated="TRY_CAST({} AS BIGINT)",
    indicator="INT({})",
    text=r"BTRIM(STRING({}), ' \r')",
    moments={"datetime": "TIMESTAMP_NTZ"},
    variable="{stem}[{i}]",
    let="TRANSFORM(ARRAY(ARRAY({values})), {stem} -> {formula})[0]",
    depth=100,
)

COMMON = evolve(
    SQLITE,
    names="sqlite",
    exponent="e0",
    double="CAST({} AS DOUBLE)",
    bound="CAST({} AS DOUBLE)",
    number="CASE WHEN {0} <= CAST(9e999 AS DOUBLE) THEN CAST({0} AS DOUBLE) END",
    not_nan=DUCKDB.not_nan,
    indicator="CAST({} AS INT)",
    text=f"""TRIM(CAST({{}} AS TEXT), ('"{WHITE_SPACE}"' ->> '$'))""",
    exact='{} COLLATE "binary"',
    longest_list=4,
    most_repeated=1_000_000,
    depth=24,
)
"""What SQLite and DuckDB both read. It spends more characters on untidy columns than the rest."""

DIALECTS = {
    "sqlite": SQLITE,
    "duckdb": DUCKDB,
    "postgres": POSTGRES,
    "postgresql": POSTGRES,
    "mysql": MYSQL,
    "mariadb": MYSQL,
    "spark": SPARK,
}
