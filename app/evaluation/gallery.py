"""A gallery in memory, searched by the service's own matcher."""

from collections import defaultdict
from collections.abc import Sequence

from app.evaluation.features import Face
from app.evaluation.takes import Take
from app.matching.cohort import Cohort
from app.matching.index import Index
from app.matching.matcher import Matcher
from app.matching.space import Space
from app.matching.template import Sample, Template, build_template
from app.matching.thresholds import Policy


def templates_of(space: Space, takes: Sequence[Take], faces: Sequence[Face]) -> dict[str, Template]:
    """By person. Somebody with no usable face has none."""
    samples: dict[str, list[Sample]] = defaultdict(list)
    for take, face in zip(takes, faces, strict=True):
        if face and face.usable:
            samples[take.person] += [Sample(v.features, v.quality.score) for v in face.views]
    return {person: build_template(space, theirs) for person, theirs in samples.items()}


def matcher_for(space: Space, templates: Sequence[Template], policy: Policy) -> Matcher:
    """A template's id is its place in the sequence."""
    index = Index(space)
    index.add(range(len(templates)), templates)
    return Matcher(Cohort(space), index, lambda ids: {id_: templates[id_] for id_ in ids}, policy)
