"""Each file here is a store as a release wrote it, of drawn figures. They are never made again."""

import gzip
from pathlib import Path

import pytest
from stores import projections

from passerby import Passerby
from passerby.core.cases.cases import CaseFiles


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("*.db.gz")), ids=lambda path: path.name)
def test_a_released_store_opens_whole(stored, tmp_path):
    (tmp_path / "passerby.db").write_bytes(gzip.decompress(stored.read_bytes()))
    with Passerby(tmp_path) as site:
        opened = projections(site.store)
        site.rebuild()
        assert projections(site.store) == opened

        for colour in ("red", "blue", "green"):
            answer = site.search(f"{colour} top", area="downtown", since="2026-12-26T11:00Z", until="2026-12-26T13:00Z")
            assert (answer.total, Path(answer.results[0].source).stem) == (3, colour)
            assert site.thumbnail(answer.results[0].id).startswith(b"\xff\xd8")
        assert site.search("blue top").results[0].mark is True
        assert site.search(like=answer.results[0].id).total == 3
        assert [watch.name for watch in site.watches.list()] == ["red"]
        assert [topic.labels for topic in site.teacher.topics()] == [{"yes": 1}]

        (token,) = site.tokens.all()
        cases = CaseFiles(site.store, site.searcher, token.viewer(site.cameras))
        (case,) = cases.all()
        assert (token.name, case.name, len(cases.get(case.id).items)) == ("desk", "Drawn figures", 1)
