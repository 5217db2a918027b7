"""CUSUM charts and stopping rules. They keep constant state, and import only numpy."""

from harness.monitor.chart import CusumChart
from harness.monitor.crawl import crawl_start
from harness.monitor.per_step import PerStepRule
from harness.monitor.run_length import average_run_length, design_chart
from harness.monitor.streaming import StreamingConvergenceMonitor

__all__ = [
    "CusumChart",
    "PerStepRule",
    "StreamingConvergenceMonitor",
    "average_run_length",
    "crawl_start",
    "design_chart",
]
