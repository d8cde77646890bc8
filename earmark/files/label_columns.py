"""Which columns of a label file name the clips, hold the captions, and say more about them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress, pairwise
from typing import Any

from earmark.files.choosing import RIVALS, Chooser, Doubt, Where, in_series, listed, preferring
from earmark.files.grids import Column, Grid, fold, note_in, words_in
from earmark.files.headings import (
    ANSWER,
    CANDIDATE_ROLES,
    CAPTION,
    ID_RANK,
    PREDICTED,
    REFERENCE,
    ROLES,
    SCORE,
    YOUTUBE_RANK,
    Aliases,
    Meaning,
    is_bookkeeping,
    is_caption,
)
from earmark.files.label_rows import LabelFile, RowReader
from earmark.files.recordings import TOLERATED_CONFLICTS
from earmark.files.values import NOT_GIVEN, is_time, seconds
from earmark.messages import Message, phrase

MOST_SCORES = 20
LONGEST_SCORE_HEADING = 40
MOST_VALUES_OFFERED = 50

# The kinds of heading that hold the captions. The first step that has a column is read.
_FOR_REFERENCES = ((CAPTION, REFERENCE), ("text", "target"), ("output",), ("label",))
_FOR_CANDIDATES = ((PREDICTED,), (CAPTION, "output"), ("text", "target"), ("label",))
_IN_LANGUAGE = re.compile(rf"{CAPTION}:(?!cn$)[a-z]{{2,3}}(-[a-z0-9]{{2,8}})?")
_EDGES = {"start", "onset", "begin", "from", "end", "stop", "to", "offset"}
_MOMENTS = {"time", "times", "timestamp", "timestamps", "timecode", "at", "sec", "seconds"}
_RANGE = re.compile(
    r"[\[(]?\d[\d.:]*s?( ?[-–~] ?|,? | to | --> )\d[\d.:]*s?[\])]?(, .*)?|.*\"start\".*"
)


class LabelChooser(Chooser):
    """Chooses a label file's columns, as references or, with `candidates`, as a system's."""

    def __init__(self, grid: Grid, aliases: Aliases, *, candidates: bool = False) -> None:
        roles = CANDIDATE_ROLES if candidates else ROLES
        super().__init__(grid, aliases, [*roles, REFERENCE, f"{ANSWER}KEY"])
        self.candidates = candidates
        self.asked_as = PREDICTED if candidates else CAPTION  # What a question calls the captions.
        self.rivals: list[str] = []  # The headings of other columns that could be the captions.

    def own_roles(self, mapping: Mapping[str, str], *, has_both: bool) -> dict[str, str]:
        """Of the roles given for references and systems at once, those for this side."""
        self.asked_as = PREDICTED if self.candidates else REFERENCE
        foreign, own = (REFERENCE,) if self.candidates else (PREDICTED, SCORE, "system"), {}
        for heading, text in mapping.items():
            role = self.aliases.role(text) or text
            if has_both and role == CAPTION:
                is_peoples = self.aliases.role(heading) in (REFERENCE, CAPTION, "target")
                role = REFERENCE if is_peoples else PREDICTED
            if role not in foreign or has_both:
                own[heading] = "" if role in foreign else text
        return own

    def choose(self, mapping: Mapping[str, str], where: Where, *, strict: bool) -> None:
        self.choose_rows(where, strict=strict)
        # Each of a system's numbered columns may be a system, or a score, of its own.
        single = (CAPTION, SCORE) if self.candidates else ()
        self.obey(mapping, strict=strict, one_by_one=single)
        if all(heading.isdecimal() or not heading for heading in self.grid.header):
            self._go_by_values()
        self._choose_names()
        self._choose_captions()
        self._choose_fields()
        self._check_sources()
        if not self.layout.is_complete:
            self._doubt_times()
        if self.candidates:
            self._choose_scores()
        else:
            self._doubt_rows()

    def captions(self) -> list[Column]:
        return [column for column in self.columns if is_caption(self.roles.get(column, ""))]

    def require_captions(self) -> None:
        """Suggests a column only if it, or its series, has the only sentences in the file."""
        if not self.captions():
            unknown = self._unknown_sentences()
            is_alone = len(in_series(unknown)) == 1 and not self.free(PREDICTED)
            self.require(self.asked_as, unknown, tells=is_alone and not self.candidates)

    def reader(
        self, file: LabelFile, grid: Grid, roles: Sequence[str], **options: Any
    ) -> RowReader:
        """What reads the rows of `grid` into `file`, once their columns have `roles`."""
        return RowReader(file, grid, roles, are_replies=self.candidates, **options)

    def role_named(self, text: str) -> str:
        if text.startswith(ANSWER) or _IN_LANGUAGE.fullmatch(text):
            return text
        role, _, language, _ = self.aliases.meaning(text)
        if role == REFERENCE and self.candidates:
            return ""
        if role in (CAPTION, REFERENCE, "text") or (role == PREDICTED and self.candidates):
            return f"{CAPTION}:{language}" if language else CAPTION
        return role if role.startswith(ANSWER) else super().role_named(text)

    def _go_by_values(self) -> None:
        """Gives the columns of a table without a header the meanings that their values show."""
        filled = [column for column in self.free() if column.sample]
        texts = [column for column in filled if column.holds_sentences]
        texts = texts or [c for c in filled if c.index == 1 and len(self.columns) == 2]
        self.meanings |= dict.fromkeys(texts, Meaning(CAPTION))
        rest = [column for column in filled if column not in texts]
        self.meanings |= {c: Meaning("file_name", ID_RANK + c.holds_numbers) for c in rest}
        for start, end in pairwise(rest):
            spans = zip(start.sample, end.sample, strict=False)
            in_order = (is_time(a) and is_time(b) and seconds(a) < seconds(b) for a, b in spans)
            if start.index + 1 == end.index and all(in_order):
                self.meanings |= {start: Meaning("offset"), end: Meaning("end")}
                break

    def _choose_names(self) -> None:
        """Names of recordings are preferred to ids, under any heading."""
        texts = [c for c in self.free("file_name") if self.meanings[c].parent and c.holds_sentences]
        self.meanings |= dict.fromkeys(texts, Meaning(""))
        named = self.free("file_name")
        unknown = [column for column in self.free("") if column.holds_recordings]
        sources = [column for column in self.free("source") if column.holds_recordings]
        self.meanings |= dict.fromkeys(unknown, Meaning("file_name", ID_RANK))
        if not self.is_open("file_name") or not (columns := named + unknown or sources):
            return
        # A timed file may well be about one recording. An end may also be the date of some work.
        is_timed = any(is_time(value) for end in self.free("end") for value in end.sample)
        columns = preferring(
            columns,
            lambda c: bool(c.sample),
            lambda c: c.holds_recordings or not self.meanings[c].parent,
            lambda c: not c.counts_rows or self.meanings[c].names_clips,
            lambda c: c.varies or is_timed or self.meanings[c].rank == YOUTUBE_RANK,
            lambda c: c.holds_recordings or self.meanings[c].rank <= YOUTUBE_RANK,
            lambda c: not (fold(c.heading) == "key" and c.holds_numbers),  # A data frame's index.
        )
        best = self.best(columns)
        first, rank = best[0], self.meanings[best[0]].rank
        others = [column for column in columns if column not in best and column.holds_recordings]
        rivals = [c for c in others if rank > 0 and first.holds_recordings and c.divides(first)]
        if not (self.meanings[first].names_clips or first.holds_recordings):
            # The id may number the captions of a source, or be a clip that was cut from it.
            rivals = [column for column in sources if first.divides(column)]
        if rivals and self.layout.name == "slam_llm":
            self.give("file_name", rivals)
        else:
            self.settle("file_name", in_series([*best, *rivals]))

    def _choose_captions(self) -> None:
        steps = _FOR_CANDIDATES if self.candidates else _FOR_REFERENCES
        kinds = [kind for step in steps for kind in step]
        fitting = [c for c in self.free(*kinds) if self._may_be_captions(c)]
        fitting = preferring(fitting, lambda c: bool(c.sample), lambda c: not c.holds_numbers)
        unknown = self._unknown_sentences()
        if not self.candidates:  # A poor system may repeat itself, but references do not.
            fitting = [
                c for c in preferring(fitting, lambda c: c.varies) if c.varies or not unknown
            ]
        found = ([c for c in fitting if self.meanings[c].role in step] for step in steps)
        if best := self.best(next(filter(None, found), [])):
            is_named = self.meanings[best[0]].role == PREDICTED
            self._settle_captions(best + unknown * (self.candidates and not is_named), fitting)
        elif not self.captions():
            self._choose_other_sentences(unknown)

    def _settle_captions(self, best: Sequence[Column], fitting: Sequence[Column]) -> None:
        has_series = any(len(self.having(role)) > 1 for role in ("file_name", "system"))
        for language in dict.fromkeys(self.meanings[column].language for column in best):
            role = f"{CAPTION}:{language}" if language else CAPTION
            own = [column for column in best if self.meanings[column].language == language]
            groups = [[c] for c in own] if self.candidates and not has_series else in_series(own)
            if self.having(role):
                return
            if len(groups) > 1 and not all(own[0].agrees_with(other) for other in own):
                self.doubt(RIVALS, own, role if language else self.asked_as)
            elif self.candidates or not self._names_an_author(own[0]):
                self.give(role, groups[0])
            else:
                text = phrase("%(found)s may name a person or a model. Whose captions are they?")
                self.doubt(text, own, self.asked_as)
        others = (c for c in fitting if c not in self.roles and c.holds_sentences and c.varies)
        self.rivals = [c.heading for c in others if not c.agrees_with(best[0])]
        if self.rivals and not self.layout.is_complete:
            text = phrase("the captions were read from %(heading)s, and not from %(found)s.")
            self.grid.warn(Message(text, heading=best[0].heading, found=listed(self.rivals)))

    def _choose_other_sentences(self, unknown: Sequence[Column]) -> None:
        """For a file in which no heading names the captions that it is read for."""
        if self.layout.is_form and len(boxes := unknown or self.free("")) == 1:
            self.give(CAPTION, boxes)  # The form's only text box, whatever its author called it.
        elif self.candidates and unknown:
            self._settle_captions(unknown, [])
        elif self.candidates and (others := self.free("draft") or self.free(REFERENCE)):
            self._settle_captions(others, [])
        elif (predictions := self.free(PREDICTED)) and not unknown:
            self.by_heading(PREDICTED, predictions)
        elif not self.candidates or not self.free(PREDICTED):
            self.by_heading(CAPTION, self.free("tokens"))

    def _may_be_captions(self, column: Column) -> bool:
        meaning = self.meanings[column]
        is_plain = meaning.role in (CAPTION, REFERENCE, PREDICTED, "text") and not meaning.parent
        return is_plain or column.holds_sentences or meaning.role == CAPTION

    def _names_an_author(self, column: Column) -> bool:
        """Whether the heading has a short note that the table lacks, as `Caption (Qwen)` has."""
        note, meaning = note_in(column.heading), self.meanings[column]
        is_known = meaning.language or meaning.role == REFERENCE or fold(note) in ("text", "s")
        return 0 < len(words_in(note)) <= 2 and len(note) <= 20 and not is_known

    def _unknown_sentences(self) -> list[Column]:
        unknown = [] if self.layout.is_complete else self.free("")
        groups = (g for g in in_series(unknown) if any(c.holds_sentences for c in g))
        is_short = len(self.grid.rows) == 1
        return [c for g in groups if is_short or any(c.varies for c in g) for c in g]

    def _choose_fields(self) -> None:
        """A nested field counts only beside the captions: `speech.language` is not theirs."""
        texts = [column.heading for column in self.captions() or self._unknown_sentences()]
        beside = {"", "Input", *texts, *(heading.rpartition(".")[0] for heading in texts)}
        times = self._time_columns()
        for role in dict.fromkeys(meaning.role for meaning in self.meanings.values()):
            columns = [
                column
                for column in self.free(role)
                if self.meanings[column].parent in beside or role.startswith(ANSWER)
                if role not in ("offset", "end") or column in times
            ]
            is_plain = role in ROLES and role not in (CAPTION, PREDICTED, "file_name", "draft")
            # Without its drafter, a column called `draft` may be the file's captions.
            is_draft = role == "draft" and (self.free("drafted_by") or self.having("drafted_by"))
            if role == "system" and self.candidates:
                self.by_heading(role, [c for c in columns if self._divides_clips(c)])
            elif is_plain or is_draft or role.startswith(ANSWER):
                self.by_heading(role, columns)

    def _time_columns(self) -> list[Column]:
        """The starts and ends. Beside an onset, an offset is from now on taken for the end."""
        times = [c for c in self.free("offset", "end") if any(map(is_time, c.sample))]
        starts = [column for column in times if self.meanings[column].role == "offset"]
        if len(times) == len(starts) == 2:
            ends = [column for column in starts if "offset" in fold(column.heading)]
            self.meanings |= dict.fromkeys(ends[:1], Meaning("end"))
        return times

    def _check_sources(self) -> None:
        """A source that differs between a clip's rows names no recording, but perhaps a writer."""
        for names, source in zip(self.having("file_name"), self.having("source"), strict=False):
            rows = zip(names.texts(), map(str.casefold, source.texts()), strict=True)
            counts = Counter(name for name, text in set(rows) if text not in NOT_GIVEN)
            if sum(n > 1 for n in counts.values()) > max(1, TOLERATED_CONFLICTS * len(counts)):
                self.give("", [source])
                self.grid.warn(Message("its source differs within clips, and was left out."))

    def _divides_clips(self, column: Column) -> bool:
        return any(map(column.divides, self.having("file_name")))

    def _doubt_times(self) -> None:
        """Captions of different parts of a recording must not be pooled for want of their times."""
        starts, ends = self.having("offset"), self.having("end") or self.having("duration")
        unread = list(filter(self._holds_times, self.free("", "offset", "end")))
        is_excerpt = any(self.meanings[c].rank == YOUTUBE_RANK for c in self.having("file_name"))
        if starts and ends:  # Times in another form matter only where these are not given.
            given = list(starts[0].texts())
            unread = [c for c in unread if not all(compress(given, c.texts()))]
        elif self.having("end") or (not is_excerpt and any(map(self._divides_clips, starts))):
            self.require("end" if starts else "offset", starts or ends)
        if unread:
            text = phrase(
                "Times may be in: %(found)s. Choose a start and an end, or none. If one cell has "
                "both, as in 5-10, first split it into two columns called start and end."
            )
            self.doubt(text, unread)

    def _holds_times(self, column: Column) -> bool:
        words = set(words_in(column.heading))
        is_range = column.sample and all(map(_RANGE.fullmatch, column.sample))
        if is_range and (words & (_MOMENTS | _EDGES) or "-" not in column.sample[0]):
            return True
        are_seconds = column.holds_numbers and any(map(is_time, column.sample))
        if are_seconds and words & _EDGES:
            return True
        # Such as `18-25`, or a `time` that may be how long a rater took.
        may_be = is_range or (are_seconds and words and words <= _MOMENTS)
        return bool(may_be) and self._divides_clips(column)

    def _doubt_rows(self) -> None:
        """Answers to different questions, or different systems' captions, are not one set."""
        are_answers = any(self.meanings[c].role in ("output", "label") for c in self.captions())
        asked = [c for c in self.free("prompt") if are_answers and c.holds_sentences]
        systems = [] if self.having("origin") else self.free("system")
        for column in [*asked, *systems]:
            if column.varies and column not in self.filters and self.captions():
                values = list(dict.fromkeys(filter(None, column.texts())))[:MOST_VALUES_OFFERED]
                text = Message(
                    "The questions or systems under %(heading)s differ: %(found)s. Choose the rows "
                    "that are captions, or leave that column out to read them all.",
                    heading=column.heading,
                    found=" | ".join(value[:80] for value in values[:5]),
                )
                where = {column.heading: values}
                self.doubts.append(Doubt(text, headings=[column.heading], where=where))

    def _choose_scores(self) -> None:
        """Further numbers in a system's file are another tool's scores for each clip."""
        numbers = (
            column
            for column in self.free("", PREDICTED)
            if column.holds_numbers and not is_bookkeeping(column.heading)
            if len(column.heading) <= LONGEST_SCORE_HEADING and not self.layout.is_complete
            if not (column.counts_rows and len(column.sample) > 2)
        )
        self.give(SCORE, numbers)
        headings = [column.heading for column in self.having(SCORE)]
        short = {heading for heading in headings if len(heading) <= LONGEST_SCORE_HEADING}
        if len(headings) > min(len(short), MOST_SCORES):
            text = phrase("Keep at most 20 scores, with different headings of up to 40 characters.")
            self.doubt(text, self.having(SCORE))
