"""A job's parameters, and the environments that give them values."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Generic, TypeVar

from . import values as V

T = TypeVar("T")


@dataclass(frozen=True)
class Secret:
    """Stands for the secret of this name."""

    name: str


# The text of a value, which may be made of secrets and plain parts. None is a variable that is not set.
Setting = str | Secret | tuple[str | Secret, ...] | None
Environments = Mapping[str, Mapping[str, Setting]]

_DATE_MASK = "yyyy-MM-dd HH:mm:ss"
_PARSERS: dict[type, Callable[[str], Any]] = {
    str: str,
    int: V.int64.parse,
    float: V.float64.parse,
    Decimal: V.big.parse,
    bool: lambda text: text == "1" or text.lower() == "true",
}


class Parameter(Generic[T]):
    """One typed parameter of a job. `name` is the one that callers and widgets use.

    A `private` one keeps its own value, whatever the job that calls this one has under its name.
    """

    def __init__(self, name: str, kind: type[T], *, private: bool = False) -> None:
        self.name, self.kind, self.private = name, kind, private

    def __get__(self, context: "Parameters", _owner: type) -> T | None:
        return context.value(self.name)  # type: ignore[no-any-return]

    def __set__(self, context: "Parameters", value: T | None) -> None:
        context.assign(self.name, value)


class Parameters:
    """The values of a job's parameters. A secret is fetched only when its parameter is read."""

    def __init__(self, settings: Mapping[str, Setting], secret: Callable[[str], str]) -> None:
        self._kinds = self.kinds()
        self._settings: dict[str, Setting] = {**dict.fromkeys(self._kinds, ""), **settings}
        self._values: dict[str, Any] = {}
        self._secret = secret

    @classmethod
    def kinds(cls) -> dict[str, type]:
        return {member.name: member.kind for member in vars(cls).values() if isinstance(member, Parameter)}

    def __getstate__(self) -> dict[str, Any]:
        """Spark's workers get the values that the driver has read, and no means to fetch secrets."""
        plain = [name for name in self._kinds if name in self._values or isinstance(self._settings[name], str)]
        return {**vars(self), "_values": {name: self.value(name) for name in plain}, "_secret": None}

    def kind(self, name: str) -> type | None:
        return self._kinds.get(name)

    def text(self, name: str | None) -> str | None:
        """The text that the parameter was last loaded from. Assigning to it does not change that."""
        setting = self._settings.get(name or "")
        if setting is None or isinstance(setting, str):
            return setting
        parts = [setting] if isinstance(setting, Secret) else setting
        return "".join(self._secret(part.name) if isinstance(part, Secret) else part for part in parts)

    def _parsed(self, name: str, text: str | None, dated_like: str | None) -> Any:
        if text is None or self._kinds[name] is not datetime:
            return None if text is None else _PARSERS.get(self._kinds[name], str)(text)
        # A date is `mask;value`, or has the mask of the text that it replaces.
        own, _, value = text.rpartition(";")
        return V.parse_date(value, own or (dated_like or "").rpartition(";")[0] or _DATE_MASK)

    def value(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._parsed(name, self.text(name), None)
        return self._values[name]

    def variable(self, name: str) -> str | None:
        """The present value as text, also of a name that the job does not declare."""
        return V.to_text(self._values[name]) if name in self._values else self.text(name)

    def plain(self) -> dict[str, str]:
        """The variables that are set and hold no secret."""
        return {name: self.variable(name) or "" for name, setting in self._settings.items() if isinstance(setting, str)}

    def assign(self, name: str, value: Any) -> None:
        self._values[name] = value

    def load(self, name: str, text: str | None) -> bool:
        """Sets a parameter from text, unless the text does not fit its type."""
        if name in self._kinds:
            value = self._parsed(name, text, self.text(name) if self._kinds[name] is datetime else None)
            if value is None and self._kinds[name] is not str:
                return False
            self._values[name] = value
        self._settings[name] = text
        return True

    def give(self, name: str, value: Any) -> None:
        """Sets a parameter as a caller does. A value of another type goes by way of its text."""
        kind = self._kinds.get(name, str)
        text = V.format_date(value, _DATE_MASK) if isinstance(value, datetime) else V.to_text(value)
        self._settings[name] = text
        self._values.pop(name, None)
        if isinstance(value, kind) and isinstance(value, bool) == (kind is bool):
            self._values[name] = value

    def fill(self, sample: Callable[[type], Any]) -> None:
        """Gives a value to each parameter that has none."""
        self._values |= {name: sample(kind) for name, kind in self._kinds.items() if self.value(name) in (None, "")}

    def held(self) -> list[dict[str, Any]]:
        """All that it holds, for `hold` to take in another process."""
        return [self._settings, self._values]

    def hold(self, settings: dict[str, Any], values: dict[str, Any]) -> None:
        self._settings, self._values = settings, values

    def share(self, parent: "Parameters", own: Collection[str]) -> None:
        """Takes all that is set in `parent` but the names in `own`. An empty value leaves a default in place."""
        private = {one.name for one in vars(type(self)).values() if isinstance(one, Parameter) and one.private}
        for name in (parent._settings.keys() | parent._values.keys()).difference(private, own):
            self.offer(name, parent.variable(name) if name in parent._values else parent._settings[name])

    def offer(self, name: str, setting: Setting) -> None:
        """Sets a variable, unless that would replace a value with nothing."""
        if setting or self._settings.get(name) is None:
            self._settings[name] = setting
            self._values.pop(name, None)

    def inherit(self, parent: "Parameters") -> None:
        for name, setting in parent._settings.items():
            if name in parent._values:
                self.give(name, parent._values[name])
            else:
                self._settings[name] = setting
                self._values.pop(name, None)
