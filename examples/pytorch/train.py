"""Learns to tell three interleaved spirals apart, with DistributedDataParallel. Start it with torchrun."""

import math
import os

import torch
import torch.distributed as dist
from torch import nn

from progress import report

EPOCHS = int(os.environ.get("EPOCHS", "60"))
ARMS, POINTS_PER_RANK, BATCH = 3, 4096, 64


def spirals(count, seed):
    """Returns noisy points on the arms of a spiral, and the arm of each."""
    random = torch.Generator().manual_seed(seed)
    arm = torch.randint(ARMS, (count,), generator=random)
    radius = 0.1 + torch.rand(count, generator=random)
    angle = 2 * math.pi * (arm / ARMS + 1.5 * radius) + 0.25 * torch.randn(count, generator=random)
    return torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1), arm


def main():
    dist.init_process_group("gloo")
    rank, ranks = dist.get_rank(), dist.get_world_size()
    print(f"rank {rank} of {ranks} is ready", flush=True)
    torch.set_num_threads(1)
    torch.manual_seed(0)

    points, arms = spirals(POINTS_PER_RANK, seed=rank)
    test_points, test_arms = spirals(1024, seed=ranks)
    network = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, ARMS))
    model = nn.parallel.DistributedDataParallel(network)
    optimizer = torch.optim.Adam(model.parameters(), lr=float(os.environ.get("LR", "0.002")))

    for epoch in range(1, EPOCHS + 1):
        total = torch.zeros(1)
        for batch in torch.randperm(POINTS_PER_RANK).split(BATCH):
            loss = nn.functional.cross_entropy(model(points[batch]), arms[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach() * len(batch)
        dist.all_reduce(total)
        if rank == 0:
            mean_loss = total.item() / (ranks * POINTS_PER_RANK)
            with torch.no_grad():
                accuracy = (network(test_points).argmax(dim=1) == test_arms).float().mean().item()
            print(f"epoch {epoch}/{EPOCHS} loss {mean_loss:.4g} accuracy {accuracy:.4g}", flush=True)
            report(epoch, EPOCHS, loss=mean_loss, accuracy=accuracy)

    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
