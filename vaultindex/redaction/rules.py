"""Secrets known by their own shape, or by the syntax around them. To know another, add a rule."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vaultindex.redaction.values import Evidence, evidence, is_placeholder, is_random


class Secret(NamedTuple):
    start: int
    stop: int
    kind: str
    """For messages: "a password", "a GitHub token"."""


def _is_filled_in(value: str) -> bool:
    is_variable = re.fullmatch("[A-Z]+(?:[_-][A-Z]+)+", value)
    return not is_variable and not is_placeholder(value)


def _is_a_value(value: str) -> bool:
    return _is_filled_in(value) and evidence(value) >= Evidence.PLAIN


def _is_unusual(value: str) -> bool:
    return evidence(value) >= Evidence.UNUSUAL


def _is_generated(value: str) -> bool:
    return evidence(value) is Evidence.GENERATED


def _is_generated_in_mixed_case(value: str) -> bool:
    """Unlike a hash or a UUID, which prose about secrets often names."""
    return _is_generated(value) and all(
        re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d")
    )


class Rule(NamedTuple):
    kind: str
    clues: tuple[str, ...]
    """In lower case. The pattern is tried only on a text that holds one of them."""
    pattern: str
    """Group 1 is the secret. Bound or make possessive each repeat, so that time stays linear."""
    accepts: Callable[[str], bool] = _is_filled_in


def _token(kind: str, prefixes: str, rest: str = r"[\w-]{20,}+") -> Rule:
    """A token that starts with one of a provider's prefixes."""
    starts = prefixes.split()
    start = re.compile("|".join(map(re.escape, starts)))

    def is_real(token: str) -> bool:
        """Unlike `ghp_xxxx...` and `sk-learn-compatible-wrappers`."""
        body = start.sub("", token, count=1)
        has_long_run = re.search(r"(?=[A-Za-z]{0,15}\d)[A-Za-z0-9]{16}", body)
        return not is_placeholder(body) and bool(has_long_run or is_random(body) or body.isdigit())

    pattern = rf"(?<![A-Za-z0-9])((?:{start.pattern}){rest})"
    return Rule(kind, tuple(map(str.lower, starts)), pattern, is_real)


_DOTTED = r"[\w-]{16,}+(?>(?:\.[\w-]++)*)"
_BASE64 = r"[\w+/=-]{20,}+"
_UNBROKEN = r"[A-Za-z0-9]{30,}+"

_TOKENS = [
    _token("an API key", "sk-", r"[\w-]{16,}+"),
    _token("an API key", "gsk_ r8_ xai- pplx- dapi hf_ secret_ ntn_ lin_api_ sbp_", _UNBROKEN),
    _token(
        "an API key",
        "nvapi- tvly- pcsk_ lsv2_ sb_secret_ figd_ xkeysib- PMAK- NRAK- NRAA- NRIQ- NRII- rnd_",
    ),
    _token("a Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"\w{10,}+"),
    _token("a payment key", "sq0atp- sq0csp- shpat_ shpss_ shpca_ shppa_"),
    _token("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}+"),
    _token("a GitLab token", "glpat- glptt- glrt- gldt- glcbt- gloas- glagent- glft-", _DOTTED),
    _token("a Slack token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"[\w-]{10,}+"),
    _token("an AWS key", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token("a Google key", "AIza GOCSPX- ya29.", _DOTTED),
    _token("a SendGrid key", "SG.", r"[\w-]{16,}+\.[\w-]{16,}+"),
    _token("a Sentry token", "sntrys_ sntryu_ sntrya_", _BASE64),
    _token("a Grafana token", "glsa_ glc_ eyJrIjoi", _BASE64),
    _token("a Tailscale key", "tskey-", r"[\w-]{12,}+"),
    _token("a registry token", "pypi-Ag dckr_pat_"),
    _token("a registry token", "npm_ rubygems_ CLOJARS_ AKCp", _UNBROKEN),
    _token("a cloud token", "dop_v1_ doo_v1_ dor_v1_ nfp_ pul- fo1_ fm2_ HRKU- pscale_", _BASE64),
    _token("a secret store's token", "hvs. hvb. ops_eyJ", _DOTTED),
    _token("a Doppler token", "dp.", r"(?:[\w-]{2,35}+\.){1,2}" + _UNBROKEN),
    _token("a NuGet key", "oy2", r"[a-z0-9]{43}\b"),
    _token("an Atlassian token", "ATATT ATCTT ATBB", r"[\w=-]{24,}+"),
    Rule("a SonarQube token", ("sonar",), r"(?i:sonar[._]?login)\W{1,5}([0-9a-f]{40})\b"),
    _token("a Mailgun key", "key-", r"[0-9a-f]{32}\b"),
    _token("a Salesforce token", "00D", r"[A-Za-z0-9]{12}![\w.]{40,}+"),
    _token("a stream key", "live_", r"\d{6,12}_[A-Za-z0-9]{28,}+"),
    _token("an age key", "AGE-SECRET-KEY-1"),
    Rule(  # Most new providers choose this shape. The ids of objects have it too.
        "a token",
        ("_",),
        r"(?<![\w/-])(?!(?:id|msg|req|call|run|user|org|file|sub|evt|pk|pub)_)"
        r"([a-z]{2,8}+_(?=[A-Za-z]{0,20}\d)(?=[a-z\d]{0,9}[A-Z])[A-Za-z0-9]{28,200}+)(?![\w./-]\w)",
        _is_generated,
    ),
    Rule("an Azure DevOps token", ("azdo",), r"\b([A-Za-z0-9]{76}AZDO[A-Za-z0-9]{4})\b"),
    Rule("a Telegram token", (":aa",), r"(?<![A-Za-z0-9])((?:bot)?\d{8,10}:AA[\w-]{30,}+)"),
    Rule(
        "a JWT",
        ("eyj",),
        r"(?<![A-Za-z0-9])((?:(?<![\w-])eyJ[\w-]{6,}+|eyJ[\w-]{6,300}+)"  # The header,
        r"\.[\w-]{2,}+\.[\w+/=-]*+(?>(?:\.[\w-]++)*))",  # the claims and the signature.
    ),
]

_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# Between the lines of a key, also where it is quoted, commented out or a string in code.
_BREAK = r"""(?>(?:[\s>#"',]|\\[rn]?|\+(?=\s))*)"""
_KEY_LINE = r"(?:[\w+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}+)"
_KEY_LINES = rf"(?>(?:{_BREAK}{_KEY_LINE})+)"
_LAST_LINES = rf"(?:{_BREAK}[\w+/=.]{{1,15}}+){{0,3}}"
_ONE_SHORT_LINE = r"\r?\n(?=[A-Za-z]{0,15}\d)[\w+/=]++"
_KEY_END = rf"{_BREAK}-{{4,5}} ?END {_KEY_LABEL}"
_LOG_LINE = r"(?:\r?\n|\\{1,2}r|\\{1,2}n){1,2}+[^\n\\]{0,60}?[ \t]"

_PRIVATE_KEYS = [
    Rule(
        "a private key",
        ("private key",),
        rf"(-{{4,5}} ?BEGIN {_KEY_LABEL}"
        rf"(?:{_KEY_LINES}(?:{_LAST_LINES}{_KEY_END})?|{_ONE_SHORT_LINE}{_KEY_END}))",
    ),
    Rule(  # In a log, where each line starts with a time or a step's number.
        "a private key",
        ("private key",),
        rf"(-{{4,5}} ?BEGIN {_KEY_LABEL}(?>(?:{_LOG_LINE}[\w+/=]{{40,}}+)+)"
        rf"(?:(?:{_LOG_LINE}[\w+/=]++)?{_LOG_LINE}-{{4,5}} ?END {_KEY_LABEL})?)",
    ),
    Rule(
        "a PuTTY key",
        ("private-lines:",),
        r"Private-Lines: \d++\s++([\w+/=]++(?>(?:\r?\n[\w+/=]++(?![\w-]*+:))*))",
    ),
]

_ADDRESSES = [
    Rule(  # postgres://app:...@db
        "a password",
        ("://",),
        r"://(?:\$\{[^\s}]{1,99}+\}|[^\s:/@\[{]*+|\{+\w++\}+):(?!\d++[/?#])((?:[^\s/]{1,500}|[^\s/@]*+/[^\s:@]*+))@(?=[\w\[$<{])",
    ),
    Rule(  # The same, where the user is an email address.
        "a password", ("://",), r"://[^\s:/@]++@[\w.-]++:([^\s/]{1,100})@(?=\w)"
    ),
    Rule("a token", ("://",), r"://([\w-]{20,}+)@", _is_generated),
    Rule("a password", ("@tcp(", "@unix("), r"(?<=\w):([^\s:]{1,100})@(?:tcp|unix)\("),
    Rule("a password", ("jdbc:oracle",), r"jdbc:oracle:\w++:\w++/([^\s@]{1,100}+)@"),
    Rule(  # In a connection string, only a semicolon ends a value.
        "a password",
        ("pwd=", "password="),
        r"""(?<=\S);(?i:pwd|password)=([^\s;"'][^\n;"']{0,99}+)(?=;\S|;["'\r\n]|;\Z)""",
    ),
    Rule(
        "a webhook's key",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)"
        r"/([\w/-]{20,}+)",
    ),
    Rule("a webhook's key", ("/incomingwebhook/",), r"/IncomingWebhook/([\w/-]{20,}+)"),
    Rule(
        "a signature",
        ("sig=", "signature="),
        r"[?&](?:sig|(?:X-(?:Amz|Goog)-)?Signature)=([\w%+/=-]{16,}+)",
    ),
]

_AUTHORIZATION = r"""(?i:authorization)\\?["']?\]? ?(?:=>|[:=,])[ \t]*+\\?["'`]?"""
_SCHEME = r"(?i:basic|bearer|token|bot|negotiate|ntlm|api-?key|key|oauth|ssws)[ \t]++"
_NOT_PROSE = r"(?!(?i:tokens?|auth\w*+|headers?|scheme|is|and|or|with|for|in|to)\b)"
_CREDENTIAL = r"([\w+/=~-]++(?>(?:[.:|][\w+/=~-]++)*))(?!:?\.\.\.)"

_HEADERS = [
    Rule(
        "a credential",
        ("authorization",),
        _AUTHORIZATION + _SCHEME + _NOT_PROSE + _CREDENTIAL,
        lambda value: _is_a_value(value) and not re.fullmatch("[A-Z_]+|[a-z]+(_[a-z]+)+", value),
    ),
    Rule("a credential", ("authorization",), _AUTHORIZATION + _CREDENTIAL, _is_generated),
    Rule("a token", ("bearer",), r"\b[Bb]earer:?[ \t]++(?=\S{12})" + _CREDENTIAL, _is_unusual),
    Rule(
        "a cookie",
        ("cookie:",),
        r"""(?i:cookie): ([\w.-]++=[^\s;"'`]{8,}+(?>(?:; ?[\w.-]++=[^\s;"'`]*+)*))""",
        lambda cookies: any(_is_unusual(pair.partition("=")[2]) for pair in cookies.split(";")),
    ),
    Rule("a credential", ('"auth"',), r'"auth": ?"([A-Za-z0-9+/]{12,}+=*)"', _is_unusual),
]

_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_ARGUMENT = r"""["']?+((?<=')[^'\n]{1,200}+|(?<=")[^"\n]{1,200}+|[^\s"'`]++)"""


def _option(programs: str, option: str) -> Rule:
    """A password given to one of these programs after a short option."""
    names = programs.split(", ")
    pattern = rf"\b(?:{'|'.join(names)})\b{_SAME_COMMAND}\s{option}(?!-){_ARGUMENT}"
    return Rule("a password", tuple(names), pattern, _is_a_value)


_COMMANDS = [
    _option("mysql, mysqldump, mysqladmin, mariadb", r"-p(?!\d{1,5}[:\s])"),
    _option(
        "docker login, podman login, az login, oc login, mongo, mongosh, mongodump", r"-p (?!\d+:)"
    ),
    _option("redis-cli", "-a "),
    _option("sqlcmd, mosquitto_pub, mosquitto_sub", "-P "),
    _option("ldapsearch, ldapadd, ldapmodify", "-w "),
    _option("curl", r"""(?:-u|--user)[ =]?["']?[^\s:]{0,99}+:"""),
    _option("openssl", "-pass(?:in|out|word)? pass:"),
    Rule(  # Any program that takes a user and then a password.
        "a password",
        (" -u ", " --user"),
        rf" (?:-[uU]|--user(?:name)?) \S{{1,100}}+ -[pP] (?![-\d]){_ARGUMENT}",
        lambda value: _is_unusual(value) and ":" not in value,
    ),
    Rule("a password", ("sshpass",), rf"sshpass -p ?{_ARGUMENT}", _is_a_value),
]

_USER = r"""["'][^"'\n]{1,100}+["'], ?"""
_PASSWORD_ARGUMENT = r"""["']([^"'\n]{1,200}+)["'][)\]]"""
_CODE_AND_NOTES = [
    Rule(  # CREATE USER kim WITH PASSWORD '...'
        "a password",
        ("password", "identified"),
        r"(?:(?<![\w-])(?:PASSWORD|IDENTIFIED(?: WITH \w++)? BY)|(?<=' )identified by)"
        r" '([^'\n]{1,200}+)'",
        _is_a_value,
    ),
    Rule(  # auth=("admin", "...")
        "a password",
        ("auth", "credential"),
        rf"(?:[Aa]uth|Credentials?|auth\.basic)(?: ?[=:] ?)?[(\[]{_USER}{_PASSWORD_ARGUMENT}",
        _is_a_value,
    ),
    Rule(  # smtp.login("kim", "...")
        "a password",
        ("login(", "authenticate("),
        rf"(?:login|authenticate)\({_USER}{_PASSWORD_ARGUMENT}",
        _is_unusual,
    ),
    Rule(  # "The token that Kim sent for CI: ..."
        "a key or token",
        ("key", "token", "secret", "password", "unseal"),
        r"""(?i:api.?key|token|secret|password|unseal)(?![a-z])[^\n]{0,60}?[ "'`]"""
        r"([A-Za-z0-9][\w+/-]{31,200}+={0,2})"
        r"""(?![^\s"'`,.;)])(?!\.\w)""",
        _is_generated_in_mixed_case,
    ),
    Rule(  # {"value": "...", "name": "DB_PASSWORD"}
        "a password",
        ('"value"',),
        r'"value": ?"([^"\n]{1,999}+)",\s{0,40}+'
        r'"(?:name|key)": ?"\w{0,40}(?i:password|secret|token|api_?key)"',
        _is_a_value,
    ),
    Rule(  # "Login: admin / hunter2"
        "a password",
        ("login", "cred"),
        r"(?i:login|credentials|creds)\**:\** `?[\w.@-]{1,60}+`?(?: / |[:/])`?"
        r"([^\s`/]{1,100}+)(?<![.,])",
        _is_unusual,
    ),
    Rule(
        "a PIN",
        ("pin",),
        r"(?:\b|_)(?:PIN|[Pp]in(?= code))(?: code)?\** ?[:=]\** ?(\d{4,8})\b(?![.-]\d)",
    ),
]

RULES = [*_TOKENS, *_PRIVATE_KEYS, *_ADDRESSES, *_HEADERS, *_COMMANDS, *_CODE_AND_NOTES]
_CLUES = tuple({clue for rule in RULES for clue in rule.clues})


def secrets_by_rule(text: str, lower: str) -> Iterator[Secret]:
    clues = {clue for clue in _CLUES if clue in lower}
    for rule in RULES if clues else ():
        if not clues.isdisjoint(rule.clues):
            for found in re.finditer(rule.pattern, text, re.ASCII):
                if rule.accepts(found[1]):
                    yield Secret(*found.span(1), rule.kind)
