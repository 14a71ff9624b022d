"""Compares the index's bits with sqlite-vec's: python benchmarks/bit_vectors.py FOLDER [--size N]

FOLDER is a store that `synthetic.py` filled. Both choose a shortlist for each of some phrases from 768 bits of every
person vector, less the mean. sqlite-vec gets its best case: a `vec0` table in memory, and no filter.
"""

import argparse
import time
from collections import defaultdict
from contextlib import closing

import numpy as np
import pysqlite3
import sqlite_vec
from search_speed import THINGS

from passerby import Passerby
from passerby.core.sdk.arrays import batches
from passerby.core.search.index.vectors import Vectors

TOP, SHORTLISTS = 50, (300, 3000)


def compare(site, database, size):
    vectors, numbers = Vectors(site.store, site.registry), site.store.bulk.numbers()[:size]
    queries = np.array([vectors.probe(thing, "person").vector for thing in THINGS[:10]])
    mean, exact = vectors.load("person", numbers[:: 1 + size // 4000]).mean(axis=0), []
    database.execute("CREATE VIRTUAL TABLE bits USING vec0(vector bit[768])")
    for places in batches(np.arange(len(numbers)), 20_000):
        exact.append((rows := vectors.load("person", numbers[places])) @ queries.T)
        packed = zip(places.tolist(), map(bytes, np.packbits(rows > mean, axis=1)), strict=True)
        database.executemany("INSERT INTO bits (rowid, vector) VALUES (?, vec_bit(?))", packed)

    def ours(query, count):
        return np.argpartition(-vectors.sketches("person", len(query)).cosines(query, numbers, numbers), count)[:count]

    def theirs(query, count):
        nearest = "SELECT rowid FROM bits WHERE vector MATCH vec_bit(?) AND k = ?"
        return [place for (place,) in database.execute(nearest, (bytes(np.packbits(query > 0)), count))]

    ours(queries[0], TOP)
    figures = defaultdict(list)
    for query, cosines in zip(queries, np.vstack(exact).T, strict=True):
        for count in SHORTLISTS:
            for name, choose in {"ours": ours, "sqlite-vec": theirs}.items():
                began_s, chosen = time.process_time(), choose(query, count)
                took_ms = 1000 * (time.process_time() - began_s)
                figures[count, name].append((took_ms, np.isin(np.argsort(-cosines)[:TOP], chosen).mean()))
    for (count, name), each in figures.items():
        took_ms, share = np.mean(each, axis=0)
        print(f"{count:5} of {len(numbers):,}, {name:10}: {took_ms:6.1f} ms of CPU, with {share:.0%} of the top {TOP}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--size", type=int, default=200_000)
    given = parser.parse_args()
    with Passerby(given.folder) as site, closing(pysqlite3.connect(":memory:")) as database:
        database.enable_load_extension(True)
        sqlite_vec.load(database)
        compare(site, database, given.size)


if __name__ == "__main__":
    main()
