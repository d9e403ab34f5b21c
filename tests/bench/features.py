"""Every feature through every interface, on five shapes of table."""

from bench.in_app import opened, timed
from bench.measure import fitbench, python, run
from bench.tables import table
from support_terminal import ENTER

SHAPES = {
    "100": ("mixed", 100),
    "10,000": ("mixed", 10_000),
    "1,000,000": ("mixed", 1_000_000),
    "2,000 x 500": ("correlated", 2_000, 500),
    "1,000 levels": ("mixed", 100_000, 1_000),
}
COMMANDS = {
    "describe": ["describe", "DATA"],
    "fit": ["fit", "--save", "model.json"],
    "fit --cv 10": ["fit", "--cv", "10"],
    "fit --robust": ["fit", "--robust"],
    "fit --checks": ["fit", "--checks"],
    "fit --ideas": ["fit", "--ideas"],
    "select, stepwise": ["select", "--by", "bic"],
    "select, backward": ["select", "--by", "bic", "--method", "backward"],
    "compare": ["compare", "-f", "y ~ x1"],
    "fit --penalty lasso": ["fit", "--penalty", "lasso"],
    "build": ["build"],
    "effects": ["effects"],
    "export --to html": ["export", "model.json", "--to", "html", "-o", "report.html"],
    "score": ["score", "model.json", "DATA", "-o", "scores.csv"],
}
CALLS = {
    "load": "data = fb.load(path)",
    "fit": "fit = fb.fit(data, formula)",
    "notes_on": "fb.notes_on(fit)",
    "cross_validate": "fb.cross_validate(fit)",
    "score": "fb.score(fit, path)",
}
KEYS = {
    "sort": ("s", "by y"),
    "Columns": ("2", "Columns.*rows(?s:.)*mean"),
    "Checks": ("3", "Breusch"),
    "Select": ("4", "terms on"),
    "Compare": ("5", "mean alone"),
    "Predict": ("6", "prediction interval"),
    "write scores": (f"w{ENTER}y", "Wrote"),
}


def _formula(shape):
    """A dot leaves out a column with very many levels."""
    return "y ~ . + shop" if shape[0] == "mixed" else "y ~ ."


def _commands(path, formula):
    for name, (command, *options) in COMMANDS.items():
        arguments = [path, *options, "-f", formula]
        if command in ("describe", "score", "export"):
            arguments = [path if option == "DATA" else option for option in options]
        found = run(fitbench(command, *arguments))
        yield f"`{name}`", found.seconds if found else float("nan")


def _calls(path, formula):
    script = "import time, fitbench.core as fb, fitbench.core.api\n"
    script += f"path, formula = {path!r}, {formula!r}\n"
    script += "".join(
        f"t = time.time(); {call}; print(time.time() - t)\n" for call in CALLS.values()
    )
    return zip(
        (f"Python `{name}`" for name in CALLS),
        map(float, run(python(script)).output.split()),
        strict=True,
    )


def _keys(path, formula):
    with opened(path, "-f", formula) as terminal:
        yield "App: open", terminal.sees("RMSE", 600) - terminal.started
        for name, (keys, pattern) in KEYS.items():
            terminal.quiet(0.5)
            yield f"App: {name}", timed(terminal, keys, pattern)


def features():
    rows = {}
    for shape in SHAPES.values():
        for interface in (_commands, _calls, _keys):
            for name, seconds in interface(table(*shape), _formula(shape)):
                rows.setdefault(name, []).append(f"{seconds:.2f}")
    print(f"| Seconds | {' | '.join(SHAPES)} |\n|---|{'--:|' * len(SHAPES)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
