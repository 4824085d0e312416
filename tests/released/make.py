"""How each release made the files in its folder here: ``python make.py FOLDER``.

Later releases add kinds of files. They are never made again. Every later release must open them
whole, and predict the same. The tables are made up.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import heurika as hk
from heurika.cli.app import main

BOX = [(-5, 5)] * 3


def bowl(x):
    return float(((x - 1) ** 2).sum())


def ball(x):
    return float(x @ x - 4)


def training(x):
    for epoch in range(1, 13):
        yield bowl(x) + 1 / epoch**2


def misfit(x):
    return hk.Outcome(residuals=x - 1)


def mixed(rate, layers, kind, degree=0):
    return abs(np.log10(rate) + 2) + layers + degree + (kind == "b"), 1 / layers


def tables():
    """By name: the training rows, the options to read them with, and new rows."""
    rng = np.random.default_rng(0)
    alloys = [
        f"{a}{n}{b}" for a in ("Fe", "Ti", "Pr", "Eu") for b in ("C", "Al", "O") for n in "23"
    ]
    sites = [
        f"{a}0.7Sr0.3{b}O3" for a in ("La", "Pr", "Sm", "Eu", "Gd") for b in ("Mn", "Fe", "Co")
    ]
    sites += ["BaTiO3", "Pb(Zr0.52Ti0.48)O3", "Sr2FeMoO6", "CsPbI3"]

    def of_formulas(formulas, descriptors, new):
        frame = pd.DataFrame({"formula": formulas, "T": rng.integers(300, 900, len(formulas))})
        X = hk.read_table(frame.assign(y=rng.random(len(frame))), formula="formula").X
        signal = ((X[descriptors] - X[descriptors].mean()) / X[descriptors].std()).sum(axis=1)
        frame["y"] = (signal.to_numpy() + frame["T"] / 600).round(3)
        return frame, {"formula": "formula"}, pd.DataFrame({"formula": new, "T": 500})

    lab = pd.DataFrame(
        {
            "T": rng.uniform(300, 900, 40).round(),
            "time": np.where(rng.random(40) < 0.1, np.nan, rng.uniform(1, 9, 40).round(1)),
            "gas": rng.choice(np.array(["Air", "Ar", "None", None], object), 40),
            "quenched": rng.choice(["TRUE", "FALSE"], 40),
        }
    )
    lab["y"] = (lab["T"] / 100 + 2 * (lab["gas"] == "Ar") - (lab["quenched"] == "TRUE")).round(2)
    new = pd.DataFrame(
        {
            "T": [400, 650, 800, 950, 500],
            "time": [2, None, 5, 7, 3],
            "gas": ["air", "Ar", None, "N2", "None"],
            "quenched": ["TRUE", "FALSE", "TRUE", "FALSE", None],
        }
    )
    return {
        "formulas": of_formulas(
            alloys, ["mean_melting_point"], ["SiC", "WC", "Ni3Al", "CuSO4·5H2O", "NdFe2", "UO2"]
        ),
        "sites": of_formulas(
            sites, ["A_radius", "B_radius"], ["PrFeO3", "EuMnO3", "Nd0.5Ca0.5MnO3", "KNbO3"]
        ),
        "categories": (lab, {}, new),
    }


def models(folder):
    expected = {}
    for name, (frame, options, new) in tables().items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        new.to_csv(folder / f"{name}-new.csv", index=False)
        table = hk.read_table(folder / f"{name}.csv", **options)
        kinds = ["auto", "svr", "elm", "gp", "stepwise"] if name == "categories" else ["auto"]
        made = {kind: hk.tune(kind, table, budget=12, seed=0) for kind in [*kinds, "krr"]}
        made["selected"] = hk.select("krr", table, budget=60, seed=0)
        for kind, tuned in made.items():
            hk.save_model(tuned.model, folder / f"{name}-{kind}.heurika")
            predicted = tuned.model.predict_interval(folder / f"{name}-new.csv")
            expected[f"{name}-{kind}"] = predicted.to_dict("list")
    frame, _, new = tables()["categories"]
    frame["y"] = pd.qcut(frame["y"], 3, labels=["soft", "hard", "brittle"])
    new.to_csv(folder / "classes-new.csv", index=False)
    for kind in "auto", "svr", "krr":
        model = hk.tune(kind, hk.read_table(frame, target="y"), budget=12, seed=0).model
        hk.save_model(model, folder / f"classes-{kind}.heurika")
        predicted = model.predict_interval(folder / "classes-new.csv")
        expected[f"classes-{kind}"] = predicted.to_dict("list")
    (folder / "predictions.json").write_text(json.dumps(expected, indent=1))


def journals(folder):
    X, y = hk.load("double-perovskites", return_X_y=True)
    space = {
        "rate": hk.Real(1e-4, 1, log=True),
        "layers": hk.Integer(1, 4),
        "kind": ["a", "b"],
        "degree": hk.Integer(2, 3, when={"kind": "b"}),
    }
    de = {"optimizer": "de", "seed": 0, "journal": folder / "minimize.journal"}
    hk.minimize(bowl, BOX, budget=60, constraints=[ball], **de)
    hk.minimize(bowl, BOX, budget=90, constraints=[ball], **de)
    hk.minimize(mixed, space, objectives=2, budget=40, seed=0, journal=folder / "front.journal")
    hk.minimize(training, BOX, budget=20, seed=0, journal=folder / "pruned.journal")
    early = {"seed": 0, "callback": lambda result: result.evaluations >= 20}
    hk.minimize(training, BOX, budget=100, journal=folder / "screened.journal", **early)
    hk.minimize(misfit, BOX, budget=20, seed=0, journal=folder / "fit.journal")
    study = {"budget": 4, "cv": 3, "seed": 0}
    hk.tune("krr", X, y, optimizer="random", journal=folder / "tune.journal", **study)
    hk.compare(["svr"], X, y, optimizers=["random"], journal=folder / "compare.journal", **study)
    hk.select("krr", X, y, journal=folder / "select.journal", **study | {"budget": 12})
    grid = {"alpha": [0.1, 1.0, 10.0]}
    hk.SearchCV(Ridge(), grid, cv=3, random_state=0, journal=folder / "search-cv.journal").fit(X, y)
    search = hk.AskTell(
        {"T": (300, 900), "gas": ["Ar", "N2"]},
        direction="maximize",
        budget=12,
        batch_size=4,
        seed=0,
        measured=[({"T": 500, "gas": "Ar"}, 1.2)],
        journal=folder / "ask-tell.journal",
    )
    first, second, *_ = search.ask(4)
    search.tell(first, 0.7)
    search.tell(second, failed="it cracked")
    for path in folder.glob("*.journal"):
        hk.read_journal(path).to_csv(path.with_suffix(".trials.csv"))
        Path(f"{path}.lock").unlink()


def benchmark(folder):
    options = ["--suite", "engineering", "--runs", "6", "--budget", "200", "--workers", "1"]
    main(["bench", "de", "ga:population=20", *options, "--out", str(folder)])
    for path in folder.iterdir():
        if path.name not in ("runs.sqlite", "runs.csv", "summary.csv", "centre-bias.csv"):
            path.unlink()


if __name__ == "__main__":
    place = Path(sys.argv[1])
    models(place)
    journals(place)
    benchmark(place / "benchmark")
