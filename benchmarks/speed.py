"""The loss and a training step beside PyTorch, as ratios from one run on one thread."""

import time
from collections.abc import Callable
from itertools import pairwise, product

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import distributions, nn

from helpers import mdn_loss
from helpers._distributions.components.layout import Layout
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.network.members import Members, NetworkSettings
from helpers._estimators.parts.head import Head

M, N_INPUTS = 5, 8


def speed_up(ours: Callable[[], object], theirs: Callable[[], object]) -> float:
    """The median ratio over 15 turns each, so that a drifting machine affects both."""

    def seconds(function: Callable[[], object]) -> float:
        function()
        start, calls = time.perf_counter(), 0
        while (spent := time.perf_counter() - start) < 0.03 or not calls:
            function()
            calls += 1
        return spent / calls

    return float(np.median([seconds(theirs) / seconds(ours) for _ in range(15)]))


def torch_error(z: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
    logits, log_sigma, mu = z.tensor_split([M, 2 * M], dim=-1)
    normal = distributions.Normal(mu.unflatten(-1, (M, -1)), log_sigma.exp()[..., None])
    choice, parts = (
        distributions.Categorical(logits=logits),
        distributions.Independent(normal, 1),
    )
    return -distributions.MixtureSameFamily(choice, parts).log_prob(t)


def loss_speed_up(n: int, c: int, dtype: str) -> float:
    rng = np.random.default_rng(0)
    z, t = (
        rng.normal(size=(n, M * (c + 2))).astype(dtype),
        rng.normal(size=(n, c)).astype(dtype),
    )
    leaf, target = torch.tensor(z, requires_grad=True), torch.tensor(t)

    def theirs() -> torch.Tensor:
        return torch.autograd.grad(torch_error(leaf, target).sum(), leaf)[0]

    np.testing.assert_allclose(mdn_loss(z, t, M)[1], theirs(), rtol=0.01, atol=0.01)
    return speed_up(lambda: mdn_loss(z, t, M), theirs)


def step_speed_up(hidden: tuple[int, ...], batch: int, n_members: int) -> float:
    """PyTorch trains the members one after another, as its users would."""
    rng, layout = np.random.default_rng(0), Layout(M, 1, "isotropic")
    head = Head(layout, 3e-4)
    settings = NetworkSettings(
        head, hidden, n_members, 1, batch, 1e-3, 0.03, 0.1, False
    )
    members = Members(settings, N_INPUTS, np.ones(N_INPUTS), rng)
    x = rng.standard_normal((n_members, batch, N_INPUTS), np.float32)
    t = rng.standard_normal((n_members, batch, 1), np.float32)
    records = Intervals(t)

    def network() -> nn.Module:
        layers = [
            part
            for sizes in pairwise([N_INPUTS, *hidden])
            for part in (nn.Linear(*sizes), nn.SiLU())
        ]
        return nn.Sequential(*layers, nn.Linear(hidden[-1], layout.n_outputs))

    networks = nn.ModuleList(network() for _ in range(n_members))
    optimiser = torch.optim.AdamW(networks.parameters(), 1e-3)
    batches = list(zip(networks, torch.tensor(x), torch.tensor(t), strict=True))

    def theirs() -> None:
        optimiser.zero_grad()
        for member, inputs, targets in batches:
            torch_error(member(inputs), targets).mean().backward()
        optimiser.step()

    return speed_up(lambda: members.step(x, records, 1e-3), theirs)


def main() -> None:
    sizes = [128, 1000, 10_000, 100_000]
    print("| `mdn_loss` |", " | ".join(f"{n:,} rows" for n in sizes), "|")
    print("| --- " * (len(sizes) + 1) + "|")
    for dtype, c in product(["float32", "float64"], [1, 2]):
        ratios = " | ".join(f"{loss_speed_up(n, c, dtype):.1f}" for n in sizes)
        print(f"| {dtype}, c = {c} | {ratios} |", flush=True)
    print("\n| Training step | 1 network | 5 networks |\n| --- | --- | --- |")
    for hidden, batch in [
        ((32,) * 3, 64),
        ((64,) * 2, 128),
        ((64,) * 3, 128),
        ((96,) * 3, 256),
    ]:
        ratios = " | ".join(f"{step_speed_up(hidden, batch, k):.1f}" for k in (1, 5))
        print(
            f"| {len(hidden)} × {hidden[0]} units, {batch} rows | {ratios} |",
            flush=True,
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
