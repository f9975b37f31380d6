"""The models that judge, drive journeys and answer questions. Cheap to import: the SDKs load on first use."""

from evalfarm.core.models.choice import journey_model, judge_model, question_model
from evalfarm.core.models.model import Model, open_model
from evalfarm.core.models.prices import price
from evalfarm.core.models.providers import missing_key

__all__ = ["Model", "journey_model", "judge_model", "missing_key", "open_model", "price", "question_model"]
