"""The bearer token for HTTP."""

import os
import re
import secrets
from pathlib import Path

from vaultindex.errors import VaultError
from vaultindex.files.atomic import replace_file
from vaultindex.files.locking import folder_lock

HOW_TO_SEND = (
    'Send the header "Authorization: Bearer TOKEN", where TOKEN is what `vaultindex token` prints.'
)


def bearer_token(cache_dir: Path) -> str:
    """VAULTINDEX_TOKEN, or one that is made once and kept for the owner only."""
    if token := os.environ.get("VAULTINDEX_TOKEN", "").strip():
        return _checked(token, "VAULTINDEX_TOKEN", "unset")
    file = cache_dir / "token"
    try:
        cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with folder_lock(cache_dir):
            file.touch(mode=0o600)
            if not (token := file.read_text("utf-8-sig", "replace").strip()):
                token = secrets.token_urlsafe(32)
                replace_file(file, token.encode())
    except OSError as error:
        raise VaultError(
            f"The token cannot be kept in {cache_dir}: {error.strerror}. "
            "Set VAULTINDEX_TOKEN, or set VAULTINDEX_CACHE_DIR to a writable folder."
        ) from error
    return _checked(token, str(file), "delete")


def _checked(token: str, source: str, remove: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise VaultError(f"{source} must be ASCII without spaces. Change or {remove} it.")
    return token
