"""Checks its folder, sums across the ranks, and serves the folder until a file named done appears."""

import hashlib
import http.server
import sys
import threading
import time
from pathlib import Path

import torch.distributed as dist

from lib.model import fit

dist.init_process_group("gloo")
weight = fit()
Path("result.txt").write_text(f"rank {dist.get_rank()}")
threading.Thread(target=http.server.HTTPServer(("127.0.0.1", 6006), http.server.SimpleHTTPRequestHandler).serve_forever, daemon=True).start()
dist.barrier()
print("arguments", sys.argv[1:])
print("files", sorted(str(p) for p in Path().rglob("*") if p.is_file() and "__pycache__" not in p.parts))
print("digest", hashlib.sha256(Path("my data/two words.bin").read_bytes()).hexdigest())
print(f"{dist.get_world_size()} ranks learnt {weight:.2f}")
while not Path("done").exists():
    time.sleep(0.2)
dist.destroy_process_group()
