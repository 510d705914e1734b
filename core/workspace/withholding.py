"""The files that no party gets: those that usually hold secrets, and those that the repository keeps encrypted."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from disputatio.core.base import places
from disputatio.core.errors import InputError
from disputatio.core.workspace.content import is_program, may_be_run
from disputatio.core.workspace.git import EXECUTABLE_MODE, FILE_MODE, Entry, Repository, fields
from disputatio.core.workspace.names import escaped

SECRET, ENCRYPTED = "usually holds secrets", "is declared to be encrypted"

_SECRET_NAME = re.compile(
    r"""(^|/)(
        \.env([._-][^/]*)? | [^/]*\.env | \.envrc | \.flaskenv | \.dev\.vars(\.[^/]*)? | \.secrets?\.[^/]*
      | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|boto|my\.cnf|terraformrc)
      | \.vault[_-](token|pass(word)?)(\.txt)? | local\.settings\.json | ([^/]*\.)?kubeconfig(\.ya?ml)?
      | id_(rsa|dsa|ecdsa|ed25519)[^/.]*
      | \.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|properties|tfrc\.json))?
      | (client_secret|service[_-]?account|application_default_credentials)[^/]*\.json
      | [^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfstate|tfvars(\.json)?)
      | \.(ssh|gnupg)/.* | \.docker/(config\.json|\.token_seed|(trust|machine|secrets)/.*)
      | \.config/gh/hosts\.yml | \.config/gcloud/.+ | \.codex/auth\.json
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
_IN_A_SECRET_FOLDER = re.compile(r"(^|/)\.(aws|kube)/.", re.I)
_COPY = re.compile(r"(~|#|[._-](bak|backup|old|orig|save|sw[op]|tmp|copy|\d+)| copy( \d+)?| \(\d+\))$", re.I)
_TEMPLATE = re.compile(r"(^|[/._-])(example|sample|template|tmpl|tpl|dist|schema|d\.ts)(\.env|\.tfvars)?$", re.I)
_JOB = re.compile(r"(^|/)(workflows|actions/.+|\.circleci|\.buildkite|\.gitlab(/.+)?|tasks|handlers)/[^/]*\.ya?ml$")
_PEM_LABEL = re.compile(rb"-----BEGIN ([^\n-]{1,60})-----")
_PUBLIC_LABEL = re.compile(rb".*(CERTIFICATE( REQUEST)?|PUBLIC KEY( BLOCK)?|CRL|PARAMETERS)")
_LONGEST_CERTIFICATES = 2**21

_ENCRYPTS = re.compile(r"crypt|sops|secret|vault|gpg|strongbox|agebox|agenix|(?<![a-z])r?age(?![a-z])", re.I)
_ENCRYPTED_COPIES = (".gpg", ".age", ".secret", ".enc", ".sops")
_SETTINGS_NAME = re.compile(r"(\.(ya?ml|json|ini|toml|conf|properties|txt)|(^|/)[^/.]+)$", re.I)
_CIPHERTEXT = re.compile(rb"""\A(\$ANSIBLE_VAULT;|\0GITCRYPT)|mac"?\s?[:=]\s?"?ENC\[AES256_GCM,data:[\w+/=]{40}""")
_SOPS_RULE = re.compile(r"""^[ \t-]*path_regex:[ \t]*(?:'(.*)'|"(.*)"|(\S+))""", re.M)


def has_secret_name(path: str) -> bool:
    """An editor's or a person's copy of such a file counts too. A folder's path ends with a slash."""
    if _TEMPLATE.search(path) or _JOB.search(path):
        return False
    original = re.sub(r"(^|/)(#|\.(?=\.))", r"\1", path)
    for _ in range(3):
        if _SECRET_NAME.search(original):
            return True
        original, copies = _COPY.subn("", original)
        if not copies:
            break
    return bool(_IN_A_SECRET_FOLDER.search(path)) and not (path.endswith("/") or is_program(path))


def holds_secrets(path: str, content: Callable[[], bytes | None] = bytes) -> bool:
    """By its name, unless `content` shows it to be a certificate or a public key."""
    if not has_secret_name(path):
        return False
    data = (path.lower().endswith((".pem", ".key")) and content()) or b""
    labels = _PEM_LABEL.findall(data) if len(data) < _LONGEST_CERTIFICATES and b"PRIVATE" not in data else []
    return not (labels and all(map(_PUBLIC_LABEL.fullmatch, labels)))


def withheld_and_run(path: str, mode: str, reason: str, data: bytes | None) -> bool:
    """Whether a withheld file may be run, so that a review which lacks it is incomplete."""
    return mode == EXECUTABLE_MODE or may_be_run(path, (data or b"") if reason == SECRET else b"")


def withheld(paths: Iterable[Path]) -> dict[Path, str]:
    """Of these files on disk, in a repository or not, those that are withheld, and why. Links are followed."""
    real = {path: Path(os.path.realpath(path)) for path in paths}
    hidden = encrypted_on_disk(real.values())
    reasons = {path: ENCRYPTED for path, file in real.items() if file in hidden}
    for path, file in real.items():
        if any(holds_secrets(name.as_posix(), partial(start_of, file)) for name in (path, file)):
            reasons[path] = SECRET
    return reasons


def encrypted_on_disk(files: Iterable[Path]) -> set[Path]:
    """Those of these files, with no link in their paths, that their repositories declare encrypted."""
    by_repository: defaultdict[Path, dict[str, Path]] = defaultdict(dict)
    root_of = cache(lambda folder: places.repository_root(Path(folder)))
    for file in files:
        if root := root_of(str(file).rpartition("/")[0] or "/"):
            by_repository[root][escaped(str(file)[len(str(root)) :].lstrip("/"))] = file
    found: set[Path] = set()
    for root, own in by_repository.items():
        try:
            repository = Repository(root, alone=True)
        except InputError as error:  # git is absent, or distrusts the repository's owner
            if re.search(rf"(?i)filter=\S*(?:{_ENCRYPTS.pattern})".encode(), start_of(root / ".gitattributes") or b""):
                raise InputError(f"{root} has encrypted files, and only git can say which. {error}") from error
            continue
        found |= {own[place] for place in encrypted(repository, own)}
    return found


def start_of(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(_LONGEST_CERTIFICATES)
    return None


def encrypted(repository: Repository, wanted: Collection[str], trees: Iterable[dict[str, Entry]] = ()) -> set[str]:
    """Those of the paths from the root that the working files, the last commit or one of `trees` declare encrypted."""
    if not wanted:
        return set()
    found = _by_attributes(repository, wanted, None)
    working = fields(repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    found |= _by_copies(working, wanted)
    for place in (place for place in working if place.endswith(".sops.yaml")):
        found |= _by_sops_rules(place, start_of(repository.on_disk(place)) or b"", wanted)
    trees = list(trees)
    if (head := repository.commit("HEAD")) and repository.tree(head) not in trees:
        trees.append(repository.tree(head))
    for tree in trees:
        found |= declared_in(repository, tree, wanted)
    return found


def declared_in(repository: Repository, tree: dict[str, Entry], wanted: Collection[str]) -> set[str]:
    """Those that one stored version declares encrypted: by an attribute, a rule for sops, or their ciphertext."""

    def read(chosen: list[str]) -> Iterator[tuple[str, bytes]]:
        files = [place for place in chosen if place in tree and tree[place].mode in (FILE_MODE, EXECUTABLE_MODE)]
        return zip(files, (next(chunks, b"") for chunks in repository.blobs([tree[p].id for p in files])), strict=True)

    attributes = {place: entry for place, entry in tree.items() if place.endswith(".gitattributes")}
    found = _by_attributes(repository, wanted, attributes)
    for place, rules in read([place for place in tree if place.endswith(".sops.yaml")]):
        found |= _by_sops_rules(place, rules, wanted)
    found |= _by_copies(tree, wanted)
    # Ciphertext is no secret. It matters only where the working file is another, and so may have been decrypted.
    if settings := [place for place in wanted if place in tree and _SETTINGS_NAME.search(place)]:
        changed = repository.differing(tree)
        found |= {place for place, data in read([p for p in settings if p in changed]) if _CIPHERTEXT.search(data)}
    return found


def _by_attributes(repository: Repository, wanted: Collection[str], stored: dict[str, Entry] | None) -> set[str]:
    said = repository.attributes(list(wanted), ("filter", "diff"), stored)
    return {place for place, value in said if _ENCRYPTS.search(value)}


def _by_copies(files: Iterable[str], wanted: Collection[str]) -> set[str]:
    """git-secret, BlackBox and others commit an encrypted copy beside the file."""
    return {place.rpartition(".")[0] for place in files if place.endswith(_ENCRYPTED_COPIES)}.intersection(wanted)


def _by_sops_rules(config: str, rules: bytes, wanted: Collection[str]) -> set[str]:
    """A rule for every file, or for every YAML file, only says which key to use, and declares nothing."""
    found: set[str] = set()
    folder = config.removesuffix(".sops.yaml")
    for single, double, bare in _SOPS_RULE.findall(rules.decode(errors="replace"))[:100]:
        import regex  # unlike `re`, it can be given a time limit

        pattern = single or double.replace("\\\\", "\\") or bare
        with suppress(regex.error, TimeoutError, RecursionError):
            if re.search(r"\{\d{3}", pattern) or len(pattern) > 500:  # counted repeats are unrolled
                continue
            for place in (place for place in wanted if place.startswith(folder) and place != config):
                names = place.removeprefix(folder), f"x{posixpath.splitext(place)[1]}"
                if regex.search(pattern, names[0], timeout=1) and not regex.search(pattern, names[1], timeout=1):
                    found.add(place)
    return found
