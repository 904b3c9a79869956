"""Trains over gloo until SIGUSR1, and saves a checkpoint. Given one, it goes on for five steps."""
import json
import os
import signal
from pathlib import Path

import torch
import torch.distributed as distributed

asked = []
signal.signal(signal.SIGUSR1, lambda *_: asked.append(True))


class Samples(torch.utils.data.IterableDataset):
    """Each sample also tells how many CPUs the worker that loaded it may use."""

    def __iter__(self):
        while True:
            yield torch.ones(1), len(os.sched_getaffinity(0))


distributed.init_process_group("gloo")
model = torch.nn.Linear(1, 1, bias=False)
torch.nn.init.zeros_(model.weight)
step, last = 0, None
if Path("checkpoint").exists():
    step, state = torch.load("checkpoint")
    model.load_state_dict(state)
    last = step + 5
first = step
shared = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(shared.parameters(), lr=1)
for sample, cpus in torch.utils.data.DataLoader(Samples(), num_workers=1):
    # Every step adds exactly 1 to the weight.
    optimizer.zero_grad()
    (-shared(sample)).sum().backward()
    optimizer.step()
    step += 1
    Path(f"training{distributed.get_rank()}").touch()
    signalled = torch.tensor(int(bool(asked)))
    distributed.all_reduce(signalled)
    if signalled == distributed.get_world_size() or step == last:
        break

if distributed.get_rank() == 0:
    torch.save((step, model.state_dict()), "checkpoint")
Path(f"result{distributed.get_rank()}").write_text(json.dumps(
    {"first": first, "last": step, "weight": model.weight.item(), "signals": len(asked),
     "loader_cpus": int(cpus)}))
distributed.destroy_process_group()
