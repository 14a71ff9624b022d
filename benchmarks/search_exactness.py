"""Checks the index's top 50 against slower ways of ranking.

    python benchmarks/search_exactness.py sql FOLDER [--queries N]   six terms, against SQL, whose time it gives too
    python benchmarks/search_exactness.py text FOLDER                free text, against comparing every vector
    python benchmarks/search_exactness.py like FOLDER                "more like this", in the same way
    python benchmarks/search_exactness.py real REAL_FOLDER...        the bits' estimates, on real vectors

FOLDER is a store that `synthetic.py` filled.
"""

import argparse
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import synthetic
from search_speed import FILTERS, THINGS, description, filters, vector_searches

from passerby import Passerby
from passerby.core.search.index.vectors import Vectors
from passerby.core.search.options import Search
from passerby.core.search.ranking import candidates, likely
from passerby.core.search.ranking.shortlist import SHORTLIST
from passerby.core.store.packing import PROBABILITY, pack_vector, to_us
from passerby.plugins.rankers.likelihood import LEAST

TOP = 50
LARGE = 3_100_000


def read_columns(site, wanted, types):
    """A statement's columns as arrays."""
    with closing(sqlite3.connect(site.store.path)) as database:
        return np.fromiter(database.execute(wanted), types)


def clause_sql(clause, everyone, attributes, unseen):
    """The probability that any of its terms holds."""
    sums = {}
    for place, term in enumerate(clause):
        attribute, held = attributes[term.attribute], f'"{term.attribute}={term.value}"'
        if term.shade:
            held += f' * coalesce("{term.attribute}={term.shade}", 1.0 / {len(attribute.shades) + 1})'
        held = f"coalesce({f'1 - {held}' if term.negated else held}, {everyone.base_rate(term) if unseen else 0})"
        sums.setdefault(term.attribute if attribute.exclusive and not term.negated else place, []).append(held)
    each = [f"min({' + '.join(terms)}, 1)" if terms[1:] else terms[0] for terms in sums.values()]
    return f"(1 - {' * '.join(f'(1 - {one})' for one in each)})" if each[1:] else each[0]


def score_sql(query, everyone, attributes):
    """The `likelihood` ranker. SQL is given each term's prevalence, and no attribute comes twice."""
    logs, supports, rarities, is_likely = [], [], [], []
    for clause in query.clauses:
        ratio = 1
        if len(clause) == 1:
            here, anywhere = np.clip([everyone.prevalence(*clause), everyone.base_rate(*clause)], LEAST, 1 - LEAST)
            ratio = np.sqrt(here / (1 - here) * (1 - anywhere) / anywhere)
        held = clause_sql(clause, everyone, attributes, unseen=True)
        logs.append(f"{everyone.weight(*clause)} * ln(1 + ({1 + LEAST} - {held}) / ({ratio} * ({LEAST} + {held})))")
    for clause in likely.Criteria(query, everyone).clauses:
        plain = [term if term.negated else replace(term, shade=None) for term in clause.members]
        shaded, held = (clause_sql(terms, everyone, attributes, unseen=False) for terms in (clause.members, plain))
        columns = " + ".join(f'"{term.attribute}={term.value}"' for term in plain)
        seen = f"({columns} IS NOT NULL OR {held} >= {likely.HOLDS})"
        is_likely.append(f"(NOT {seen} OR {held} >= {clause.least})")
        supports.append(f"iif({seen}, {clause.weight} * ln({held} * {shaded}) / 2, 0)")
        rarities.append(f"{seen} * {clause.rarity}")
    rarity = " + ".join(rarities)
    bar = f"min({likely.BAR} - {likely.PER_RARITY} * ({rarity}), ln({likely.HOLDS}))"
    is_likely += [f"{rarity} > 0", f"{' + '.join(supports)} >= {bar}"]
    return f"exp(-({' + '.join(logs)}) / {len(logs)}) + iif({' AND '.join(is_likely)}, 1, 0)"


def plain_table(rows, codes, columns):
    """The best case for SQL: in memory, with a number for each probability that the query needs and no others."""
    database = sqlite3.connect(":memory:")
    names = ", ".join(f'"{name}"' for name in columns)
    database.execute(f"CREATE TABLE plain (number INTEGER PRIMARY KEY, camera, start_us, end_us, {names})")
    for part in (slice(first, first + 10**5) for first in range(0, len(rows), 10**5)):
        values = [rows[name][part].tolist() for name in ("number", "camera", "start_us", "end_us")]
        values += [PROBABILITY[codes[part, place]].tolist() for place in columns.values()]
        database.executemany(f"INSERT INTO plain VALUES ({','.join('?' * len(values))})", zip(*values, strict=True))
    return database


def sql(site, arguments):
    every = site.registry.describers["siglip"].schema.columns
    wanted = "SELECT number, substr(camera, 4) + 0, start_us, end_us, probabilities FROM sightings"
    wanted += " JOIN descriptions ON sighting = number WHERE view_offset_us IS NOT NULL"
    types = [(name, np.int64) for name in ("number", "camera", "start_us", "end_us")] + [("codes", f"V{len(every)}")]
    rows = read_columns(site, wanted, types)
    codes, dice = rows.view(np.uint8).reshape(len(rows), -1)[:, -len(every) :], random.Random(arguments.seed)
    for _ in range(arguments.queries):
        words = description(dice)
        terms = site.searcher.read(Search(q=words), site.viewer).query.terms
        needed = {f"{term.attribute}={value}" for term in terms for value in (term.value, term.shade) if value}
        with closing(plain_table(rows, codes, {name: every.index(name) for name in needed})) as database:
            print(words, flush=True)
            for kind in FILTERS:
                search = Search(q=words, limit=TOP, **filters(dice, kind))
                request, where = site.searcher.read(search, site.viewer), ["1"]
                if request.since:
                    where.append(f"end_us >= {to_us(request.since)} AND start_us < {to_us(request.until)}")
                if request.cameras:
                    where.append(f"camera IN ({', '.join(name[3:] for name in request.cameras)})")
                score = score_sql(
                    request.query, site.searcher.rank_all(request, site.viewer).candidates, site.searcher.attributes
                )
                order = f"ORDER BY {score} DESC, start_us DESC, number DESC LIMIT {TOP}"
                began = time.process_time()
                top = database.execute(f"SELECT number FROM plain WHERE {' AND '.join(where)} {order}").fetchall()
                took_ms = 1000 * (time.process_time() - began)
                with site.store.read() as connection:
                    named = "SELECT id FROM sightings WHERE number = ?"
                    expected = [connection.exec_driver_sql(named, number).scalar() for number in top]
                found = [result.id for result in site.searcher.search(search, site.viewer).results]
                verdict = "the same" if found == expected else f"DIFFERENT, with {len({*found} & {*expected})} shared"
                print(f"  {kind:18} SQL took {took_ms:6.0f} ms of CPU. The top {TOP} are {verdict}.", flush=True)


def recall(site, arguments):
    @cache
    def stored(part):
        wanted = f"SELECT vectors.sighting, data FROM vectors JOIN blobs ON key = blob WHERE part = '{part}' ORDER BY 1"
        rows = read_columns(site, wanted, [("number", np.int64), ("data", "V768")])
        return rows["number"].copy(), rows.view(np.int8).reshape(len(rows), -1)[:, 8:]

    def cosines(_, vector, part, numbers):
        """The same as the store's, from memory."""
        (known, vectors), query = stored(part), np.frombuffer(pack_vector(vector), np.int8).astype(np.float32)
        found = []
        for rows in np.array_split(np.searchsorted(known, numbers), 1 + len(numbers) // 256):
            block = vectors[rows].astype(np.float32)
            found.append(block @ query / np.sqrt(np.einsum("ij,ij->i", block, block)))
        return np.concatenate(found) / np.linalg.norm(query)

    def top(search):
        return {result.id for result in site.searcher.search(Search(limit=TOP, **search), site.viewer).results}

    for name, searches in vector_searches(site, random.Random(arguments.seed)).items():
        if ("like" in searches[0]) == (arguments.work == "like"):
            quick = list(map(top, searches := searches[: arguments.queries]))
            with patch.object(candidates, "MOST_COMPARED", np.inf), patch.object(Vectors, "cosines", cosines):
                shares = [len(found & top(search)) / len(found) for found, search in zip(quick, searches, strict=True)]
            print(f"{name:26} recall {np.mean(shares):.3f}, at worst {min(shares):.2f}, of {len(shares)}", flush=True)


class Unmixed(synthetic.Real):
    def resampled(self, _random, _count, parts):
        vectors = {part: list(map(pack_vector, self.vectors[part])) for part in parts}
        return list(map(bytes, self.codes)), vectors


def real(folders):
    """Each half of the vectors is estimated with weights that were learnt from the other half."""
    source = Unmixed.read(folders)
    size = len(source.codes)
    with tempfile.TemporaryDirectory() as folder, Passerby(folder) as site:
        with closing(sqlite3.connect(site.store.path)) as database, database:
            synthetic.add_feeds(database, source, size)
            synthetic.add_sightings(database, source, np.arange(size), size, list(source.vectors))
        numbers = np.arange(1, size + 1) * synthetic.EVENTS_PER_SIGHTING
        halves = [Vectors(site.store, site.registry) for _ in range(2)]
        # The large store's shortlist as a multiple of what is wanted, and as a share of the store.
        lengths = SHORTLIST // TOP, round(size * SHORTLIST / LARGE)
        print(f"{size:,} real vectors. How often the exact best is among the first {lengths[0]} and {lengths[1]}:")
        for part, vectors in source.vectors.items():
            examples = range(0, size, size // 100)
            queries = (
                [halves[0].probe(thing, part).vector for thing in THINGS] if part == "person" else vectors[examples]
            )
            ranks, correlations = [], []
            for at, query in enumerate(queries):
                exact, estimated = vectors @ query, np.zeros(size)
                for half, reader in enumerate(halves):
                    sketches = reader.sketches(part, len(query))
                    estimated[half::2] = sketches.cosines(query, numbers[half::2], numbers[1 - half :: 2])
                others = np.arange(size) != (-1 if part == "person" else examples[at])
                exact, estimated = exact[others], estimated[others]
                ranks.append((estimated > estimated[exact.argmax()]).sum())
                correlations.append(np.corrcoef(exact, estimated)[0, 1])
            shares = ", ".join(f"{np.mean(np.array(ranks) < length):.2f}" for length in lengths)
            agreement = f"correlation {np.mean(correlations):.3f}, at worst {min(correlations):.3f}"
            print(f"  {part:7} {shares}; last at place {max(ranks) + 1}; {agreement}; {len(ranks)} queries")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", choices=["sql", "text", "like", "real"])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--queries", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.work == "real":
        real(arguments.folders)
        return
    with Passerby(arguments.folders[0]) as site:
        (sql if arguments.work == "sql" else recall)(site, arguments)


if __name__ == "__main__":
    main()
