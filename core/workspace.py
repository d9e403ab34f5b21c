"""One frozen value for a piece of work. Undo, autosave and hand-off all follow from it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .settings import Reading, Spec, Split, Step


@dataclass(frozen=True)
class DataFile:
    path: str
    sha256: str = ""  # empty until the file has been read


@dataclass(frozen=True)
class Accepted:
    spec: Spec
    name: str = ""


@dataclass(frozen=True)
class Workspace:
    files: tuple[DataFile, ...] = ()
    reading: Reading = field(default_factory=Reading)
    recipe: tuple[Step, ...] = ()
    split: Split = field(default_factory=Split)
    spec: Spec | None = None
    previous: Spec | None = None  # the model before this one, which errors are compared with
    models: tuple[Accepted, ...] = ()

    def accepting(self, spec: Spec) -> Workspace:
        """This model is current, and is listed once. A new threshold is the same model."""
        previous = self.previous if self.spec and self.spec.essence == spec.essence else self.spec
        models = tuple(
            replace(m, spec=spec) if m.spec.essence == spec.essence else m for m in self.models
        )
        models += () if any(model.spec == spec for model in models) else (Accepted(spec),)
        return replace(self, spec=spec, previous=previous, models=models)

    def read_as(self, reading: Reading) -> Workspace:
        """A reading that may number the rows differently drops the steps that name a row."""
        same_rows = self.reading.numbering == reading.numbering
        return replace(self if same_rows else self.without_row_steps(), reading=reading)

    def without_row_steps(self) -> Workspace:
        return replace(self, recipe=tuple(step for step in self.recipe if not step.row))


@dataclass(frozen=True, kw_only=True)
class ViewState:
    """What is saved but never undone: where the user was, and what they have seen."""

    view: str = "Model"
    draft: str | None = None  # a formula that is still being typed
    row: int = 1
    case: tuple[tuple[str, str], ...] = ()  # the inputs typed in the Predict view
    dismissed: tuple[str, ...] = ()  # the messages of notes
    test_open: bool = False
    looks: int = 0  # at the test set
    past_splits: tuple[Split, ...] = ()  # under which models were fitted

    def after(self, old: Workspace, new: Workspace) -> ViewState:
        """Another model or split seals the test set again, so that each look at it is counted."""
        same_split = old.split == new.split
        same_model = (old.spec and old.spec.essence) == (new.spec and new.spec.essence)
        past = self.past_splits
        if old.spec and not same_split and old.split not in past:
            past = (*past, old.split)
        test_open = self.test_open and same_split and same_model
        return replace(self, test_open=test_open, past_splits=past)


@dataclass(frozen=True)
class Project:
    workspace: Workspace
    view_state: ViewState = field(default_factory=ViewState)
