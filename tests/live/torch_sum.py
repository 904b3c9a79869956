"""Adds up all ranks over gloo, knowing only what env:// reads."""
import json
import socket
from pathlib import Path

import torch
import torch.distributed as distributed

distributed.init_process_group("gloo")
rank = distributed.get_rank()
total = torch.tensor(rank + 1)
distributed.all_reduce(total)
Path(f"result{rank}").write_text(json.dumps({"host": socket.gethostname(), "sum": int(total)}))
distributed.destroy_process_group()
