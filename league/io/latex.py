"""Write tables in LaTeX. They need only booktabs, with any engine and any encoding of the fonts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from goleague.league.io.text_table import TextTable, mark_of
from goleague.selfplay.core.text_files import printable

_ROWS_A_PAGE = 40
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_ESCAPES = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[*'`"},  # These could join the line break or the sign before them.
    **{c: rf"\texttt{{\symbol{{{ord(c)}}}}}" for c in '"^~'},  # TeX's roman font lacks these.
    **{chr(0x3B1 + n): f"$\\{name}$" for n, name in enumerate(_GREEK.split()) if name != "-"},
    **{"\\": r"\textbackslash{}", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    "\0": "{}",  # It stands between two signs that would become one, such as two hyphens.
    **{"−": "$-$", "×": r"$\times$", "±": r"$\pm$", "–": "--", "—": "---", "…": r"\dots{}"},
}
_LETTERS = re.compile(r"[ -~À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-ž]")
"""What pdfLaTeX can set in its default fonts."""
_DEFINITIONS = {
    r"\_": r"\def\_{\texttt{\symbol{95}}}% LaTeX's own is a rule, which no search finds.",
    r"\$": r"\def\${\texttt{\symbol{36}}}% LaTeX's own may bring in a Type 3 font.",
    r"\leaguechar": r"\providecommand{\leaguechar}[2]{\ifdefined\Umathchar#1\else[U+#2]\fi}"
    "% pdfLaTeX has no font for these.",
}


def to_latex(tables: Sequence[TextTable], notes: Sequence[str]) -> str:
    """The notes are comments, for the author's caption. A long table is split into pages."""
    tabulars = "\n\n\\medskip\n".join(
        "\n".join(_tabular(table, table.rows[start : start + _ROWS_A_PAGE]))
        for table in tables
        for start in range(0, len(table.rows) or 1, _ROWS_A_PAGE)
    )
    lines = [
        r"% \input this file, with \usepackage{booktabs} in the preamble.",
        *(f"% {printable(note)}" for note in notes),
        r"\begingroup",
        *(definition for command, definition in _DEFINITIONS.items() if command in tabulars),
        f"{tabulars}%",
        r"\endgroup",
    ]
    body = "\n".join(lines) + "\n"
    return f"% {mark_of(body.encode())}\n{body}"


def escaped(text: str) -> str:
    apart = re.sub(r"(?<=([-,]))(?=\1)", "\0", unicodedata.normalize("NFC", printable(text)))
    return "".join(map(_character, apart))


def _character(c: str) -> str:
    return _ESCAPES.get(c) or (c if _LETTERS.match(c) else rf"\leaguechar{{{c}}}{{{ord(c):04X}}}")


def _tabular(table: TextTable, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    columns = "l" * table.names + "r" * (len(table.headings) - table.names)
    yield rf"\begin{{tabular}}{{{columns}}}"
    yield r"\toprule"
    if table.spans:
        cells, rules, first = [""] * table.names, "", table.names + 1
        for title, count in table.spans:
            cells.append(rf"\multicolumn{{{count}}}{{c}}{{{escaped(title)}}}")
            rules += rf"\cmidrule(lr){{{first}-{first + count - 1}}}"
            first += count
        yield rf"{' & '.join(cells)} \\ {rules}"
    yield _row(table.headings)
    yield r"\midrule"
    yield from map(_row, rows)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"
