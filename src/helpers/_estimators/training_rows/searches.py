"""Notice a search that would score censored rows as if they were exact."""

import inspect

_OWN_MODULES = ("sklearn.", "helpers._estimators.base", __name__)


def check_scorer_gets_censoring() -> None:
    """Refuse to fit on `censored` rows in a cross-validation whose scorer lacks them.

    The scorer cannot tell, and its errors would only become warnings, so `fit` looks
    at who called it.
    """
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(_OWN_MODULES):
        is_scored = frame.f_code.co_name == "_fit_and_score"
        if is_scored and "censored" not in (frame.f_locals.get("score_params") or {}):
            raise ValueError(
                "In this search or cross-validation, censored does not reach the "
                "scorer, so bounds would be scored as exact values. Call "
                "sklearn.set_config(enable_metadata_routing=True), and pass "
                "scoring=helpers.log_likelihood_scorer."
            )
        frame = frame.f_back
