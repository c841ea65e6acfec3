"""A table's search by name, its order and its page, as the address asks for them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from nova_tags.dashboard import api
from nova_tags.model import errors

NAME, SORT, PAGE = 'name_contains', 'sort', 'page'

T = TypeVar('T')
# What each column of an item sorts by. One column is 'name'.
Columns = Mapping[str, Callable[[Any], Any]]


class Listing:
    """Either the API makes the page, from ``query``, or ``select`` does."""

    def __init__(self, cloud: api.Cloud, default_sort: str = 'name') -> None:
        self._parameters = cloud.request.GET
        self.name_part = self._parameters.get(NAME, '').strip()
        self.sort = self._parameters.get(SORT, default_sort)
        self._size = cloud.window().limit
        given = self._parameters.get(PAGE, '')
        is_number = given.isascii() and given.isdecimal() and len(given) < 9
        self._number = max(int(given), 1) if is_number else 1
        self._offset = (self._number - 1) * self._size
        # Of all that match.
        self.count = 0

    @property
    def query(self) -> list[tuple[str, str]]:
        return [
            (NAME, self.name_part),
            (SORT, self.sort),
            ('offset', str(self._offset)),
            ('limit', str(self._size)),
        ]

    def select(self, items: Iterable[T], columns: Columns) -> list[T]:
        column = columns.get(self.sort.removeprefix('-'))
        if not column:
            raise errors.InvalidInput(f'sort must be one of: {", ".join(columns)}')

        def order(item: T) -> Any:
            value = column(item)
            return value.casefold() if isinstance(value, str) else value

        found = [item for item in items if self.has_name(columns['name'](item))]
        found.sort(key=order, reverse=self.sort.startswith('-'))
        self.count = len(found)
        return found[self._offset : self._offset + self._size]

    def has_name(self, name: str) -> bool:
        return self.name_part.casefold() in name.casefold()

    @property
    def first_shown(self) -> int:
        return min(self._offset + 1, self.count)

    @property
    def last_shown(self) -> int:
        return min(self._offset + self._size, self.count)

    @property
    def page_links(self) -> dict[str, str]:
        numbers = {
            'first': 1 if self._number > 2 else 0,
            'previous': self._number - 1,
            'following': self._number + 1 if self.last_shown < self.count else 0,
        }
        return {
            name: self._address(PAGE, str(number))
            for name, number in numbers.items()
            if number
        }

    def sort_link(self, column: str) -> str:
        return self._address(SORT, f'-{column}' if self.sort == column else column)

    def _address(self, name: str, value: str) -> str:
        parameters = self._parameters.copy()
        parameters.pop(PAGE, None)
        parameters[name] = value
        return f'?{parameters.urlencode(safe=":*")}'
