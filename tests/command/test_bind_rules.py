"""The rules of docs/binding.md, held against plans for seeded, made-up machines."""
import json
import random
from collections import Counter

import pytest
from machines import Tree, ids_in

from support import roster


def spread(counts):
    counts = list(counts)
    return max(counts) - min(counts)


def union(sets):
    return frozenset().union(*sets)


class Situation:
    def __init__(self, seed, folder):
        self.dice = dice = random.Random(seed)
        packages, domains = dice.choice([1, 2, 2, 4]), dice.choice([1, 2, 4])

        def places(counts):
            return [dice.randrange(packages * domains) for _ in range(dice.choice(counts))]

        self.machine = Tree(packages, domains, dice.choice([1, 2, 3]), dice.choice([1, 3, 4, 6]),
                            dice.choice([1, 2, 4]), places([0, 0, 1, 2, 3, 4, 8]),
                            places([0, 1, 4]))
        self.file = self.machine.write(folder / "machine.xml")
        cores = self.machine.cores
        first = dice.randrange(len(cores))
        self.cores = dice.choice([cores, cores, cores[first:dice.randint(first + 1, len(cores))],
                                  dice.sample(cores, dice.randint(1, len(cores)))])
        self.cpus = union(self.cores)
        self.domains = [cpus & self.cpus for cpus in self.machine.domains if cpus & self.cpus]
        count = len(self.machine.gpus)
        self.gpus = dice.sample(range(count), dice.randint(1, count)) if count else []

    def size(self, cpus):
        return sum(1 for core in self.cores if core & cpus)

    def plan(self, tasks, *flags):
        rows = json.loads(roster("bind", "--json", "--topology", self.file, "--tasks", tasks,
                                 "--cpus", ",".join(map(str, self.cpus)), *flags,
                                 env={"CUDA_VISIBLE_DEVICES": ",".join(map(str, self.gpus))}))
        assert [row["local_rank"] for row in rows["tasks"]] == list(range(tasks))
        return [{**row, "cpus": ids_in(row["cpus"])} for row in rows["tasks"]]

    def check_own_and_whole(self, plan):
        assert all(row["cpus"] <= self.cpus and row["threads"] == self.size(row["cpus"]) > 0
                   for row in plan)
        assert sum(len(row["cpus"]) for row in plan) == len(union(row["cpus"] for row in plan))
        users = [[row["cpus"] for row in plan if row["cpus"] & core] for core in self.cores]
        if len(plan) > len(self.cores):
            assert spread(map(len, users)) <= 1
        else:
            assert all(core <= cpus for core, each in zip(self.cores, users) for cpus in each)

    def check_order_and_dealt(self, plan):
        places = [self.gpus.index(int(gpu)) for row in plan for gpu in row["gpus"]]
        assert places == sorted(places) and len(set(places)) == len(self.gpus)
        if self.gpus:
            assert len(places) == max(len(plan), len(self.gpus))
            assert spread(Counter(places).values()) <= 1
            assert spread(len(row["gpus"]) for row in plan) <= 1

    def check_nic(self, plan):
        nics = self.machine.nics
        for row in plan:
            near = [name for name, cpus in nics.items() if cpus & row["cpus"]]
            assert row["nic"] in (near or nics or [None])

    def check_full_even_and_cache(self, pool, shares):
        assert union(shares) == pool and spread(map(self.size, shares)) <= 1
        caches = [cache & pool for cache in self.machine.caches if cache & pool]
        if spread(map(self.size, caches)) == 0 and 0 in (len(shares) % len(caches),
                                                         len(caches) % len(shares)):
            assert all(cache <= cpus or cpus <= cache
                       for cache in caches for cpus in shares if cache & cpus)

    def pools_near_gpus(self, plan, size):
        """Each pool with its tasks' CPUs; none where pools overlap, or one is too small."""
        pools = {}
        for row in plan:
            near = union(self.machine.gpus[int(gpu)] for gpu in row["gpus"]) & self.cpus
            pools.setdefault(near, []).append(row["cpus"])
        apart = sum(map(len, pools)) == len(union(pools))
        fit = all(len(shares) * size <= self.size(pool) for pool, shares in pools.items())
        return pools if apart and fit else {}

    def domains_of(self, row):
        return [domain for domain in self.domains if domain & row["cpus"]]

    def check_memory(self, plan):
        if len(plan) < len(self.domains):
            assert all(row["cpus"] == union(self.domains_of(row)) for row in plan)
            assert union(row["cpus"] for row in plan) == self.cpus
            assert spread(len(self.domains_of(row)) for row in plan) <= 1
            return
        for domain in self.domains:
            self.check_full_even_and_cache(domain,
                                           [row["cpus"] for row in plan if row["cpus"] & domain])
        larger = min(row["threads"] for row in plan) + 1
        sizes = [self.size(domain) for domain in self.domains]
        assert larger > min(sizes) or sum(size // larger for size in sizes) < len(plan)


@pytest.mark.parametrize("seeds", range(4))
def test_even_shares(tmp_path, seeds):
    judged = Counter()
    for seed in range(seeds * 40, seeds * 40 + 40):
        case = Situation(seed, tmp_path)
        cores = len(case.cores)
        for tasks in {case.dice.randint(1, min(cores, 9)), case.dice.randint(1, len(case.cpus)),
                      min(len(case.gpus), cores) or cores}:
            print(f"seed {seed}, {tasks} tasks")
            plan = case.plan(tasks)
            case.check_own_and_whole(plan)
            case.check_order_and_dealt(plan)
            case.check_nic(plan)
            if tasks == 1:
                assert plan[0]["cpus"] == case.cpus
            elif tasks <= cores and case.gpus:
                for pool, shares in case.pools_near_gpus(plan, 1).items():
                    case.check_full_even_and_cache(pool, shares)
                    judged["near"] += 1
            elif tasks <= cores:
                case.check_memory(plan)
                judged["memory"] += 1
    assert judged["near"] and judged["memory"]


@pytest.mark.parametrize("seeds", range(4))
def test_fixed_sizes(tmp_path, seeds):
    judged = Counter()
    for seed in range(1000 + seeds * 60, 1060 + seeds * 60):
        case = Situation(seed, tmp_path)
        size = case.dice.randint(1, min(len(case.cores), 7))
        tasks = case.dice.randint(1, min(len(case.cores) // size, case.dice.choice([4, 99])))
        print(f"seed {seed}, {tasks} tasks of {size}")
        plan = case.plan(tasks, "--cores-per-task", size)
        assert {row["threads"] for row in plan} == {size}
        case.check_own_and_whole(plan)
        case.check_order_and_dealt(plan)
        case.check_nic(plan)
        if case.gpus:
            for pool, shares in case.pools_near_gpus(plan, size).items():
                assert union(shares) <= pool
                judged["near"] += 1
        elif sum(case.size(domain) // size for domain in case.domains) >= tasks:
            assert all(len(case.domains_of(row)) == 1 for row in plan)
            judged["memory"] += 1
            if all(case.size(cache) % size == 0 for cache in case.machine.caches):
                assert all(any(row["cpus"] <= cache for cache in case.machine.caches)
                           for row in plan)
                judged["cache"] += 1
    assert judged["near"] and judged["memory"] and judged["cache"]
