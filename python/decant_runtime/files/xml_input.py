"""XML documents as records. Nothing outside a document is ever loaded."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from xml.parsers import expat

from .documents import BadDocument, Format, Record
from .fields import Field


@dataclass(frozen=True)
class Markup:
    """The first node that the path finds, as XML."""

    path: str | None


def _markup(found: Any) -> str:
    from lxml import etree

    node: Any = next(iter(found), "") if isinstance(found, list) else found
    if getattr(node, "is_attribute", False):
        return f'{node.attrname}="{node}"'
    if not etree.iselement(node):
        return str(node)
    # A copy declares only the namespaces that it uses.
    return str(etree.tostring(copy.deepcopy(node), encoding="unicode", with_tail=False))


@dataclass(frozen=True)
class XmlRecords(Format):
    """A record for each element that the XPath `rows` finds. A value that is not there is empty text."""

    rows: str | None
    values: Sequence[str | Markup | None]
    # Whether a name without a prefix also finds elements in a default namespace.
    ignore_default_namespace: bool = False
    ignore_comments: bool = False

    def _root(self, document: bytes | str | None) -> Any:
        from lxml import etree

        # Text is decoded already, whatever its declaration says.
        data, encoding = (document, None) if isinstance(document, bytes) else ((document or "").encode(), "utf-8")
        parser = etree.XMLParser(
            encoding=encoding, resolve_entities="internal", no_network=True, remove_comments=self.ignore_comments
        )
        try:
            return etree.fromstring(data, parser)
        except etree.XMLSyntaxError as error:
            raise BadDocument(f"the text is not XML: {error}") from None

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        from lxml import etree

        root = self._root(document)
        prefixes: dict[str, str] = {}
        for element in root.iter(etree.Element):
            prefixes = {prefix: uri for prefix, uri in element.nsmap.items() if prefix} | prefixes
            if self.ignore_default_namespace and not element.prefix:
                element.tag = etree.QName(element).localname
        paths = [(one.path, _markup) if isinstance(one, Markup) else (f"string({one})", str) for one in self.values]
        values = [(etree.XPath(path, namespaces=prefixes), shown) for path, shown in paths]
        loop = self.rows or ""
        try:
            for node in root.xpath(loop if loop.startswith("/") else f"/{loop}", namespaces=prefixes):
                yield [shown(find(node)) for find, shown in values]
        except etree.XPathEvalError as error:
            raise BadDocument(f"a path does not fit the document: {error}") from None


_CODES = {"START_ELEMENT": 1, "END_ELEMENT": 2, "CHARACTERS": 4, "START_DOCUMENT": 7, "END_DOCUMENT": 8}
_CODES |= {"ATTRIBUTE": 10, "CDATA": 12, "NAMESPACE": 13}


class _Events:
    """Collects the facts of each event while Expat parses."""

    def __init__(self, trim: bool, prefixes: bool) -> None:
        self.trim, self.prefixes = trim, prefixes
        self.events: list[dict[str, Any]] = []
        # The number, name and path of each element that is open, after those of the document.
        self.open: list[tuple[int, str | None, str]] = [(0, None, "")]
        self.elements, self.data = 0, b""
        self.text: list[str] = []
        self.text_at = self.started_at = (1, 1)
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.characters
        parser.StartCdataSectionHandler, parser.EndCdataSectionHandler = self.flush, lambda: self.flush("CDATA")
        parser.CommentHandler = lambda _: self.flush()
        parser.ProcessingInstructionHandler = lambda _target, _data: self.flush()

    @property
    def here(self) -> tuple[int, int]:
        return self.parser.CurrentLineNumber, self.parser.CurrentColumnNumber + 1

    def add(self, kind: str, at: tuple[int, int], name: str | None = None, value: str | None = None) -> None:
        element, _, path = self.open[-1]
        parent, _, parent_path = self.open[-2] if len(self.open) > 1 else (None, None, None)
        facts = {"number": len(self.events) + 1, "code": _CODES[kind], "kind": kind, "line": at[0], "column": at[1]}
        place = {"element": element, "parent": parent, "level": len(self.open) - 1}
        self.events.append({**facts, **place, "path": path, "parent_path": parent_path, "name": name, "value": value})

    def name(self, name: str) -> str:
        return name if self.prefixes else name.rpartition(":")[2]

    def characters(self, text: str) -> None:
        self.text_at = self.text_at if self.text else self.here
        self.text.append(text)

    def flush(self, kind: str = "CHARACTERS") -> None:
        text, self.text = "".join(self.text), []
        if text := text.strip() if self.trim else text:
            self.add(kind, self.text_at, self.open[-1][1], text)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.flush()
        name, self.started_at, self.elements = self.name(tag), self.here, self.elements + 1
        self.open.append((self.elements, name, f"{self.open[-1][2]}/{name}"))
        self.add("START_ELEMENT", self.here, name)
        declared = [key for key in attributes if key.partition(":")[0] == "xmlns"]
        for key in declared if self.prefixes else []:
            self.add("NAMESPACE", self.here, key.partition(":")[2], attributes[key])
        for key, value in attributes.items():
            if key not in declared:
                self.add("ATTRIBUTE", self.here, self.name(key), value)

    def end(self, tag: str) -> None:
        self.flush()
        # Expat stands after an element like `<a/>`, and before any other end tag.
        is_one_tag = self.open[-1][0] == self.elements and self.data.endswith(b"/>", 0, self.parser.CurrentByteIndex)
        self.add("END_ELEMENT", self.started_at if is_one_tag else self.here, self.name(tag))
        self.open.pop()

    def of(self, document: bytes | str) -> list[dict[str, Any]]:
        self.data = document.encode() if isinstance(document, str) else document
        self.add("START_DOCUMENT", (1, 1))
        self.parser.Parse(document, True)
        self.add("END_DOCUMENT", self.here)
        return self.events


@dataclass(frozen=True)
class XmlEvents(Format):
    """A record for each start, attribute, text and end, as a pull parser meets them."""

    facts: Sequence[str]
    trim: bool = False
    # Whether names keep their prefixes, and the declarations of those are events.
    prefixes: bool = False

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        try:
            events = _Events(self.trim, self.prefixes).of(document or "")
        except expat.ExpatError as error:
            raise BadDocument(f"the text is not XML: {error}") from None
        return ([event[fact] for fact in self.facts] for event in events)
