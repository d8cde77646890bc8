"""The charts of a description, as SVG."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotation.dataset.statistics import Description
from annotation.dataset.tags import TagCount
from earmark.charts import bars, histograms

TOP_TAGS = 15  # As in the paper's Table 1.


def length_chart(description: Description) -> str:
    """The paper's Figure 1: caption lengths by split, as shares so that small splits show."""
    splits = {name: row.lengths for name, row in description.splits.items() if row.captions}
    series = splits or {"": description.overall.lengths}
    return histograms(series, _("Tokens in a caption"), _("Share of captions (%)"))


def tag_chart(counts: Sequence[TagCount]) -> str:
    return bars({row.tag: 100 * row.share for row in counts[:TOP_TAGS]}, _("Share of tags (%)"))
