"""Prints the median seconds that xcsf trains before its policy is within 2% of optimal.

Usage: xcsf_maze.py OPTIMAL_STEPS ROW [ROW ...]. Only the time inside xcsf's own calls counts,
and a run is given up after 60 seconds.
"""

import random
import statistics
import sys
import time

import numpy as np
import xcsf

MOVES = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]
SENSES = {"*": (0, 0), "O": (0, 1), "F": (1, 1)}
MOST_STEPS = 50
MOST_SECONDS = 60

optimal, rows = float(sys.argv[1]), sys.argv[2:]
starts = [(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell == "*"]
states = {
    (r, c): np.array([bit for dr, dc in MOVES for bit in SENSES[rows[r + dr][c + dc]]], dtype=float)
    for r, c in starts
}


def move(place, action):
    r, c = place[0] + MOVES[action][0], place[1] + MOVES[action][1]
    return place if rows[r][c] == "O" else (r, c)


def episode(xcs, place, explore):
    spent = 0.0
    xcs.init_trial()
    for _ in range(MOST_STEPS):
        start = time.perf_counter()
        xcs.init_step()
        action = xcs.decision(states[place], explore)
        spent += time.perf_counter() - start
        place = move(place, action)
        done = place not in states
        start = time.perf_counter()
        xcs.update(float(done), done)
        xcs.end_step()
        spent += time.perf_counter() - start
        if done:
            break
    xcs.end_trial()
    return spent


def mean_steps(xcs):
    greedy = dict(zip(starts, xcs.predict(np.array([states[s] for s in starts])).argmax(axis=1)))
    total = 0
    for place in starts:
        steps = 0
        while place in states and steps < MOST_STEPS:
            place, steps = move(place, greedy[place]), steps + 1
        total += steps
    return total / len(starts)


def seconds_to_optimal(seed):
    random.seed(seed)
    xcs = xcsf.XCS(
        x_dim=16, y_dim=1, n_actions=8, omp_num_threads=1, random_state=seed, pop_init=False,
        pop_size=3000, e0=0.001, alpha=0.1, beta=0.2, nu=5, gamma=0.9, p_explore=1.0,
        ea={"theta_ea": 25, "p_crossover": 0.8, "subsumption": True},
        action={"type": "integer"},
        condition={"type": "ternary", "args": {"bits": 1, "p_dontcare": 0.3}},
        prediction={"type": "constant"},
    )
    spent = 0.0
    while spent < MOST_SECONDS:
        for explore in (True, False) * 10:
            spent += episode(xcs, random.choice(starts), explore)
        if mean_steps(xcs) <= 1.02 * optimal:
            break
    return spent


print(statistics.median(seconds_to_optimal(seed) for seed in range(1, 4)))
