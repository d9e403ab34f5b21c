"""An unbalanced panel of firms, in industries, over years."""

import numpy as np
import pandas as pd


def panel(rows=400, firms=40, seed=3):
    random = np.random.RandomState(seed)  # its stream is frozen, and R's values depend on it
    firm = random.randint(firms, size=rows)
    year = random.randint(8, size=rows)
    of_firm = random.normal(size=firms)[firm]
    industry = firm % 7
    x = random.normal(size=rows) + of_firm / 2
    z = random.normal(size=rows) + year / 4
    kind = random.randint(3, size=rows)
    groups = of_firm + random.normal(size=8)[year] + random.normal(size=7)[industry]
    y = 2 + x - z / 2 + kind * x / 5 + groups + random.normal(size=rows)
    return pd.DataFrame(
        {
            "firm": firm + 100,
            "industry": [f"i{number}" for number in industry],
            "year": year + 2000,
            "x": x,
            "z": z,
            "size": random.normal(size=firms)[firm],
            "kind": np.array(["a", "b", "c"])[kind],
            "w": random.uniform(0.5, 3, size=rows),
            "y": y,
            "won": (y + random.normal(size=rows) > 2).astype(int),
            "count": random.poisson(np.exp(y / 3)),
            "cost": np.exp(y / 4),
            "grade": np.array(["A", "B", "C"])[np.digitize(y + random.normal(size=rows), [0, 3])],
        }
    )
