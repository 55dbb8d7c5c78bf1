"""The pages of a PDF. It runs in the worker, because pdfium is neither thread-safe nor crash-proof."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from sayso_documents.pieces import Piece, Problem, counted

DOTS_PER_POINT = 250 / 72
LONGEST_SIDE = 4000  # pixels
STAMP = 200  # characters: a scanner app's watermark or a page number, but no text layer
PICTURE_SHARE = 0.3  # of a page's area, from which its pictures count as a scan


def pieces(file: Path, most_scans: int) -> Iterator[Piece]:
    try:
        document = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Problem("locked" if locked else "broken") from None
    yield Piece(fact=counted(len(document), "page"))
    scans = damaged = 0
    for number in range(1, len(document) + 1):
        try:
            with closing(_flat_page(document, number - 1)) as page:
                text = _text(page)
                if scanned := _is_scanned(page, text):
                    scans += 1
                yield Piece(text, number, _picture(page) if scanned and scans <= most_scans else "")
        except pdfium.PdfiumError:
            damaged += 1
    if damaged == len(document):
        raise Problem("broken")
    if damaged:
        yield Piece(fact=f"{counted(damaged, 'damaged page')} not read")
    if scans > most_scans:
        yield Piece(fact=f"{counted(scans - most_scans, 'scanned page')} over the limit not read")


def _flat_page(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """What was typed into a form becomes part of the text once the page is flattened and loaded anew."""
    page = document[index]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return document[index]


def _text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as layer:
        text: str = layer.get_text_range()
    # pdfium marks the hyphen of a word that was split across two lines.
    return text.replace("\r\n", "\n").replace("\ufffe", "").strip()


def _is_scanned(page: pdfium.PdfPage, text: str) -> bool:
    """Letters that were turned into outlines need OCR too, so any page with content but no text counts."""
    if not text:
        return any(True for _ in page.get_objects())
    if len(text) > STAMP:
        return False
    boxes = (it.get_bounds() for it in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered >= PICTURE_SHARE * page.get_width() * page.get_height())


def _picture(page: pdfium.PdfPage) -> str:
    scale = min(DOTS_PER_POINT, LONGEST_SIDE / max(page.get_size()))
    png = BytesIO()
    page.render(scale=scale, grayscale=True).to_pil().save(png, "PNG", compress_level=1)
    return b64encode(png.getvalue()).decode()
