"""Captioners: models trained here, services and commands, behind `base.BaseCaptioner`."""
