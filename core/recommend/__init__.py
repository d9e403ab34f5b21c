"""Advice from past purchases: association rules, similar items, and a held-out check."""

from .advice import DEFAULT_TOP, Advice, Suggestion, recommend
from .evaluation import Accuracy, AdviceEvaluation, evaluate
from .layouts import baskets, read_baskets
from .purchases import Baskets
from .ranking import FEWEST_USERS
from .rules import DEFAULT_CONFIDENCE, DEFAULT_SUPPORT, SORTS, Rule, Rules, Sort, find_rules
from .search_limits import SupportTooLow

__all__ = [
    "DEFAULT_CONFIDENCE",
    "DEFAULT_SUPPORT",
    "DEFAULT_TOP",
    "FEWEST_USERS",
    "SORTS",
    "Accuracy",
    "Advice",
    "AdviceEvaluation",
    "Baskets",
    "Rule",
    "Rules",
    "Sort",
    "Suggestion",
    "SupportTooLow",
    "baskets",
    "evaluate",
    "find_rules",
    "read_baskets",
    "recommend",
]
