"""OAuth clients. Anyone may register one, so a registration proves nothing: it is small, rationed and expires."""

import hmac
import re
import time
from dataclasses import asdict, dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from tablegate.access.caller import SCOPES
from tablegate.access.credentials import DAY
from tablegate.access.digests import digest
from tablegate.errors import invalid, shown
from tablegate.stores.state import Key, Put, State

UNUSED_SECONDS = 7 * DAY
IDLE_SECONDS = 365 * DAY
HOUR = 3600
# A hosted assistant registers for all of its users from a few addresses.
HOURLY_PER_NETWORK = 100
HOURLY_IN_ALL = 2000
MOST_REDIRECTS = 10
_DOCUMENTS_UNREACHABLE = Key("oauth-documents", "unreachable")

LOOPBACK = {"127.0.0.1", "::1", "localhost"}
# As an address spells them.
LOOPBACK_HOSTS = {f"[{name}]" if ":" in name else name for name in LOOPBACK}
LOOPBACK_ORIGIN = f"^http://(?:{'|'.join(map(re.escape, LOOPBACK_HOSTS))})"
# A browser would open these itself, or hand them to another browser, so the code could go to any site.
_BROWSER_SCHEMES = re.compile(
    r"about|blob|chrome.*|data|file|filesystem|ftp|intent|javascript|mailto|vbscript|view-source|wss?"
    r"|brave|firefox.*|googlechrome.*|microsoft-edge.*|opera-.*|x-safari-.*"
)


@dataclass(frozen=True)
class Client:
    id: str
    name: str
    # Normalised as a browser would, as is every URI that is compared with them.
    redirect_uris: list[str]
    scopes: list[str]
    # Empty for a public client.
    secret_digest: str

    def accepts(self, secret: str) -> bool:
        return not self.secret_digest or hmac.compare_digest(self.secret_digest, digest(secret))

    def returns_to(self, uri: str) -> bool:
        return _comparable(uri) in map(_comparable, self.redirect_uris)


def names_a_document(client_id: str) -> bool:
    """A registered client's id is a UUID."""
    return "://" in client_id


def document_host(client_id: str) -> str:
    """The one thing about such a client that it can't make up."""
    return urlsplit(client_id).netloc.lower() if names_a_document(client_id) else ""


def stop_offering_documents(state: State) -> None:
    """A client that is offered them never registers, so with no way out to the internet it could never connect."""
    state.commit(Put(_DOCUMENTS_UNREACHABLE, {}, expires_at=time.time() + HOUR))


def reaches_documents(state: State) -> bool:
    return not state.get(_DOCUMENTS_UNREACHABLE)


def claimed_scopes(scope: str | None) -> list[str]:
    return [each for each in SCOPES if each in (scope or "").split()] or list(SCOPES)


def may_register(state: State, address: str) -> bool:
    """Count one registration from an IP address, unless this hour's ration is spent."""
    hour = int(time.time() // HOUR)
    # The network's ration comes first, so that one network can't spend everyone's.
    rations = {_network(address): HOURLY_PER_NETWORK, "all": HOURLY_IN_ALL}
    return all(
        state.add(Key("oauth-registrations", f"{hour}#{name}"), 1, cap, (hour + 1) * HOUR).accepted
        for name, cap in rations.items()
    )


def register_client(state: State, client: Client) -> None:
    if len(client.redirect_uris) > MOST_REDIRECTS:
        raise invalid("redirect_uris", f"There are over {MOST_REDIRECTS} redirect URIs.", "Register fewer.")
    for uri in client.redirect_uris:
        if not is_safe_redirect(uri):
            remedy = "Use https, http on a loopback address, or an application's own scheme, with no user or fragment."
            raise invalid("redirect_uris", f"{shown(uri)} can't be a redirect URI.", remedy)
    store_client(state, client, UNUSED_SECONDS)


def keep_client(state: State, client_id: str) -> None:
    """For a client that a member has let in, each time that it shows it is still in use."""
    if not names_a_document(client_id) and (client := find_client(state, client_id)):
        store_client(state, client, IDLE_SECONDS)


def find_client(state: State, client_id: str) -> Client | None:
    item = state.get(_key(client_id))
    return Client(**item.data) if item else None


def display_name(claimed: str | None) -> str:
    """Without the invisible and direction-changing characters that could disguise it."""
    visible = "".join(each for each in " ".join((claimed or "").split()) if each.isprintable())
    return visible[:60].strip() or "Unnamed client"


def redirect_host(uri: str) -> str:
    """Where a person is sent back to, as they can recognise it."""
    parts = urlsplit(uri)
    if parts.scheme in ("http", "https"):
        return parts.netloc
    return f"{parts.scheme}://{parts.netloc}" if parts.netloc else f"{parts.scheme}:"


def stays_on_device(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme not in ("http", "https") or parts.hostname in LOOPBACK


def is_safe_redirect(uri: str) -> bool:
    parts = urlsplit(uri)
    if "#" in uri or "@" in parts.netloc or _BROWSER_SCHEMES.fullmatch(parts.scheme):
        return False
    return parts.scheme == "https" or stays_on_device(uri)


def _comparable(uri: str) -> str:
    """A desktop client listens on whichever port is free (RFC 8252, 7.3). Everything else must match exactly."""
    return re.sub(rf"({LOOPBACK_ORIGIN}):\d+/", r"\1/", uri)


def _network(address: str) -> str:
    """One subscriber has a whole IPv6 /64."""
    return str(ip_network((address, 64), strict=False)) if isinstance(ip_address(address), IPv6Address) else address


def store_client(state: State, client: Client, seconds: float) -> None:
    state.commit(Put(_key(client.id), asdict(client), expires_at=time.time() + seconds))


def _key(client_id: str) -> Key:
    return Key("oauth-clients", client_id)
