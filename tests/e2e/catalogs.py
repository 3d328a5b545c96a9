"""Scripts for the tests of catalogs."""

from harness import create_table, jdbc_options


def use_catalog(database, kind="dinky_mysql", options=None):
    """Declares the catalog c on a database, and goes to it."""
    known = jdbc_options(database, "")
    server, _, _ = known["url"].rpartition("/")
    place = {"base-url": server, "default-database": database.name} if kind == "jdbc" else {"url": known["url"]}
    login = {"type": kind, "username": known["username"], "password": known["password"]}
    declaration = create_table("c", "", login, place, options or {})
    return declaration.replace("TABLE c ()", "CATALOG c") + "USE CATALOG c;\n"
