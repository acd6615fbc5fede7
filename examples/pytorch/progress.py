"""Reports progress to a TrainJob. Copy this file beside your script, and call report() in its loop."""

import json
import os
import ssl
import time
import urllib.request
from datetime import datetime, timezone
from pathlib import Path

_first = None  # The first step that was reported, and its time.
_sent = float("-inf")


def report(step, steps, **metrics):
    """Says that `step` of `steps` are done. Call it on every rank and as often as you like: only rank 0
    sends, at most once a second, and a failure never stops the training. Outside a job it does nothing."""
    global _first, _sent
    url, now = os.environ.get("KUBEFLOW_TRAINER_SERVER_URL"), time.monotonic()
    if not url or os.environ.get("RANK", "0") != "0" or (now - _sent < 1 and step < steps):
        return
    _first = _first or (step, now)
    try:
        status = {
            "progressPercentage": min(100, int(100 * step / steps)),
            "metrics": [{"name": name, "value": f"{float(value):.4g}"} for name, value in metrics.items()],
            "lastUpdatedTime": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        if step > _first[0]:
            status["estimatedRemainingSeconds"] = round((now - _first[1]) / (step - _first[0]) * max(steps - step, 0))
        # The kubelet rotates the token, so read it each time.
        token = Path(os.environ["KUBEFLOW_TRAINER_SERVER_TOKEN"]).read_text()
        request = urllib.request.Request(
            url,
            data=json.dumps({"trainerStatus": status}).encode(),
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
        )
        tls = ssl.create_default_context(cafile=os.environ["KUBEFLOW_TRAINER_SERVER_CA_CERT"])
        urllib.request.urlopen(request, timeout=5, context=tls).close()
        _sent = time.monotonic()
    except Exception as error:
        print(f"could not report progress: {error}", flush=True)
        _sent = time.monotonic() + 60
