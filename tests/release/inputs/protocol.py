"""FCFS in version 1 of the protocol, with no package. It fails if a field of that version is missing."""

import json
import sys

hello = json.loads(input())
assert (hello["type"], hello["format_version"], hello["seed"], hello["reference_speed"]) == ("hello", 1, 1, 1e9)
assert {"name", "count", "cores", "memory", "speed", "accelerators", "price"} <= set(hello["classes"][0])
queue = []
for line in sys.stdin:
    event = json.loads(line)
    assert event["type"] == "pass" and event["working"] == [4]
    for job in event.get("finished", []):
        assert {"id", "run_time", "interrupted"} <= set(job)
    for job in event.get("arrived", []):
        assert {"name", "memory_per_core", "priority", "user", "executable", "queue", "classes", "homes"} <= set(job)
        assert job["submit"] == event["now"] >= 1000  # The log's own clock.
        queue.append(job)
    [free], started = event["free"], []
    while queue and queue[0]["cores"] <= free and event["now"] >= 1005:
        job = queue.pop(0)
        free -= job["cores"]
        started.append({"id": job["id"], "cores": [job["cores"]], "estimate": job["limit"] / 2})
    print(json.dumps({"start": started} if event["now"] >= 1005 else {"wake_at": 1005}), flush=True)
