"""One self-contained page for a result. It holds names and paths, but no face."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from html import escape

from app.evaluation.charts import charts_of
from app.evaluation.result import Result

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2937; background: #fff;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: 0 } h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
p { color: #4b5563; margin: .25rem 0; overflow-wrap: anywhere }
section { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #e5e7eb }
.figures td:nth-child(2) { font-weight: 600 }
.figures :is(td, th):nth-child(n+2) { text-align: right; white-space: nowrap }
.problems td:nth-child(3) { overflow-wrap: anywhere }
:is(.figures, .settings) table { width: auto }
.charts { display: grid; gap: 1.5rem; margin-top: 2rem;
          grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)) }
figure { margin: 0 } figcaption { font-weight: 600 } img { width: 100% }
"""
_CAVEAT = (
    "A face that was not found or not usable counts as an error. Error bars treat trials as "
    "independent, so they are too narrow where one person gives many."
)


def report_page(result: Result) -> str:
    settings = result.settings
    title = f"Limen {settings['protocol']}: {settings['descriptor']}, {settings['method']}"
    counts = ", ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in result.counts.items())
    simulated = "The probes passed through a simulated camera." if settings["degrade"] else ""
    charts = "".join(
        f'<figure><figcaption>{name}</figcaption><img alt="{name}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"></figure>'
        for name, svg in charts_of(result).items()
    )
    failures = ", ".join(f"{kind}: {count}" for kind, count in result.failures.items())
    problems = map(astuple, result.problems)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
<h1>{escape(title)}</h1>
<p>{escape(settings["data"])} ({counts}). {simulated}</p>
<h2>Figures</h2>
{_table("figures", *result.table())}
<p>{_CAVEAT}</p>
<div class="charts">{charts}</div>
<h2>Settings</h2>
{_table("settings", ("Setting", "Value"), settings.items())}
<h2>Problems</h2>
<p>{escape(failures) or "None."}</p>
{_table("problems", ("Kind", "Person", "File", "Detail"), problems) if failures else ""}
</html>
"""


def _table(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>\n"

    body = "".join(row("td", cells) for cells in rows)
    return f'<section class="{name}"><table>\n{row("th", columns)}{body}</table></section>'
