"""Trains a model-free peer on a Gymnasium world until it reaches the world's threshold.

Usage: gymnasium_peers.py dqn|xcsf WORLD SEED MOST_SECONDS. Prints 1 or 0 for solved, the steps, the
CPU seconds of training, and the best mean return seen. The greedy policy is judged every 2,000
steps, on 100 episodes if the first 10 come near; judging is not counted.
"""

import sys
import time

import gymnasium
import numpy as np

EVERY = 2000
MOST_STEPS = 200_000

# The settings that RL Baselines3 Zoo has tuned for each world.
DQN_NAMES = (
    "learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma",
    "target_update_interval", "train_freq", "gradient_steps", "exploration_final_eps",
)
DQN_SETTINGS = {
    "CartPole-v1": (2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.04),
    "MountainCar-v0": (4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.07),
    "Acrobot-v1": (6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.1),
}
EXPLORING_STEPS = {"CartPole-v1": 8000, "MountainCar-v0": 24_000, "Acrobot-v1": 12_000}

peer, name, seed, most_seconds = sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
world, exam = gymnasium.make(name), gymnasium.make(name)
exam.reset(seed=seed + 1000)
threshold = world.spec.reward_threshold
steps, judging, best = 0, 0.0, -np.inf


def episode(act):
    seen, total, over = exam.reset()[0], 0.0, False
    while not over:
        seen, reward, ended, cut, _ = exam.step(act(seen))
        total, over = total + reward, ended or cut
    return total


def step_taken(act):
    """Counts a step, and ends the program once the world is solved or the time is up."""
    global steps, judging, best
    steps += 1
    if steps % EVERY:
        return True
    now = time.process_time()
    returns = [episode(act) for _ in range(10)]
    if np.mean(returns) >= threshold - 0.1 * abs(threshold):
        returns += [episode(act) for _ in range(90)]
    best, seconds = max(best, np.mean(returns)), now - start - judging
    judging += time.process_time() - now
    if best >= threshold or seconds >= most_seconds or steps >= MOST_STEPS:
        print(int(best >= threshold), steps, round(seconds, 1), round(best, 1))
        sys.exit()
    return True


if peer == "dqn":
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    start = time.process_time()
    model = stable_baselines3.DQN(
        "MlpPolicy", world, seed=seed, policy_kwargs={"net_arch": [256, 256]},
        exploration_fraction=EXPLORING_STEPS[name] / MOST_STEPS,
        **dict(zip(DQN_NAMES, DQN_SETTINGS[name])),
    )
    greedy = lambda seen: int(model.predict(seen, deterministic=True)[0])
    model.learn(MOST_STEPS, callback=lambda *_: step_taken(greedy))
else:
    import xcsf

    # XCSF with intervals and linear predictions, on observations scaled to 0..1. It is not tuned.
    # The cart pole's speeds have no bounds, and stay within 3 or so.
    low, high = world.observation_space.low, world.observation_space.high
    low, high = np.where(np.isfinite(low), low, -3), np.where(np.isfinite(high), high, 3)
    scaled = lambda seen: np.clip((seen - low) / (high - low), 0, 1).astype(float)
    start = time.process_time()
    xcs = xcsf.XCS(
        x_dim=len(low), y_dim=1, n_actions=int(world.action_space.n), omp_num_threads=1,
        random_state=seed, pop_init=False, pop_size=1000, e0=0.01, gamma=0.99, p_explore=0.2,
        action={"type": "integer"},
        condition={"type": "hyperrectangle_csr", "args": {"spread_min": 0.1}},
        prediction={"type": "nlms_linear"},
    )
    greedy = lambda seen: int(xcs.predict(scaled(seen)[None]).argmax())
    world.reset(seed=seed)
    while True:
        seen, over = world.reset()[0], False
        xcs.init_trial()
        while not over:
            xcs.init_step()
            seen, reward, ended, cut, _ = world.step(xcs.decision(scaled(seen), True))
            xcs.update(reward, ended)
            xcs.end_step()
            over = ended or cut
            step_taken(greedy)
        xcs.end_trial()
