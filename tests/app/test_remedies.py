from fitbench.core.errors import FitbenchError, Remedy
from fitbench.core.settings import Reading, Spec, Step
from fitbench.core.workspace import Workspace
from fitbench.tui.state import engine
from fitbench.tui.state.remedies import remedied

HOLES = "y,x,z\n" + "".join(
    f"{3 * n + n % 5},{n},{'' if n % 3 == 1 else n * n % 13}\n" for n in range(60)
)


def test_a_remedy_adds_to_lists_and_keeps_the_other_settings():
    before = Workspace(
        reading=Reading(missing=("?",), not_missing=("NA",)), recipe=(Step("where", value="x > 0"),)
    ).accepting(Spec("y ~ x", robust=True, weights="w"))
    options = ("--missing", "-9", "--not-missing", "-", "--where", "x < 9", "-f", "y ~ log(x)")
    after = remedied(before, Remedy("", options))
    assert (after.reading.missing, after.reading.not_missing) == (("?", "-9"), ("NA", "-"))
    assert [step.value for step in after.recipe] == ["x > 0", "x < 9"]
    assert after.spec == Spec("y ~ log(x)", robust=True, weights="w")


async def test_enter_on_a_note_applies_its_remedy(app, tmp_path):
    (tmp_path / "t.csv").write_text(HOLES)
    async with app("t.csv", formula="y ~ x + z") as user:
        user.line("train 40 +dropped 20")
        await user.press("!")
        for _ in range(5):
            if "Enter: Fill" not in user.highlighted:
                await user.press("down")
        await user.press("enter")
        user.line("train 60$")
        await user.press("u")
        user.line("train 40")


async def test_enter_on_an_error_applies_its_remedy_to_the_change_that_failed(
    app, tmp_path, monkeypatch
):
    fit_model = engine.fit_model

    def fussy(dataset, spec, *arguments, **options):
        if "z" in spec.formula and not dataset.recipe.steps:
            raise FitbenchError("z has holes.", remedy=Remedy("Fill z", ("--fill", "z")))
        return fit_model(dataset, spec, *arguments, **options)

    monkeypatch.setattr(engine, "fit_model", fussy)
    (tmp_path / "t.csv").write_text(HOLES)
    async with app("t.csv", formula="y ~ x") as user:
        for attempt in (["f", "+", "z", "enter"], ["2", "G", "space"]):
            await user.press(*attempt)
            assert "z has holes. Enter: Fill z." in user.text
            await user.press("enter", "1")
            user.line(r"^ z +-?\d")
            user.line("train 60$")
            await user.press("u")
            assert user.line("Formula").endswith("y ~ x")
