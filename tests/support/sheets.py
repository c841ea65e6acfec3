"""Edits a spreadsheet of either format, as a person would."""

import csv

import openpyxl


def read(path):
    """Return the rows, each with its cells by heading."""
    if path.suffix == '.csv':
        with path.open(encoding='utf-8-sig', newline='') as file:
            return list(csv.DictReader(file))
    header, *rows = openpyxl.load_workbook(path).worksheets[0].values
    return [
        {name: cell or '' for name, cell in zip(header, row, strict=True) if name}
        for row in rows
    ]


def write(path, rows):
    table = [list(rows[0]), *([row.get(name, '') for name in rows[0]] for row in rows)]
    if path.suffix == '.csv':
        with path.open('w', encoding='utf-8', newline='') as file:
            csv.writer(file).writerows(table)
        return
    book = openpyxl.Workbook()
    for line, row in enumerate(table, 1):
        for column, text in enumerate(row, 1):
            if text:
                book.active.cell(line, column, text).data_type = 's'
    book.save(path)


def edit(path, cells_by_name):
    """Change cells of the rows with these names."""
    write(path, [row | cells_by_name.get(row['name'], {}) for row in read(path)])
