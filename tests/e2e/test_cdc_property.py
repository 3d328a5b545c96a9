"""Random tables under random writes and alterations: the target ends up equal to the source's own SELECT.

WEIR_SEEDS=100 tries more of them than the few that always run.
"""

import json
import os
import random

import pytest

from harness import wait_until
from printed import json_value, select_as_text, text_value
from sinks import QUICK_RECOVERY, sink
from sources import CHUNK_ROWS, query

pytestmark = pytest.mark.servers

COLLATIONS = """utf8mb4_bin utf8mb4_general_ci utf8mb4_unicode_ci utf8_general_ci latin1_swedish_ci latin1_german2_ci
    gbk_chinese_ci big5_bin sjis_japanese_ci ujis_japanese_ci euckr_korean_ci cp1251_general_ci utf16_general_ci
    ucs2_bin utf32_unicode_ci ascii_general_ci"""


def clock(chance, years):
    day = f"{chance.randint(*years):04}-{chance.randint(1, 12)}-{chance.randint(1, 28)}"
    return f"{day} {chance.randrange(24)}:{chance.randrange(60)}:{chance.randrange(60)}.{chance.randrange(10**6):06}"


def random_column(chance, for_key):
    """A type, and a function that makes values for it."""
    below, bits = chance.randrange, chance.choice([8, 16, 24, 32, 64])
    integer = {8: "TINYINT", 16: "SMALLINT", 24: "MEDIUMINT", 32: "INT", 64: "BIGINT"}[bits]
    digits, fraction, length = chance.randint(3, 65), below(7), chance.choice([4, 9, 60])
    scale = below(min(digits, 30) + 1)
    collation = f"COLLATE {chance.choice(COLLATIONS.split())}"
    labels = [f"l{n}" for n in chance.sample(range(400), chance.choice([5, 40]))]
    columns = [
        (integer, lambda: below(2**bits) - 2 ** (bits - 1) >> below(bits)),
        (f"{integer} UNSIGNED", lambda: below(2**bits) >> below(bits)),
        (
            f"DECIMAL({digits}, {scale})",
            lambda: f"{below(-(10**digits) + 1, 10**digits) // 10 ** below(digits)}e-{scale}",
        ),
        ("DOUBLE", lambda: chance.uniform(-9, 9) * 10.0 ** below(-30, 30)),
        (f"CHAR({length}) {collation}", lambda: text_value(chance, length)),
        (f"VARCHAR({length}) {collation}", lambda: text_value(chance, length)),
        (f"VARBINARY({length})", lambda: text_value(chance, length // 4).encode()),
        ("DATE", lambda: clock(chance, (1, 9998))),
        (f"DATETIME({fraction})", lambda: clock(chance, (1, 9998))),
        (f"TIMESTAMP({fraction})", lambda: clock(chance, (1971, 2037))),
        (f"TIME({fraction})", lambda: f"{chance.choice('- ')}{below(838)}:{below(60)}:{below(60)}.{below(10**6):06}"),
        (f"ENUM{tuple(labels)}", lambda: chance.choice(labels)),
        (f"SET{tuple(labels)}", lambda: ",".join(chance.sample(labels, below(5)))),
        ("YEAR", lambda: below(1901, 2156)),
    ]
    if not for_key:
        columns += [
            ("FLOAT", lambda: chance.uniform(-9, 9) * 10.0 ** below(-30, 30)),
            (f"{chance.choice(['TINY', '', 'MEDIUM', 'LONG'])}TEXT {collation}", lambda: text_value(chance, 60)),
            ("BLOB", lambda: text_value(chance, 300).encode()),
            ("JSON", lambda: json.dumps(json_value(chance, 1))),
        ]
    return chance.choice(columns)


class RandomTable:
    def __init__(self, chance, cursor):
        self.chance, self.cursor = chance, cursor
        self.key = [f"k{n}" for n in range(chance.randint(1, 3))]
        names = self.key + [f"c{n}" for n in range(chance.randint(1, 9))]
        chance.shuffle(names)
        self.columns = {name: random_column(chance, name in self.key) for name in names}
        self.extras = []
        stored = [
            f"{name} {kind} {'NOT NULL' if name in self.key else 'NULL'}" for name, (kind, _) in self.columns.items()
        ]
        order = [f"{name} {chance.choice(['ASC', 'ASC', 'DESC'])}" for name in self.key]
        self.definition = f"CREATE TABLE t ({', '.join(stored)}, m INT, KEY (m), PRIMARY KEY ({', '.join(order)}))"
        cursor.execute("SET sql_mode = '', explicit_defaults_for_timestamp = ON")
        cursor.execute(self.definition)

    def assignments(self, names):
        def value(name):
            return None if name not in self.key and self.chance.random() < 0.1 else self.columns[name][1]()

        return ", ".join(self.cursor.mogrify(f"{name} = %s", [value(name)]) for name in names)

    def insert(self):
        self.cursor.execute(
            f"INSERT IGNORE INTO t SET {self.assignments(self.columns)}, m = {self.chance.randrange(200)}"
        )

    def write(self):
        chance = self.chance
        self.cursor.execute("BEGIN")
        for _ in range(chance.randint(1, 5)):
            self.insert()
            changed = self.assignments(chance.sample(list(self.columns), 2))
            self.cursor.execute(f"UPDATE IGNORE t SET {changed} WHERE m = {chance.randrange(200)}")
            self.cursor.execute(f"DELETE FROM t WHERE m = {chance.randrange(200)} LIMIT 1")
        self.cursor.execute("ROLLBACK" if chance.random() < 0.1 else "COMMIT")

    def alter(self):
        chance = self.chance
        place = chance.choice(["FIRST", *(f"AFTER {name}" for name in self.columns)])
        if self.extras and chance.random() < 0.5:
            self.cursor.execute(f"ALTER TABLE t DROP {self.extras.pop(0)}")
        else:
            self.extras.append(f"x{chance.randrange(10**9)}")
            self.cursor.execute(f"ALTER TABLE t ADD {self.extras[-1]} {random_column(chance, False)[0]} NULL {place}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEIR_SEEDS", 4))))
def test_the_target_equals_the_source(weir, source, target, seed):
    chance = random.Random(f"{seed} {source.value('SELECT @@version')[:3]}")
    with source.session() as cursor:
        table = RandomTable(chance, cursor)
        print(table.definition)
        for _ in range(500):
            table.insert()
        names, key = ", ".join(table.columns), f"PRIMARY KEY ({', '.join(table.key)})"
        target.execute(f"CREATE TABLE t ({', '.join(f'{name} TEXT' for name in table.columns)}, {key})")
        declared = f"{', '.join(f'{name} STRING' for name in table.columns)}, {key} NOT ENFORCED"
        reading = query(source, declared, {CHUNK_ROWS: chance.choice([3, 10, 40])})
        script = QUICK_RECOVERY + sink(target, declared) + reading.replace("SELECT", "INSERT INTO sink SELECT")

        def start():
            return weir.start_script(script, "-p", str(chance.randint(1, 3)), "--state-dir", "state")

        job = start()
        for step in range(8):
            for _ in range(20):
                table.write()
            if chance.random() < 0.5:
                table.alter()
            if step == 2:
                wait_until(lambda: target.count("t"), "the first rows", watch=[job])
                job.kill()
            if step == 3:
                job = start()

    expected = {tuple(row) for row in select_as_text(source, f"SELECT {names} FROM t")}

    def differing():
        return expected ^ set(target.query(f"SELECT {names} FROM t"))

    wait_until(lambda: not differing(), "equal tables", watch=[job], explain=lambda: sorted(map(repr, differing()))[:6])
