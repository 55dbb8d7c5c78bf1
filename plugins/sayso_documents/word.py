"""The paragraphs and tables of a DOCX file, in order. It runs in the worker.

It walks python-docx's XML tree, since `Document.paragraphs` leaves out tracked insertions, text boxes
and content controls, which is where the answers in a form are.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from docx import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from sayso_documents.pieces import Piece, Problem

LARGEST_UNPACKED = 200 * 1024 * 1024

_Element = Any  # lxml has no types.
_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
_NUMBERING = f"{qn('w:pPr')}/{qn('w:numPr')}"
_MARKS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_UNSEEN = {
    qn("w:pPr"),
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",  # a text box's second copy
}
_NOTES = RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES, RELATIONSHIP_TYPE.FOOTER


def pieces(file: Path) -> Iterator[Piece]:
    with ZipFile(file) as archive:  # zipfile never gives more than an entry says it has.
        if sum(entry.file_size for entry in archive.infolist()) > LARGEST_UNPACKED:
            raise Problem("too_large")
    document = Document(str(file))

    def beside(*kinds: str) -> list[str]:
        parts = (it.target_part for kind in kinds for it in document.part.rels.values() if it.reltype == kind)
        return list(dict.fromkeys(line for part in parts for line in _blocks(parse_xml(part.blob))))

    lines = [*beside(RELATIONSHIP_TYPE.HEADER), *_blocks(document.element.body), *beside(*_NOTES)]
    yield Piece("\n".join(lines))


def _blocks(parent: _Element) -> Iterator[str]:
    for block in _nearest(parent, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            yield from map(_row, _nearest(block, _ROW))
        elif text := _line(block):
            yield text


def _row(row: _Element) -> str:
    """A cell that spans columns is followed by empty ones, so that the rest stay under their headings."""
    cells: list[str] = []
    for cell in _nearest(row, _CELL):
        cells += [" ".join(" ".join(_blocks(cell)).split()), *[""] * (cell.grid_span - 1)]
    return " | ".join(cells)


def _line(paragraph: _Element) -> str:
    parts = (
        f"\n{_line(it)}\n" if it.tag == _PARAGRAPH else _MARKS.get(it.tag, it.text or "")
        for it in _nearest(paragraph, _TEXT, _PARAGRAPH, *_MARKS)
    )
    text = "".join(parts).strip()
    style = paragraph.style or ""
    listed = style.startswith("List") or paragraph.find(_NUMBERING) is not None
    return f"- {text}" if text and listed else text


def _nearest(parent: _Element, *tags: str) -> Iterator[_Element]:
    """The outermost elements of these kinds, whatever they are wrapped in."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _nearest(child, *tags)
