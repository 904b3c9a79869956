"""The smallest PyTorch job: the ranks form one group, and rank 0 prints who is in it."""
import os
import socket

import torch.distributed as dist

# PyTorch reads RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT, which `roster run` has set.
dist.init_process_group("gloo")
gpu = os.environ.get("ROSTER_DEVICE", "none")
lines = [""] * dist.get_world_size()
dist.all_gather_object(lines, f"rank {dist.get_rank()} on {socket.gethostname()}, GPU {gpu}")
if dist.get_rank() == 0:
    print("\n".join(lines))
dist.destroy_process_group()
