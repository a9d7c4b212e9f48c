"""Filing a run's findings: in the corpus, against known ones, and in the run's record."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.store import Corpus, Entry, upstream_corpus
from tensorfuzz.engine.triggers import Mask
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.run import Failed, NowPasses, Run
from tensorfuzz.model.target import Target

Listener = Callable[[Run, Failed | None], None]


class Ledger:
    def __init__(self, options: Options, listener: Listener) -> None:
        """`listener` hears of each failure, and with None of any other progress."""
        self.run = Run(options.seed, options.fail_on)
        self.corpus = Corpus(options.corpus)
        self.listener = listener
        self.masks: dict[tuple[str, Target], list[Mask]] = defaultdict(list)
        self._generated: dict[tuple[str, Target], list[tuple[Finding, set[str]]]] = defaultdict(
            list
        )
        self._upstream: dict[tuple[str, Target], list[Finding]] = defaultdict(list)
        for entry in upstream_corpus().load()[0] if options.upstream else ():
            if entry.finding.status == "known":
                self._upstream[entry.finding.op, entry.finding.target].append(entry.finding)

    def _labelled(self, finding: Finding, features: set[str]) -> Finding:
        """The label is for this run's report only. No run changes a saved status."""
        for known in self._upstream[finding.op, finding.target] if finding.status == "new" else ():
            if Mask.of(known).covers(finding.mismatch, features):
                reason = f"known upstream: {known.reason}"
                return replace(finding, status="known", reason=reason, link=known.link)
        return finding

    def _report(self, failed: Failed) -> None:
        self.run.failed[failed.finding.id] = failed
        self.masks[failed.finding.op, failed.finding.target].append(Mask.of(failed.finding))
        self.listener(self.run, failed)

    def still_fails(self, entry: Entry, replayed: Finding, features: set[str]) -> None:
        self._report(Failed(self._labelled(replayed, features), "replayed", entry.path))

    def now_passes(self, entry: Entry, version: str) -> None:
        if entry.finding.status != "fixed":
            self.run.now_pass.append(NowPasses(entry.finding, version))

    def generated(self, finding: Finding, features: set[str]) -> None:
        # An entry of the same identity that passes, or cannot be read, is not overwritten.
        ids = itertools.chain([finding.id], (f"{finding.id}-{n}" for n in itertools.count(2)))
        finding = replace(
            finding, saved_id=next(i for i in ids if not self.corpus.path(i).exists())
        )
        path = self.corpus.save(finding)
        earlier = self._generated[finding.op, finding.target]
        for narrower in [
            old for old, tags in earlier if Mask.of(finding).covers(old.mismatch, tags)
        ]:
            # One entry a cause: this run had found a special case of the new finding.
            earlier[:] = [pair for pair in earlier if pair[0] is not narrower]
            self.corpus.remove(narrower.id)
            del self.run.failed[narrower.id]
        earlier.append((finding, features))
        self._report(Failed(self._labelled(finding, features), "generated", path))
