"""The scores from which a find is covered, by its class, its size and the search that made it."""

from typing import NamedTuple

from framehawk.detections import Detections
from framehawk.project.hiding import CLOSE_UP_SIZE, FACE, FACE_NETWORKS, HEAD, PERSON, PLATE, Hiding
from framehawk.project.specs import Pass
from framehawk.scores import PROBABILITY

VEHICLE = "vehicle"  # a kind of cue
BEYOND = 1e9  # any score
KINDS = PERSON, VEHICLE, FACE, PLATE  # hosts before their parts
PERSON_KIND, VEHICLE_KIND, FACE_KIND, PLATE_KIND = range(len(KINDS))
SAME_OBJECT = 0.5  # IoU
FRAGMENT = 0.8  # the share of a part's box that lies inside the whole's


class Rule(NamedTuple):
    """A large false find spoils the picture, so it needs a higher score."""

    least: float  # along a track that is covered, or where a cue supports it
    small: float  # for a find up to `small_size`
    large: float  # and from `large_size`
    small_size: float = 0.1  # as shares of the frame's longer side
    large_size: float = 0.4
    sure: float = 0.5  # from here, its loss is bridged and doubted


RULES = {
    FACE: Rule(0.08, 0.27, 0.4, 0.035, 0.15),
    PLATE: Rule(0.05, 0.06, 0.4, 0.008, 0.04),
    PERSON: Rule(0.05, 0.05, 0.35, 0.25, 0.6),
}
USUAL_RULE = Rule(0.1, 0.2, 0.4)
BOXED_PERSON_RULE = Rule(0.2, 0.3, 0.5)  # a box hides more of the picture than a mask, and tells less
# In a large frame, a face network takes much for a large face. Its search for close-ups knows better.
FINE_FACE_RULE = Rule(0.08, 0.3, 0.7, 0.02, 0.06)
LARGE_FRAME = 1.5 * CLOSE_UP_SIZE
EVERYTHING = Rule(-BEYOND, -BEYOND, -BEYOND, sure=-BEYOND)
NOTHING = Rule(BEYOND, BEYOND, BEYOND, sure=BEYOND)


def rule_for(
    hiding: Hiding, own: Pass, found: Detections, kind: str, is_hidden: bool, is_large: bool
) -> Rule:
    """For one `kind` among what a pass `found` in a frame that `is_large` or not."""
    search, report, score_kind, classes = own.search, own.report, found.score_kinds[0], hiding.classes
    is_cue = PLATE in classes if kind == VEHICLE else kind == PERSON and (FACE in classes or HEAD in classes)
    if not (is_hidden or is_cue):
        return NOTHING
    if is_hidden and hiding.takes_all_of(search):
        return EVERYTHING
    if score_kind.name != PROBABILITY.name:
        return EVERYTHING._replace(sure=score_kind.strong)
    rule = RULES.get(kind, USUAL_RULE)
    if kind == PERSON and not (found.box_masks is not None and hiding.seeks_people):
        rule = BOXED_PERSON_RULE
    if is_large and search.model_name in FACE_NETWORKS and search.given.get("input_size") != CLOSE_UP_SIZE:
        rule = FINE_FACE_RULE
    # Whatever is reported is covered, so a low --confidence covers more.
    reported = report.given.get("confidence", score_kind.usual) if report and is_hidden else BEYOND
    least, small, large = (min(score, reported) for score in rule[:3])
    return rule._replace(least=least, small=small, large=large, sure=min(rule.sure, score_kind.usual))
