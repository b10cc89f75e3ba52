"""An agent that picks the youngest of the four oldest jobs."""

from egret import Agent

Agent(lambda observation, mask: mask.sum() - 1, window=4).serve()
