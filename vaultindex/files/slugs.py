"""Names as slugs: for a project's folder, a decision's file, and the tags that name a project."""

import re
from functools import lru_cache
from unicodedata import category

from vaultindex.files.names import safe_name
from vaultindex.text.folding import fold_accents, fold_case

# As in "C++17", "Disney+" and "F#", but not "React+Redux" or "issue#42".
_PLUS = re.compile(r"(?<=\w)(?:\+\+|\+(?![\w+]))")
_SHARP = re.compile(r"(?<=\b[^\W\d_])[#♯]")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[^\w\s]++(?=\d)")


def exact_slug(name: str) -> str:
    """As `project_slug`, but v1.10 and v11.0 stay apart."""
    return project_slug(_BETWEEN_DIGITS.sub(" ", name))


@lru_cache(maxsize=1024)
def project_slug(name: str) -> str:
    """As `slugify`, but C, C++ and C# stay apart."""
    spelt_out = _PLUS.sub(lambda signs: " plus " * len(signs[0]), name)
    return slugify(_SHARP.sub(" sharp ", spelt_out))


def slugify(name: str) -> str:
    """Turn "Café_Menu v2.0" into "cafe-menu-v20". Empty for a name without a letter or digit."""
    kept = filter(_is_kept_in_a_slug, fold_case(name))
    slug = "-".join(re.findall(r"[^\s_-]+", "".join(map(_in_ascii_if_possible, kept))))
    return safe_name(slug).rstrip("-") if any(map(str.isalnum, slug)) else ""


def _in_ascii_if_possible(character: str) -> str:
    """Letters that have no ASCII form stay, or "订单 API" and "支付 API" would be one project."""
    plain = fold_accents(character)
    return plain if re.fullmatch(r"\w*", plain, re.ASCII) else character


def _is_kept_in_a_slug(character: str) -> bool:
    is_emoji_selector = "\ufe00" <= character <= "\ufe0f"
    return (category(character)[0] in "LMNZ" or character in "\t\n_-") and not is_emoji_selector
