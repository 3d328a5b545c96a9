"""Random values for MySQL's columns, and the server's own text for them, against which Weir's is held."""


def select_as_text(source, sql):
    """As the text protocol has them, with no conversion by the driver."""
    with source.session() as cursor:
        cursor.connection.decoders = {}
        cursor.execute(sql)
        return [[value.decode() if isinstance(value, bytes) else value for value in row] for row in cursor.fetchall()]


def text_value(chance, longest):
    return "".join(chance.choices("aAbB zZ09_'\"\\\t\n\x01/éÉßжЖ水坝🌊", k=chance.randint(0, longest)))


def json_value(chance, depth=0):
    match chance.randrange(7 if depth < 3 else 5):
        case 0:
            return chance.choice([None, True, False])
        case 1:
            return chance.choice([1, -1]) * 2 ** chance.choice([0, 7, 15, 16, 31, 32, 62]) + chance.randint(-1, 1)
        case 2:
            return round(chance.uniform(-9, 9), chance.randint(0, 17)) * 10.0 ** chance.randint(-25, 25)
        case 3 | 4:
            return text_value(chance, chance.choice([3, 200]))
        case 5:
            return [json_value(chance, depth + 1) for _ in range(chance.randrange(5))]
        case _:
            return {text_value(chance, 4): json_value(chance, depth + 1) for _ in range(chance.randrange(5))}
