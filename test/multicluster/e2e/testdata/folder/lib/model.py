import torch


def fit():
    """Each rank pulls one weight towards 1 + 2 * rank, so only two that train together reach 2."""
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1, bias=False))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    for _ in range(40):
        optimizer.zero_grad()
        ((model(torch.ones(1)) - (1 + 2 * torch.distributed.get_rank())) ** 2).sum().backward()
        optimizer.step()
    return model.module.weight.item()
