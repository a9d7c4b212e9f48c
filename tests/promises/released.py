"""The records of releases, which `tests.promises.record` made."""

import json
from pathlib import Path

from tensorfuzz.corpus.store import Corpus

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())


def released_findings(release, folder):
    """Read from a corpus that is laid out in `folder` as the release saved it."""
    for line in (release / "entries.jsonl").read_text().splitlines():
        (folder / f"{json.loads(line)['id']}.json").write_text(line)
    entries, unreadable = Corpus(folder).load()
    assert unreadable == []
    return [entry.finding for entry in entries]
