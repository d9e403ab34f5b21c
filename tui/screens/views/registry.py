"""Every view, in the order of its tab. A new view is one module and one line here."""

from __future__ import annotations

from ..view import View
from .checks import ChecksView
from .columns import ColumnsView
from .compare import CompareView
from .effects import EffectsView
from .model import ModelView
from .predict import PredictView
from .recommend import RecommendView
from .select import SelectView

_IN_ORDER: tuple[type[View], ...] = (
    ModelView,
    ColumnsView,
    ChecksView,
    SelectView,
    CompareView,
    PredictView,
    EffectsView,
    RecommendView,
)
VIEWS = {view.heading: view for view in _IN_ORDER}
