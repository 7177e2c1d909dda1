"""A figure as inline SVG, whose text stays text."""

import dataclasses
import io
import re
from xml.etree import ElementTree

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

# Matplotlib only measures the text, and its last font has a width for every script. The browser draws it.
_MEASURED_IN = ["DejaVu Sans", "Last Resort High-Efficiency"]
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # which XML cannot hold
_PIXELS_PER_INCH = 120  # at most

# That font has one weight, which will do for bold too.
fontManager.ttflist += [
    dataclasses.replace(font, weight=700) for font in fontManager.ttflist if font.name == _MEASURED_IN[-1]
]


def _saved(figure: Figure) -> str:
    families = {text: text.get_fontfamily() for text in figure.findobj(Text)}
    # Salted with the figure's words, the ids are the same every time, and differ between a page's figures.
    written = [*figure.texts, *(text for ax in figure.axes for text in ax.texts)]
    salt = "".join(text.get_text() for text in written)
    saved = io.StringIO()
    for text in families:
        text.set_fontfamily(_MEASURED_IN)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": salt, "savefig.bbox": None}):
        figure.savefig(saved, format="svg", metadata=_NO_METADATA)
    for text, family in families.items():
        text.set_fontfamily(family)
    return saved.getvalue()


def as_html(figure: Figure) -> str:
    """An `<svg>` that fits its container. The figure's label is its text alternative."""
    root = ElementTree.fromstring(_CONTROLS.sub("", _saved(figure)))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        if element.tag == "g":
            element.attrib.pop("id", None)
        if style := element.get("style"):
            element.set("style", style.replace(f"'{_MEASURED_IN[-1]}'", "Arial, sans-serif"))
    root.remove(root[0])  # a style sheet, which would apply to the whole page
    root.insert(0, ElementTree.Element("title"))
    root[0].text = _CONTROLS.sub("", str(figure.get_label()))
    widest = figure.get_figwidth() * _PIXELS_PER_INCH
    root.attrib = {
        "xmlns": "http://www.w3.org/2000/svg",
        "viewBox": root.attrib["viewBox"],
        "class": "chart",
        "role": "img",
        "style": f"display:block;width:100%;max-width:{widest:.0f}px;stroke-linejoin:round",
    }
    return ElementTree.tostring(root, encoding="unicode")
