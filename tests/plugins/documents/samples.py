"""Makes the documents that the tests send."""

import hashlib
import zlib
from io import BytesIO

import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFont


def stream(data, more=b""):
    return b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(data), more, data)


def assemble(objects, trailer=b""):
    """A PDF of these objects, numbered from 1. The first is the catalogue."""
    out, offsets = b"%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        offsets.append(len(out))
        out += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    table += b"".join(b"%010d 00000 n \n" % offset for offset in offsets)
    end = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n"
    return out + table + end % (len(objects) + 1, trailer, len(out))


RESOURCES = (
    b"/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica "
    b"/Encoding /WinAnsiEncoding >> >> >>"
)


def page_of(content, *, page=b"", more=(), trailer=b""):
    return assemble(
        [
            b"<< /Type /Catalog /Pages 2 0 R >>",
            b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R %s %s >>"
            % (RESOURCES, page),
            content,
            *more,
        ],
        trailer,
    )


def written(*lines, y=780):
    shown = b" ".join(b"(%s) Tj T*" % line.encode("cp1252") for line in lines)
    return b"BT /F 12 Tf 16 TL 50 %d Td %s ET" % (y, shown)


def typed(*lines):
    return page_of(stream(written(*lines)))


def scanned(*lines, stamp=""):
    picture = Image.new("L", (1240, 1754), 255)
    font = ImageFont.load_default(36)
    ImageDraw.Draw(picture).multiline_text((100, 120), "\n".join(lines), 0, font, spacing=20)
    facts = b"/Subtype /Image /Width 1240 /Height 1754 /ColorSpace /DeviceGray /BitsPerComponent 8"
    return assemble(
        [
            b"<< /Type /Catalog /Pages 2 0 R >>",
            b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R %s >>"
            % RESOURCES.replace(b"/Font <<", b"/XObject << /I 5 0 R >> /Font <<", 1),
            stream(b"q 595 0 0 842 0 0 cm /I Do Q " + (written(stamp, y=20) if stamp else b"")),
            stream(zlib.compress(picture.tobytes()), facts + b" /Filter /FlateDecode"),
        ]
    )


def form(label, answer):
    field = (
        b"<< /Type /Annot /Subtype /Widget /FT /Tx /T (a) /F 4 /Rect [150 700 350 720] /AP << /N 6 0 R >> >>"
    )
    look = stream(written(answer, y=5), b"/Subtype /Form /BBox [0 0 200 20] " + RESOURCES)
    return page_of(stream(written(label)), page=b"/Annots [5 0 R]", more=[field, look])


def locked():
    """Its keys fit no password, so in particular not the empty one."""
    key = hashlib.sha256(b"locked").hexdigest().encode()
    lock = b"<< /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % (key, key)
    return page_of(stream(b"?"), more=[lock], trailer=b"/Encrypt 5 0 R /ID [<00> <00>]")


def bomb():
    """A few kilobytes whose one page unpacks to 1.5 GB."""
    packer = zlib.compressobj(9)
    start = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    return page_of(stream(zlib.compress(start + block * 1500), b"/Filter [/FlateDecode /FlateDecode]"))


def joined(*documents):
    whole = pdfium.PdfDocument.new()
    for document in documents:
        whole.import_pages(pdfium.PdfDocument(document))
    return saved(whole)


def saved(document):
    document.save(out := BytesIO())
    return out.getvalue()
