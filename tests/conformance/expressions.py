"""Makes up expressions over a table of awkward values, as cases with no answers yet."""

import json
import random
import re
from collections.abc import Iterator

COLUMNS: dict[str, list[object]] = {
    "b BOOLEAN": [True, False, True, False, True, False],
    "ti TINYINT": [1, -128, 127, 3, -7, 50],
    "si SMALLINT": [300, -32768, 12, -15, 255, 1],
    "i INT": [7, -2147483648, 2147483647, 0, -1250, 65],
    "n INT": [2, 0, -1, 5, 1, -3],
    "bi BIGINT": [1700000000, -1, 9007199254740993, 0, 86399, -4000000000],
    "f FLOAT": [1.5, -0.1, 3.4e38, 0.0, 2.5, -1234.567],
    "d DOUBLE": [2.675, -0.5, 1e15, 0.0, 0.001, -99.995],
    "m DECIMAL(8, 3)": [1.005, -2.5, 99999.999, 0, 0.049, -45.555],
    "w DECIMAL(38, 10)": [12345678.0123456, -0.0000000005, 1e20, 0, 7, -1.5],
    "s STRING": ["Hello, World", "", " a,b,,c ", "数据,同步", "aXbxa ßé", "12.50"],
    "u STRING": ["l", ",", "", "同", "a", "xa"],
    "v VARCHAR(10)": ["abc", "ABC", "-17", "1e3", "a%b_c", "true"],
    "c CHAR(3)": ["abc", "a  ", "中文字", "007", " x ", "ABC"],
    "y BYTES": ["YWJj", "", "5Lit", "AAE=", "w6k=", "fw=="],
    "dt DATE": ["2024-02-29", "1970-01-01", "1999-12-31", "2021-01-03", "2023-10-01", "2100-03-31"],
    "tm TIME": ["13:45:56", "00:00:00", "23:59:59", "12:00:00", "01:30:00", "07:08:09"],
    "ts TIMESTAMP(3)": [
        "2024-01-31 13:45:56.789",
        "1970-01-01 00:00:00",
        "2021-12-31 23:59:59.999",
        "2024-03-10 02:30:00",
        "2023-01-01 00:00:00",
        "1999-07-04 12:08:09.01",
    ],
    "t6 TIMESTAMP(6)": [
        "2024-02-29 13:45:56.789123",
        "1971-02-01 00:00:00",
        "2020-02-29 23:59:59.999999",
        "2024-04-10 02:29:59.5",
        "2038-01-19 03:14:08",
        "2000-12-31 00:00:00.000001",
    ],
    "lz TIMESTAMP_LTZ(3)": [
        "2024-03-10 06:59:59.5Z",
        "1970-01-02 00:00:00Z",
        "2023-12-31 16:00:00Z",
        "2024-11-03 06:30:00Z",
        "2024-06-30 23:59:59.999Z",
        "2001-09-09 01:46:40Z",
    ],
    "st STRING": ["2024-03-15 10:20:30", "2024-3-5 1:2:3", "2023-02-30 00:00:00", "2024-03-15", "20240315", "soon"],
    "j STRING": [
        '{"a": 1.50, "b": [1, {"c": "x"}, null], "c": {"a": "é\\n"}}',
        '[{"a": 1}, {"a": [2]}, 3]',
        '{"a": null, "b": []}',
        '"text"',
        '{"a": 12345678901, "b": [1e2, true], "k k": false}',
        "{oops",
    ],
    "a ARRAY<INT>": [[3, 1, 3, 2], [], [None, 1, None], [5], [2, 2, 0, -1, 2], [None]],
    "a2 ARRAY<INT>": [[3], [1], [None, 7], [], [2, 2, 9], [0]],
    "sa ARRAY<STRING>": [["b", "a"], [], [None, "x"], [""], ["中", "a", "a"], ["l"]],
    "mp MAP<STRING, INT>": [{"a": 1}, {}, {"l": None}, {"同": 4}, {"a": 5}, {"": 0}],
    "r ROW<x INT, z STRING>": [{"x": 1, "z": "a"}, {}, {"x": 2}, {"z": ""}, {"x": 1, "z": "b"}, {"x": 0, "z": "中"}],
}

FILLERS = {
    "int": "ti|si|i|n|bi|3",
    "small": "n|n|2|0|-2",
    "exact": "ti|i|bi|m|w|2.50",
    "number": "ti|si|i|bi|f|d|m|w|n|1.5|-7",
    "modest": "ti|n|d|m|0.5",
    "digits": "0|1|2|5|-1|-3",
    "text": "s|s|s|v|c|'a b'",
    "piece": "u|u|'a'|','|'同步'",
    "stamp": "ts|t6|lz",
    "day": "dt|ts|t6|lz",
    "wall": "dt|ts|t6",
    "any": "b|ti|bi|f|d|m|s|c|y|dt|tm|ts|t6|lz|a|sa|mp|r",
    "type": "STRING|CHAR(5)|VARCHAR(4)|INT|BIGINT|DOUBLE|DECIMAL(10, 2)|BOOLEAN|DATE|TIME|TIMESTAMP(3)|BYTES",
    "compare": "=|<>|<|>=",
    "operator": "+|-|*",
    "sign": "+|-",
    "interval": "INTERVAL '1' MONTH|INTERVAL '-13' MONTH|INTERVAL '2' YEAR|INTERVAL '36' HOUR|INTERVAL '1' DAY|"
    "INTERVAL '1.5' SECOND|INTERVAL '10:30' MINUTE TO SECOND|INTERVAL '2 03' DAY TO HOUR|INTERVAL '90' MINUTES",
    "field": "YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND|DOY|DOW|ISODOW|ISOYEAR|DECADE|CENTURY|MILLENNIUM|EPOCH|"
    "MILLISECOND|MICROSECOND|NANOSECOND",
    "unit": "YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND",
    "pattern": "'yyyy-MM-dd'|'yyyy-MM-dd HH:mm:ss'|'yyyyMMdd'|'yyyy-M-d H:m:s'|'yyyy-MM'|'yy-MM-dd HH'",
    "layout": "'y M d'|'yyyyy MMM EE'|'YYYY-ww'|'kk K h a'|'DDD F W'|'SS SSSS'|'u'|'Q QQ'|'G'|'e'|'HH''h'' '''''|'LL'",
    "regexp": r"'[a-c]+'|'\w'|'^\s*'|'(\d+)\.(\d)'|'\p{Alpha}'|'(?i)x'|','|'$'|'('|'\p{IsHan}'|'a?'",
    "path": "'$.a'|'lax $.a'|'strict $.b'|'$.b[1].c'|'$.b[*]'|'lax $[1].a'|'$'|'$.c.a'|'$..a'|'$[''k k'']'|'$.b[0]'|"
    "'lax $.b[-1]'|'$[*].a'|'lax $.x.y'|'$.*'|'$.b[0:2]'",
    "array": "a|a2",
    "charset": "'UTF-8'|'US-ASCII'|'ISO-8859-1'|'UTF-16'|'UTF-16LE'|'GBK'",
}

# Each line is how many expressions to make of each template in it, and the templates.
TEMPLATES = """
12 {number} {operator} {number} ; {number} {compare} {number} ; {exact} / 7 ; COALESCE({number}, {number})
30 TRY_CAST({any} AS {type})
8 TRY_CAST({text} AS {type}) ; TRY_CAST(st AS {type}) ; CASE WHEN b THEN {any} ELSE {any} END ; {any} = {any}
4 MOD({exact}, 7) ; {number} / 0.3 ; IF(b, {number}, {number}) ; IF(b, {text}, {text}) ; IFNULL({number}, {number})
3 NULLIF({number}, {number}) ; GREATEST({number}, {number}) ; LEAST({text}, {text}) ; GREATEST({wall}, {wall})
3 IFNULL({text}, {text}) ; {text} || {any} ; CONCAT({text}, {any}) ; {text} + {number} ; v = {int} ; {day} < {day}
4 ABS({number}) ; SIGN({number}) ; FLOOR({number}) ; CEIL({number}) ; ROUND({number}) ; TRUNCATE({number})
10 ROUND({number}, {digits}) ; TRUNCATE({number}, {digits})
2 ROUND({modest}, n) ; TRUNCATE({modest}, n) ; BIN({int}) ; HEX({int}) ; CHR({int}) ; POWER({modest}, 2)
1 SQRT({modest}) ; CAST(EXP({modest}) AS FLOAT) ; CAST(LN({modest}) AS FLOAT) ; CAST(LOG2({modest}) AS FLOAT)
1 CAST(LOG(2, {modest}) AS FLOAT) ; CAST(COT({modest}) AS FLOAT) ; CAST(SINH(n) AS FLOAT) ; CAST(COSH(n) AS FLOAT)
1 DEGREES({modest}) ; RADIANS({modest}) ; POWER(1, d / 0) ; PI ; RAND(7) ; RAND_INTEGER(7, 100) ; RAND(n) ; MOD(d, 2)
1 RAND_INTEGER(3, 16) ; ROUND(d / 0, 1) ; CAST(LOG10({modest}) AS FLOAT) ; CAST(ATAN2(n, m) AS FLOAT)
4 SUBSTRING({text}, {small}, {small}) ; SUBSTR({text}, {small})
4 OVERLAY({text} PLACING {piece} FROM {small} FOR {small})
2 LEFT({text}, {small}) ; RIGHT({text}, {small}) ; LPAD({text}, 9, {piece}) ; RPAD({text}, {small}, {piece})
2 REPEAT({text}, {small}) ; REVERSE({text}) ; INITCAP({text}) ; LTRIM({text}) ; RTRIM({text}) ; UPPER({text})
3 REPLACE({text}, {piece}, {piece}) ; TRIM(BOTH {piece} FROM {text}) ; POSITION({piece} IN {text})
3 LOCATE({piece}, {text}, {small}) ; INSTR({text}, {piece}) ; SPLIT_INDEX({text}, {piece}, {small})
3 SPLIT({text}, {piece})
2 POSITION({piece} IN {text} FROM {small}) ; INSTR({text}, {piece}, {small}) ; INSTR({text}, {piece}, {small}, 2)
2 OVERLAY({text} PLACING {piece} FROM {small}) ; CONCAT_WS({piece}, {text}, {text}) ; ASCII({text})
2 SPLIT_INDEX(s, 44, n)
1 TRIM(LEADING FROM {text}) ; TRIM(TRAILING 'c ' FROM s) ; HEX({text}) ; TO_BASE64({text}) ; FROM_BASE64(TO_BASE64(s))
1 SHA2(s, 384) ; SHA2(s, 0) ; SHA2(s, 100) ; MD5(y) ; MD5(i) ; TO_BASE64(y) ; FROM_BASE64(v) ; CHAR_LENGTH(i) ; y || y
1 LENGTH(s) ; SUBSTRING(y, 1, 1) ; HASH_CODE(s) ; HASH_CODE(i) ; TYPEOF(m) ; TYPEOF(ARRAY[1]) ; TYPEOF('a', TRUE)
1 STR_TO_MAP(s, ',', 'l')['He'] ; STR_TO_MAP('a:1|b:2', '\\|', ':')['b'] ; CARDINALITY(STR_TO_MAP(s)) ; 'a' 'b'
3 IS_DECIMAL({text}) ; IS_DIGIT({text}) ; IS_ALPHA({text}) ; IS_DECIMAL({any}) ; IS_DIGIT({any})
4 CAST(ENCODE(s, {charset}) AS BYTES) ; DECODE(y, {charset})
7 REGEXP({text}, {regexp}) ; REGEXP_REPLACE({text}, {regexp}, '<\\>') ; REGEXP_EXTRACT({text}, {regexp}, {small})
1 ENCODE(s, 'UTF-8') ; s SIMILAR TO '%(a|l){1,2}%' ; s SIMILAR TO '[[:ALPHA:]]+, _*' ; v SIMILAR TO 'a!%b%' ESCAPE '!'
1 v LIKE 'a\\%b%' ; v LIKE '%\\_c' ; s SIMILAR TO '[^H]%' ; s SIMILAR TO '1_.5_'
1 PARSE_URL('http://u:p@[::1]:80/a b?x=1&y#', 'HOST') ; PARSE_URL('HTTP://Example.com?x=1', 'PROTOCOL')
1 PARSE_URL('http://example.com?x=1&y', 'QUERY', 'y') ; PARSE_URL('s3://bucket/key', 'HOST')
1 PARSE_URL('http://h/p', 'host')
1 PARSE_URL('file:///tmp/x', 'PATH') ; PARSE_URL('http://h:x/p', 'HOST') ; PARSE_URL('http://h/p?a=1', 'PATH', 'a')
20 {day} {sign} {interval} ; FLOOR({day} TO {unit}) ; CEIL({day} TO {unit}) ; TIMESTAMPADD({unit}, n, {day})
30 EXTRACT({field} FROM {day})
20 TIMESTAMPDIFF({unit}, {wall}, {wall})
3 tm {sign} {interval} ; EXTRACT({field} FROM tm) ; FLOOR(tm TO {unit}) ; CEIL(tm TO HOUR) ; TIMESTAMPADD({unit}, n, tm)
3 TIMESTAMPDIFF({unit}, {day}, lz) ; {interval} ; n * {interval} ; {interval} + {interval} ; {interval} + {day}
3 -{interval}
2 CAST({interval} AS STRING) ; EXTRACT({unit} FROM {interval}) ; {interval} < {interval} ; {interval} / 2
2 {interval} * 1.5
1 TIMESTAMPDIFF(MINUTE, tm, TIME '12:30:00') ; (ts - t6) DAY ; ts - t6
1 (dt, INTERVAL '30' DAY) OVERLAPS (dt, DATE '2024-01-01')
1 (ts, t6) OVERLAPS (t6, INTERVAL '-1' HOUR) ; INTERVAL '100' DAY ; INTERVAL '1' WEEK ; INTERVAL '1' QUARTER ; YEAR(st)
1 INTERVAL 1 DAY ; CAST(bi AS TIMESTAMP(3)) ; CAST(tm AS TIME(3)) ; CAST(ts AS TIME(3)) ; TIME '10:20:30.456'
1 LAST_DAY(dt)
14 DATE_FORMAT({stamp}, {layout}) ; FROM_UNIXTIME(n * 1000000, {layout})
5 TO_TIMESTAMP(st, {pattern}) ; UNIX_TIMESTAMP(st, {pattern}) ; DATE_FORMAT(st, {pattern})
1 TO_TIMESTAMP(st) ; TO_DATE(st) ; UNIX_TIMESTAMP(st) ; DATE_FORMAT(dt, 'yyyy') ; TO_DATE('2023-13-32', 'yyyy-MM-dd')
1 DATE_FORMAT(lz, 'XXX Z xx') ; FROM_UNIXTIME(n, 'XXX Z X') ; FROM_UNIXTIME(m) ; FROM_UNIXTIME(d / 1e9) ; TO_DATE(ts)
1 TO_TIMESTAMP('01:02 PM 5 Mar 24', 'hh:mm a d MMM yy') ; TO_TIMESTAMP('20240315102030123', 'yyyyMMddHHmmssSSS')
1 TO_TIMESTAMP('2024-03-15 10:20:30.123456', 'yyyy-MM-dd HH:mm:ss.SSSSSS') ; TO_TIMESTAMP('10:20', 'HH:mm')
1 TO_TIMESTAMP('2024-03-15 10:20:30', 'yyyy-MM-dd hh:mm:ss')
1 TO_TIMESTAMP('2024-03-15 10:20:30', 'YYYY-MM-dd HH:mm:ss')
1 TO_TIMESTAMP('2024-03-15T10:20:30+08:00', 'yyyy-MM-dd''T''HH:mm:ssXXX')
1 TO_TIMESTAMP('2024-03-15 24:00', 'yyyy-MM-dd HH:mm')
1 TO_TIMESTAMP('2024-03-15 10:20', 'yyyy-MM-dd[ HH:mm[:ss]]')
1 UNIX_TIMESTAMP('2024-03-15 10:20:30.5 GMT+8', 'yyyy-MM-dd HH:mm:ss.S z')
1 UNIX_TIMESTAMP('15/Mar/2024:10:20:30 -0330', 'dd/MMM/yyyy:HH:mm:ss Z')
1 UNIX_TIMESTAMP('2024-03-15T10:20:30Z', 'yyyy-MM-dd''T''HH:mm:ssX')
1 CONVERT_TZ(st, 'UTC', 'Europe/Berlin') ; CONVERT_TZ(st, '+08:00', 'UTC') ; CONVERT_TZ(st, 'Asia/Tokyo', 'GMT-8')
1 TO_TIMESTAMP_LTZ(m, 0) ; TO_TIMESTAMP_LTZ(d, 3) ; TO_TIMESTAMP_LTZ(bi, 0) ; TO_TIMESTAMP_LTZ(i, 3)
1 TO_TIMESTAMP_LTZ(n, 6)
1 TYPEOF(NOW()) ; TYPEOF(CURRENT_TIMESTAMP) ; TYPEOF(LOCALTIMESTAMP) ; TYPEOF(LOCALTIME) ; TYPEOF(CURRENT_TIME)
1 TYPEOF(UUID())
1 TYPEOF(CURRENT_ROW_TIMESTAMP()) ; TYPEOF(CURRENT_DATE) ; TYPEOF(UNIX_TIMESTAMP()) ; CURRENT_DATABASE()
16 JSON_VALUE(j, {path}) ; JSON_QUERY(j, {path}) ; JSON_EXISTS(j, {path})
8 JSON_VALUE(j, {path} DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR) ; JSON_EXISTS(j, {path} UNKNOWN ON ERROR)
8 JSON_QUERY(j, {path} WITH CONDITIONAL ARRAY WRAPPER EMPTY OBJECT ON EMPTY EMPTY ARRAY ON ERROR)
18 JSON_STRING({any})
4 JSON_ARRAY({any}, {any}) ; JSON_OBJECT('k' VALUE {any}, 'K' VALUE {any})
1 JSON_STRING(w) ; JSON_OBJECT('q' VALUE JSON_QUERY(j, '$.b')) ; JSON_OBJECT('a' : 1, 'a' : 2) ; JSON_OBJECT(u VALUE 1)
1 JSON_OBJECT()
1 JSON_QUERY(j, '$.b' RETURNING ARRAY<STRING>) ; j IS JSON VALUE ; JSON_STRING(JSON_ARRAY(1)) ; JSON_QUOTE(s)
1 'null' IS JSON SCALAR
1 JSON_VALUE('{"a":1}', '$.a' RETURNING DOUBLE) ; JSON_VALUE(j, '$.z' RETURNING INT DEFAULT 5 ON ERROR) ; '1 2' IS JSON
2 ARRAY[{number}, {number}] ; ARRAY[{text}, {text}] ; MAP[{piece}, {number}] ; ROW({any}, {any}) ; ({int}, {text})
2 {array}[n] ; CARDINALITY({array}) ; ARRAY_CONTAINS({array}, n) ; ARRAY_POSITION({array}, n) ; ARRAY_REMOVE({array}, n)
2 ARRAY_EXCEPT({array}, {array}) ; ARRAY_UNION({array}, {array}) ; ARRAY_CONCAT({array}, {array}, a) ; {array} = {array}
3 ARRAY_SLICE({array}, {small}, {small}) ; ARRAY_APPEND(a, {number}) ; ARRAY_CONTAINS(a, {number})
3 CAST({any} AS STRING)
1 ARRAY_SORT(a, b) ; ARRAY_SORT(a, b, FALSE) ; ARRAY_SORT(sa) ; ARRAY_MAX(sa) ; ARRAY_JOIN(sa, u, s)
1 ARRAY_JOIN(a, ',')
1 ARRAY_DISTINCT(sa) ; ELEMENT(ARRAY[n]) ; ELEMENT(ARRAY_SLICE(a, 1, 1)) ; ELEMENT(a) ; mp[u] ; r.x + 1 ; r = r
1 mp = mp ; a[0] ; a < a2
1 ARRAY['a', 'bcd'] ; MAP['a', 1, 'a', 2] ; MAP['a', 'x', 'bcd', 'yz']['a'] ; ARRAY[ARRAY[1], ARRAY[n, 2]][2][1]
1 ARRAY[r][1].z
1 CAST(a AS ARRAY<STRING>) ; TRY_CAST(sa AS ARRAY<INT>) ; CAST(mp AS MAP<STRING, DOUBLE>)
1 CAST(r AS ROW<p STRING, q STRING>)
1 MAP_FROM_ARRAYS(a2, a2)[2] ; MAP_FROM_ARRAYS(a, a2) ; ARRAY[NULL, 1] ; COALESCE(a, ARRAY[0])
1 (n, b) IN ((2, TRUE), (0, FALSE))
1 ARRAY_UNION(a, ARRAY[1.5]) ; a IS DISTINCT FROM a2 ; ARRAY[y] ; ARRAY[ts, t6] ; ARRAY_PREPEND(sa, 'z')
1 mp['a'] IS NULL
"""


def table() -> tuple[str, str]:
    """Returns the DDL and the file's text. The last row is all NULL."""
    rows: list[object] = [
        {column.split()[0]: values[row] for column, values in {"id": [*range(6)], **COLUMNS}.items()}
        for row in range(6)
    ]
    rows.append({"id": 6})
    ddl = (
        "SET 'table.local-time-zone' = 'America/New_York';\n"
        f"CREATE TABLE t (id INT, {', '.join(COLUMNS)})\n"
        "WITH ('connector' = 'filesystem', 'path' = 't.json', 'format' = 'json');\n"
    )
    return ddl, "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)


def expressions(seed: int) -> Iterator[str]:
    """Yields each expression once. A template's own generator keeps it steady when others are added."""
    for line in TEMPLATES.strip().splitlines():
        count, _, templates = line.partition(" ")
        for template in templates.split(" ; "):
            chance = random.Random(f"{seed} {template}")
            yield from dict.fromkeys(fill(template, chance) for _ in range(int(count)))


def fill(template: str, chance: random.Random) -> str:
    return re.sub(r"\{([a-z]+)\}", lambda hole: chance.choice(FILLERS[hole[1]].split("|")), template)


def case(chosen: list[str]) -> dict[str, object]:
    ddl, rows = table()
    items = "".join(f",\n{expression} AS e{number}" for number, expression in enumerate(chosen))
    return {"name": chosen[0], "sql": f"{ddl}SELECT id{items}\nFROM t;", "files": {"t.json": rows}}
