"""Rating experiments after Cucchiarini, Strik and Boves (2000): task allocation and agreement."""

from scoring.agreement.allocation import (
    PARTS,
    Allocation,
    Item,
    Part,
    Plan,
    Task,
    TasksByRater,
    allocate_tasks,
    build_default_plan,
    reallocate_items,
)
from scoring.agreement.analysis import analyse_ratings
from scoring.agreement.data import SCALE_RANGES, SCALES, MachineScores, Rating, ScaleName
from scoring.agreement.files import build_ratings_table
from scoring.agreement.panels import compute_consensus, compute_pooled_alpha
from scoring.agreement.report import Correlation, Finding, Report
from scoring.agreement.statistics import Estimate

__all__ = [
    "PARTS",
    "SCALES",
    "SCALE_RANGES",
    "Allocation",
    "Correlation",
    "Estimate",
    "Finding",
    "Item",
    "MachineScores",
    "Part",
    "Plan",
    "Rating",
    "Report",
    "ScaleName",
    "Task",
    "TasksByRater",
    "allocate_tasks",
    "analyse_ratings",
    "build_default_plan",
    "build_ratings_table",
    "compute_consensus",
    "compute_pooled_alpha",
    "reallocate_items",
]
