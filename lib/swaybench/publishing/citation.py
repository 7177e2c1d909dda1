"""How to cite a site, from its study's `citation` section, and its licence."""

import re

import yaml

from swaybench.publishing.archive import DEFAULT_LICENCE, Archive
from swaybench.publishing.format import slug

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}  # BibTeX counts even escaped braces
_COMPANY = re.compile(
    r"\b(?:inc|incorporated|corp|corporation|co|company|ltd|limited|llc|llp|plc|pbc|gmbh|ag|se|kg|ev|ab|as|asa"
    r"|aps|oy|oyj|ry|sa|sas|sarl|srl|spa|bv|nv|university|institute|department|foundation)$"
    r"|^(?:the|university) ",
    re.IGNORECASE,
)
# CITATION.cff takes only an SPDX id as its licence. Any other stands in LICENSE alone.
_SPDX = re.compile(
    r"CC-BY(?:-NC)?(?:-SA|-ND)?-[34]\.0|CC0-1\.0|MIT|Apache-2\.0|BSD-[23]-Clause|MPL-2\.0|EUPL-1\.2|Unlicense"
    r"|ODbL-1\.0|ODC-By-1\.0|PDDL-1\.0|CDLA-(?:Permissive|Sharing)-1\.0|[AL]?GPL-3\.0-(?:only|or-later)"
)


def _authors(archive: Archive) -> list[str]:
    """Each of them once, however its spaces and capitals were typed."""
    names: dict[str, str] = {}
    for name in archive.record.citation.authors:
        names.setdefault("".join(name.casefold().split()), name)
    return list(names.values()) or [f"The {archive.record.name} archive"]


def _person(name: str) -> dict[str, str] | None:
    """`Family, Given` is a person, unlike `Acme, Inc.` Any other name may be an organisation's."""
    parts = [part.strip() for part in name.split(",")]
    is_person = len(parts) == 2 and all(parts) and not _COMPANY.search(parts[1].replace(".", ""))
    return {"family-names": parts[0], "given-names": parts[1]} if is_person else None


def cff(archive: Archive) -> str:
    citation, latest = archive.record.citation, archive.runs[-1]
    fields = {
        "cff-version": "1.2.0",
        "message": "If you use these data, please cite them as below.",
        "type": "dataset",
        "title": archive.title,
        "authors": [_person(name) or {"name": name} for name in _authors(archive)],
        "version": latest.run_id,
        "date-released": latest.entry.started[:10],
        **({"license": archive.licence} if _SPDX.fullmatch(archive.licence) else {}),
        **citation.model_dump(include={"doi", "url"}, exclude_none=True),
    }
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)


def _tex(text: str) -> str:
    return re.sub(r"[\\~^{}&%$#_]", lambda found: _TEX.get(found[0], f"\\{found[0]}"), " ".join(text.split()))


def bibtex(archive: Archive) -> str:
    citation, latest = archive.record.citation, archive.runs[-1]
    year = latest.entry.started[:4]
    names = [
        _tex(name) if _person(name) and " and " not in name else f"{{{_tex(name)}}}"
        for name in _authors(archive)
    ]
    addresses = citation.model_dump(include={"doi", "url"}, exclude_none=True)
    fields = {
        "title": f"{{{_tex(archive.title)}}}",
        "author": " and ".join(names),
        "year": year,
        "note": _tex(f"Data set, up to run {latest.run_id}. Made with swaybench"),
        **{key: text.replace("{", "%7B").replace("}", "%7D") for key, text in addresses.items()},
    }
    lines = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items())
    return f"@misc{{{slug(archive.record.name).partition('_')[0]}{year},\n{lines}}}\n"


def licence(archive: Archive) -> str:
    terms = (
        "are licensed under Creative Commons Attribution 4.0\n"
        "International (CC-BY-4.0): https://creativecommons.org/licenses/by/4.0/legalcode"
        if archive.licence == DEFAULT_LICENCE
        else f"are under these terms: {archive.licence}"
    )
    return (
        f"{archive.title}\n\nThe data and pages in this folder {terms}\n\n"
        f"Credit: {'; '.join(_authors(archive))}. CITATION.cff gives the full citation.\n\n"
        'Credit swaybench\'s bundled questions, which are CC-BY-4.0, as "swaybench question banks".\n'
        "verify.py and the pages' scripts are part of swaybench, under the MIT licence.\n"
        "The replies are models' output, to which their providers' terms may also apply.\n"
    )
