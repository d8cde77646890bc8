from evaluation.models import reports, scores, studies

__all__ = ["reports", "scores", "studies"]
