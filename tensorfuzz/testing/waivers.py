"""Finding the waiver that covers a finding."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import replace

from tensorfuzz.engine.masks import without_poison
from tensorfuzz.engine.triggers import symptom_tag
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.tags import Sort, Tag, is_symptom

# Each trigger that is tried could match an id by chance, once in 16 million.
_MOST_TAGS = 4


def waiver_for(finding: Finding, features: set[Tag], waivers: Collection[str]) -> str | None:
    """The id among `waivers` that is the finding's own, or whose trigger its `features` hold.

    Another seed or release may shrink a bug less far, and so give it a longer trigger. An id is
    only a digest, so each shorter trigger is tried against it. A memory fault is covered too
    where all that it causes is.
    """
    if finding.id in waivers:
        return finding.id
    each = [
        [waiver_for(replace(finding, mismatch=form), features, waivers) for form in forms]
        for forms in map(without_poison, finding.mismatch.explains if waivers else ())
    ]
    if each and all(map(any, each)):
        return next(filter(None, each[0]))
    mismatch = finding.mismatch
    # The first release made the id of an exception from its words.
    symptoms = [symptom_tag(mismatch), *[Sort.SYMPTOM(mismatch.symptom)] * bool(mismatch.exception)]
    others = sorted(tag for tag in features if not is_symptom(tag))
    shorter = (itertools.combinations(others, count) for count in range(_MOST_TAGS + 1))
    own = [tag for tag in finding.trigger if not is_symptom(tag)]
    for tags in itertools.chain([own], *shorter) if waivers else ():
        for symptom in symptoms:
            if (name := replace(finding, trigger=(symptom, *tags), saved_id="").id) in waivers:
                return name
    return None
