"""Egret from Python."""
