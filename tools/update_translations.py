"""Update and compile the translation catalogs: `python -m tools.update_translations`."""

import io
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[1]
CATALOG_PATHS = sorted(ROOT.glob("practice/locale/*/LC_MESSAGES/django.po"))
_KEYWORDS = DEFAULT_KEYWORDS | {"gettext_lazy": None, "ngettext_lazy": (1, 2)}


def _read_sources() -> Iterator[str]:
    for path in sorted(ROOT.glob("practice/**/*.py")):
        yield path.read_text("utf-8")
    for path in sorted(ROOT.glob("templates/**/*.html")):
        yield "\n".join(map(str.strip, templatize(path.read_text("utf-8")).splitlines()))


def build_updated_catalog(path: Path) -> Catalog:
    """Read the catalog at `path`, add the source's new messages and delete its unused ones."""
    with path.open("rb") as file:
        catalog = read_po(file)
    used = set()
    for source in _read_sources():
        for _, text, _, context in extract("python", io.BytesIO(source.encode()), _KEYWORDS):
            message = catalog.get(text, context) or catalog.add(text, context=context)
            used.add((message.id, context))
    for message in list(catalog):
        if message.id and (message.id, message.context) not in used:
            catalog.delete(message.id, message.context)
    return catalog


def find_untranslated(catalog: Catalog) -> list[str]:
    return [str(message.id) for message in catalog if not message.string or not all(message.string)]


def main() -> None:
    for path in CATALOG_PATHS:
        catalog = build_updated_catalog(path)
        with path.open("wb") as source, path.with_suffix(".mo").open("wb") as compiled:
            write_po(source, catalog, width=0, no_location=True)
            write_mo(compiled, catalog)
        missing = find_untranslated(catalog)
        print(f"{path.relative_to(ROOT)}: {len(missing)} to translate", *missing, sep="\n  ")


if __name__ == "__main__":
    main()
