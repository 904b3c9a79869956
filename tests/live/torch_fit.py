"""Fits one weight with the Trainer that the file trainer.py makes."""
import json
import runpy
import socket
from pathlib import Path

import torch
from pytorch_lightning import LightningModule, Trainer


class Line(LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.samples = []

    def training_step(self, batch):
        self.samples += batch.tolist()
        return ((self.weight - batch) ** 2).mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = runpy.run_path("trainer.py", {"Trainer": Trainer})["trainer"]
line = Line()
trainer.fit(line, torch.utils.data.DataLoader(torch.arange(8.0)))
Path(f"result{trainer.global_rank}").write_text(json.dumps({
    "host": socket.gethostname(), "node_rank": trainer.node_rank, "samples": line.samples,
    "weight": line.weight.item(),
    "environment": type(trainer.strategy.cluster_environment).__module__,
}))
