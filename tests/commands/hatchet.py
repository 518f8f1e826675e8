"""Synthetic Proton files."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Frame = dict[str, Any]

# Round numbers: 10 SMs at 1 GHz, and memory that moves 1e12 bytes a second.
DEVICE = {"arch": "100", "num_sms": 10, "clock_rate": 1_000_000, "memory_clock_rate": 1_000_000,
          "bus_width": 4000}


def scope(name: str, *children: Frame, **metrics: Any) -> Frame:
    return {"frame": {"name": name, "type": "function"}, "metrics": metrics,
            "children": list(children)}


def kernel(name: str, time_ns: Any, count: int = 1, **metrics: Any) -> Frame:
    return scope(name, **{"time (ns)": time_ns, "count": count, "device_id": "0",
                          "device_type": "CUDA", **metrics})


def write_hatchet(path: Path, frames: Sequence[Frame],
                  devices: Mapping[str, Any] | None = None) -> Path:
    root = scope("ROOT", *frames, **{"time (ns)": 0, "count": 0})
    text = json.dumps([root, devices or {"CUDA": {"0": DEVICE}}], ensure_ascii=False)
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path
