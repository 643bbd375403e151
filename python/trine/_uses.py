"""How all the code that a compiled function can reach uses the values around it.

Which object a local variable holds is not known. So an attribute's uses are kept by its name alone, and apply
to every object that *escapes*: that is read as a whole, and so may get into a local variable.
"""

from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from ._bytecode import Chain, Ending, Link
from ._libraries import ATTRIBUTE_EFFECTS, Effect


@dataclass(eq=False)
class Use:
    place: str = ""  # A file and line where it comes.
    escapes: bool = False
    endings: set[Ending] = field(default_factory=set)
    attributes: dict[str, "Use"] = field(default_factory=dict)
    items: dict[Any, "Use"] = field(default_factory=dict)

    @property
    def stores(self) -> bool:
        return Ending.STORE in self.endings or Ending.COUNT in self.endings

    @property
    def only_counts(self) -> bool:
        return self.endings == {Ending.COUNT} and not self.attributes and not self.items


WHOLE = Use(escapes=True)


class Uses:
    """It only grows, and `version` with it."""

    def __init__(self) -> None:
        self.attributes: dict[str, Use] = {}
        self.effects = Effect.NONE
        self.version = 0
        self._roots: dict[tuple[int, Link], Use] = {}
        self._chains: set[tuple[int, Chain]] = set()

    @property
    def probes(self) -> bool:
        """Whether an object's lack of an attribute may matter, though no chain leads from it to that."""
        return Effect.READS_ANYTHING in self.effects or any(
            Ending.PROBE in use.endings for use in self.attributes.values()
        )

    def note(self, effect: Effect) -> None:
        if effect not in self.effects:
            self.effects |= effect
            self.version += 1
            if Effect.INTERPOLATES | Effect.HAS_TEMPLATE in self.effects:
                self.effects |= Effect.FORMATS

    def add(self, code: CodeType, chain: Chain, line: int) -> Use:
        """Gives the use of the chain's first link."""
        place = f"{code.co_filename}:{line}"
        first = chain.links[0]
        root = (
            self._attribute(first.key, place) if first.kind == "attribute" else self._root(code, first, place)
        )
        if (id(code), chain) in self._chains:
            return root
        self._chains.add((id(code), chain))
        self.version += 1
        use = root
        for kind, key in chain.links[1:]:
            if kind == "attribute":
                use = use.attributes.setdefault(key, self._attribute(key, place))
            else:
                use = use.items.setdefault(key, Use(place))
        use.endings.add(chain.ending)
        use.escapes |= chain.ending not in (Ending.COUNT, Ending.TEST)
        return root

    def _root(self, code: CodeType, link: Link, place: str) -> Use:
        return self._roots.setdefault((id(code), link), Use(place))

    def _attribute(self, name: str, place: str) -> Use:
        if name not in self.attributes:
            self.attributes[name] = Use(place)
            self.note(ATTRIBUTE_EFFECTS.get(name, Effect.NONE))
        return self.attributes[name]
