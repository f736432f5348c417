"""Pages and figures are signed, and replace only signed files."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from sim.analysis.errors import AnalysisError

SIGNATURE = "Written by uav-mec-sim analysis"
_END_BYTES = 1 << 16  # a signature is near the start of a page or a PNG, and near the end of a PDF


def is_signed(path: Path, signature: str = SIGNATURE) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(0, path.stat().st_size - _END_BYTES))
        return signature.encode() in head + file.read()


def refuse_unsigned(path: Path, signature: str = SIGNATURE) -> None:
    if path.exists() and not is_signed(path, signature):
        raise AnalysisError(
            f"{path} exists, and analysis did not write it. Move it, or choose another --out."
        )


def write_page(path: Path, template: str, **values: object) -> None:
    page = render(template, signature=SIGNATURE, **values)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def render(template: str, **values: object) -> str:
    """Fill in a template, escaping every value."""
    templates = Environment(
        loader=PackageLoader("sim.analysis.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(template).render(**values)
