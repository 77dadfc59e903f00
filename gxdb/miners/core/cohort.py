"""Who the rows of a matrix are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gxdb.dataset import Ints, Texts

LEFT_OUT = -1
"""The class code of a sample that a fit must not learn from."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """The samples of a run, in the order of the matrix's rows."""

    names: Texts
    classes: Ints
    """Codes into `class_names`, and LEFT_OUT for a sample that is never trained on."""
    class_names: tuple[str, ...]
    subjects: Ints
    """Equal for samples of one subject."""
    case: int | None = None
    """The class whose effects are positive: the user's choice, or else the second of two."""
    labels: Mapping[str, Texts] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: Ints) -> "Cohort":
        return replace(
            self,
            names=self.names[rows],
            classes=self.classes[rows],
            subjects=self.subjects[rows],
            labels={label: values[rows] for label, values in self.labels.items()},
        )

    @property
    def cases(self) -> Sequence[int]:
        """The classes that a two-class method sets against the rest."""
        return range(len(self.class_names)) if self.case is None else [self.case]

    def rest_name(self, case: int) -> str | None:
        """The control's name, which only two classes have."""
        return self.class_names[1 - case] if len(self.class_names) == 2 else None

    @cached_property
    def has_repeats(self) -> bool:
        """Whether some subject has several training samples."""
        subjects = self.subjects[self.classes != LEFT_OUT]
        return len(np.unique(subjects)) < len(subjects)

    @cached_property
    def by_subject(self) -> list[dict[int, list[int]]]:
        """For each subject, its training rows by class."""
        subjects: dict[int, dict[int, list[int]]] = {}
        for row, (subject, code) in enumerate(zip(self.subjects.tolist(), self.classes.tolist(), strict=True)):
            if code != LEFT_OUT:
                subjects.setdefault(subject, {}).setdefault(code, []).append(row)
        return list(subjects.values())

    @property
    def is_paired(self) -> bool:
        """Whether some subject is found in several classes."""
        return self.has_repeats and any(len(classes) > 1 for classes in self.by_subject)
