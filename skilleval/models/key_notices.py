"""Tell the user which key goes to which host, where that host is not the key's provider."""

from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from msgspec import Struct

from skilleval.core.calls import Reply, Request
from skilleval.core.model_spec import ModelSpec
from skilleval.core.protocols import Model
from skilleval.core.text import listing

# The first word of a key's variable tells the domain of the provider that issues such keys.
_PROVIDER_DOMAINS = {
    "ANTHROPIC": "anthropic.com",
    "AZURE": "azure.com",
    "CLAUDE": "anthropic.com",
    "CODEX": "openai.com",
    "DEEPSEEK": "deepseek.com",
    "GEMINI": "googleapis.com",
    "GOOGLE": "googleapis.com",
    "GROQ": "groq.com",
    "MISTRAL": "mistral.ai",
    "OPENAI": "openai.com",
    "OPENROUTER": "openrouter.ai",
}


class KeyRoute(Struct, frozen=True):
    """The key in this environment variable is sent to this host."""

    variable: str
    host: str


def foreign_routes(variables: Iterable[str], address: str) -> list[KeyRoute]:
    """Return a route for each variable whose provider does not own the address."""
    parts = urlsplit(address)
    # An address from the environment may hold a password.
    host = parts.netloc.rpartition("@")[2] or "the server that your environment names"
    routes = []
    for variable in variables:
        domain = _PROVIDER_DOMAINS.get(variable.partition("_")[0])
        if domain is None or not f".{parts.hostname}".endswith(f".{domain}"):
            routes.append(KeyRoute(variable, host))
    return routes


class KeyNotices:
    """The models of one command share this, so that each route is told once.

    Routes are held back until a call is about to go out, since a cached run sends no key.
    """

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._waiting: dict[KeyRoute, list[ModelSpec]] = {}
        self._told: set[KeyRoute] = set()

    def expect(self, routes: Iterable[KeyRoute], spec: ModelSpec) -> None:
        for route in routes:
            if route not in self._told:
                self._waiting.setdefault(route, []).append(spec)

    def tell(self) -> None:
        for route, specs in self._waiting.items():
            names = listing(list(dict.fromkeys(f"the {spec.role}" for spec in specs)))
            options = listing(list(dict.fromkeys(spec.key_option for spec in specs)))
            self._say(
                f"The key in {route.variable} is sent to {route.host}, for {names}. "
                f"To send another key, name its variable with {options}."
            )
            self._told.add(route)
        self._waiting.clear()


class Announced:
    """A model that makes no call until every key that is known to be needed has been told."""

    def __init__(
        self,
        model: Model,
        routes: Callable[[], list[KeyRoute]],
        spec: ModelSpec,
        notices: KeyNotices,
    ) -> None:
        self._model = model
        self._routes = routes
        self._spec = spec
        self._notices = notices
        self._expected = False

    def expect_calls(self) -> None:
        """Have this model's key told before the next call of any model."""
        if not self._expected:
            self._notices.expect(self._routes(), self._spec)
            self._expected = True

    async def complete(self, request: Request) -> Reply:
        self.expect_calls()
        self._notices.tell()
        return await self._model.complete(request)
