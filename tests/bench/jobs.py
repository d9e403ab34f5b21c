"""The commands beside their fastest peers."""

from pathlib import Path

from bench import peers
from bench.measure import TOYOTA, fitbench, r, race, report, run
from bench.tables import parts, table

MILLION = 1_000_000
SPLIT = ["--split", "90/10"]
FIT = ["-f", "y ~ .", *SPLIT]
TOYOTA_FIT = fitbench("fit", TOYOTA, "-f", "Price ~ .", *SPLIT)


def linear():
    path = table("mixed", MILLION)
    ours = fitbench("fit", path, *FIT)
    race("Linear", ours, R=peers.lm(path), numpy=peers.normal_equations(path))
    race("With ten folds", [*ours, "--cv", "10"], our_fit=ours)
    run([*ours, "--save", "model.json"])
    scoring = fitbench("score", "model.json", path, "-o", "scores.csv")
    race("Score to CSV", scoring, turns=3, R=peers.lm_scores(path))


def many_files():
    paths = parts(table("mixed", MILLION), 2_000)
    race("As 500 files", fitbench("fit", *paths, *FIT), R=peers.lm_of_parts(Path(paths[0]).parent))


def logistic():
    path = table("classes", MILLION)
    ours = fitbench("fit", path, *FIT)
    race("Logistic", ours, scikit_learn=peers.newton_cholesky(path))
    race("With ten folds", [*ours, "--cv", "10"], our_fit=ours)


def poisson():
    path = table("counts", MILLION)
    race("Poisson", fitbench("fit", path, *FIT, "--family", "poisson"), glum=peers.glum(path))


def lasso():
    path = table("mixed", MILLION)
    ours = fitbench("fit", path, *FIT, "--penalty", "lasso")
    race("Lasso, lambda by ten folds", ours, turns=1, glmnet=peers.cv_glmnet(path))


def groups():
    path = table("panel", MILLION)
    slopes = "y ~ x1 + x2 + x3 + x4 + x5"
    absorbed = f"{slopes} | firm + year"
    ours = fitbench("fit", path, "-f", absorbed, *SPLIT, "--cluster", "firm")
    race("Absorbed and clustered", ours, fixest=peers.fixest(path, absorbed))
    mixed = f"{slopes} + (1 | firm)"
    ours = fitbench("fit", path, "-f", mixed, *SPLIT)
    race("Random intercepts", ours, turns=1, lmer=peers.lmer(path, mixed))


def build():
    report("Build", run(fitbench("build", table("mixed", MILLION), *FIT)))


def small():
    script = (
        f'd <- read.csv("{TOYOTA}"); t <- sample(nrow(d), 1292); m <- lm(Price ~ ., d[t, ]);'
        "print(summary(m)); predict(m, d[-t, ])"
    )
    race("Toyota", TOYOTA_FIT, statsmodels=peers.statsmodels(TOYOTA, "Price"), R=r(script))
    wide = fitbench("fit", table("policies", 5_822), "-f", "y ~ .", "--json")
    race("Logistic with 85 terms, --json", wide, toyota=TOYOTA_FIT)
    ideas = fitbench("fit", table("houses", 2_930), "-f", "y ~ .", "--ideas")
    race("Ideas on 73 columns", ideas, toyota=TOYOTA_FIT)


def corners():
    """The slowest jobs that are known, apart from those that stream."""
    lasso = ["-f", "y ~ .", "--penalty", "lasso"]
    levels = table("mixed", 100_000, 1_000)
    spectra = table("spectra", 200, 1_000)
    policies = table("policies", 5_822)
    twenty_classes = f"cut(y, c(-100, {', '.join(map(str, range(-6, 13)))}, 100)) ~ ."
    run(fitbench("fit", table("mixed", MILLION), *FIT, "--save", "model.json"))
    commands = {
        "Lasso with 1,000 levels": ["fit", levels, "-f", "y ~ . + shop", "--penalty", "lasso"],
        "Lasso on 2,000 x 500": ["fit", table("correlated", 2_000, 500), *lasso],
        "Lasso on 200 spectra of 1,000 columns": ["fit", spectra, *lasso],
        "Stepwise by cv on those": ["select", spectra, "-f", "y ~ .", "--by", "cv"],
        "Backward logistic, 85 terms": ["select", policies, "-f", "y ~ .", "--method", "backward"],
        "Twenty classes": ["fit", table("mixed", 20_000), "-f", twenty_classes],
        "Report on a million rows": ["export", "model.json", "--to", "html", "-o", "report.html"],
    }
    for name, command in commands.items():
        report(name, run(fitbench(*command)))


def baskets():
    arguments = [table("purchases", MILLION), "--user", "user", "--item", "item"]
    describe = fitbench("describe", arguments[0])
    rules = fitbench("rules", *arguments, "--support", "0.005")
    race("Rules at 0.5%", rules, turns=3, describe=describe)


def stream():
    """Every family on one table, whose other responses are made from its y."""
    path = table("mixed", 10 * MILLION)
    memory = ["--memory", "400MB"]
    count = "floor(abs(y))"
    models = {
        "linear": ["y ~ .", "--save", "model.json"],
        "linear, ten folds": ["y ~ .", "--cv", "10"],
        "lasso": ["y ~ .", "--penalty", "lasso"],
        "logistic": ["y > 3 ~ ."],
        "poisson": [f"{count} ~ .", "--family", "poisson"],
        "negbin": [f"{count} ~ .", "--family", "negbin"],
        "gamma": ["I(abs(y) + 1) ~ .", "--family", "gamma"],
        "multinomial": ["cut(y, c(-100, 0, 6, 100)) ~ ."],
    }
    for name, model in models.items():
        report(f"Streamed {name}", run(fitbench("fit", path, *SPLIT, *memory, "-f", *model)))
    report("Streamed score", run(fitbench("score", "model.json", path, "-o", "/dev/null")))
