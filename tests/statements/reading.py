from pytest_ledger.statements import SheetOptions, read_statements


def read(path, text=None, dialect="duckdb", **options):
    if text is not None:
        path.write_bytes(text.encode())
    return read_statements([path], dialect=dialect, options=SheetOptions(**options))
