"""The words that `--find` takes: the catalogue's classes, their plurals and other names, and groups."""

from difflib import get_close_matches
from functools import cache, lru_cache

from framehawk.project.catalogue import CATALOGUE

ALL = "all"
MOTOR_VEHICLES = ("car", "motorcycle", "bus", "truck")
CLASSES = tuple(dict.fromkeys(name for entry in CATALOGUE.values() for name in entry.classes))
GROUPS = {"vehicle": ("bicycle", *MOTOR_VEHICLES), ALL: CLASSES}
OTHER_NAMES = {
    "person": ("people", "pedestrian", "human"),
    "plate": ("license plate", "licence plate", "number plate", "licenseplate", "numberplate"),
    "bicycle": ("bike",),
    "motorcycle": ("motorbike",),
    "truck": ("lorry",),
    "airplane": ("aeroplane", "plane"),
    "couch": ("sofa",),
    "tv": ("television",),
    "cell phone": ("phone", "mobile phone"),
    "mouse": ("mice",),
    "knife": ("knives",),
    "skis": ("ski",),
}
ALSO_IN_USERS_MODELS = {"vehicle": ("van", "tricycle")}


def classes_of(word: str) -> tuple[str, ...]:
    """A word that the catalogue does not know stands for itself."""
    name = _name_of(word)
    return GROUPS.get(name, (name,))


@lru_cache(maxsize=256)
def spellings(word: str) -> frozenset[str]:
    """The casefolded names that a user's model may have for what the word means."""
    name = _name_of(word)
    meant = {name, *classes_of(word)}
    forms = {form for form, its in _names().items() if its in meant} or _plural_or_singular(name)
    forms |= {form for other in ALSO_IN_USERS_MODELS.get(name, ()) for form in (other, plural(other))}
    return frozenset({word.casefold()} | {form.replace(" ", gap) for form in forms for gap in " _-"})


def no_such_class(word: str, flag: str = "--find") -> str:
    close = [form for form in _names() if word in form.split()] + get_close_matches(word, _names(), 9, 0.5)
    nearest = list(dict.fromkeys(_names()[form] for form in close))[:5] or ["person", "vehicle", "face"]
    return (
        f"{flag} knows no class {word!r}. The nearest are: {', '.join(nearest)}. "
        "For a class of your own, add --model with a network that knows it."
    )


def _name_of(word: str) -> str:
    plain = " ".join(word.casefold().replace("_", " ").replace("-", " ").split())
    return _names().get(plain, plain)


@cache
def _names() -> dict[str, str]:
    """By each way to say it."""
    return {
        form: name
        for name in (*GROUPS, *CLASSES)
        for other in (name, *OTHER_NAMES.get(name, ()))
        for form in (other, plural(other))
    }


def plural(name: str) -> str:
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith(("s", "x", "ch", "sh")) else f"{name}s"


def _plural_or_singular(name: str) -> set[str]:
    singulars = (name[:-1], name[:-2], f"{name[:-3]}y")
    return {name, plural(name), *(each for each in singulars if plural(each) == name)}
