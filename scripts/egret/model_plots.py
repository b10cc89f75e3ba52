"""The pictures of `egret model` and `egret train`. The program hands over what to draw as a JSON file."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from egret import style
from egret.command import exit_status, save_picture
from egret.results import read_json

_TALLEST = 200  # Inches. matplotlib draws at most 65,535 pixels.


def _depth(node: dict[str, Any]) -> int:
    return 1 + max(map(_depth, node.get("operands", [])), default=-1)


def _leaves(node: dict[str, Any]) -> int:
    return sum(map(_leaves, node.get("operands", []))) or 1


def _draw_node(axes: Any, node: dict[str, Any], top: float, is_root: bool = False) -> tuple[float, float]:
    """Draws a tree whose first indicator is in row `top`, and returns the place of its root."""
    if "operands" not in node:
        axes.annotate(style.plain(node["name"], 30), (0, top), (-7, 0), textcoords="offset points", ha="right",
                      va="center")
        axes.plot(0, top, "o", color=style.PALETTE[0], markersize=4)
        return 0, top
    ends = []
    for operand in node["operands"]:
        ends.append(_draw_node(axes, operand, top))
        top += _leaves(operand)
    x, y = _depth(node), sum(end[1] for end in ends) / len(ends)
    for operand, (from_x, from_y) in zip(node["operands"], ends):
        axes.plot([from_x, x, x], [from_y, from_y, y], color=style.MUTED, linewidth=1, zorder=1)
        axes.annotate(f"{operand['weight']:.3g}", (x, from_y), (4, 0), textcoords="offset points", va="center",
                      color=style.MUTED, fontsize=7.5)
    label = node["operation"] if is_root or "name" not in node else \
        f"{style.plain(node['name'], 30)}\n{node['operation']}"
    axes.text(x, y, label, ha="center", va="center", fontsize=8, color="white",
              bbox={"boxstyle": "round,pad=0.25", "facecolor": style.PALETTE[0], "linewidth": 0})
    return x, y


def structure(data: dict[str, Any]) -> Figure:
    """Indicators on the left, merges between, and each integral characteristic on the right."""
    trees = data["structure"]
    rows = sum(_leaves(tree) + 0.4 for tree in trees)
    canvas, axes = style.figure(height=min(0.7 + 0.42 * rows, _TALLEST))
    right = max(map(_depth, trees)) + 0.8
    top = 0.0
    for tree in trees:
        x, y = _draw_node(axes, tree, top, is_root=True)
        axes.plot([x, right], [y, y], color=style.MUTED, linewidth=1, zorder=1)
        axes.annotate(style.plain(tree["name"], 30), (right, y), (6, 0), textcoords="offset points", va="center",
                      fontweight="bold")
        top += _leaves(tree) + 0.4
    axes.set(xlim=(-0.02 * right, right), ylim=(rows - 0.9, -0.5), title="Convolution structure, with weights")
    axes.set_axis_off()
    return canvas


def _draw_terms(axes: Any, variable: dict[str, Any], **line: Any) -> list[Any]:
    x = np.linspace(0, 1, 201)
    return [axes.plot(x, np.exp(-((x - term["a"]) / term["b"]) ** 2 / 2),
                      color=style.PALETTE[index % len(style.PALETTE)], **line)[0]
            for index, term in enumerate(variable["terms"])]


def terms(data: dict[str, Any]) -> Figure:
    """The membership functions of each input, and where they stood before training."""
    inputs = data["classifier"]["inputs"]
    columns = min(len(inputs), 3 if len(inputs) in (5, 6, 9) else 4)
    rows = -(-len(inputs) // columns)
    canvas, grid = style.figure(rows, columns, height=0.4 + 2.1 * rows, sharey=True, squeeze=False)
    for index, (axes, variable) in enumerate(zip(grid.flat, inputs)):
        if "initial" in data:
            _draw_terms(axes, data["initial"]["inputs"][index], linestyle=":", linewidth=1.1)
        names = [style.plain(term["name"], 20) for term in variable["terms"]]
        axes.legend(_draw_terms(axes, variable), names, fontsize=8, ncols=min(len(names), 3), loc="upper center",
                    bbox_to_anchor=(0.5, -0.1), columnspacing=1, handlelength=1.2)
        axes.set(title=style.plain(variable["name"], 26), xlim=(0, 1), ylim=(0, 1.04))
    for axes in grid.flat[len(inputs):]:
        axes.set_axis_off()
    canvas.supylabel("membership" + (" (dotted: before training)" if "initial" in data else ""), fontsize=9.5,
                     color=style.MUTED)
    return canvas


def learning(data: dict[str, Any]) -> Figure:
    """Each output's error after each epoch. An output that the log gives no targets for is left out."""
    curves = [curve for curve in data["curves"] if curve["training"]]
    canvas, grid = style.figure(1, len(curves), squeeze=False)
    for axes, curve in zip(grid.flat, curves):
        for sample, color in zip(("training", "validation"), style.PALETTE):
            axes.plot(curve[sample], color=color, marker="o", markersize=3 if len(curve[sample]) < 60 else 0)
        axes.set(title=style.plain(curve["output"], 26), xlabel="epoch")
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    grid[0, 0].set_ylabel("mean squared error")
    grid[0, -1].legend([Line2D([], [], color=color) for color in style.PALETTE[:2]], ["training", "validation"])
    return canvas


_PICTURES = {"structure": structure, "terms": terms, "learning": learning}


def main() -> None:
    parser = argparse.ArgumentParser(prog="egret model")
    parser.add_argument("data", type=Path)
    for name in _PICTURES:
        parser.add_argument(f"--{name}", type=Path)
    options = parser.parse_args()
    data = read_json(options.data)
    for name, draw in _PICTURES.items():
        if file := getattr(options, name):
            save_picture(draw(data), file)


if __name__ == "__main__":
    sys.exit(exit_status(main))
